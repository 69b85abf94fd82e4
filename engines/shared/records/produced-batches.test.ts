import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import {
  batch as kafkaBatch,
  withMendedChecksums,
} from "../../adapters/kafka-files/broker.fixture.ts";
import { fuzz, mutate } from "../../fuzz.fixture.ts";
import { crc32c } from "./crc32c.ts";
import { CODECS } from "./kafka-codecs.ts";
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

function gzipped(plain) {
  const batch = Buffer.concat([plain.subarray(0, 61), gzipSync(plain.subarray(61), { level: 1 })]);
  batch[22] = 1;
  return altered(() => batch);
}

test("the limit on expansion is for the call, which ends at the batch that passes it", () => {
  const large = gzipped(encodeBatch([{ timestamp: 0, value: new Uint8Array(22 * 2 ** 20) }]));
  const produced = new ProducedBatches();
  const message = expect.stringMatching(`up to the one at byte ${2 * large.length} expand past`);
  expect(() => produced.accept(Buffer.concat(Array(5).fill(large)), 0)).toThrow(
    expect.objectContaining({ code: "TOO_LARGE", message }),
  );
  produced.accept(Buffer.concat([large, large]), 0);
  expect(produced.recordCount).toBe(2);
});

const PLAIN = [1000, 900, 1000, 5000].map((timestamp, at) => ({
  timestamp,
  key: at % 2 === 0 ? null : Uint8Array.of(at),
  value: at === 2 ? null : new Uint8Array(23 * at),
}));

const SAMPLES = [
  ["plain records", Buffer.concat([encodeBatch(PLAIN), encodeBatch(PLAIN.slice(1, 3))])],
  ["records with headers", encodeBatch(RECORDS)],
  ...CODECS.slice(1).map((codec) => [codec, kafkaBatch([0, 1, 2], { codec })]),
];

test.for(SAMPLES)("mutated %s: whatever is accepted reads back whole", async ([, sample]) => {
  const tally = await fuzz(1000, (random) => {
    const bytes = accepted(withMendedChecksums(mutate(sample, random)), 7);
    let records;
    expect(() => (records = recordsOf(bytes))).not.toThrow();
    expect(records.map(({ offset }) => offset)).toEqual(records.map((_, at) => 7 + at));
    const first = Buffer.from(bytes);
    const times = records.map(({ timestamp }) => timestamp);
    expect(times.filter((time) => !Number.isSafeInteger(time) || time < 0)).toEqual([]);
    const maxTimestamp = Math.max(...times.slice(0, first.readInt32BE(57)));
    expect(first.readBigInt64BE(35)).toBe(BigInt(maxTimestamp));
  });
  expect(Math.min(tally.valid, tally.refused)).toBeGreaterThan(20);
});

test.for(SAMPLES)("mutated %s: the cursor ends, within the bytes", async ([, sample]) => {
  const tally = await fuzz(1000, (random) => {
    // The batches fill their buffer, so a view beyond them would throw.
    recordsOf(new Uint8Array(mutate(sample, random)), random.below(3));
  });
  expect(Math.min(tally.valid, tally.refused)).toBeGreaterThan(20);
});

/** Records whose varints and timestamps lie at the edges of what the short check takes. */
function drawEdgyBatch(random) {
  const pick = (choices) => choices[random.below(choices.length)];
  const string = () => pick([null, ...[0, 1, 2, 57, 63, 64].map((size) => new Uint8Array(size))]);
  const base = pick([8193, 2 ** 40, 2 ** 53 - 2 ** 14 - 1, 2 ** 53 - 8193]);
  const records = Array.from({ length: pick([1, 2, 3, 66]) }, (_, index) => ({
    timestamp: base + (index % 40 === 1 ? pick([-8193, -8192, -65, 64, 8191, 8192]) : 0),
    key: string(),
    value: random.below(50) === 0 ? new Uint8Array(8180 + random.below(14)) : string(),
  }));
  const batch = Buffer.from(encodeBatch(records));
  if (random.below(8) === 0) batch.writeBigInt64BE(pick([-1n, 0n, 64n, 2n ** 53n - 1n]), 27);
  return batch;
}

test("a plain batch gets the same verdict, and gives the same records, as when compressed", async () => {
  const verdictOn = (batch) => {
    try {
      return Buffer.from(accepted(batch)).readBigInt64BE(35);
    } catch (error) {
      return error.message;
    }
  };
  const walk = (batch) => {
    const found = [];
    try {
      for (const cursor = new RecordCursor(batch); cursor.next(); ) {
        const { offset, timestamp, key, value } = cursor.toRecord();
        found.push(offset, timestamp, key?.length, key?.[0], value?.length, value?.[0]);
      }
    } catch (error) {
      found.push(error.message);
    }
    return found.join();
  };
  const kinds = new Set();
  await fuzz(2000, (random) => {
    const sound = drawEdgyBatch(random);
    const records = sound.subarray(61);
    const changed = random.below(4) === 0 ? records : mutate(records, random, random.below(4) > 0);
    const plain = altered(() => Buffer.concat([sound.subarray(0, 61), changed]));
    const verdict = verdictOn(plain);
    expect(verdict).toBe(verdictOn(gzipped(plain)));
    expect(walk(plain)).toBe(walk(gzipped(plain)));
    kinds.add(typeof verdict);
  });
  expect(kinds).toEqual(new Set(["bigint", "string"]));
});

test("a varint that is too long for Kafka is refused", () => {
  const withPaddedLength = (padding) =>
    altered((batch) => {
      const length = [batch[61] | 0x80, ...Array(padding).fill(0x80), 0];
      return Buffer.concat([batch.subarray(0, 61), Buffer.from(length), batch.subarray(62)]);
    });
  expect(recordsOf(accepted(withPaddedLength(3)))).toHaveLength(2);
  expect(() => accepted(withPaddedLength(4))).toThrow(/lengths/);
});
