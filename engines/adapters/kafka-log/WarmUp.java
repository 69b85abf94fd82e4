// A JVM compiles a method fully only after some fifteen thousand calls, and a rehearsal through the pipe
// makes too few of those. So before its first rehearsal, kafka-log makes every timed call in a bare loop,
// until the compiler has gone quiet.

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

final class WarmUp implements LogEngine.Run {
  private static final int FEWEST_ROUNDS = 20;
  private static final int QUIET_ROUNDS = 3;
  private static final long QUIET_COMPILER_MS = 10;
  private static final long LONGEST_NANOS = 20_000_000_000L;
  // Of one round.
  private static final int BATCHES = 600;
  private static final int BATCH_RECORDS = 100;
  private static final int VALUE_BYTES = 100;
  private static final int LOOKUPS = 1000;
  private static final int FETCH_BYTES = 1 << 20;
  private static final long FIRST_TIMESTAMP = 1_700_000_000_000L;

  private final Random random = new Random(1);
  private int recordsLeft;

  static void run(KafkaLog engine) throws IOException {
    var compiler = ManagementFactory.getCompilationMXBean();
    var warmUp = new WarmUp();
    long startedAt = System.nanoTime();
    for (int round = 0, quiet = 0; round < FEWEST_ROUNDS || quiet < QUIET_ROUNDS; round++) {
      if (System.nanoTime() - startedAt > LONGEST_NANOS) return;
      long compiledMs = compiler.getTotalCompilationTime();
      warmUp.callEverything(engine.partition("warm-up", 0, 0));
      engine.discard("warm-up", 0);
      quiet = compiler.getTotalCompilationTime() - compiledMs < QUIET_COMPILER_MS ? quiet + 1 : 0;
    }
  }

  private void callEverything(LogEngine.EncodedPartition partition) throws IOException {
    var value = ByteBuffer.allocate(VALUE_BYTES);
    for (int batch = 0; batch < BATCHES; batch++) {
      List<LogEngine.Record> records = new ArrayList<>();
      while (records.size() < BATCH_RECORDS) {
        records.add(new LogEngine.Record(FIRST_TIMESTAMP + batch, null, value, List.of()));
      }
      ByteBuffer stored = partition.fetch(partition.append(records), 1);
      partition.appendEncoded(List.of(ByteBuffer.allocate(stored.remaining()).put(stored).flip()));
    }
    int endOffset = (int) partition.endOffset();
    for (int lookup = 0; lookup < LOOKUPS; lookup++) {
      partition.fetch(random.nextInt(endOffset), 1);
      read(partition, random.nextInt(endOffset), 1);
      partition.offsetForTime(FIRST_TIMESTAMP + random.nextInt(BATCHES));
    }
    int fetchRecords = FETCH_BYTES / VALUE_BYTES;
    for (int offset = 0; offset < endOffset; offset += fetchRecords) {
      partition.fetch(offset, FETCH_BYTES);
      read(partition, offset, Math.min(fetchRecords, endOffset - offset));
    }
  }

  private void read(LogEngine.Partition partition, long offset, int records) throws IOException {
    recordsLeft = records;
    partition.read(offset, this);
  }

  @Override
  public boolean offer(LogEngine.Record record) {
    return --recordsLeft > 0;
  }

  @Override
  public int recordsLeft() {
    return recordsLeft;
  }

  @Override
  public long bytesLeft() {
    return FETCH_BYTES;
  }
}
