// What must hold of every engine that stores Kafka's batches with `granularity=batch`.

import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { keptRecord } from "../../../tests/kept-stores/kept-stores.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { openEngine } from "../../open-engine.ts";
import { crc32c } from "./crc32c.ts";
import { encodeBatch } from "./produced-batches.ts";
import { RecordCursor } from "./record-cursor.ts";

export const START = 2 ** 32 - 9;
/** The last is longer than one entry of the hash table can stand for. */
const BATCH_SIZES = [3, 1, 30, 4, 5, 2, 2100];
const BATCHES = BATCH_SIZES.map((size, batch) => {
  const first = BATCH_SIZES.slice(0, batch).reduce((total, each) => total + each, 0);
  return Array.from({ length: size }, (_, at) => keptRecord(first + at));
});
export const RECORDS = BATCHES.flat().map((record, at) => ({ ...record, offset: START + at }));

function gzipped(records) {
  const plain = encodeBatch(records);
  const batch = Buffer.concat([plain.subarray(0, 61), gzipSync(plain.subarray(61))]);
  batch[22] = 1;
  batch.writeUInt32BE(batch.length - 12, 8);
  batch.writeUInt32BE(crc32c(batch, 21, batch.length), 17);
  return batch;
}

/** Appends `RECORDS` by both calls, some compressed, and several batches in one call. */
export async function appendMixed(partition) {
  const [a, b, c, d, e, f, g] = BATCHES;
  expect(await partition.append(a)).toBe(START);
  const several = Buffer.concat([encodeBatch(b), gzipped(c), encodeBatch(d), gzipped(e)]);
  expect(await partition.appendEncoded(several)).toBe(START + a.length);
  await partition.append(f);
  await partition.appendEncoded(gzipped(g));
}

/** Follows the log to its end. No answer is looked at before the last has come. */
async function fetchAll(partition, from, maxBytes) {
  const answers = [];
  for (let offset = from; offset < partition.endOffset; offset++) {
    answers.push(await partition.fetch(offset, maxBytes));
    const bytes = Buffer.from(answers.at(-1));
    const isOneBatch = bytes.length === 12 + bytes.readUInt32BE(8);
    expect(isOneBatch || bytes.length <= maxBytes).toBe(true);
    for (const cursor = new RecordCursor(bytes); cursor.next(); ) offset = cursor.offset;
  }
  return Buffer.concat(answers);
}

/** As text, which compares much faster than thousands of arrays do. */
function textOf(records) {
  const hex = (bytes) => bytes && Buffer.from(bytes).toString("hex");
  return records.map(({ offset, timestamp, key, value, headers }) => {
    const pairs = headers.map((header) => [header.key, hex(header.value)]);
    return JSON.stringify([offset, timestamp, hex(key), hex(value), pairs]);
  });
}

function recordsIn(bytes, from) {
  const records = [];
  for (const cursor = new RecordCursor(bytes, from); cursor.next(); )
    records.push(cursor.toRecord());
  return records;
}

async function using(name, options, work) {
  const engine = await openEngine(name, options);
  try {
    return await work(await engine.partition("events", 0, { startOffset: START }), engine);
  } finally {
    await engine.close();
  }
}

