// Predicted against measured I/O time, for every engine on workloads that no figure was fitted to.
// These are not trials: the model must see the very calls that the disk gets, as they are made.

import { join } from "node:path";
import { median } from "simple-statistics";
import type { Engine, NewRecord, Partition } from "../../../engines/contract.ts";
import type { EngineDefinition } from "../../../engines/definition.ts";
import type { Disk } from "../../../engines/disk/disk.ts";
import { openDefinition } from "../../../engines/open-definition.ts";
import { ENGINES } from "../../../engines/registry.ts";
import { Random } from "../../../workloads/random.ts";
import type { DeviceProfile } from "../../devices/profile.ts";
import { filesUnder, SimulatedDisk, wrapCalls } from "../../devices/simulated-disk.ts";
import { VirtualClock } from "../../devices/virtual-clock.ts";
import type { DiskUnderTest } from "./disk-under-test.ts";

const PARTITIONS = 4;
/** Far below the data, so that the engines use their files, and segments roll and are deleted. */
const ENGINE_OPTIONS = { cacheBytes: 4 * 2 ** 20, segmentBytes: 2 * 2 ** 20 };
const WORKLOAD_MS = 1500;
/** No further round starts after this long. */
const ROUNDS_MS = 30_000;

const VALUE_BYTES = 100;
const BATCH_RECORDS = 100;
const MAINTAIN_BYTES = 2 ** 20;

interface ValidationSizes {
  rounds: number;
  /** 1 for the workloads' full size. */
  scale: number;
  pageCacheBytes: number;
}

interface IoTimes {
  measuredMs: number;
  predictedMs: number;
}

interface Prediction extends IoTimes {
  engine: string;
  workload: string;
  /** Predicted over measured, less 1. Null if the engine did no I/O. */
  error: number | null;
}

export interface Validation {
  rounds: number;
  predictions: Prediction[];
  /** Of the errors without their signs. */
  medianError: number;
}

interface OpenStore {
  engine: Engine;
  partitions: Partition[];
  random: Random;
  /** Does `step` so many times, or fewer on a small scale or a slow disk. */
  repeat: (times: number, step: (index: number) => Promise<unknown>) => Promise<void>;
}

interface Workload {
  name: string;
  /** The store is reopened first, with its files in the page cache or not. */
  cache?: "cold" | "warm";
  run: (store: OpenStore) => Promise<void>;
}

/** In order, on one store. */
const WORKLOADS: readonly Workload[] = [
  { name: "append, sync at the end", run: (store) => append(store, 3000, BATCH_RECORDS, false) },
  { name: "append single records", run: (store) => append(store, 20_000, 1, false) },
  { name: "sync every batch", run: (store) => append(store, 300, BATCH_RECORDS, true) },
  { name: "cold lookups", cache: "cold", run: (store) => lookUp(store, 1000) },
  { name: "cold scan", cache: "cold", run: scan },
  { name: "warm lookups", cache: "warm", run: (store) => lookUp(store, 10_000) },
  { name: "retention", cache: "warm", run: retain },
];

export async function validate(
  target: DiskUnderTest,
  profile: DeviceProfile,
  sizes: ValidationSizes,
): Promise<Validation> {
  const startMs = target.now();
  const rounds: IoTimes[][] = [];
  do {
    const round: IoTimes[] = [];
    for (const definition of ENGINES) {
      const modelled = new ModelledDisk(target, profile, sizes.pageCacheBytes);
      round.push(...(await runWorkloads(definition, modelled, rounds.length + 1, sizes.scale)));
    }
    rounds.push(round);
    // An even number of rounds would have no middle one.
  } while (
    rounds.length < sizes.rounds &&
    (rounds.length % 2 === 0 || target.now() - startMs < ROUNDS_MS)
  );
  const cases = ENGINES.flatMap((engine) =>
    WORKLOADS.map(({ name }) => ({ engine: engine.name, workload: name })),
  );
  return summarize(cases, rounds);
}

/** Each case is shown by its middle round, in the order of predicted over measured time. */
export function summarize(
  cases: readonly Pick<Prediction, "engine" | "workload">[],
  rounds: readonly IoTimes[][],
): Validation {
  const errorOf = ({ predictedMs, measuredMs }: IoTimes): number | null =>
    measuredMs === 0 ? null : predictedMs / measuredMs - 1;
  const predictions = cases.map((names, index) => {
    const tries = rounds
      .map((round) => ({ ...names, ...round[index]!, error: errorOf(round[index]!) }))
      .sort((left, right) => (left.error ?? 0) - (right.error ?? 0));
    return tries[Math.floor(tries.length / 2)]!;
  });
  const errors = predictions.flatMap(({ error }) => (error === null ? [] : Math.abs(error)));
  return { rounds: rounds.length, predictions, medianError: median(errors) };
}

