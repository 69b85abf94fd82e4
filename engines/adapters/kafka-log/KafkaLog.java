// Kafka's storage classes behind the contract, on examples/LogEngine.java. Each partition is a
// UnifiedLog, called as a broker calls it for a leader without followers. The outer class stands in
// for the broker's LogManager, which cannot be had without the rest of the broker.
//
// Where Kafka alone would answer otherwise than the contract, a comment begins with "Contract:".
// Of appends, reads and lookups, only what passes through `timed` counts as Kafka's time.

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.FileRecords;
import org.apache.kafka.common.record.MemoryRecords;
import org.apache.kafka.common.record.RecordBatch;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.utils.BufferSupplier;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.server.storage.log.FetchIsolation;
import org.apache.kafka.server.util.KafkaScheduler;
import org.apache.kafka.storage.internals.checkpoint.CleanShutdownFileHandler;
import org.apache.kafka.storage.internals.checkpoint.OffsetCheckpointFile;
import org.apache.kafka.storage.internals.log.LogConfig;
import org.apache.kafka.storage.internals.log.LogDirFailureChannel;
import org.apache.kafka.storage.internals.log.LogFileUtils;
import org.apache.kafka.storage.internals.log.LogSegment;
import org.apache.kafka.storage.internals.log.LogStartOffsetIncrementReason;
import org.apache.kafka.storage.internals.log.ProducerStateManagerConfig;
import org.apache.kafka.storage.internals.log.UnifiedLog;
import org.apache.kafka.storage.log.metrics.BrokerTopicStats;

public final class KafkaLog implements LogEngine.Encoded, LogEngine.Described, LogEngine.SelfTimed {
  /** Not the broker's ".lock", so that a real broker's folder is never taken for ours. */
  private static final String LOCK_FILE = "kafka-log.lock";
  private static final int LONGEST_FILE_NAME = 255;
  private static final long NO_BROKER_EPOCH = -1;
  private static final int MOST_FETCH_BYTES = 1 << 26;
  private static final RecordHeader[] NO_HEADERS = {};
  // A broker's defaults.
  private static final int CHECKPOINT_INTERVAL_MS = 60_000;
  private static final int TRANSACTION_TIMEOUT_MS = 900_000;
  private static final int PRODUCER_EXPIRY_MS = 86_400_000;
  private static final int PRODUCER_EXPIRY_CHECK_MS = 600_000;
  private static final BrokerTopicStats TOPIC_STATS = new BrokerTopicStats();

  /** Whether this JVM has rehearsed, and so is about to be measured. */
  private static boolean isWarm;

