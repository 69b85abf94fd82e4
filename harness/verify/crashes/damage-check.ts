// Damages each file of a store. Every answer must then be right or `CORRUPT`.

import assert from "node:assert/strict";
import type { Engine, Partition } from "../../../engines/contract.ts";
import type { MemoryDisk } from "../../../engines/disk/memory-disk.ts";
import { type EngineError, systemCode } from "../../../engines/errors.ts";
import { Random } from "../../../workloads/random.ts";
import type { StoredFile } from "../../devices/simulated-disk.ts";
import { assertFetches } from "../encoded.ts";
import { choosePoints, fixedSearch, type Search } from "../meter.ts";
import type { PartitionModel } from "../model.ts";
import {
  assertBounds,
  assertHolds,
  assertOffsetForTime,
  assertRecords,
  type PartitionSpec,
} from "../records.ts";
import { type MemoryStore, STREAM, type TestStore } from "../test-store.ts";
import { CrashRun, crashWorkload, type Step } from "./crash-run.ts";

/** Indexes by offset and time, which can be rebuilt, so that no damage to them may change an answer. */
const DERIVED_FILES = /\.(index|timeindex|times)$/;

/** Where recovery keeps what it cuts from a log, and a partition that it sets aside. */
const KEPT_FILES = /\.cut$|-stray\//;

const KILLED_DAMAGE_POINTS = 60;

/** Headers and footers are dense with fields, so each of these bytes at either end gets a flip. */
const EDGE_BYTES = 24;
const BYTES_PER_INNER_FLIP = 32;
const PROBES_PER_PARTITION = 6;
/** A few batches. */
const FETCH_BYTES = 1000;

interface Damage {
  path: string;
  label: string;
  isFlip: boolean;
  apply(disk: MemoryDisk): void;
}

/** What a killed store owes one partition. */
interface Promised {
  syncedEnd: number;
  /** Cutting more than the last batch is cutting more than a torn write. */
  lastBatchStart: number;
}

function nothingPromised({ firstOffset }: PartitionSpec): Promised {
  return { syncedEnd: firstOffset, lastBatchStart: firstOffset };
}

/** Deletes little, since damage to deleted records proves nothing. */
export function damageWorkload(seed: number, length: number): Step[] {
  return crashWorkload(seed, length).filter(
    (step) => step.kind !== "deleteBefore" || step.share < 0.5,
  );
}

export function checkWholeFileDamage(store: MemoryStore): Promise<void> {
  const search = fixedSearch();
  return tryDamage(store.onNewDisk(1), damageWorkload(1, 20), search, (damage) => !damage.isFlip);
}

/** The same for a store that was killed after its last sync, with no crash before to blur it. */
export function checkDamageAfterKill(store: MemoryStore): Promise<void> {
  const search = fixedSearch(KILLED_DAMAGE_POINTS);
  const steps = crashWorkload(2, 12, []).filter(({ kind }) => kind !== "deleteBefore");
  return tryDamage(store.onNewDisk(1), steps.with(-1, { kind: "sync" }), search);
}

/** If the steps do not end in a close, the store is damaged as a kill leaves it. */
export async function tryDamage(
  store: MemoryStore,
  steps: readonly Step[],
  search: Search,
  isWanted: (damage: Damage) => boolean = () => true,
): Promise<void> {
  const random = new Random(search.seed, STREAM.faults);
  const run = new CrashRun(store);
  const promised = new Map<PartitionSpec, Promised>();
  await run.takeAll(steps, (step) => {
    for (const [spec, { model }] of run.ledgers) {
      const { endOffset } = model;
      const ends = promised.get(spec) ?? nothingPromised(spec);
      if (step.kind === "sync" || step.kind === "close") ends.syncedEnd = endOffset;
      if (step.kind === "open") ends.lastBatchStart = Math.min(ends.lastBatchStart, endOffset);
      if (step.kind === "append" && step.spec === spec)
        ends.lastBatchStart = endOffset - step.records.length;
      promised.set(spec, ends);
    }
  });
  const isClosed = steps.at(-1)?.kind === "close";
  const models = Array.from(run.ledgers.values(), (ledger) => ledger.model);
  const files = run.store.files();
  const damages = files.flatMap((file) => {
    // Without its identity a store is a foreign directory; with nothing else, it is a new one.
    const isRemovable = !file.path.endsWith("/loglab.store") && files.length > 2;
    return damagesTo(file, isRemovable, random).filter(isWanted);
  });
  for (const damage of choosePoints(damages, search, random)) {
    const damaged = run.fork("keep-all");
    damage.apply(damaged.memoryDisk);
    await run.blame(`then ${damage.path} ${damage.label}`, steps.length, () =>
      isClosed && store.isStrict
        ? checkDetected(damaged, models, damage)
        : probe(damaged.store, models, shortenedPartition(damaged.store, promised, damage)),
    );
    search.meter.count(damage.isFlip && isClosed ? "bitFlips" : "otherDamage");
  }
}

async function checkDetected(
  damaged: CrashRun,
  models: readonly PartitionModel[],
  damage: Damage,
): Promise<void> {
  // Twice, since the first opening must not cover up what it found.
  const open = () => probe(damaged.store, models, wholePartition);
  const errors = [...(await open()), ...(await open())];
  assert.equal(damaged.memoryDisk.openHandles, 0, "handles are left open");
  for (const error of errors) {
    assert.ok(!DERIVED_FILES.test(damage.path), `it was not rebuilt: ${error.message}`);
    assert.ok(Number.isInteger(error.position), `no position is given: ${error.message}`);
    const isNamed = damage.isFlip ? error.file === damage.path : error.file !== undefined;
    assert.ok(isNamed, `the damaged file is not named: ${error.message}`);
  }
}

