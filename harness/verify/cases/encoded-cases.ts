// The rules of `appendEncoded` and `fetch`. They are tried only on engines that have those calls.

import assert from "node:assert/strict";
import type { Partition } from "../../../engines/contract.ts";
import {
  ATTRIBUTES_AT,
  BASE_TIMESTAMP_AT,
  BATCH_HEADER_BYTES,
  CONTROL,
  LAST_OFFSET_DELTA_AT,
  LEADER_EPOCH_AT,
  LENGTH_AT,
  MAGIC_AT,
  MAX_TIMESTAMP_AT,
  RECORD_COUNT_AT,
  TRANSACTIONAL,
} from "../../../engines/shared/records/kafka-batch.ts";
import { Random } from "../../../workloads/random.ts";
import { appendAs, assertFetches, assertFetchesAll, encodeAs, resealed } from "../encoded.ts";
import { assertFails, during, tolerate } from "../failures.ts";
import { assertBounds, assertHolds, assertOffsetForTime, series, stamped } from "../records.ts";
import { type Cases, checkTwice, solePartition, withPartition } from "../test-store.ts";
import { withEveryPart } from "./read-cases.ts";

const PLENTY_BYTES = 2 ** 20;
const ALTERED_BATCHES = 400;

const plain = (first: number, count: number) => encodeAs(series(first, count), "one batch");

/** A batch of three records after a change, with a checksum that matches. */
function altered(change: (batch: Buffer) => unknown): Buffer {
  const batch = plain(50, 3);
  change(batch);
  return resealed(batch);
}

function malformedBatches(): Record<string, Uint8Array> {
  const good = plain(50, 3);
  const withLength = (length: number) => {
    const batch = Buffer.from(good);
    batch.writeInt32BE(length, LENGTH_AT);
    return batch;
  };
  return {
    "half a header": good.subarray(0, 30),
    "a missing last byte": good.subarray(0, -1),
    "a changed value": good.with(-2, good.at(-2)! ^ 1),
    "a negative length": withLength(-12),
    "a length of 0": withLength(0),
    "version 1": altered((batch) => batch.writeUInt8(1, MAGIC_AT)),
    "too high a count": altered((batch) => batch.writeInt32BE(2 ** 31 - 1, RECORD_COUNT_AT)),
    "a gap in its offsets": altered((batch) => batch.writeInt32BE(7, LAST_OFFSET_DELTA_AT)),
    "no records": resealed(
      altered((batch) => batch.fill(0, RECORD_COUNT_AT)).subarray(0, BATCH_HEADER_BYTES),
    ),
    "a record fewer than it counts": resealed(plain(50, 3).subarray(0, plain(50, 2).length)),
    "bytes after its records": resealed(Buffer.concat([good, Buffer.of(0)])),
    "a record that overruns it": altered((batch) => batch.writeUInt8(0xfe, BATCH_HEADER_BYTES)),
    "a negative timestamp": altered((batch) => batch.writeBigInt64BE(-9n, BASE_TIMESTAMP_AT)),
    "a timestamp of 2^60": altered((batch) => batch.writeBigInt64BE(2n ** 60n, BASE_TIMESTAMP_AT)),
    "an unknown codec": altered((batch) => batch.writeUInt16BE(7, ATTRIBUTES_AT)),
    "plain records called gzip": altered((batch) => batch.writeUInt16BE(1, ATTRIBUTES_AT)),
    "a transaction's mark": altered((batch) => batch.writeUInt16BE(TRANSACTIONAL, ATTRIBUTES_AT)),
    "a control batch's mark": altered((batch) => batch.writeUInt16BE(CONTROL, ATTRIBUTES_AT)),
  };
}

/** What a store must keep of a batch: all but the base offset and the leader epoch. */
function producersPart(batch: Uint8Array): Buffer {
  return Buffer.concat([batch.subarray(LENGTH_AT, LEADER_EPOCH_AT), batch.subarray(MAGIC_AT)]);
}