  private final Path directory;
  private final Config config;
  private final int leaderEpoch;
  private final boolean verifiesChecksums;
  private final FileChannel lock;
  /** Syncs a segment that has rolled, and removes deleted ones. One thread keeps those in order. */
  private final KafkaScheduler scheduler = new KafkaScheduler(1);
  private final LogDirFailureChannel failures = new LogDirFailureChannel(1);
  private final CleanShutdownFileHandler cleanShutdown;
  private final OffsetCheckpointFile startOffsets;
  private final OffsetCheckpointFile recoveryPoints;
  private final Map<TopicPartition, UnifiedLog> logs = new ConcurrentHashMap<>();
  private boolean hasUnsavedStarts;
  /** Holds the encoded batch that is being appended, or those that are being read. Direct, which saves a copy. */
  private ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 16);
  /** Where records are encoded. */
  private ByteBuffer building = ByteBuffer.allocate(1 << 16);
  private final BufferSupplier expansionBuffers = BufferSupplier.create();
  private long workNanos = -1;
  /** Never read. It keeps the compiler from leaving out the touching of records. */
  private long sumOfStamps;

  public static void main(String[] arguments) throws IOException {
    LogEngine.serve((directory, options) -> attempt(() -> open(directory, options)));
  }

  private static KafkaLog open(Path directory, Map<String, String> options) throws Exception {
    var engine = new KafkaLog(directory, options);
    if (isWarm || !Boolean.parseBoolean(options.get("isRehearsal"))) return engine;
    WarmUp.run(engine);
    isWarm = true;
    return engine;
  }

  private KafkaLog(Path directory, Map<String, String> options) throws Exception {
    this.directory = directory;
    config = new Config(options);
    leaderEpoch = Integer.parseInt(options.get("leaderEpoch"));
    verifiesChecksums = Boolean.parseBoolean(options.get("verifyChecksums"));
    lock = lock(directory);
    cleanShutdown = new CleanShutdownFileHandler(directory.toString());
    startOffsets = new OffsetCheckpointFile(file("log-start-offset-checkpoint"), failures);
    recoveryPoints = new OffsetCheckpointFile(file("recovery-point-offset-checkpoint"), failures);
    scheduler.startup();
    loadLogs();
    Runnable checkpoint = () -> save(recoveryPoints, UnifiedLog::recoveryPoint);
    scheduler.schedule("checkpoint", checkpoint, CHECKPOINT_INTERVAL_MS, CHECKPOINT_INTERVAL_MS);
  }

  private static FileChannel lock(Path directory) throws IOException {
    List<String> names = Arrays.asList(Files.createDirectories(directory).toFile().list());
    if (!names.isEmpty() && !names.contains(LOCK_FILE)) {
      throw new Failure(Code.INVALID, directory + " holds something other than a store of kafka-log");
    }
    FileChannel lock = FileChannel.open(directory.resolve(LOCK_FILE), CREATE, WRITE);
    if (lock.tryLock() == null) throw new Failure(Code.LOCKED, directory + " is in use");
    return lock;
  }

  /** Unless the last shutdown was clean, Kafka checks each log from its recovery point on. */
  private void loadLogs() throws Exception {
    boolean wasClean = cleanShutdown.exists();
    cleanShutdown.delete();
    Utils.flushDir(directory);
    Utils.flushDir(directory.getParent());
    var starts = startOffsets.read();
    var recovered = recoveryPoints.read();
    for (File folder : directory.toFile().listFiles(File::isDirectory)) {
      TopicPartition name = UnifiedLog.parseTopicPartitionName(folder);
      // Contract: a partition that was killed before it had a segment has yet to get its start offset.
      if (!starts.containsKey(name) && folder.listFiles(LogFileUtils::isLogFile).length == 0) continue;
      load(folder, starts.getOrDefault(name, 0L), recovered.getOrDefault(name, 0L), wasClean);
    }
    hasUnsavedStarts = !wasClean;
  }

  private UnifiedLog load(File folder, long startOffset, long recoveryPoint, boolean wasClean)
      throws IOException {
    var producers = new ProducerStateManagerConfig(PRODUCER_EXPIRY_MS, false);
    UnifiedLog log = UnifiedLog.create(folder, config, startOffset, recoveryPoint, scheduler,
        TOPIC_STATS, Time.SYSTEM, TRANSACTION_TIMEOUT_MS, producers, PRODUCER_EXPIRY_CHECK_MS,
        failures, wasClean, Optional.empty());
    log.updateHighWatermark(log.logEndOffset());
    logs.put(log.topicPartition(), log);
    return log;
  }

  @Override
  public EncodedPartition partition(String topic, int index, long startOffset) throws IOException {
    // Contract: a name may be too long for a folder, and its case counts on any file system.
    boolean isPlain = (topic + "-" + index).length() <= LONGEST_FILE_NAME
        && topic.equals(topic.toLowerCase(Locale.ROOT));
    String stored = isPlain ? topic : "+" + UUID.nameUUIDFromBytes(topic.getBytes(UTF_8));
    var name = new TopicPartition(stored, index);
    if (logs.containsKey(name)) return new KafkaPartition(logs.get(name));
    hasUnsavedStarts = true;
    File folder = file(UnifiedLog.logDirName(name));
    return new KafkaPartition(change(() -> load(folder, startOffset, startOffset, true)));
  }

  /** Removes a partition's files, without a sync. */
  void discard(String topic, int index) throws IOException {
    UnifiedLog log = logs.remove(new TopicPartition(topic, index));
    log.removeLogMetrics();
    log.delete();
  }

  /** What a broker does after every append if flush.messages is 1. A log without news is skipped. */
  @Override
  public void sync() throws IOException {
    change(() -> {
      for (UnifiedLog log : logs.values()) log.flush(false);
      // Contract: a sync covers start offsets and new folders. A broker saves them once a minute.
      if (hasUnsavedStarts) save(startOffsets, UnifiedLog::logStartOffset);
      hasUnsavedStarts = false;
      return null;
    });
  }

  @Override
  public void close() throws IOException {
    try (lock) {
      try {
        attempt(() -> {
          scheduler.shutdown();
          return null;
        });
        sync();
      } finally {
        for (UnifiedLog log : logs.values()) attempt(() -> release(log));
      }
      change(() -> {
        save(recoveryPoints, UnifiedLog::recoveryPoint);
        cleanShutdown.write(NO_BROKER_EPOCH);
        return null;
      });
    }
  }

  private static Void release(UnifiedLog log) {
    log.removeLogMetrics();
    log.close();
    return null;
  }

  /** Kafka maps its indexes, so they count as its memory too. */
  @Override
  public Statistics statistics() throws IOException {
    long indexBytes = 0;
    double segments = 0;
    for (UnifiedLog log : logs.values()) {
      for (LogSegment segment : log.logSegments()) {
        indexBytes += segment.offsetIndex().sizeInBytes() + segment.timeIndex().sizeInBytes();
        segments++;
      }
    }
    return new Statistics(indexBytes, indexBytes, Map.of("segments", segments));
  }

  /** Kafka syncs the file, and then the directory. */
  private void save(OffsetCheckpointFile checkpoint, ToLongFunction<UnifiedLog> offsetOf) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    logs.forEach((name, log) -> offsets.put(name, offsetOf.applyAsLong(log)));
    checkpoint.write(offsets);
  }

  private File file(String name) {
    return directory.resolve(name).toFile();
  }

  private final class KafkaPartition implements EncodedPartition {
    private final UnifiedLog log;
    // Of the last fetch. They say how many bytes to fetch for the limits of a read.
    private long bytesPerBatch;
    private long bytesPerRecord;
    private long payloadPerRecord = 1;
    // Of the fetch in progress.
    private int recordsTouched;
    private long payloadTouched;

    KafkaPartition(UnifiedLog log) {
      this.log = log;
    }

    @Override
    public long startOffset() {
      return log.logStartOffset();
    }

    @Override
    public long endOffset() {
      return log.logEndOffset();
    }

    @Override
    public long append(List<Record> batch) throws IOException {
      return change(() -> timed(() -> appendAsLeader(encode(batch))));
    }

    /** A broker takes one batch of a partition at a time, with a base offset of 0. */
    @Override
    public long appendEncoded(List<ByteBuffer> batches) throws IOException {
      long firstOffset = endOffset();
      for (ByteBuffer batch : batches) {
        ByteBuffer received = room(batch.remaining()).put(batch).flip().putLong(0, 0);
        change(() -> timed(() -> appendAsLeader(MemoryRecords.readableRecords(received))));
      }
      return firstOffset;
    }

    private long appendAsLeader(MemoryRecords records) throws IOException {
      config.batchBytes = records.sizeInBytes();
      long firstOffset = log.appendAsLeader(records, leaderEpoch).firstOffset();
      log.maybeIncrementHighWatermark(log.logEndOffsetMetadata());
      return firstOffset;
    }

    /** loglab looks a record up by asking for one byte, and then wants no other record of its batch. */
    @Override
    public ByteBuffer fetch(long offset, long maxBytes) throws IOException {
      int maxRecords = maxBytes == 1 ? 1 : Integer.MAX_VALUE;
      return attempt(() -> timed(() -> consume(offset, maxBytes, maxRecords, Long.MAX_VALUE)));
    }

    /** The records are decoded once on the clock, and once more for the reply. */
    @Override
    public void read(long offset, Run run) throws IOException {
      for (long next = offset; next >= 0; ) {
        long from = next;
        long wantedRecords = Math.min(run.recordsLeft(), run.bytesLeft() / payloadPerRecord + 1);
        long wantedBytes = wantedRecords * bytesPerRecord + (wantedRecords == 1 ? 0 : bytesPerBatch);
        next = attempt(() -> {
          var batches = timed(() -> consume(from, wantedBytes, run.recordsLeft(), run.bytesLeft()));
          return offer(MemoryRecords.readableRecords(batches), from, run);
        });
      }
    }

    /**
     * One fetch, and a consumer's walk over it until a limit is reached. Returns the batches that it
     * entered, of which there is at least one.
     */
    private ByteBuffer consume(long offset, long fetchBytes, int maxRecords, long maxPayloadBytes)
        throws IOException {
      int maxBytes = (int) Math.max(1, Math.min(fetchBytes, MOST_FETCH_BYTES));
      var fetched = log.read(offset, maxBytes, FetchIsolation.HIGH_WATERMARK, true);
      int sizeBytes = 0;
      recordsTouched = 0;
      payloadTouched = 0;
      try {
        if (fetched.records instanceof FileRecords slice) {
          slice.readInto(room(slice.sizeInBytes()).limit(slice.sizeInBytes()), 0);
          for (RecordBatch batch : MemoryRecords.readableRecords(buffer).batches()) {
            if (verifiesChecksums) batch.ensureValid();
            touch(batch, offset, maxRecords);
            bytesPerBatch = batch.sizeInBytes();
            bytesPerRecord = bytesPerBatch / batch.countOrNull() + 1;
            sizeBytes += batch.sizeInBytes();
            if (recordsTouched == maxRecords || payloadTouched > maxPayloadBytes) break;
          }
        }
        if (recordsTouched == 0) throw new CorruptRecordException("no whole batch holds offset " + offset);
        payloadPerRecord = Math.max(1, payloadTouched / recordsTouched);
        return buffer.limit(sizeBytes);
      } catch (CorruptRecordException | InvalidRecordException damage) {
        var start = fetched.fetchOffsetMetadata;
        File segment = LogFileUtils.logFile(log.dir(), start.segmentBaseOffset);
        long position = (long) start.relativePositionInSegment + sizeBytes;
        throw new Failure(Code.CORRUPT, damage.getMessage(), segment.getPath(), position);
      }
    }

    /** Reads what loglab's consumers read of each record, and keeps none. */
    private void touch(RecordBatch batch, long offset, int maxRecords) {
      try (var records = batch.streamingIterator(expansionBuffers)) {
        while (recordsTouched < maxRecords && records.hasNext()) {
          var record = records.next();
          if (record.offset() < offset) continue;
          recordsTouched++;
          payloadTouched += Math.max(0, record.keySize()) + Math.max(0, record.valueSize());
          sumOfStamps += record.timestamp() + stampOf(record.key()) + stampOf(record.value());
        }
      }
    }

    /**
     * Contract: UnifiedLog.fetchOffsetByTimestamp searches only the first segment with so late a
     * time, and finds nothing if that record is deleted. This is its loop, but goes on to the next.
     */
    @Override
    public long offsetForTime(long timestamp) throws IOException {
      return attempt(() -> timed(() -> {
        for (LogSegment segment : log.logSegments()) {
          if (segment.largestTimestamp() < timestamp) continue;
          var found = segment.findOffsetByTimestamp(timestamp, log.logStartOffset());
          if (found.isPresent()) return found.get().offset;
        }
        return -1L;
      }));
    }

    /** A DeleteRecords request, and then the deletion of segments that a broker does every five minutes. */
    @Override
    public void deleteBefore(long offset) throws IOException {
      change(() -> {
        log.maybeIncrementLogStartOffset(offset, LogStartOffsetIncrementReason.ClientRecordDeletion);
        hasUnsavedStarts = true;
        return log.deleteOldSegments();
      });
    }
  }

  /** As Kafka's producer does. */
  private MemoryRecords encode(List<Record> batch) {
    var builder = MemoryRecords.builder(building.clear(), Compression.NONE, TimestampType.CREATE_TIME, 0);
    for (Record record : batch) {
      var headers = record.headers().isEmpty() ? NO_HEADERS : new RecordHeader[record.headers().size()];
      for (int at = 0; at < headers.length; at++) {
        Header header = record.headers().get(at);
        headers[at] = new RecordHeader(header.key(), Utils.toNullableArray(header.value()));
      }
      builder.append(record.timestamp(), record.key(), record.value(), headers);
    }
    MemoryRecords records = builder.build();
    // The builder takes a larger buffer when it needs one.
    building = builder.buffer();
    return records;
  }

  private static int stampOf(ByteBuffer bytes) {
    if (bytes == null || !bytes.hasRemaining()) return 0;
    return bytes.get(bytes.position()) + bytes.get(bytes.limit() - 1);
  }

  /** Returns the offset to go on from, or -1 if the run is full. */
  private static long offer(MemoryRecords batches, long offset, Run run) {
    long next = offset;
    for (var record : batches.records()) {
      if (record.offset() < offset) continue;
      List<Header> headers = record.headers().length == 0 ? List.of() : new ArrayList<>();
      for (var header : record.headers()) {
        headers.add(new Header(header.key(), Utils.wrapNullable(header.value())));
      }
      if (!run.offer(new Record(record.timestamp(), record.key(), record.value(), headers))) return -1;
      next = record.offset() + 1;
    }
    return next;
  }

  /** The one buffer, empty and at least so large. */
  private ByteBuffer room(int sizeBytes) {
    if (buffer.capacity() < sizeBytes) buffer = ByteBuffer.allocateDirect(2 * sizeBytes);
    return buffer.clear();
  }

  private <Result> Result timed(Call<Result> work) throws Exception {
    long startedAt = System.nanoTime();
    Result result = work.run();
    workNanos = Math.max(0, workNanos) + System.nanoTime() - startedAt;
    return result;
  }

  @Override
  public boolean isMeasured() {
    return isWarm;
  }

  @Override
  public long takeWorkNanos() {
    long taken = workNanos;
    workNanos = -1;
    return taken;
  }

  private interface Call<Result> {
    Result run() throws Exception;
  }

  /** Like a broker, it takes no more writes once the disk has failed, on whichever thread. */
  private <Result> Result change(Call<Result> call) throws IOException {
    if (failures.hasOfflineLogDir(directory.toString())) {
      throw new Failure(Code.IO, "an earlier write to " + directory + " failed");
    }
    return attempt(call);
  }

  private static <Result> Result attempt(Call<Result> call) throws IOException {
    try {
      return call.run();
    } catch (CorruptRecordException | InvalidRecordException damage) {
      throw new Failure(Code.CORRUPT, damage.getMessage());
    } catch (KafkaException error) {
      String cause = error.getCause() == null ? "" : ": " + error.getCause().getMessage();
      throw new Failure(Code.IO, error.getMessage() + cause);
    } catch (IOException | RuntimeException error) {
      throw error;
    } catch (Exception error) {
      throw new IOException(error);
    }
  }

  /** A topic's settings. Those that are not named here have Kafka's defaults. */
  private static final class Config extends LogConfig {
    private final int segmentBytes;
    /** Of the batch that is being appended. */
    int batchBytes;

    Config(Map<String, String> options) {
      super(Map.of(
          "index.interval.bytes", options.get("indexIntervalBytes"),
          "segment.index.bytes", options.get("segmentIndexBytes"),
          "segment.ms", options.get("segmentMs"),
          "file.delete.delay.ms", 0L,
          // Contract: only deleteBefore deletes, and no batch is refused for its size or its times.
          "retention.ms", -1L,
          "max.message.bytes", Integer.MAX_VALUE,
          "message.timestamp.after.max.ms", Long.MAX_VALUE));
      segmentBytes = Integer.parseInt(options.get("segmentBytes"));
    }

    /** Contract: Kafka refuses a batch that is larger than a segment. This gives it one of its own. */
    @Override
    public int segmentSize() {
      return Math.max(segmentBytes, batchBytes);
    }
  }
}