async function runWorkloads(
  definition: EngineDefinition,
  modelled: ModelledDisk,
  round: number,
  scale: number,
): Promise<IoTimes[]> {
  const { target, disk } = modelled;
  const dir = join(target.dir, `${definition.name}-${round}`);
  const options = Object.entries(ENGINE_OPTIONS).filter(([name]) => name in definition.options);
  const open = (): Engine =>
    openDefinition(definition, { ...Object.fromEntries(options), dir, disk });
  const random = new Random(1);
  const repeat: OpenStore["repeat"] = async (times, step) => {
    const deadlineMs = target.now() + WORKLOAD_MS;
    for (let index = 0; index < times * scale; index++) {
      if (index >= PARTITIONS && target.now() > deadlineMs) return;
      await step(index);
    }
  };

  const times: IoTimes[] = [];
  let engine = open();
  try {
    for (const { cache, run } of WORKLOADS) {
      await target.pause(`trying the model on engines, round ${round}`);
      if (cache !== undefined) {
        await engine.close();
        engine = open();
      }
      const store: OpenStore = { engine, partitions: [], random, repeat };
      for (let index = 0; index < PARTITIONS; index++) {
        store.partitions.push(await engine.partition("calibrate", index));
      }
      if (cache === "cold") {
        target.evict(dir);
        disk.evict();
      } else if (cache === "warm") {
        for (const { path } of filesUnder(disk, dir)) readWhole(disk, path);
      }
      times.push(await modelled.compare(() => run(store)));
    }
  } finally {
    await engine.close();
  }
  for (const { path } of filesUnder(target.disk, dir)) target.disk.remove(path);
  target.disk.syncDirectory(dir);
  return times;
}

function readWhole(disk: Disk, path: string): void {
  const buffer = new Uint8Array(2 ** 20);
  const file = disk.open(path, "read");
  for (let at = 0; at < file.size(); ) at += file.read(buffer, 0, buffer.length, at);
  file.close();
}

/**
 * A disk with its model on top, so that both get exactly the same calls, and the time inside those
 * calls by each. The model also gets the pauses between calls, in which read-ahead goes on.
 */
class ModelledDisk {
  readonly disk: SimulatedDisk;
  readonly target: DiskUnderTest;
  readonly #clock = new VirtualClock();
  #measuredMs = 0;
  #pausedMs = 0;
  #lastCallEndMs: number;

  constructor(target: DiskUnderTest, profile: DeviceProfile, pageCacheBytes: number) {
    this.target = target;
    this.#lastCallEndMs = target.now();
    const inner = wrapCalls(target.disk, (call) => this.#time(call));
    this.disk = new SimulatedDisk(inner, { profile, pageCacheBytes, clock: this.#clock, seed: 1 });
  }

  async compare(work: () => Promise<void>): Promise<IoTimes> {
    const startMs = this.#clock.now();
    this.#measuredMs = this.#pausedMs = 0;
    await work();
    const predictedMs = this.#clock.now() - startMs - this.#pausedMs;
    return { measuredMs: this.#measuredMs, predictedMs };
  }

  #time<Result>(call: () => Result): Result {
    const startMs = this.target.now();
    const result = call();
    const endMs = this.target.now();
    const pauseMs = startMs - this.#lastCallEndMs;
    this.#clock.waitUntil(this.#clock.now() + pauseMs);
    this.#pausedMs += pauseMs;
    this.#measuredMs += endMs - startMs;
    this.#lastCallEndMs = endMs;
    return result;
  }
}

async function append(store: OpenStore, batches: number, records: number, syncsEach: boolean) {
  const { engine, partitions, random } = store;
  const values = Array.from({ length: records }, () => new Uint8Array(VALUE_BYTES));
  for (const value of values) random.fill(value);
  await store.repeat(batches, async (index) => {
    const partition = partitions[index % partitions.length]!;
    const timestamp = partition.endOffset;
    await partition.append(values.map((value): NewRecord => ({ timestamp, value })));
    if (syncsEach) await engine.sync();
  });
  await finish(engine);
}

async function lookUp(store: OpenStore, lookups: number): Promise<void> {
  const { partitions, random } = store;
  await store.repeat(lookups, async (index) => {
    const partition = partitions[index % partitions.length]!;
    await partition.read(random.below(partition.endOffset), { maxRecords: 1 });
  });
}

async function scan({ partitions }: OpenStore): Promise<void> {
  for (const partition of partitions) {
    for (let offset = 0; offset < partition.endOffset; ) {
      offset += (await partition.read(offset)).length;
    }
  }
}

async function retain({ engine, partitions }: OpenStore): Promise<void> {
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
