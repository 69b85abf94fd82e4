// loglab's exec protocol (docs/reference/exec-protocol.md) for Java 17 or later. Copy this file
// beside your engine, implement the interface, and serve it:
//
//   public static void main(String[] arguments) throws IOException {
//     LogEngine.serve((directory, options) -> new MyLog(directory));
//   }
//
//   javac *.java && loglab verify --engine "exec:java MyLog"
//
// loglab checks every argument first, and makes one call at a time. It opens one store after another
// in the same JVM, so that what it measures is compiled code.

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** An open store. Each call does what docs/reference/library.md says of the one with its name. */
public interface LogEngine {
  /** Called once for each partition. {@code startOffset} counts only if the partition is new. */
  Partition partition(String topic, int index, long startOffset) throws IOException;

  /** Makes everything so far survive a power cut. */
  void sync() throws IOException;

  /** Syncs, and releases every file, lock, thread and cache, even if the sync fails. */
  void close() throws IOException;

  interface Partition {
    long startOffset();

    long endOffset();

    /** Atomic. Returns the first offset. The records' bytes are valid only until it returns. */
    long append(List<Record> batch) throws IOException;

    /** Offers the records from {@code offset} on to {@code run}, until that wants no more. */
    void read(long offset, Run run) throws IOException;

    /** The lowest retained offset whose timestamp is at or after this one, or -1. */
    long offsetForTime(long timestamp) throws IOException;

    void deleteBefore(long offset) throws IOException;
  }

  /** Optional, for an engine that stores Kafka's batches as they are. */
  interface Encoded extends LogEngine {
    @Override
    EncodedPartition partition(String topic, int index, long startOffset) throws IOException;
  }

  interface EncodedPartition extends Partition {
    /** Each buffer holds one batch, and is valid only until it returns. Returns the first offset. */
    long appendEncoded(List<ByteBuffer> batches) throws IOException;

    /** Whole batches from the one that holds {@code offset}. They need last only until the next call. */
    ByteBuffer fetch(long offset, long maxBytes) throws IOException;
  }

  /** A key or value may be null, which differs from empty. */
  record Record(long timestamp, ByteBuffer key, ByteBuffer value, List<Header> headers) {}

  record Header(String key, ByteBuffer value) {}

  /** The answer to a read. It keeps to the read's limits, which never reach past the end offset. */
  interface Run {
    /** Copies the record if it fits. Returns whether another is wanted. */
    boolean offer(Record record);

    int recordsLeft();

    long bytesLeft();
  }

  /** Optional, for an engine that defers work. Returns whether more is due. */
  interface Maintained {
    boolean maintain(long budgetBytes) throws IOException;
  }

  /** Optional, for an engine that can say how large its indexes are. */
  interface Described {
    Statistics statistics() throws IOException;
  }

  /** For kafka-log, whose terms say what it times. Any other engine is timed for the whole of each call. */
  interface SelfTimed {
    /** Of the call that has just ended, or -1 if all of it counts. */
    long takeWorkNanos();

    /** Whether it is worth a core to wait for the next call without sleeping. */
    boolean isMeasured();
  }

  record Statistics(long indexBytes, long memoryBytes, Map<String, Double> details) {}

  /** In the order of the protocol's numbers, from 1. */
  enum Code { IO, CORRUPT, LOCKED, INVALID, TOO_LARGE, OFFSET_OUT_OF_RANGE }

  /** Any other IOException is reported as IO, and an unchecked exception ends the program. */
  final class Failure extends IOException {
    final Code code;
    final String file;
    final long position;

    public Failure(Code code, String message) {
      this(code, message, "", -1);
    }

    /** The file and position say where a CORRUPT store is damaged. */
    public Failure(Code code, String message, String file, long position) {
      super(message);
      this.code = code;
      this.file = file;
      this.position = position;
    }
  }

  interface Opener {
    /** The directory may not exist yet. Option values read like "8388608" and "true". */
    LogEngine open(Path directory, Map<String, String> options) throws IOException;
  }

  /** Answers loglab until it closes standard input, and then ends the JVM. */
  static void serve(Opener opener) throws IOException {
    // Standard output is for frames alone.
    System.setOut(System.err);
    new ExecProtocol(opener).serve();
    System.exit(0);
  }
}

