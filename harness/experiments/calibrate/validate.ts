// Predicted against measured I/O time, for every engine on every exercise.

import { join } from "node:path";
import { median } from "simple-statistics";
import type { Engine, NewRecord, Partition } from "../../../engines/contract.ts";
import type { EngineDefinition } from "../../../engines/definition.ts";
import type { Disk } from "../../../engines/disk/disk.ts";
import { openDefinition } from "../../../engines/open-definition.ts";
import { ENGINES } from "../../../engines/registry.ts";
import { Random } from "../../../workloads/random.ts";
import type { DeviceProfile } from "../../devices/profile.ts";
import { SimulatedDisk, wrapCalls } from "../../devices/simulated-disk.ts";
import { VirtualClock } from "../../devices/virtual-clock.ts";
import type { DiskUnderTest } from "./disk-under-test.ts";

const PARTITIONS = 4;
/** Far below the data, so that the engines use their files, and segments roll and are deleted. */
const ENGINE_OPTIONS = { cacheBytes: 4 * 2 ** 20, segmentBytes: 2 * 2 ** 20 };
const EXERCISE_MS = 1500;
/** No further round starts after this long. */
const ROUNDS_MS = 30_000;

interface ValidationSizes {
  rounds: number;
  /** 1 for the exercises' full size. */
  scale: number;
  pageCacheBytes: number;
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

interface Site {
  target: DiskUnderTest;
  twin: Twin;
  dir: string;
  pause: () => Promise<void>;
}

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
      const twin = new Twin(target, profile, sizes.pageCacheBytes);
      const pause = () => target.pause(`trying the model on engines, round ${rounds.length + 1}`);
      const dir = join(target.dir, `${definition.name}-${rounds.length}`);
      round.push(...(await exercise(definition, { target, twin, dir, pause }, sizes.scale)));
    }
    rounds.push(round);
    // An even number of rounds would have no middle one.
  } while (
    rounds.length < sizes.rounds &&
    (rounds.length % 2 === 0 || target.now() - startMs < ROUNDS_MS)
  );
  const cases = ENGINES.flatMap((engine) =>
    EXERCISES.map(({ name }) => ({ engine: engine.name, workload: name })),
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

async function exercise(
  definition: EngineDefinition,
  { target, twin, dir, pause }: Site,
  scale: number,
): Promise<IoTimes[]> {
  const options = Object.entries(ENGINE_OPTIONS).filter(([name]) => name in definition.options);
  const open = (): Engine =>
    openDefinition(definition, { ...Object.fromEntries(options), dir, disk: twin.disk });
  const random = new Random(1);
  const repeat: Stage["repeat"] = async (times, step) => {
    const deadlineMs = target.now() + EXERCISE_MS;
    for (let index = 0; index < times * scale; index++) {
      if (index >= PARTITIONS && target.now() > deadlineMs) return;
      await step(index);
    }
  };

  const times: IoTimes[] = [];
  let engine = open();
  try {
    for (const { cache, run } of EXERCISES) {
      await pause();
      if (cache !== undefined) {
        await engine.close();
        engine = open();
      }
      const stage: Stage = { engine, partitions: [], random, repeat };
      for (let index = 0; index < PARTITIONS; index++) {
        stage.partitions.push(await engine.partition("calibrate", index));
      }
      if (cache === "cold") {
        target.evict(dir);
        twin.disk.evict();
      } else if (cache === "warm") {
        forEachFile(twin.disk, dir, (path) => readWhole(twin.disk, path));
      }
      times.push(await twin.compare(() => run(stage)));
    }
  } finally {
    await engine.close();
  }
  forEachFile(target.disk, dir, (path) => target.disk.remove(path));
  target.disk.syncDirectory(dir);
  return times;
}

function forEachFile(disk: Disk, dir: string, use: (path: string) => void): void {
  for (const path of disk.list(dir).map((name) => join(dir, name))) {
    if (disk.stat(path)?.kind === "directory") forEachFile(disk, path, use);
    else use(path);
  }
}

function readWhole(disk: Disk, path: string): void {
  const buffer = new Uint8Array(2 ** 20);
  const file = disk.open(path, "read");
  for (let at = 0; at < file.size(); ) at += file.read(buffer, 0, buffer.length, at);
  file.close();
}

interface IoTimes {
  measuredMs: number;
  predictedMs: number;
}

/**
 * A disk with its model on top, so that both get exactly the same calls, and the time inside those
 * calls by each. The model also gets the pauses between calls, in which read-ahead goes on.
 */
class Twin {
  readonly disk: SimulatedDisk;
  readonly #target: DiskUnderTest;
  readonly #clock = new VirtualClock();
  #measuredMs = 0;
  #pausedMs = 0;
  #lastCallEndMs: number;

  constructor(target: DiskUnderTest, profile: DeviceProfile, pageCacheBytes: number) {
    this.#target = target;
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
    const startMs = this.#target.now();
    const result = call();
    const endMs = this.#target.now();
    const pauseMs = startMs - this.#lastCallEndMs;
    this.#clock.waitUntil(this.#clock.now() + pauseMs);
    this.#pausedMs += pauseMs;
    this.#measuredMs += endMs - startMs;
    this.#lastCallEndMs = endMs;
    return result;
  }
}

// The engine workloads that a calibrated model is tried on. No figure is fitted to them.

const VALUE_BYTES = 100;
const BATCH_RECORDS = 100;
const MAINTAIN_BYTES = 2 ** 20;

interface Stage {
  engine: Engine;
  partitions: Partition[];
  random: Random;
  /** Does `step` so many times, or fewer on a small scale or a slow disk. */
  repeat: (times: number, step: (index: number) => Promise<unknown>) => Promise<void>;
}

interface Exercise {
  name: string;
  /** The store is reopened first, with its files in the page cache or not. */
  cache?: "cold" | "warm";
  run: (stage: Stage) => Promise<void>;
}

/** In order, on one store. */
const EXERCISES: readonly Exercise[] = [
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
