import { expect, test } from "vitest";
import { fuzz, mutate } from "../fuzz.fixture.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { withChecksum } from "../shared/segments/side-file.ts";
import { DIR, openStore, overwrite, withCode } from "../shared/segments/test-store.fixture.ts";
import { BlockWriter } from "./block.ts";
import { hashIndexEngine } from "./definition.ts";
import { DATA, inspectAll, readFile, SIDE, TIMES } from "./store.fixture.ts";

const bytesOf = (length) => new Uint8Array(length).fill(length);

/** Batches of one block and of several, with every kind of field. */
function sampleStore(options = {}) {
  const { engine, partition, disk } = openStore(hashIndexEngine, options);
  partition.append([{ timestamp: 5, key: null, value: null }]);
  const headers = [
    { key: "h", value: bytesOf(2) },
    { key: "", value: null },
  ];
  partition.append([{ timestamp: 9, key: bytesOf(3), value: bytesOf(0), headers }]);
  partition.append([7, 12, 8].map((timestamp) => ({ timestamp, value: bytesOf(600) })));
  partition.append([20, 30].map((timestamp) => ({ timestamp, value: bytesOf(1) })));
  const killed = disk.afterKill();
  engine.close();
  return { closed: disk, killed };
}

const SAMPLES = { ...sampleStore(), batches: sampleStore({ granularity: "batch" }).closed };

function mendBlockChecksums(bytes) {
  for (let at = 0; at + 8 <= bytes.length; ) {
    const end = at + bytes.readUInt32BE(at + 4);
    if (end < at + 8 || end > bytes.length) break;
    const holdsBatch = end > at + 38 && (bytes.readUInt16BE(at + 15) & 0x7fff) === 0;
    if (holdsBatch) bytes.writeUInt32BE(crc32c(bytes, at + 38, end), at + 34);
    bytes.writeUInt32BE(crc32c(bytes, at + 4, holdsBatch ? at + 38 : end), at);
    at = end;
  }
  return bytes;
}

/** Inspects, then uses the store in every way. Where the inspector sees no damage, nothing may fail. */
function useStore(disk, options = {}) {
  const damage = inspectAll(disk, "records").filter(({ type }) => type === "damage");
  for (const { file, position } of damage) {
    expect(file.startsWith(DIR) && Number.isSafeInteger(position)).toBe(true);
  }
  try {
    const { engine } = openStore(hashIndexEngine, options, disk);
    for (const { topic, index } of engine.partitions())
      usePartition(engine.partition(topic, index));
    engine.checkInvariants();
    engine.close();
  } catch (error) {
    expect(damage, `the inspector missed: ${error.message}`).not.toEqual([]);
    throw error;
  }
}

function usePartition(partition) {
  partition.append([{ timestamp: 40, value: null }]);
  const { startOffset, endOffset } = partition;
  const records = partition.read(startOffset);
  expect(records.length).toBe(endOffset - startOffset);
  records.forEach((record, place) => {
    expect([record.offset, Number.isSafeInteger(record.timestamp)]).toEqual([
      startOffset + place,
      true,
    ]);
    expect(partition.read(record.offset, { maxRecords: 1 })[0].timestamp).toBe(record.timestamp);
    const found = partition.offsetForTime(record.timestamp) ?? startOffset;
    expect(found >= startOffset && found < endOffset).toBe(true);
  });
}

function fuzzFile(state, path, mend, options?) {
  const sample = readFile(SAMPLES[state], path);
  return fuzz(60, (random) => {
    const disk = SAMPLES[state].afterKill();
    overwrite(disk, path, mend(mutate(sample, random), disk));
    useStore(disk, options);
  });
}

test.for([
  ["as they are", (bytes) => bytes],
  ["with their checksums made right", mendBlockChecksums],
])("mutated blocks, %s, give CORRUPT or valid records", async ([, mend]) => {
  const closed = await fuzzFile("closed", DATA, mend, { verifyChecksums: false });
  expect(closed.refused).toBeGreaterThan(0);
  const batches = await fuzzFile("batches", DATA, mend, { granularity: "batch" });
  expect(batches.refused).toBeGreaterThan(0);
  // Above the durable point, a bad block is only the end of the log.
  expect((await fuzzFile("killed", DATA, mend, { granularity: "batch" })).refused).toBe(0);
});

test("a side file that claims more time entries than records is refused", () => {
  const disk = SAMPLES.closed.afterKill();
  const content = readFile(disk, SIDE).subarray(4);
  content.writeUInt32BE(2 ** 32 - 1, content.length - 11);
  overwrite(disk, SIDE, withChecksum(content));
  // The next entry would be written 48 GiB into the file.
  expect(() => openStore(hashIndexEngine, {}, disk)).toThrow(withCode("CORRUPT", /time entries/));
});

test("recovery adopts no block whose offsets pass 2^53 - 1", () => {
  const { engine, disk } = openStore(hashIndexEngine);
  const startOffset = Number.MAX_SAFE_INTEGER - 1;
  engine.partition("last", 0, { startOffset });
  const writer = new BlockWriter();
  writer.encode(
    [0, 1].map((timestamp) => ({ timestamp, value: null })),
    startOffset,
    200,
  );
  const killed = disk.afterKill();
  overwrite(
    killed,
    `${DIR}/last-0/0000${startOffset}.data`,
    writer.bytes.subarray(0, writer.sizeBytes),
  );
  expect(openStore(hashIndexEngine, {}, killed).engine.partition("last", 0).endOffset).toBe(
    startOffset,
  );
});

test("a mutated time index is rebuilt", async () => {
  expect((await fuzzFile("closed", TIMES, (bytes) => bytes)).refused).toBe(0);
});

test("a mutated time index with its checksum made right gives CORRUPT or offsets in range", async () => {
  const tally = await fuzzFile("closed", TIMES, (bytes, disk) => {
    const content = readFile(disk, SIDE).subarray(4);
    const count = Math.floor(bytes.length / 12);
    content.writeUInt32BE(count, content.length - 11);
    content.writeUInt32BE(crc32c(bytes, 0, count * 12), content.length - 4);
    overwrite(disk, SIDE, withChecksum(content));
    return bytes;
  });
  expect(tally.refused).toBeGreaterThan(0);
});

test("a mutated side file with its checksum made right gives CORRUPT or a valid store", async () => {
  const tally = await fuzzFile("closed", SIDE, (bytes) => withChecksum(bytes.subarray(4)));
  expect(Math.min(tally.valid, tally.refused)).toBeGreaterThan(0);
});
