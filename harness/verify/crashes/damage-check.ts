// Damages each file of a store. Every answer must then be right or `CORRUPT`.

import assert from "node:assert/strict";
import type { Engine, Partition } from "../../../engines/contract.ts";
import { type EngineError, systemCode } from "../../../engines/errors.ts";
import { Random } from "../../../workloads/random.ts";
import { tolerate } from "../failures.ts";
import type { PartitionModel } from "../model.ts";
import { assertBounds, assertHolds, assertOffsetForTime, assertRecords } from "../records.ts";
import { choosePoints, Meter, type Search } from "../search.ts";
import { type MemorySite, type Site, STREAM } from "../site.ts";
import { crashWorkload, type Step } from "./crash-workload.ts";
import { type Damage, damagesTo } from "./damages.ts";
import { Trial } from "./trial.ts";

/** Indexes by offset and time, which can be rebuilt, so that no damage to them may change an answer. */
const DERIVED_FILES = /\.(index|timeindex|times)$/;
const PROBES_PER_PARTITION = 6;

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
  await trial.takeAll(steps);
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
      // Elsewhere no durable point need cover the newest batches, so damage may pass for a torn write.
      isClosed && site.isStrict
        ? checkDetected(damaged, models, damage)
        : checkNothingInvented(damaged.site, models),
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
  const errors = [...(await probe(damaged.site, models)), ...(await probe(damaged.site, models))];
  assert.equal(damaged.memoryDisk.openHandles, 0, "handles are left open");
  for (const error of errors) {
    assert.ok(!DERIVED_FILES.test(damage.path), `it was not rebuilt: ${error.message}`);
    assert.ok(Number.isInteger(error.position), `no position is given: ${error.message}`);
    const isNamed = damage.isFlip ? error.file === damage.path : error.file !== undefined;
    assert.ok(isNamed, `the damaged file is not named: ${error.message}`);
  }
}

/** The store may have lost its tail, or refuse to answer. A record that it does give must be right. */
async function checkNothingInvented(site: Site, models: readonly PartitionModel[]): Promise<void> {
  try {
    await site.session(async (engine) => {
      for (const model of models) {
        const { topic, index, firstOffset } = model.spec;
        const partition = await engine.partition(topic, index, { startOffset: firstOffset });
        const { startOffset, endOffset } = partition;
        await assertHolds(partition, startOffset, model.between(startOffset, endOffset));
      }
    });
  } catch (error) {
    const isRefusal = site.isStrict
      ? systemCode(error) === "CORRUPT"
      : !(error instanceof assert.AssertionError);
    if (!isRefusal) throw error;
  }
}

/** Asks each question on its own, since one `CORRUPT` excuses no wrong answer to another. */
async function probe(site: Site, models: readonly PartitionModel[]): Promise<EngineError[]> {
  const errors: EngineError[] = [];
  const ask = async (question: () => unknown) => {
    // An engine that has met damage may refuse to go on.
    const error = await tolerate(errors.length === 0 ? ["CORRUPT"] : ["CORRUPT", "IO"], question);
    if ((error as EngineError | null)?.code === "CORRUPT") errors.push(error as EngineError);
  };
  await ask(() =>
    site.session(async (engine) => {
      for (const model of models) {
        for (const question of questionsAbout(model)) {
          await ask(async () => question(await partitionOf(engine, model)));
        }
      }
    }),
  );
  return errors;
}

async function partitionOf(engine: Engine, model: PartitionModel): Promise<Partition> {
  const partition = await engine.partition(model.spec.topic, model.spec.index, { startOffset: 1 });
  assertBounds(partition, model.startOffset, model.endOffset);
  return partition;
}

function questionsAbout(model: PartitionModel): ((partition: Partition) => Promise<void>)[] {
  const records = model.retained();
  const questions = [(partition: Partition) => assertHolds(partition, model.startOffset, records)];
  const stride = Math.ceil(records.length / PROBES_PER_PARTITION);
  for (let index = records.length - 1; index >= 0; index -= stride) {
    const record = records[index]!;
    const offset = model.startOffset + index;
    questions.push(
      async (partition) =>
        assertRecords(await partition.read(offset, { maxRecords: 1 }), offset, [record]),
      (partition) =>
        assertOffsetForTime(partition, record.timestamp, model.offsetForTime(record.timestamp)),
    );
  }
  return questions;
}
