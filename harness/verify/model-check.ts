// Seeded operations run on an engine and on the model side by side, and every answer is compared.

import assert from "node:assert/strict";
import type { Engine, Partition, ReadLimit } from "../../engines/contract.ts";
import { Random } from "../../workloads/random.ts";
import { during } from "./failures.ts";
import { PartitionModel } from "./model.ts";
import { PARTITIONS, RecordSource } from "./record-source.ts";
import { assertBounds, assertOffsetForTime, assertRecords, payloadBytes } from "./records.ts";
import { type Site, STREAM } from "./site.ts";

const WEIGHTS = {
  append: 40,
  read: 22,
  offsetForTime: 16,
  deleteBefore: 5,
  maintain: 6,
  sync: 4,
  reopen: 2,
  checkInvariants: 4,
  compareAll: 1,
};

type Operation = keyof typeof WEIGHTS;

export async function checkAgainstModel(site: Site, seed: number, steps: number): Promise<void> {
  const random = new Random(seed, STREAM.workload);
  // Each seed leans its own way: deep trees need rare deletions, long logs need rare reopening.
  const deck = (Object.keys(WEIGHTS) as Operation[]).flatMap((operation) => {
    const isRare = operation !== "append" && random.below(4) === 0;
    return Array<Operation>(isRare ? 1 : 4 * WEIGHTS[operation]).fill(operation);
  });
  const operations = Array.from({ length: steps }, () => deck[random.below(deck.length)]!);
  operations.push("compareAll", "checkInvariants", "reopen", "compareAll", "checkInvariants");

  const run = new ModelRun(site, await site.open(), random);
  for (const [step, operation] of operations.entries()) {
    await during(`seed ${seed}, step ${step} (${operation})`, () => run.step(operation));
  }
  await run.close();
}

class ModelRun {
  readonly #site: Site;
  readonly #random: Random;
  readonly #source: RecordSource;
  readonly #models = PARTITIONS.map((spec) => new PartitionModel(spec));
  #engine: Engine;

  constructor(site: Site, engine: Engine, random: Random) {
    this.#site = site;
    this.#engine = engine;
    this.#random = random;
    this.#source = new RecordSource(random, 6000);
  }

  async step(operation: Operation): Promise<void> {
    const model = this.#models[this.#random.below(this.#models.length)]!;
    await this[operation](await this.#partitionOf(model), model);
    assertBounds(await this.#partitionOf(model), model.startOffset, model.endOffset);
  }

  async append(partition: Partition, model: PartitionModel): Promise<void> {
    const records = this.#source.batch();
    assert.equal(await partition.append(records), model.endOffset, "append gave a wrong offset");
    model.append(records);
  }

  async read(partition: Partition, model: PartitionModel): Promise<void> {
    const random = this.#random;
    const offset = this.#someOffset(model);
    const limit: ReadLimit = {};
    if (random.below(3) > 0) limit.maxRecords = 1 + random.below(2) * random.below(40);
    if (random.below(2) === 0) {
      // A limit that some run meets exactly, or misses by a byte.
      const run = model.between(offset, offset + random.below(20));
      const runBytes = run.reduce((total, record) => total + payloadBytes(record), 0);
      limit.maxBytes = Math.max(0, runBytes - random.below(2));
    }
    assertRecords(await partition.read(offset, limit), offset, model.read(offset, limit));
  }

  async offsetForTime(partition: Partition, model: PartitionModel): Promise<void> {
    const random = this.#random;
    // Deleted records lend their times too, since an index may still hold them.
    const from = random.below(4) === 0 ? model.spec.firstOffset : model.startOffset;
    const records = model.between(from, model.endOffset);
    const near = records[random.below(records.length)]?.timestamp ?? 0;
    const target = Math.max(0, near + random.below(3) - 1);
    await assertOffsetForTime(partition, target, model.offsetForTime(target));
  }

  async deleteBefore(partition: Partition, model: PartitionModel): Promise<void> {
    const draw = this.#random.below(12);
    let offset = Math.min(this.#someOffset(model), this.#someOffset(model));
    if (draw === 0) offset = model.endOffset;
    if (draw === 1) offset = Math.max(0, model.startOffset - 1);
    await partition.deleteBefore(offset);
    model.deleteBefore(offset);
  }

  async maintain(): Promise<void> {
    const budgetBytes = 2 ** this.#random.below(18);
    await this.#engine.maintain?.(budgetBytes);
  }

  async sync(): Promise<void> {
    await this.#engine.sync();
  }

  async reopen(): Promise<void> {
    await this.close();
    this.#engine = await this.#site.open();
  }

  async checkInvariants(): Promise<void> {
    await this.#engine.checkInvariants?.();
  }

  async compareAll(): Promise<void> {
    for (const model of this.#models) await model.assertMatches(await this.#partitionOf(model), 20);
  }

  async close(): Promise<void> {
    await this.#engine.close();
  }

  async #partitionOf({ spec }: PartitionModel): Promise<Partition> {
    return this.#engine.partition(spec.topic, spec.index, { startOffset: spec.firstOffset });
  }

  #someOffset(model: PartitionModel): number {
    return model.startOffset + this.#random.below(model.endOffset - model.startOffset + 1);
  }
}
