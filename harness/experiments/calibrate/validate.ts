// Predicted against measured I/O time, for every engine on every exercise.

import { join } from "node:path";
import { median } from "simple-statistics";
import type { Engine } from "../../../engines/contract.ts";
import type { EngineDefinition } from "../../../engines/definition.ts";
import type { Disk } from "../../../engines/disk/disk.ts";
import { openDefinition } from "../../../engines/open-definition.ts";
import { ENGINES } from "../../../engines/registry.ts";
import { Random } from "../../../workloads/random.ts";
import type { DeviceProfile } from "../../devices/profile.ts";
import { EXERCISES, type Stage } from "./exercises.ts";
import type { Subject } from "./subject.ts";
import { type IoTimes, Twin } from "./twin.ts";

const PARTITIONS = 4;
/** Far below the data, so that the engines use their files, and segments roll and are deleted. */
const ENGINE_OPTIONS = { cacheBytes: 4 * 2 ** 20, segmentBytes: 2 * 2 ** 20 };
const EXERCISE_MS = 1500;
/** No further round starts after this long. */
const ROUNDS_MS = 30_000;

export interface ValidationSizes {
  rounds: number;
  /** 1 for the exercises' full size. */
  scale: number;
  pageCacheBytes: number;
}

export interface Prediction extends IoTimes {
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
  subject: Subject;
  twin: Twin;
  dir: string;
  pause: () => Promise<void>;
}

export async function validate(
  subject: Subject,
  profile: DeviceProfile,
  sizes: ValidationSizes,
): Promise<Validation> {
  const startMs = subject.now();
  const rounds: IoTimes[][] = [];
  do {
    const round: IoTimes[] = [];
    for (const definition of ENGINES) {
      const twin = new Twin(subject, profile, sizes.pageCacheBytes);
      const pause = () => subject.pause(`trying the model on engines, round ${rounds.length + 1}`);
      const dir = join(subject.dir, `${definition.name}-${rounds.length}`);
      round.push(...(await exercise(definition, { subject, twin, dir, pause }, sizes.scale)));
    }
    rounds.push(round);
    // An even number of rounds would have no middle one.
  } while (
    rounds.length < sizes.rounds &&
    (rounds.length % 2 === 0 || subject.now() - startMs < ROUNDS_MS)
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
  { subject, twin, dir, pause }: Site,
  scale: number,
): Promise<IoTimes[]> {
  const options = Object.entries(ENGINE_OPTIONS).filter(([name]) => name in definition.options);
  const open = (): Engine =>
    openDefinition(definition, { ...Object.fromEntries(options), dir, disk: twin.disk });
  const random = new Random(1);
  const repeat: Stage["repeat"] = async (times, step) => {
    const deadlineMs = subject.now() + EXERCISE_MS;
    for (let index = 0; index < times * scale; index++) {
      if (index >= PARTITIONS && subject.now() > deadlineMs) return;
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
        subject.evict(dir);
        twin.disk.evict();
      } else if (cache === "warm") {
        forEachFile(twin.disk, dir, (path) => readWhole(twin.disk, path));
      }
      times.push(await twin.compare(() => run(stage)));
    }
  } finally {
    await engine.close();
  }
  forEachFile(subject.disk, dir, (path) => subject.disk.remove(path));
  subject.disk.syncDirectory(dir);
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