export function describeBatchCalls({ name, tinyOptions }) {
  const optionsFor = (granularity, dir = scratchFolder()) => ({ ...tinyOptions, granularity, dir });

  describe("encoded batches", () => {
    test("the same calls give the same bytes as the log gives", async () => {
      const answers = async (partition) => {
        await appendMixed(partition);
        const all = [];
        for (const from of [START, START + 10]) {
          for (const maxBytes of [0, 700, 3000, Infinity]) {
            all.push((await fetchAll(partition, from, maxBytes)).toString("hex"));
          }
        }
        return all;
      };
      const expected = await using("segmented-log", { dir: scratchFolder() }, answers);
      expect(await using(name, optionsFor("batch"), answers)).toEqual(expected);
    });

    test.for(["batch", "record"])(
      "they are read, found by time and deleted after reopening with a key per %s",
      async (granularity) => {
        const { dir } = optionsFor("batch");
        await using(name, optionsFor("batch", dir), appendMixed);
        for (const deleted of [10, 2100]) {
          await using(name, optionsFor(granularity, dir), async (partition, engine) => {
            await engine.checkInvariants?.();
            await partition.deleteBefore(START + deleted);
            const kept = RECORDS.slice(deleted);
            expect(textOf(await partition.read(START + deleted))).toEqual(textOf(kept));
            for (const record of kept.slice(0, 40)) {
              const one = await partition.read(record.offset, { maxRecords: 1 });
              expect(textOf(one)).toEqual(textOf([record]));
              const first = kept.find(({ timestamp }) => timestamp >= record.timestamp);
              expect(await partition.offsetForTime(record.timestamp)).toBe(first.offset);
            }
            await engine.checkInvariants?.();
          });
        }
      },
    );

    test("a key per record has neither call, and its rows are fetched after reopening", async () => {
      const { dir } = optionsFor("record");
      await using(name, optionsFor("record", dir), async (partition) => {
        expect("appendEncoded" in partition || "fetch" in partition).toBe(false);
        await partition.append(RECORDS.slice(0, 40));
      });
      await using(name, optionsFor("batch", dir), async (partition) => {
        await partition.appendEncoded(gzipped(RECORDS.slice(40, 50)));
        for (const maxBytes of [0, 500, Infinity]) {
          const fetched = recordsIn(await fetchAll(partition, START + 2, maxBytes), START + 2);
          expect(textOf(fetched)).toEqual(textOf(RECORDS.slice(2, 50)));
        }
      });
    });

    test("a bad call is refused, appends nothing, and leaves the store usable", async () => {
      await using(name, optionsFor("batch"), async (partition, engine) => {
        const codeOf = (call) =>
          Promise.resolve()
            .then(call)
            .then(String, ({ code }) => code);
        const good = encodeBatch(BATCHES[0]);
        const flawed = Buffer.concat([good, good.with(-1, 9)]);
        expect(await codeOf(() => partition.appendEncoded(flawed))).toBe("INVALID");
        expect(await partition.appendEncoded(good)).toBe(START);
        expect(await partition.fetch(START + 3, 100)).toHaveLength(0);
        expect(await codeOf(() => partition.fetch(START + 4, 100))).toBe("OFFSET_OUT_OF_RANGE");
        expect(await codeOf(() => partition.fetch(START - 1, 100))).toBe("OFFSET_OUT_OF_RANGE");
        expect(await codeOf(() => partition.fetch(START, -1))).toBe("INVALID");
        await engine.close();
        expect(await codeOf(() => partition.fetch(START, 100))).toBe("CLOSED");
        expect(await codeOf(() => partition.appendEncoded(good))).toBe("CLOSED");
      });
    });

    test("a flipped bit in a stored batch is reported, and never fetched", async () => {
      const options = optionsFor("batch");
      const value = Buffer.from("a value that lies in the files once or more");
      await using(name, options, (partition) => partition.append([{ timestamp: 1, value }]));
      // Some libraries move their log into a table only when they next open.
      await using(name, options, () => {});
      const { dir } = options;
      for (const file of readdirSync(dir, { recursive: true, encoding: "utf8" })) {
        if (!statSync(join(dir, file)).isFile()) continue;
        const bytes = readFileSync(join(dir, file));
        for (let at; (at = bytes.indexOf(value)) >= 0; ) bytes[at] ^= 1;
        writeFileSync(join(dir, file), bytes);
      }
      const fetching = using(name, options, (partition) => partition.fetch(START, 0));
      await expect(fetching).rejects.toMatchObject({ code: "CORRUPT" });
    });
  });
}