/** One buffer holds the request and one the reply. Both are reused, and records point into the first. */
final class ExecProtocol implements LogEngine.Run {
  private static final int VERSION = 1;
  private static final int OPEN = 1, PARTITION = 2, APPEND = 3, READ = 4, OFFSET_FOR_TIME = 5;
  private static final int DELETE_BEFORE = 6, SYNC = 7, CLOSE = 8, MAINTAIN = 9, STATISTICS = 10;
  private static final int APPEND_ENCODED = 11, FETCH = 12;
  private static final int CAN_MAINTAIN = 1, HAS_STATISTICS = 2, CAN_REOPEN = 4, TAKES_BATCHES = 8;
  private static final byte FRAME_MARK = (byte) 0xfe;
  private static final int FRAME_HEAD_BYTES = 5;
  /** The frame's head, the status, the service time and three totals. */
  private static final int REPLY_HEAD_BYTES = FRAME_HEAD_BYTES + 33;
  /** In place of a total of bytes or syncs. loglab then asks the kernel for the bytes. */
  private static final long NOT_COUNTED = -1;
  private static final long SPIN_NANOS = Runtime.getRuntime().availableProcessors() > 1 ? 20_000_000 : 0;

  private final FileInputStream standardInput = new FileInputStream(FileDescriptor.in);
  private final FileChannel input = standardInput.getChannel();
  private final FileChannel output = new FileOutputStream(FileDescriptor.out).getChannel();
  private final LogEngine.Opener opener;
  /** By handle. */
  private final List<LogEngine.Partition> partitions = new ArrayList<>();
  private LogEngine engine;
  private ByteBuffer request = allocate(1 << 16);
  private ByteBuffer reply = allocate(1 << 16);
  // The read in progress.
  private int recordsTaken;
  private int recordsLeft;
  private long bytesLeft;

  ExecProtocol(LogEngine.Opener opener) {
    this.opener = opener;
  }

  void serve() throws IOException {
    reply.position(FRAME_HEAD_BYTES).putInt(VERSION).putInt((int) ProcessHandle.current().pid());
    send();
    while (receive()) {
      long startedAt = System.nanoTime();
      int status = 0;
      reply.clear().position(REPLY_HEAD_BYTES);
      try {
        answer(request.get());
      } catch (IOException error) {
        var failure = error instanceof LogEngine.Failure known
            ? known
            : new LogEngine.Failure(LogEngine.Code.IO, error.toString());
        status = failure.code.ordinal() + 1;
        reply.position(REPLY_HEAD_BYTES);
        putText(failure.getMessage());
        putText(failure.file);
        room(8).putLong(failure.position);
      }
      long workNanos = engine instanceof LogEngine.SelfTimed timed ? timed.takeWorkNanos() : -1;
      long serviceNanos = workNanos < 0 ? System.nanoTime() - startedAt : workNanos;
      int end = reply.position();
      reply.position(FRAME_HEAD_BYTES).put((byte) status).putLong(serviceNanos);
      reply.putLong(NOT_COUNTED).putLong(NOT_COUNTED).putLong(NOT_COUNTED).position(end);
      send();
    }
  }

  private void answer(int kind) throws IOException {
    switch (kind) {
      case OPEN -> open();
      case PARTITION -> {
        var partition = engine.partition(text(), request.getInt(), request.getLong());
        reply.putInt(partitions.size()).putLong(partition.startOffset()).putLong(partition.endOffset());
        partitions.add(partition);
      }
      case APPEND -> reply.putLong(partition().append(records()));
      case READ -> read(partition(), request.getLong());
      case OFFSET_FOR_TIME -> reply.putLong(partition().offsetForTime(request.getLong()));
      case DELETE_BEFORE -> partition().deleteBefore(request.getLong());
      case SYNC -> engine.sync();
      case CLOSE -> {
        partitions.clear();
        engine.close();
      }
      case MAINTAIN -> reply.put((byte) (((LogEngine.Maintained) engine).maintain(unsigned()) ? 1 : 0));
      case STATISTICS -> putStatistics(((LogEngine.Described) engine).statistics());
      case APPEND_ENCODED -> reply.putLong(encodedPartition().appendEncoded(batches()));
      case FETCH -> putBytes(encodedPartition().fetch(request.getLong(), unsigned()));
      default -> throw new IllegalArgumentException("there is no request " + kind);
    }
  }

  private void open() throws IOException {
    Path directory = Path.of(text());
    Map<String, String> options = new HashMap<>();
    for (int left = request.getInt(); left > 0; left--) options.put(text(), text());
    engine = opener.open(directory, options);
    reply.putInt(CAN_REOPEN
        + (engine instanceof LogEngine.Maintained ? CAN_MAINTAIN : 0)
        + (engine instanceof LogEngine.Encoded ? TAKES_BATCHES : 0)
        + (engine instanceof LogEngine.Described ? HAS_STATISTICS : 0));
  }

  private void read(LogEngine.Partition partition, long offset) throws IOException {
    recordsTaken = 0;
    recordsLeft = (int) Math.min(unsigned(), Integer.MAX_VALUE);
    bytesLeft = unsigned();
    reply.putInt(0);
    partition.read(offset, this);
    reply.putInt(REPLY_HEAD_BYTES, recordsTaken);
  }

