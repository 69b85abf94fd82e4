// The engine workloads that a calibrated model is tried on. No figure is fitted to them.

import type { Engine, NewRecord, Partition } from "../../../engines/contract.ts";
import type { Random } from "../../../workloads/random.ts";

const VALUE_BYTES = 100;
const BATCH_RECORDS = 100;
const MAINTAIN_BYTES = 2 ** 20;

export interface Stage {
  engine: Engine;
  partitions: Partition[];
  random: Random;
  /** Does `step` so many times, or fewer on a small scale or a slow disk. */
  repeat: (times: number, step: (index: number) => Promise<unknown>) => Promise<void>;
}

export interface Exercise {
  name: string;
  /** The store is reopened first, with its files in the page cache or not. */
  cache?: "cold" | "warm";
  run: (stage: Stage) => Promise<void>;
}

/** In order, on one store. */
export const EXERCISES: readonly Exercise[] = [
  { name: "append, sync at the end", run: (stage) => append(stage, 3000, BATCH_RECORDS, false) },
  { name: "append single records", run: (stage) => append(stage, 20_000, 1, false) },
  { name: "sync every batch", run: (stage) => append(stage, 300, BATCH_RECORDS, true) },
  { name: "cold lookups", cache: "cold", run: (stage) => lookUp(stage, 1000) },
  { name: "cold scan", cache: "cold", run: scan },
  { name: "warm lookups", cache: "warm", run: (stage) => lookUp(stage, 10_000) },
  { name: "retention", cache: "warm", run: retain },
];

async function append(stage: Stage, batches: number, records: number, syncsEach: boolean) {
  const { engine, partitions, random } = stage;
  const values = Array.from({ length: records }, () => new Uint8Array(VALUE_BYTES));
  for (const value of values) random.fill(value);
  await stage.repeat(batches, async (index) => {
    const partition = partitions[index % partitions.length]!;
    const timestamp = partition.endOffset;
    await partition.append(values.map((value): NewRecord => ({ timestamp, value })));
    if (syncsEach) await engine.sync();
  });
  await finish(engine);
}

async function lookUp(stage: Stage, lookups: number): Promise<void> {
  const { partitions, random } = stage;
  await stage.repeat(lookups, async (index) => {
    const partition = partitions[index % partitions.length]!;
    await partition.read(random.below(partition.endOffset), { maxRecords: 1 });
  });
}

async function scan({ partitions }: Stage): Promise<void> {
  for (const partition of partitions) {
    for (let offset = 0; offset < partition.endOffset; ) {
      offset += (await partition.read(offset)).length;
    }
  }
}

async function retain({ engine, partitions }: Stage): Promise<void> {
  for (const tenths of [3, 6, 9]) {
    for (const partition of partitions) {
      await partition.deleteBefore(Math.floor((partition.endOffset * tenths) / 10));
    }
    await finish(engine);
  }
}

async function finish(engine: Engine): Promise<void> {
  while (await engine.maintain?.(MAINTAIN_BYTES));
  await engine.sync();
}
