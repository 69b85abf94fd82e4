// Seeded operations run on an engine and on the model side by side, and every answer is compared.

import assert from "node:assert/strict";
import type { Engine, NewRecord, Partition, ReadLimit } from "../../engines/contract.ts";
import { nameText } from "../../engines/shared/store/arguments.ts";
import { Random } from "../../workloads/random.ts";
import { appendAs, assertFetches, drawEncoding, type Encoding } from "./encoded.ts";
import { appendText, SequenceFailure } from "./failures.ts";
import { PartitionModel } from "./model.ts";
import {
  assertBounds,
  assertOffsetForTime,
  assertRecords,
  PARTITIONS,
  payloadBytes,
  RecordSource,
  type PartitionSpec,
} from "./records.ts";
import { Meter } from "./meter.ts";
import { type TestStore, STREAM } from "./test-store.ts";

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

const ENDING: readonly Operation[] = [
  "compareAll",
  "checkInvariants",
  "reopen",
  "compareAll",
  "checkInvariants",
];

/** Each step carries its own draws, so that it stays itself when a shrinker takes others away. */
interface ModelStep {
  operation: Operation;
  spec: PartitionSpec;
  seed: number;
  records?: readonly NewRecord[];
  encoding?: Encoding | undefined;
}

export function checkAgainstModel(store: TestStore, seed: number, steps: number): Promise<void> {
  return tryModel(store, modelWorkload(seed, steps), new Meter());
}

export function modelWorkload(seed: number, length: number): ModelStep[] {
  const random = new Random(seed, STREAM.workload);
  const source = new RecordSource(random, 6000);
  const encodings = new Random(seed, STREAM.encodings);
  // Each seed leans its own way: deep trees need rare deletions, long logs need rare reopening.
  const deck = (Object.keys(WEIGHTS) as Operation[]).flatMap((operation) => {
    const isRare = operation !== "append" && random.below(4) === 0;
    return Array<Operation>(isRare ? 1 : 4 * WEIGHTS[operation]).fill(operation);
  });
  const operations = Array.from({ length }, () => deck[random.below(deck.length)]!);
  return [...operations, ...ENDING].map((operation) => ({
    operation,
    spec: PARTITIONS[random.below(PARTITIONS.length)]!,
    seed: random.uint32(),
    ...(operation === "append" && { records: source.batch(), encoding: drawEncoding(encodings) }),
  }));
}

export async function tryModel(
  store: TestStore,
  steps: readonly ModelStep[],
  meter: Meter,
): Promise<void> {
  const run = new ModelRun(store, await store.open());
  for (const [index, step] of steps.entries()) {
    if (meter.isSpent()) break;
    try {
      await run.take(step);
    } catch (cause) {
      throw new SequenceFailure(cause, run.operations, index + 1, null);
    }
    meter.count("operations");
  }
  await run.close();
}

interface Turn {
  partition: Partition;
  model: PartitionModel;
  random: Random;
  records: readonly NewRecord[];
  encoding: Encoding | undefined;
}

class ModelRun {
  readonly operations = ["open"];
  readonly #store: TestStore;
  readonly #models = new Map<PartitionSpec, PartitionModel>();
  #engine: Engine;

  constructor(store: TestStore, engine: Engine) {
    this.#store = store;
    this.#engine = engine;
  }

  async take({ operation, spec, seed, records = [], ...step }: ModelStep): Promise<void> {
    const model = this.#models.get(spec) ?? new PartitionModel(spec);
    this.#models.set(spec, model);
    const partition = await this.#partitionOf(model);
    const encoding = partition.appendEncoded && step.encoding;
    await this[operation]({ partition, model, random: new Random(seed), records, encoding });
    assertBounds(await this.#partitionOf(model), model.startOffset, model.endOffset);
  }

  async append({ partition, model, records, encoding }: Turn): Promise<void> {
    this.#tell(model, appendText(records, model.endOffset, encoding));
    const firstOffset = await appendAs(partition, records, encoding);
    assert.equal(firstOffset, model.endOffset, "append gave a wrong offset");
    model.append(records);
  }

  async read({ partition, model, random }: Turn): Promise<void> {
    const offset = someOffset(model, random);
    if (partition.fetch && random.below(3) === 0) {
      const maxBytes = random.below(2 ** random.below(15));
      this.#tell(model, `fetch(${offset}, ${maxBytes})`);
      await assertFetches(partition, offset, maxBytes, model.between(offset, model.endOffset));
      return;
    }
    const limit: ReadLimit = {};
    if (random.below(3) > 0) limit.maxRecords = 1 + random.below(2) * random.below(40);
    if (random.below(2) === 0) {
      // A limit that some run meets exactly, or misses by a byte.
      const run = model.between(offset, offset + random.below(20));
      const runBytes = run.reduce((total, record) => total + payloadBytes(record), 0);
      limit.maxBytes = Math.max(0, runBytes - random.below(2));
    }
    this.#tell(model, `read(${offset}, ${JSON.stringify(limit)})`);
    assertRecords(await partition.read(offset, limit), offset, model.read(offset, limit));
  }

  async offsetForTime({ partition, model, random }: Turn): Promise<void> {
    // Deleted records lend their times too, since an index may still hold them.
    const from = random.below(4) === 0 ? model.spec.firstOffset : model.startOffset;
    const records = model.between(from, model.endOffset);
    const near = records[random.below(records.length)]?.timestamp ?? 0;
    const target = Math.max(0, near + random.below(3) - 1);
    this.#tell(model, `offsetForTime(${target})`);
    await assertOffsetForTime(partition, target, model.offsetForTime(target));
  }

  async deleteBefore({ partition, model, random }: Turn): Promise<void> {
    const draw = random.below(12);
    let offset = Math.min(someOffset(model, random), someOffset(model, random));
    if (draw === 0) offset = model.endOffset;
    if (draw === 1) offset = Math.max(0, model.startOffset - 1);
    this.#tell(model, `deleteBefore(${offset})`);
    await partition.deleteBefore(offset);
    model.deleteBefore(offset);
  }

  async maintain({ random }: Turn): Promise<void> {
    const budgetBytes = 2 ** random.below(18);
    this.operations.push(`maintain(${budgetBytes})`);
    await this.#engine.maintain?.(budgetBytes);
  }

  async sync(): Promise<void> {
    this.operations.push("sync");
    await this.#engine.sync();
  }

  async reopen(): Promise<void> {
    this.operations.push("close, and open again");
    await this.close();
    this.#engine = await this.#store.open();
  }

  async checkInvariants(): Promise<void> {
    this.operations.push("checkInvariants");
    await this.#engine.checkInvariants?.();
  }

  async compareAll(): Promise<void> {
    this.operations.push("read every partition whole, and look up some times");
    for (const model of this.#models.values()) {
      await model.assertMatches(await this.#partitionOf(model), 20);
    }
  }

  async close(): Promise<void> {
    await this.#engine.close();
  }

  async #partitionOf({ spec }: PartitionModel): Promise<Partition> {
    return this.#engine.partition(spec.topic, spec.index, { startOffset: spec.firstOffset });
  }

  #tell({ spec }: PartitionModel, call: string): void {
    this.operations.push(`${nameText(spec)}: ${call}`);
  }
}

function someOffset(model: PartitionModel, random: Random): number {
  return model.startOffset + random.below(model.endOffset - model.startOffset + 1);
}