  @Override
  public boolean offer(LogEngine.Record record) {
    bytesLeft -= length(record.key()) + length(record.value());
    for (var header : record.headers()) {
      bytesLeft -= header.key().getBytes(UTF_8).length + length(header.value());
    }
    if (recordsLeft == 0 || (bytesLeft < 0 && recordsTaken > 0)) return false;
    room(8).putLong(record.timestamp());
    putBytes(record.key());
    putBytes(record.value());
    room(4).putInt(record.headers().size());
    for (var header : record.headers()) {
      putText(header.key());
      putBytes(header.value());
    }
    recordsTaken++;
    return --recordsLeft > 0 && bytesLeft >= 0;
  }

  @Override
  public int recordsLeft() {
    return recordsLeft;
  }

  @Override
  public long bytesLeft() {
    return bytesLeft;
  }

  // The fields of a request, in the order that they come.

  private LogEngine.Partition partition() {
    return partitions.get(request.getInt());
  }

  private LogEngine.EncodedPartition encodedPartition() {
    return (LogEngine.EncodedPartition) partition();
  }

  private List<ByteBuffer> batches() {
    List<ByteBuffer> batches = new ArrayList<>();
    for (int left = request.getInt(); left > 0; left--) batches.add(bytes());
    return batches;
  }

  private List<LogEngine.Record> records() {
    int count = request.getInt();
    List<LogEngine.Record> batch = new ArrayList<>(count);
    while (count-- > 0) batch.add(new LogEngine.Record(request.getLong(), bytes(), bytes(), headers()));
    return batch;
  }

  private List<LogEngine.Header> headers() {
    int count = request.getInt();
    if (count == 0) return List.of();
    List<LogEngine.Header> headers = new ArrayList<>(count);
    while (count-- > 0) headers.add(new LogEngine.Header(text(), bytes()));
    return headers;
  }

  private ByteBuffer bytes() {
    int length = request.getInt();
    if (length < 0) return null;
    ByteBuffer view = request.slice(request.position(), length);
    request.position(request.position() + length);
    return view;
  }

  private String text() {
    return UTF_8.decode(bytes()).toString();
  }

  private long unsigned() {
    return Integer.toUnsignedLong(request.getInt());
  }

  // The fields of a reply.

  private void putStatistics(LogEngine.Statistics statistics) {
    reply.putLong(statistics.indexBytes()).putLong(statistics.memoryBytes());
    reply.putInt(statistics.details().size());
    statistics.details().forEach((name, value) -> {
      putText(name);
      room(8).putDouble(value);
    });
  }

  private void putText(String text) {
    putBytes(UTF_8.encode(text));
  }

  /** Leaves the position of {@code bytes} alone. */
  private void putBytes(ByteBuffer bytes) {
    int length = length(bytes);
    room(4 + length).putInt(bytes == null ? -1 : length);
    if (bytes == null) return;
    reply.put(reply.position(), bytes, bytes.position(), length).position(reply.position() + length);
  }

  private ByteBuffer room(int length) {
    if (reply.remaining() < length) reply = grown(reply, reply.position() + length);
    return reply;
  }

  // Frames.

  /** False at the end of the input. loglab waits for each reply, so no read runs into the next request. */
  private boolean receive() throws IOException {
    if (engine instanceof LogEngine.SelfTimed timed && timed.isMeasured()) stayAwake();
    request.clear();
    if (!fill(FRAME_HEAD_BYTES)) return false;
    int frameBytes = FRAME_HEAD_BYTES + request.getInt(1);
    if (frameBytes > request.capacity()) request = grown(request, frameBytes);
    if (!fill(frameBytes)) return false;
    request.flip().position(FRAME_HEAD_BYTES);
    return true;
  }

  /** A thread that sleeps between calls wakes on a core that has gone cold, and does its work more slowly. */
  private void stayAwake() throws IOException {
    long startedAt = System.nanoTime();
    while (standardInput.available() == 0 && System.nanoTime() - startedAt < SPIN_NANOS) Thread.onSpinWait();
  }

  private boolean fill(int length) throws IOException {
    while (request.position() < length) {
      // Java reads through a native buffer as large as the room that it is given.
      request.limit(Math.min(request.capacity(), request.position() + (1 << 18)));
      if (input.read(request) < 0) return false;
    }
    return true;
  }

  private void send() throws IOException {
    reply.put(0, FRAME_MARK).putInt(1, reply.position() - FRAME_HEAD_BYTES).flip();
    while (reply.hasRemaining()) output.write(reply);
  }

  private static int length(ByteBuffer bytes) {
    return bytes == null ? 0 : bytes.remaining();
  }

  private static ByteBuffer grown(ByteBuffer buffer, int neededBytes) {
    return allocate(Math.max(neededBytes, 2 * buffer.capacity())).put(buffer.flip());
  }

  /** On the heap, so that an engine can use a value's array without a copy. */
  private static ByteBuffer allocate(int capacity) {
    return ByteBuffer.allocate(capacity).order(LITTLE_ENDIAN);
  }
}
