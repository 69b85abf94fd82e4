// An engine that saves all its records on each change: to a copy, which then takes the file's name.

import java.io.*;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.*;

class WholeFileLog implements LogEngine {
  record Stored(long timestamp, byte[] key, byte[] value, String[] names, byte[][] values) implements Serializable {}

  static class Records implements Serializable {
    long start;
    ArrayList<Stored> all = new ArrayList<>();
  }

  final Path directory;
  HashMap<String, Records> partitions = new HashMap<>();

  public static void main(String[] arguments) throws IOException {
    LogEngine.serve((directory, options) -> new WholeFileLog(directory));
  }

  @SuppressWarnings("unchecked")
  WholeFileLog(Path directory) throws IOException {
    this.directory = Files.createDirectories(directory);
    force(directory.getParent());
    if (!Files.exists(directory.resolve("all"))) return;
    byte[] saved = Files.readAllBytes(directory.resolve("all"));
    try (var input = new ObjectInputStream(new ByteArrayInputStream(saved))) {
      partitions = (HashMap<String, Records>) input.readObject();
    } catch (ClassNotFoundException | RuntimeException error) {
      throw new IOException(error);
    }
  }

  public void sync() throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var output = new ObjectOutputStream(bytes)) {
      output.writeObject(partitions);
    }
    Path copy = Files.write(directory.resolve("copy"), bytes.toByteArray());
    force(copy);
    Files.move(copy, directory.resolve("all"), StandardCopyOption.ATOMIC_MOVE);
    force(directory);
  }

  public void close() throws IOException {
    sync();
  }

  public Partition partition(String topic, int index, long startOffset) throws IOException {
    Records records = partitions.computeIfAbsent(topic + "/" + index, name -> {
      var made = new Records();
      made.start = startOffset;
      return made;
    });
    sync();
    return new Partition() {
      public long startOffset() {
        return records.start;
      }

      public long endOffset() {
        return records.start + records.all.size();
      }

      public long append(List<LogEngine.Record> batch) throws IOException {
        long first = endOffset();
        for (var each : batch) {
          String[] names = each.headers().stream().map(Header::key).toArray(String[]::new);
          byte[][] values = each.headers().stream().map(header -> copyOf(header.value())).toArray(byte[][]::new);
          records.all.add(new Stored(each.timestamp(), copyOf(each.key()), copyOf(each.value()), names, values));
        }
        sync();
        return first;
      }

      public void read(long offset, Run run) {
        for (Stored each : records.all.subList((int) (offset - records.start), records.all.size())) {
          var headers = new ArrayList<Header>();
          for (int at = 0; at < each.names.length; at++) headers.add(new Header(each.names[at], wrap(each.values[at])));
          if (!run.offer(new LogEngine.Record(each.timestamp, wrap(each.key), wrap(each.value), headers))) return;
        }
      }

      public long offsetForTime(long timestamp) {
        for (int at = 0; at < records.all.size(); at++) {
          if (records.all.get(at).timestamp >= timestamp) return records.start + at;
        }
        return -1;
      }

      public void deleteBefore(long offset) throws IOException {
        records.all.subList(0, (int) (offset - records.start)).clear();
        records.start = offset;
        sync();
      }
    };
  }

  static void force(Path path) throws IOException {
    try (var channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }

  static byte[] copyOf(ByteBuffer buffer) {
    if (buffer == null) return null;
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }

  static ByteBuffer wrap(byte[] bytes) {
    return bytes == null ? null : ByteBuffer.wrap(bytes);
  }
}
