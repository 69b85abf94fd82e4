// Damages each file of a store. Every answer must then be right or `CORRUPT`.

import assert from "node:assert/strict";
import { Random } from "../../../workloads/random.ts";
import type { PartitionModel, PartitionSpec } from "../model.ts";
import { assertBounds } from "../records.ts";
import { choosePoints, Meter, type Search } from "../search.ts";
import { type MemorySite, STREAM } from "../site.ts";
import { crashWorkload, type Step } from "./crash-workload.ts";
import { type Damage, damagesTo } from "./damages.ts";
import { type FindPartition, probe } from "./probe.ts";
import { Trial } from "./trial.ts";

/** Indexes by offset and time, which can be rebuilt, so that no damage to them may change an answer. */
const DERIVED_FILES = /\.(index|timeindex|times)$/;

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

/** If the steps do not end in a close, the store is damaged as a kill leaves it. */
export async function tryDamage(
  site: MemorySite,
  steps: readonly Step[],
  search: Search,
  isWanted: (damage: Damage) => boolean = () => true,
): Promise<void> {
  const random = new Random(search.seed, STREAM.faults);
  const trial = new Trial(site);
  const endsAtLastClose = new Map<PartitionSpec, number>();
  await trial.takeAll(steps, ({ kind }) => {
    if (kind !== "close") return;
    for (const [spec, { model }] of trial.ledgers) endsAtLastClose.set(spec, model.endOffset);
  });
  const survivor = shortenedPartition(site.isStrict ? endsAtLastClose : null);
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
        : probe(damaged.site, models, survivor),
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
 * No durable point need cover what came after the last clean close, so damage there may pass for a
 * torn write. A plug-in, which is given null, need record no such point at all.
 */
function shortenedPartition(
  endsAtLastClose: ReadonlyMap<PartitionSpec, number> | null,
): FindPartition {
  return async (engine, model) => {
    const { topic, index, firstOffset } = model.spec;
    const partition = await engine.partition(topic, index, { startOffset: firstOffset });
    const { startOffset, endOffset } = partition;
    if (endsAtLastClose !== null) {
      const closedEnd = endsAtLastClose.get(model.spec) ?? firstOffset;
      assert.ok(
        startOffset <= model.startOffset && endOffset >= closedEnd,
        `the partition runs from ${startOffset} to ${endOffset}, though it began at ${model.startOffset} and was closed at ${closedEnd}`,
      );
    }
    return { partition, model: model.within(startOffset, endOffset) };
  };
}
