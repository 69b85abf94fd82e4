// Fuzzes a tree through its files: changes one unit of a sound store, mostly with its checksum made
// right again, and then uses the store in every way.

import { assert, describe, expect, test } from "vitest";
import { EngineError } from "../../errors.ts";
import { fuzz, mutate } from "../../fuzz.fixture.ts";
import { INSPECTORS } from "../../inspect/inspectors.ts";
import { Folder } from "../store/folder.ts";
import { sealFrame } from "./write-ahead-log.ts";
import { DIR, inspect, openTiny, rewrite, sampleStore } from "./sample-store.fixture.ts";
import { BATCH_START } from "./ordered-store.ts";

const VARIANTS = [{}, { granularity: "batch", rangeDeletes: false }];
const MOST_MAINTAIN_CALLS = 200;

export function pick(choices, random) {
  return choices[random.below(choices.length)];
}

/** Changes a range in place. */
export function mutateAt(bytes, position, length, random) {
  mutate(bytes.subarray(position, position + length), random, true).copy(bytes, position);
}

/** The forgers of every tree. Each is given a copy of the disk, and the sound store's inspection. */
const COMMON_FORGERS = {
  "write batches"(disk, { items }, random) {
    let name;
    const frames = items.flatMap(({ kind, facts }) => {
      if (kind === "log-file") name = facts.file.slice(DIR.length + 1);
      return kind === "frame" ? [{ name, ...facts }] : [];
    });
    const frame = pick(frames, random);
    const end = frame.position + frame.sizeBytes;
    rewrite(disk, frame.name, (file) => {
      const changes = mutate(file.subarray(frame.position + BATCH_START, end), random);
      const bytes = Buffer.concat([Buffer.alloc(BATCH_START), changes]);
      sealFrame({ bytes, end: bytes.length }, frame.sequence);
      return Buffer.concat([file.subarray(0, frame.position), bytes, file.subarray(end)]);
    });
  },
  "any file, with its checksums left wrong"(disk, _, random) {
    rewrite(disk, pick(disk.list(DIR), random), (bytes) => mutate(bytes, random));
  },
};

export function describeForgeries(definition, rounds, forgers) {
  describe(`${definition.name} gives a typed error or a valid result for forged`, () => {
    const samples = VARIANTS.map((options) => {
      const disk = sampleStore(definition, options, 50).disk.afterKill();
      return { options, disk, sound: inspect(definition, disk, "units") };
    });
    test.for(Object.entries({ ...forgers, ...COMMON_FORGERS }))("%s", async ([, forge]) => {
      const tally = await fuzz(rounds, (random) => {
        const { options, disk: soundDisk, sound } = pick(samples, random);
        const disk = soundDisk.afterKill();
        forge(disk, sound, random);
        inspect(definition, disk, random.below(8) === 0 ? "records" : "summary");
        typedErrorOf(() => INSPECTORS.get(definition.name).storedOptions(new Folder(disk, DIR)));
        useInEveryWay(
          definition,
          disk,
          { ...options, verifyChecksums: random.below(2) === 0 },
          random,
        );
      });
      expect(tally.refused).toBeGreaterThan(0);
    });
  });
}

function typedErrorOf(call) {
  try {
    call();
    return null;
  } catch (error) {
    if (error instanceof EngineError) return error;
    throw error;
  }
}

/** Goes on after an error, so that one unreadable record does not hide what a write would do. */
function useInEveryWay(definition, disk, options, random) {
  const { engine } = openTiny(definition, disk, options);
  const partitions = engine.partitions().map(({ topic, index }) => engine.partition(topic, index));
  const onEach = (use) => partitions.map((partition) => () => use(partition, random));
  const calls = [
    ...onEach(checkReads),
    ...onEach(checkTimeLookup),
    () => engine.statistics(),
    ...onEach(appendAndDelete),
    () => finishWork(engine),
    ...onEach(checkReads),
    () => engine.close(),
    () => openTiny(definition, disk, options).engine.checkInvariants(),
  ];
  const failure = calls.map(typedErrorOf).find((error) => error !== null);
  if (failure !== undefined) throw failure;
}

function anyOffset({ startOffset, endOffset }, random) {
  return Math.min(endOffset, startOffset + random.below(endOffset - startOffset + 1));
}

function checkReads(partition, random) {
  const { startOffset, endOffset } = partition;
  assert(Number.isSafeInteger(endOffset) && startOffset <= endOffset, "the partition's bounds");
  for (const [from, maxRecords] of [
    [anyOffset(partition, random), 1],
    [startOffset, Infinity],
  ]) {
    const records = partition.read(from, { maxRecords });
    assert.lengthOf(records, Math.min(maxRecords, endOffset - from));
    const isValid = ({ offset, timestamp }, index) =>
      offset === from + index && Number.isSafeInteger(timestamp);
    assert(records.every(isValid), "offsets and timestamps");
  }
}

function checkTimeLookup(partition, random) {
  const timestamp = 990 + random.below(520);
  const offset = partition.offsetForTime(timestamp);
  if (offset === null) return;
  assert(offset >= partition.startOffset && offset < partition.endOffset, "the offset is retained");
}

function appendAndDelete(partition, random) {
  const record = () => ({ timestamp: 2000, value: new Uint8Array(pick([5, 60, 300], random)) });
  partition.append([record(), record(), record()]);
  partition.deleteBefore(
    random.below(2) === 0 ? partition.endOffset - 1 : anyOffset(partition, random),
  );
}

function finishWork(engine) {
  for (let calls = 0; engine.maintain(16_384); calls++) {
    assert.isBelow(calls, MOST_MAINTAIN_CALLS, "calls of maintain that left work due");
  }
}