export const ENCODED_CASES: Cases = {
  "encoded batches and records mix, and both ways of reading agree": (store) => {
    const records = withEveryPart(series(1, 40, 90));
    const ways = [undefined, "one batch", "one gzip batch", "two batches"] as const;
    return checkTwice(
      store,
      async (partition) => {
        for (let first = 0; first < records.length; first += 5) {
          const batch = records.slice(first, first + 5);
          assert.equal(await appendAs(partition, batch, ways[(first / 5) % ways.length]), first);
        }
        await partition.deleteBefore(12);
      },
      async (partition) => {
        await assertHolds(partition, 12, records.slice(12));
        await assertFetchesAll(partition, 12, records.slice(12));
        for (let offset = 12; offset < records.length; offset++) {
          await assertFetches(partition, offset, 0, records.slice(offset));
          await assertOffsetForTime(partition, records[offset]!.timestamp, offset);
        }
      },
    );
  },

  "a fetch returns the producer's bytes, compressed or not": (store) => {
    const sent = [plain(1, 3), encodeAs(series(4, 3), "one gzip batch")];
    return checkTwice(
      store,
      async (partition) => assert.equal(await partition.appendEncoded!(Buffer.concat(sent)), 0),
      async (partition) => {
        for (const [index, batch] of sent.entries()) {
          const fetched = await partition.fetch!(3 * index + 1, 0);
          assert.deepEqual(producersPart(fetched), producersPart(batch));
        }
      },
    );
  },

  "a fetch keeps within maxBytes, and gives nothing at the end": (store) =>
    withPartition(store, async (partition) => {
      await assertFetches(partition, 0, PLENTY_BYTES, []);
      for (const first of [1, 3, 5]) await partition.appendEncoded!(plain(first, 2));
      const batchBytes = plain(1, 2).length;
      for (const maxBytes of [0, batchBytes, 2 * batchBytes - 1, 2 * batchBytes, PLENTY_BYTES]) {
        await assertFetches(partition, 1, maxBytes, series(2, 5));
      }
      await assertFetches(partition, 6, PLENTY_BYTES, []);
      await partition.deleteBefore(3);
      await assertFails("OFFSET_OUT_OF_RANGE", () => partition.fetch!(2, PLENTY_BYTES));
      await assertFails("OFFSET_OUT_OF_RANGE", () => partition.fetch!(7, PLENTY_BYTES));
    }),

  "the bytes given are not changed or kept, and the bytes fetched stay valid": (store) =>
    withPartition(store, async (partition) => {
      await partition.append(series(1, 2));
      const given = plain(3, 2);
      await partition.appendEncoded!(given);
      assert.deepEqual(given, plain(3, 2), "appendEncoded changed the caller's bytes");
      given.fill(0xee);
      const fetched = await partition.fetch!(2, 0);
      for (let first = 5; first < 200; first += 5) await partition.appendEncoded!(plain(first, 5));
      await assertFetchesAll(partition, 0, series(1, 199));
      await partition.deleteBefore(199);
      assert.deepEqual(producersPart(fetched), producersPart(plain(3, 2)), "fetched bytes changed");
    }),

  "a wrong maximum timestamp in a batch misleads no lookup": (store) =>
    checkTwice(
      store,
      async (partition) => {
        for (const [timestamps, claimed] of [
          [[10, 30, 20], -1n],
          [[40, 50], 900n],
        ] as const) {
          const batch = encodeAs(stamped(timestamps), "one batch");
          batch.writeBigInt64BE(claimed, MAX_TIMESTAMP_AT);
          await partition.appendEncoded!(resealed(batch));
        }
        await partition.append(stamped([60]));
      },
      async (partition) => {
        await assertOffsetForTime(partition, 25, 1);
        await assertOffsetForTime(partition, 55, 5);
        await assertFetchesAll(partition, 0, stamped([10, 30, 20, 40, 50, 60]));
      },
    ),

  "a malformed batch is INVALID, and nothing of its call is appended": (store) =>
    checkTwice(
      store,
      async (partition) => {
        await partition.appendEncoded!(plain(1, 2));
        await assertFails("INVALID", () => partition.appendEncoded!(new Uint8Array(0)));
        for (const [fault, batch] of Object.entries(malformedBatches())) {
          for (const bytes of [batch, Buffer.concat([plain(40, 2), batch])]) {
            await during(`a batch with ${fault}`, async () => {
              await assertFails("INVALID", () => partition.appendEncoded!(bytes));
              assertBounds(partition, 0, 2);
            });
          }
        }
        await partition.appendEncoded!(plain(3, 2));
      },
      (partition) => assertHolds(partition, 0, series(1, 4)),
    ),

  "a batch with a byte changed under its checksum is refused, or can be read": (store) =>
    checkTwice(store, appendAltered, async (partition) => {
      for (let offset = 0; offset < partition.endOffset; ) {
        const records = await partition.read(offset);
        assert.equal(records[0]?.offset, offset, `a read at offset ${offset} starts elsewhere`);
        offset += await assertFetches(partition, offset, 0, records);
      }
    }),
};

/** The harness makes none of these mistakes, so to a plug-in they are advice. */
export const ENCODED_GUARD_CASES: Cases = {
  "a malformed fetch is INVALID, and both calls are CLOSED after close": async (store) => {
    const engine = await store.open();
    const partition = await solePartition(engine);
    await partition.appendEncoded!(plain(1, 3));
    await assertFails("INVALID", () => partition.appendEncoded!(series(1, 3) as never));
    await assertFails("INVALID", () => partition.fetch!(0.5, PLENTY_BYTES));
    await assertFails("INVALID", () => partition.fetch!(0, -1));
    await assertFails("INVALID", () => partition.fetch!(0, undefined as never));
    await engine.close();
    await assertFails("CLOSED", () => partition.appendEncoded!(plain(4, 1)));
    await assertFails("CLOSED", () => partition.fetch!(0, PLENTY_BYTES));
  },

  "a caller who writes on fetched bytes harms no later fetch": (store) =>
    withPartition(store, async (partition) => {
      await partition.appendEncoded!(plain(1, 3));
      (await partition.fetch!(0, PLENTY_BYTES)).fill(0xee);
      await assertFetchesAll(partition, 0, series(1, 3));
    }),
};

async function appendAltered(partition: Partition): Promise<void> {
  const random = new Random(1);
  for (let round = 0; round < ALTERED_BATCHES; round++) {
    const batch = encodeAs(withEveryPart(series(round, 3, 4)), "one batch");
    batch[ATTRIBUTES_AT + random.below(batch.length - ATTRIBUTES_AT)] = random.below(256);
    await tolerate(["INVALID", "TOO_LARGE"], () => partition.appendEncoded!(resealed(batch)));
  }
}
