import fc from "fast-check";
import { expect, test } from "vitest";
import { BATCH_HEADER_BYTES, BatchHeader } from "./kafka-batch.ts";
import { BatchWriter } from "./kafka-records.ts";
import { RecordCursor } from "./record-cursor.ts";
import { MAX_INT64_BYTES, readZigzag, skipZigzag, writeZigzag, zigzagBytes } from "./zigzag.ts";

const MAX = Number.MAX_SAFE_INTEGER;
const RUNS = { seed: 1, numRuns: 300 };

const bytesOrNull = fc.option(fc.uint8Array({ maxLength: 200, size: "max" }));
const batches = fc.array(
  fc.record({
    timestamp: fc.oneof(fc.maxSafeNat(), fc.nat(200), fc.constant(MAX)),
    key: bytesOrNull,
    value: bytesOrNull,
    headers: fc.array(fc.record({ key: fc.string({ unit: "grapheme" }), value: bytesOrNull }), {
      maxLength: 3,
    }),
  }),
  { minLength: 1 },
);

function encode(records, baseOffset) {
  const writer = new BatchWriter(7);
  writer.encode(records, baseOffset, 65_536);
  return new Uint8Array(writer.bytes.subarray(0, writer.sizeBytes));
}

/** The records up to the first that is malformed. */
function decode(bytes, returnsViews) {
  const header = new BatchHeader();
  header.parseExtent(bytes, 0);
  const isIntact = header.parseChecked(bytes, 0);
  const records = [];
  try {
    for (const cursor = new RecordCursor(bytes); cursor.next(); ) {
      records.push(returnsViews ? cursor.toRecord() : cursor.copyRecord());
    }
  } catch (error) {
    if (error.code !== "INVALID") throw error;
  }
  return { isIntact, records };
}

test("a zigzag varint has the bytes that 64-bit arithmetic gives, up to 2^53 - 1 either way", () => {
  const powers = Array.from({ length: 53 }, (_, exponent) => 2 ** exponent);
  const values = [MAX, -MAX, ...powers.flatMap((power) => [power - 1, power, -power, -power - 1])];
  for (const value of values) {
    const expected = [];
    let rest = BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n));
    for (; rest >= 128n; rest >>= 7n) expected.push(Number(rest & 127n) | 128);
    expected.push(Number(rest));

    const bytes = new Uint8Array(10);
    expect([...bytes.subarray(0, writeZigzag(bytes, 0, value))]).toEqual(expected);
    expect(zigzagBytes(value)).toBe(expected.length);
    expect([readZigzag(bytes, 0, MAX_INT64_BYTES), skipZigzag(bytes, 0)]).toEqual([
      value,
      expected.length,
    ]);
  }
});

test("any batch reads back, as views and as copies", () => {
  const property = fc.property(batches, fc.boolean(), (records, returnsViews) => {
    const baseOffset = MAX - records.length;
    expect(decode(encode(records, baseOffset), returnsViews)).toEqual({
      isIntact: true,
      records: records.map((record, index) => ({ ...record, offset: baseOffset + index })),
    });
  });
  fc.assert(property, RUNS);
});

test("a changed byte fails the checksum, and never leads the reader outside the batch", () => {
  const property = fc.property(batches, fc.nat(), fc.nat(254), (records, place, change) => {
    const bytes = encode(records, 0);
    bytes[BATCH_HEADER_BYTES + (place % (bytes.length - BATCH_HEADER_BYTES))] ^= change + 1;
    // The batch fills its buffer, so a view beyond it would throw.
    expect(decode(bytes, true).isIntact).toBe(false);
  });
  fc.assert(property, { ...RUNS, numRuns: 1000 });
});