const wholePartition: FindPartition = async (engine, model) => {
  // If the partition were lost and made anew, this start would give it away.
  const partition = await engine.partition(model.spec.topic, model.spec.index, { startOffset: 1 });
  assertBounds(partition, model.startOffset, model.endOffset);
  return { partition, model };
};

/**
 * Damage to what came after the last sync may end the log early. A plug-in need record no durable
 * point at all, nor keep what it cuts.
 */
function shortenedPartition(
  store: TestStore,
  promised: ReadonlyMap<PartitionSpec, Promised>,
  damage: Damage,
): FindPartition {
  return async (engine, model) => {
    const { topic, index, firstOffset } = model.spec;
    const partition = await engine.partition(topic, index, { startOffset: firstOffset });
    const { startOffset, endOffset } = partition;
    if (store.isStrict) {
      const { syncedEnd, lastBatchStart } = promised.get(model.spec)!;
      assert.ok(
        startOffset <= model.startOffset && endOffset >= syncedEnd,
        `the partition runs from ${startOffset} to ${endOffset}, though it began at ${model.startOffset} and was synced up to ${syncedEnd}`,
      );
      if (damage.isFlip && Math.max(endOffset, model.startOffset) < lastBatchStart) {
        const isKept = store.files().some(({ path }) => KEPT_FILES.test(path));
        assert.ok(
          isKept,
          `the records from ${endOffset} to ${model.endOffset} were cut, and are kept in no file`,
        );
      }
    }
    return { partition, model: model.within(startOffset, endOffset) };
  };
}

/** What can be done to one file of a store. */
function damagesTo(
  { path, sizeBytes }: StoredFile,
  isRemovable: boolean,
  random: Random,
): Damage[] {
  const damages: Damage[] = [];
  for (let position = 0; position < sizeBytes; position++) {
    const isAtEdge = position < EDGE_BYTES || position >= sizeBytes - EDGE_BYTES;
    if (!isAtEdge && random.below(BYTES_PER_INNER_FLIP) !== 0) continue;
    const bit = random.below(8);
    const label = `has bit ${bit} of byte ${position} flipped`;
    damages.push({ path, label, isFlip: true, apply: (disk) => disk.flipBit(path, position, bit) });
  }
  if (isRemovable) {
    damages.push({ path, label: "is removed", isFlip: false, apply: (disk) => disk.remove(path) });
  }
  if (sizeBytes === 0) return damages;
  const garbage = new Uint8Array(sizeBytes);
  random.fill(garbage);
  damages.push(rewrite("is garbled", path, sizeBytes, garbage));
  for (const keptBytes of [...(isRemovable ? [0] : []), 1 + random.below(sizeBytes - 1)]) {
    damages.push(rewrite(`is cut to ${keptBytes} bytes`, path, keptBytes, new Uint8Array(0)));
  }
  return damages;
}

function rewrite(label: string, path: string, sizeBytes: number, front: Uint8Array): Damage {
  const apply = (disk: MemoryDisk) => {
    const file = disk.open(path, "write");
    file.write(front, 0, front.length, 0);
    file.truncate(sizeBytes);
    file.close();
  };
  return { path, label, isFlip: false, apply };
}

/** A partition, and what it must hold. */
interface Found {
  partition: Partition;
  model: PartitionModel;
}

/** Finds the partition that was written as `model`, and judges its bounds. */
type FindPartition = (engine: Engine, model: PartitionModel) => Promise<Found>;

type Question = (found: Found) => Promise<void>;

/**
 * A damaged store may refuse any question, but an answer must be right. They are asked one by one,
 * so that none excuses a wrong answer to another. Returns each `CORRUPT`.
 */
async function probe(
  store: TestStore,
  models: readonly PartitionModel[],
  find: FindPartition,
): Promise<EngineError[]> {
  const errors: EngineError[] = [];
  const isRefusal = (error: unknown) => {
    if (!store.isStrict) return !(error instanceof assert.AssertionError);
    // An engine that has met damage may refuse to go on.
    return systemCode(error) === "CORRUPT" || (systemCode(error) === "IO" && errors.length > 0);
  };
  const ask = async (question: () => Promise<void>) => {
    try {
      await question();
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (systemCode(error) === "CORRUPT") errors.push(error as EngineError);
    }
  };
  await ask(() =>
    store.session(async (engine) => {
      for (const model of models) {
        for (const question of questionsAbout(model)) {
          await ask(async () => question(await find(engine, model)));
        }
      }
    }),
  );
  return errors;
}

function questionsAbout(written: PartitionModel): Question[] {
  const records = written.retained();
  const questions: Question[] = [
    ({ partition, model }) => assertHolds(partition, model.startOffset, model.retained()),
  ];
  const stride = Math.ceil(records.length / PROBES_PER_PARTITION);
  for (let index = records.length - 1; index >= 0; index -= stride) {
    const record = records[index]!;
    const offset = written.startOffset + index;
    questions.push(
      async ({ partition, model }) => {
        if (offset < model.startOffset || offset >= model.endOffset) return;
        assertRecords(await partition.read(offset, { maxRecords: 1 }), offset, [record]);
      },
      async ({ partition, model }) => {
        if (!partition.fetch || offset < model.startOffset || offset >= model.endOffset) return;
        await assertFetches(partition, offset, FETCH_BYTES, model.between(offset, model.endOffset));
      },
      ({ partition, model }) =>
        assertOffsetForTime(partition, record.timestamp, model.offsetForTime(record.timestamp)),
    );
  }
  return questions;
}
