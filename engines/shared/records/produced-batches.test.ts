import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { crc32c } from "./crc32c.ts";
import { encodeBatch, ProducedBatches } from "./produced-batches.ts";
import { RecordCursor } from "./record-cursor.ts";

const RECORDS = [
  { timestamp: 5, key: null, value: Uint8Array.of(1, 2), headers: [{ key: "é", value: null }] },
  { timestamp: 9, key: Uint8Array.of(7), value: null, headers: [] },
];

/** The batch after a change, with its length and checksum made right again. */
function altered(change) {
  const original = Buffer.from(encodeBatch(RECORDS));
  const changed = change(original);
  const batch = Buffer.isBuffer(changed) ? changed : original;
  batch.writeUInt32BE(batch.length - 12, 8);
  batch.writeUInt32BE(crc32c(batch, 21, batch.length), 17);
  return batch;
}

function accepted(bytes, baseOffset = 0) {
  const produced = new ProducedBatches();
  produced.accept(bytes, baseOffset);
  return produced.bytes.subarray(0, produced.sizeBytes);
}

function recordsOf(bytes, fromOffset) {
  const records = [];
  for (const cursor = new RecordCursor(bytes, fromOffset); cursor.next(); ) {
    records.push(cursor.toRecord());
  }
  return records;
}

test("batches get their offsets, compressed or not, and the caller's bytes stay as they were", () => {
  const compressed = altered((batch) => {
    batch[22] = 1;
    return Buffer.concat([batch.subarray(0, 61), gzipSync(batch.subarray(61))]);
  });
  const sent = Buffer.concat([encodeBatch(RECORDS), compressed]);
  const before = Buffer.from(sent);
  const expected = [...RECORDS, ...RECORDS].map((record, at) => ({ ...record, offset: 10 + at }));
  expect(recordsOf(accepted(sent, 10), 11)).toEqual(expected.slice(1));
  expect(sent).toEqual(before);
});

test("a maximum timestamp that the producer left out is filled in", () => {
  const lazy = altered((batch) => batch.writeBigInt64BE(-1n, 35));
  expect(accepted(lazy)).toEqual(accepted(encodeBatch(RECORDS)));
});

test.each([
  ["nothing", new Uint8Array(0), /at least one batch/],
  ["half a header", encodeBatch(RECORDS).subarray(0, 30), /ends within its header/],
  ["a cut batch", encodeBatch(RECORDS).subarray(0, -1), /claims \d+ bytes/],
  ["an old version", altered((batch) => batch.writeUInt8(1, 16)), /version 1/],
  ["a changed byte", encodeBatch(RECORDS).with(-1, 9), /checksum/],
  ["a transaction", altered((batch) => batch.writeUInt8(0x10, 22)), /transaction/],
  ["an unknown codec", altered((batch) => batch.writeUInt8(7, 22)), /no codec 7/],
  ["plain bytes called gzip", altered((batch) => batch.writeUInt8(1, 22)), /expand as gzip/],
  ["a wrong count", altered((batch) => batch.writeUInt32BE(3, 57)), /3 records for 2 offsets/],
  ["a wrong offset delta", altered((batch) => batch.writeUInt8(2, 64)), /number its records/],
  ["no timestamps", altered((batch) => batch.writeBigInt64BE(-1n, 27)), /timestamp/],
  ["bytes after the records", altered((batch) => Buffer.concat([batch, Buffer.of(0)])), /lengths/],
])("%s is refused", (_, bytes, message) => {
  expect(() => accepted(bytes)).toThrow(
    expect.objectContaining({ code: "INVALID", message: expect.stringMatching(message) }),
  );
});
