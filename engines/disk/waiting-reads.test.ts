import { closeSync, fsyncSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { openEngine } from "../open-engine.ts";
import { ENGINES } from "../registry.ts";
import { ColdDisk } from "./cold-disk.fixture.ts";
import { CountingDisk } from "./counting-disk.ts";
import { nativeCalls } from "./native.ts";
import { RealDisk } from "./real-disk.ts";
import { RetryingDisk } from "./waiting-reads.ts";

const RECORDS = 6000;
const PARTITIONS = 2;

const recordAt = (offset) => ({ timestamp: offset, value: Buffer.alloc(100, offset % 251) });

async function answerOf(steps, meanwhile = () => {}) {
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value;
    meanwhile();
    await step.value;
  }
}

/** A store that has just been opened, of which nothing is cached. */
async function coldStore(name) {
  const cold = new ColdDisk();
  const retrying = new RetryingDisk(cold);
  const disk = new CountingDisk(retrying);
  const options = { dir: scratchFolder(), disk, cacheBytes: 2 ** 20 };
  const filled = await openEngine(name, options);
  for (let offset = 0; offset < RECORDS; offset += 100) {
    const batch = Array.from({ length: 100 }, (_, index) => recordAt(offset + index));
    for (let index = 0; index < PARTITIONS; index++) filled.partition("t", index).append(batch);
  }
  await filled.close();
  const engine = await openEngine(name, options);
  cold.evict();
  const before = { ...disk.counts };
  const counted = (name) => disk.counts[name] - before[name] - retrying.repeated[name];
  return { engine, cold, retrying, counted };
}

/** Scans a partition and looks up some records in the other, and checks every answer. */
async function readAll({ engine }, make) {
  const [scanned, other] = [engine.partition("t", 0), engine.partition("t", 1)];
  const isRight = (record, offset) =>
    record.offset === offset && recordAt(offset).value.equals(record.value);
  for (let offset = 0; offset < RECORDS; ) {
    const records = await make(() => scanned.read(offset, { maxRecords: RECORDS - offset }));
    expect(records.every((record, index) => isRight(record, offset + index))).toBe(true);
    offset += records.length;
  }
  for (let offset = 7; offset < RECORDS; offset += 499) {
    const [record] = await make(() => other.read(offset, { maxRecords: 1 }));
    expect(isRight(record, offset)).toBe(true);
    expect(await make(() => other.offsetForTime(RECORDS - offset))).toBe(RECORDS - offset);
  }
}

describe.each(ENGINES.map(({ name }) => name))("%s", (name) => {
  test("counts what it would have read without giving up, and never blocks", async () => {
    const [control, store] = [await coldStore(name), await coldStore(name)];
    await readAll(control, (call) => call());
    await readAll(store, (call) => answerOf(store.retrying.read(call)));
    expect(control.cold.blockedReads).toBeGreaterThan(10);
    expect(store.cold.blockedReads).toBe(0);
    expect(store.retrying.repeated.bytesRead).toBeGreaterThan(0);
    for (const count of ["reads", "bytesRead"]) {
      expect(store.counted(count) / control.counted(count)).toBeCloseTo(1, 1);
    }
    for (const { engine } of [control, store]) await engine.close();
  });

  test("stays sound when appends and deferred work come between the attempts", async () => {
    const store = await coldStore(name);
    const { engine } = store;
    const meanwhile = () => {
      for (let index = 0; index < PARTITIONS; index++) {
        const partition = engine.partition("t", index);
        partition.append([recordAt(partition.endOffset)]);
      }
      void engine.maintain(2 ** 16);
    };
    await readAll(store, (call) => answerOf(store.retrying.read(call), meanwhile));
    expect(engine.partition("t", 0).endOffset).toBeGreaterThan(RECORDS + 10);
    await engine.checkInvariants();
    await engine.close();
  });
});

function fileOn(inner) {
  const path = join(scratchFolder(), "file");
  const bytes = Buffer.from(Array.from({ length: 100_000 }, (_, index) => index % 251));
  writeFileSync(path, bytes);
  const disk = new RetryingDisk(inner);
  return { path, bytes, disk, file: disk.open(path, "read") };
}

test("a range that is gone again after its fetch is waited for, so the call ends", async () => {
  const cold = new ColdDisk();
  const { disk, file } = fileOn(cold);
  const steps = disk.read(() => file.read(Buffer.alloc(10), 0, 10, 0));
  await steps.next().value;
  cold.evict();
  expect(steps.next()).toEqual({ done: true, value: 10 });
  expect([cold.fetches, cold.blockedReads]).toEqual([1, 1]);
  file.close();
});

test("an error that is not a miss reaches the caller", () => {
  const steps = new RetryingDisk(new RealDisk()).read(() => JSON.parse("{"));
  expect(() => steps.next()).toThrow(SyntaxError);
});

test.runIf(nativeCalls()?.readCached)("the real disk gives a cold file's bytes", async () => {
  const { path, bytes, disk, file } = fileOn(new RealDisk());
  const descriptor = openSync(path, "r");
  fsyncSync(descriptor);
  nativeCalls().dropCachedPages(descriptor);
  closeSync(descriptor);
  const target = Buffer.alloc(200_000);
  const read = (position) => answerOf(disk.read(() => file.read(target, 5, 150_000, position)));
  expect(await read(1000)).toBe(99_000);
  expect(target.subarray(5, 99_005).equals(bytes.subarray(1000))).toBe(true);
  expect(await read(100_000)).toBe(0);
  file.close();
});
