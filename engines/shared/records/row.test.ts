import { expect, test } from "vitest";
import { payloadBytes, RecordSource } from "../../../harness/verify/records.ts";
import { Random } from "../../../workloads/random.ts";
import { fuzz, mutate } from "../../fuzz.fixture.ts";
import { RowReader, rowBytes, writeRow } from "./row.ts";

const sample = {
  timestamp: 258,
  key: null,
  value: Uint8Array.of(0xab),
  headers: [{ key: "h", value: new Uint8Array(0) }],
};

function encode(record, start = 0) {
  const bytes = Buffer.alloc(start + rowBytes(record));
  expect(writeRow(bytes, start, record)).toBe(bytes.length);
  return bytes;
}

test("a row has the documented bytes", () => {
  const fields = ["00000000000102", "00", "02ab", "01", "0268", "01"];
  expect(encode(sample).toString("hex")).toBe(fields.join(""));
});

test("records of every shape read back, as copies", () => {
  const source = new RecordSource(new Random(1), 20_000);
  const row = new RowReader();
  for (const record of Array.from({ length: 30 }, () => source.batch()).flat()) {
    const bytes = encode(record, 3);
    expect(row.parse(bytes, 3, bytes.length)).toBe(true);
    expect([row.end, row.payloadBytes]).toEqual([bytes.length, payloadBytes(record)]);
    const stored = row.toRecord(7);
    bytes.fill(0xee);
    expect(stored).toEqual({ offset: 7, key: null, headers: [], ...record });
  }
});

test("a row that is cut anywhere does not parse", () => {
  const bytes = encode(sample);
  for (let limit = 0; limit < bytes.length; limit++) {
    expect(new RowReader().parse(bytes, 0, limit)).toBe(false);
    expect(new RowReader().parse(bytes.subarray(0, limit), 0, limit)).toBe(false);
  }
});

test.for([
  ["a timestamp past 2^53 - 1", "20000000000000" + "000000"],
  ["a header without a name", "00000000000000" + "0000010000"],
  ["more headers than bytes", "00000000000000" + "0000ffffff7f0101"],
  ["a value longer than the row", "00000000000000" + "00ffffff7f00"],
])("%s does not parse", ([, hex]) => {
  const bytes = Buffer.from(hex, "hex");
  expect(new RowReader().parse(bytes, 0, bytes.length)).toBe(false);
});

test("a mutated row does not parse, or gives a record from within its bounds", async () => {
  const sound = encode({ ...sample, key: Uint8Array.of(1, 2), value: new Uint8Array(130) });
  const row = new RowReader();
  const outcomes = new Set();
  await fuzz(500, (random) => {
    const bytes = mutate(sound, random);
    const parses = row.parse(Buffer.concat([bytes, Buffer.alloc(20, 1)]), 0, bytes.length);
    outcomes.add(parses);
    if (!parses) return;
    expect(Math.max(row.end, row.payloadBytes)).toBeLessThanOrEqual(bytes.length);
    expect(row.toRecord(0).timestamp).toSatisfy(Number.isSafeInteger);
  });
  expect(outcomes.size).toBe(2);
});
