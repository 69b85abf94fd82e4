// Damages each file of a store. Every answer must then be right or `CORRUPT`.

import assert from "node:assert/strict";
import { Random } from "../../../workloads/random.ts";
import type { PartitionModel, PartitionSpec } from "../model.ts";
import { assertBounds } from "../records.ts";
import { choosePoints, Meter, type Search } from "../search.ts";
import { type MemorySite, type Site, STREAM } from "../site.ts";
import { crashWorkload, type Step } from "./crash-workload.ts";
import { type Damage, damagesTo } from "./damages.ts";
import { type FindPartition, probe } from "./probe.ts";
import { Trial } from "./trial.ts";

/** Indexes by offset and time, which can be rebuilt, so that no damage to them may change an answer. */
const DERIVED_FILES = /\.(index|timeindex|times)$/;

/** Where recovery keeps what it cuts from a log, and a partition that it sets aside. */
const KEPT_FILES = /\.cut$|-stray\//;

const KILLED_DAMAGE_POINTS = 60;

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

export function checkWholeFileDamage(site: MemorySite): Promise<void> {
  const search = { seed: 1, points: Infinity, meter: new Meter() };
  return tryDamage(site.onNewDisk(1), damageWorkload(1, 20), search, (damage) => !damage.isFlip);
}

/** The same for a store that was killed after its last sync, with no crash before to blur it. */
export function checkDamageAfterKill(site: MemorySite): Promise<void> {
  const search = { seed: 1, points: KILLED_DAMAGE_POINTS, meter: new Meter() };
  const steps = crashWorkload(2, 12, []).filter(({ kind }) => kind !== "deleteBefore");
  return tryDamage(site.onNewDisk(1), steps.with(-1, { kind: "sync" }), search);
}

/** If the steps do not end in a close, the store is damaged as a kill leaves it. */
export async function tryDamage(
  site: MemorySite,
  steps: readonly Step[],
  search: Search,
  isWanted: (damage: Damage) => boolean = () => true,
): Promise<void> {
  const random = new Random(search.seed, STREAM.faults);
  const trial = new Trial(site);
  const promised = new Map<PartitionSpec, Promised>();
  await trial.takeAll(steps, (step) => {
    for (const [spec, { model }] of trial.ledgers) {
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
  const models = Array.from(trial.ledgers.values(), (ledger) => ledger.model);
  const files = trial.site.files();
  const damages = files.flatMap((file) => {
    // Without its identity a store is a foreign directory; with nothing else, it is a new one.
    const isRemovable = !file.path.endsWith("/loglab.store") && files.length > 2;
    return damagesTo(file, isRemovable, random).filter(isWanted);
  });
  for (const damage of choosePoints(damages, search, random)) {
    const damaged = trial.fork("keep-all");
    damage.apply(damaged.memoryDisk);
    await trial.blame(`then ${damage.path} ${damage.label}`, steps.length, () =>
      isClosed && site.isStrict
        ? checkDetected(damaged, models, damage)
        : probe(damaged.site, models, shortenedPartition(damaged.site, promised, damage)),
    );
    search.meter.count(damage.isFlip && isClosed ? "bitFlips" : "otherDamage");
  }
}

async function checkDetected(
  damaged: Trial,
  models: readonly PartitionModel[],
  damage: Damage,
): Promise<void> {
  // Twice, since the first opening must not cover up what it found.
  const open = () => probe(damaged.site, models, wholePartition);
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
  site: Site,
  promised: ReadonlyMap<PartitionSpec, Promised>,
  damage: Damage,
): FindPartition {
  return async (engine, model) => {
    const { topic, index, firstOffset } = model.spec;
    const partition = await engine.partition(topic, index, { startOffset: firstOffset });
    const { startOffset, endOffset } = partition;
    if (site.isStrict) {
      const { syncedEnd, lastBatchStart } = promised.get(model.spec)!;
      assert.ok(
        startOffset <= model.startOffset && endOffset >= syncedEnd,
        `the partition runs from ${startOffset} to ${endOffset}, though it began at ${model.startOffset} and was synced up to ${syncedEnd}`,
      );
      if (damage.isFlip && Math.max(endOffset, model.startOffset) < lastBatchStart) {
        const isKept = site.files().some(({ path }) => KEPT_FILES.test(path));
        assert.ok(
          isKept,
          `the records from ${endOffset} to ${model.endOffset} were cut, and are kept in no file`,
        );
      }
    }
    return { partition, model: model.within(startOffset, endOffset) };
  };
}
