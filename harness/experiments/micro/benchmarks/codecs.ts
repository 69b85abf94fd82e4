import type { NewRecord, StoredRecord } from "../../../../engines/contract.ts";
import { BatchHeader } from "../../../../engines/shared/records/kafka-batch.ts";
import { BatchWriter } from "../../../../engines/shared/records/kafka-records.ts";
import { RecordCursor } from "../../../../engines/shared/records/record-cursor.ts";
import { RowReader, writeRow } from "../../../../engines/shared/records/row.ts";
import { counted } from "../../../../report/prose.ts";
import type { Random } from "../../../../workloads/random.ts";
import { type Benchmark, type Calls, WrongResult } from "../benchmark.ts";

interface Codec {
  /** Returns how many of the bytes in `output` it wrote. */
  encode(records: readonly NewRecord[]): number;
  output(): Uint8Array;
  decode(bytes: Uint8Array): StoredRecord[];
}

const ROUND_RECORDS = 4000;
const SHORTEST_VALUE = 50;
const LONGEST_VALUE = 150;
const BUFFER_BYTES = 64 * 1024;
const FIRST_TIMESTAMP = 1_700_000_000_000;

export const encode = codecBenchmark(encoding, {
  name: "encode",
  description: "A batch of records into bytes. Only kafka-batch includes a checksum.",
  summary: [
    "kafka-batch: the log's format, with the batch's header and checksum",
    "rows: the other engines' format, with no checksum, since their blocks and pages add it",
  ],
});

export const decode = codecBenchmark(decoding, {
  name: "decode",
  description:
    "A batch's bytes into records that point into them. Only kafka-batch includes a checksum.",
  summary: [
    "kafka-batch: the log's format, with its checksum checked",
    "rows: the other engines' format, with no checksum, since their blocks and pages have it",
  ],
});

function codecBenchmark(
  callsOf: (codec: Codec, batches: NewRecord[][]) => Calls,
  { name, description, summary }: Pick<Benchmark, "name" | "description" | "summary">,
): Benchmark {
  const using = (makeCodec: () => Codec) => (size: number, random: Random) =>
    callsOf(makeCodec(), drawBatches(size, random));
  return {
    name,
    description,
    summary: [`Values of ${SHORTEST_VALUE} to ${LONGEST_VALUE} bytes, and no keys`, ...summary],
    sizeName: "records in a batch",
    sizes: [1, 10, 100],
    labelOf: (size) => counted(size, "record"),
    areRivals: false,
    implementations: [
      { id: "kafka-batch", design: "segmented-log", prepare: using(kafkaCodec) },
      { id: "rows", design: "hash-index", prepare: using(rowCodec) },
    ],
  };
}

function encoding(codec: Codec, batches: NewRecord[][]): Calls {
  // Both formats end with the last value and a header count.
  const stamp = (bytes: Uint8Array, length: number) => length * 256 + bytes[length - 2]!;
  return {
    call(input) {
      const length = codec.encode(batches[input]!);
      return stamp(codec.output(), length);
    },
    answers: batches
      .map((batch) => roundTrip(codec, batch))
      .map((each) => stamp(each, each.length)),
  };
}

function decoding(codec: Codec, batches: NewRecord[][]): Calls {
  const encoded = batches.map((batch) => roundTrip(codec, batch));
  // A compiler need not build records that nobody keeps.
  const kept: StoredRecord[][] = [];
  return {
    call: (input) => stampOf((kept[0] = codec.decode(encoded[input]!))),
    answers: batches.map(stampOf),
  };
}

function stampOf(records: readonly NewRecord[]): number {
  const { value, timestamp } = records.at(-1)!;
  return records.length + value!.length + value![0]! + (timestamp - FIRST_TIMESTAMP);
}

/** The batch's bytes, once they have been seen to decode to every byte of it. */
function roundTrip(codec: Codec, batch: NewRecord[]): Uint8Array {
  const length = codec.encode(batch);
  const bytes = new Uint8Array(codec.output().subarray(0, length));
  const decoded = codec.decode(bytes);
  const isSame = ({ timestamp, value }: NewRecord, index: number) =>
    decoded[index]!.timestamp === timestamp && Buffer.compare(decoded[index]!.value!, value!) === 0;
  if (decoded.length === batch.length && batch.every(isSame)) return bytes;
  throw new WrongResult("a batch did not decode to the records that were encoded");
}

function drawBatches(size: number, random: Random): NewRecord[][] {
  const drawRecord = (): NewRecord => {
    const value = new Uint8Array(SHORTEST_VALUE + random.below(LONGEST_VALUE - SHORTEST_VALUE + 1));
    random.fill(value);
    return { timestamp: FIRST_TIMESTAMP + random.below(100), key: null, value };
  };
  return Array.from({ length: Math.ceil(ROUND_RECORDS / size) }, () =>
    Array.from({ length: size }, drawRecord),
  );
}

function kafkaCodec(): Codec {
  const writer = new BatchWriter(0);
  const header = new BatchHeader();
  const cursor = new RecordCursor();
  return {
    encode(records) {
      writer.encode(records, 0, BUFFER_BYTES);
      return writer.sizeBytes;
    },
    output: () => writer.bytes,
    decode(bytes) {
      header.parseExtent(bytes, 0);
      if (!header.parseChecked(bytes, 0)) throw new WrongResult("a batch's checksum did not match");
      const records: StoredRecord[] = [];
      for (cursor.reset(bytes); cursor.next(); ) records.push(cursor.toRecord());
      return records;
    },
  };
}

function rowCodec(): Codec {
  const output = new Uint8Array(BUFFER_BYTES);
  const reader = new RowReader();
  return {
    encode(records) {
      let at = 0;
      for (let index = 0; index < records.length; index++)
        at = writeRow(output, at, records[index]!);
      return at;
    },
    output: () => output,
    decode(bytes) {
      const { buffer, byteOffset, length } = bytes;
      const records: StoredRecord[] = [];
      for (let at = 0; at < length && reader.parse(bytes, at, length); at = reader.end) {
        records.push(reader.toRecordIn(records.length, buffer, byteOffset));
      }
      return records;
    },
  };
}
