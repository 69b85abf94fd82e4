// What a claim runs to get its numbers. Claims that name the same benchmark and engine share its trials.

import type { Metric, Operation } from "../../../results/metrics.ts";
import type { RunEngine } from "../../../results/run.ts";
import type { SlotOutcome, TrialContext } from "../schedule.ts";
import { findServer } from "../../trial/designs.ts";
import type { Supervision } from "../../trial/supervise.ts";
import type { DeviceProfile } from "../../devices/profile.ts";

export type Benchmark = WorkloadBenchmark | CustomBenchmark;

interface Common {
  /** One name stands for one benchmark in all claims. */
  name: string;
  /**
   * By default it is timed on every device. `machine` runs on the real disk alone, and `simulation`
   * on the others. `counts` wants no timing of the real disk, and needs one trial, on any device.
   */
  wants?: "machine" | "counts" | "simulation";
  /** On the real disk, of an engine that decides a verdict. The default is in plan.ts. */
  trials?: number;
  /** Whether a trial that its deadline ends early may still decide a verdict. */
  mayStopEarly?: boolean;
  /** For a control: the simulated device, with a cause taken away. */
  changeDevice?(profile: DeviceProfile): DeviceProfile;
}

export interface WorkloadBenchmark extends Common {
  /** With the keys of a workload file. */
  workload(setting: Setting): object;
}

/** One that is no workload, such as a probe of the disk. */
export interface CustomBenchmark extends Common {
  engines: readonly RunEngine[];
  /** `task` is all that decides what a trial does. */
  describe(setting: Setting): { summary: string[]; phases: string[]; task: object };
  perform(trial: CustomTrial, supervision: Supervision): Promise<SlotOutcome>;
}

export interface CustomTrial extends TrialContext {
  task: object;
  engine: string;
  /** Null for the real disk. */
  profile: DeviceProfile | null;
}

/** What a quick run multiplies its stores and its caches by. */
const QUICK_SCALE = 1 / 4;
/** A shorter timing mostly shows what else the machine was doing. */
const TIMED_MS = 500;

export interface Conditions {
  isQuick: boolean;
  /** `--scale`. */
  scale: number;
  /** The servers that can be tested, by their names as engines. */
  servers: readonly string[];
  /** Whether the user has named a RabbitMQ. */
  hasBroker: boolean;
  cores: number;
  isSimulated: boolean;
  isSpinning: boolean;
}

/** What decides the size of a benchmark, and which parts of a claim apply. */
export interface Setting extends Conditions {
  /** A number of records or bytes to store, from that of a full run at scale 1. */
  stored: (amount: number) => number;
  /** The same for a store that is quick to fill, which a quick run leaves whole. */
  whole: (amount: number) => number;
  /** A cache, a segment or a number of lookups, which `--scale` leaves as it is. */
  fixed: (amount: number) => number;
  /** The least time of a phase on the real disk. */
  timedMs: number;
}

export function settingOf(conditions: Conditions): Setting {
  const shrink = conditions.isQuick ? QUICK_SCALE : 1;
  return {
    ...conditions,
    stored: (amount) => Math.ceil(amount * shrink * conditions.scale),
    whole: (amount) => Math.ceil(amount * conditions.scale),
    fixed: (amount) => Math.ceil(amount * shrink),
    timedMs: TIMED_MS * shrink,
  };
}

/** Whether a quick run has made it smaller. */
export function isShrunk(benchmark: Benchmark, setting: Setting): boolean {
  const workIn = (given: Setting) =>
    JSON.stringify("workload" in benchmark ? benchmark.workload(given) : benchmark.describe(given));
  return setting.isQuick && workIn(setting) !== workIn(settingOf({ ...setting, isQuick: false }));
}

/** One engine in one benchmark. */
export interface Arm {
  benchmark: Benchmark;
  /** As `--engine` takes it. */
  engine: string;
}

/** One number of an arm's trials. */
export type Query = Arm & { phase: string } & (
    | { operation: Operation | null; metric: Metric }
    | { detail: string }
  );

/** The server that an arm runs, or null. */
export function serverOf({ engine }: Arm): string | null {
  const design = engine.replace(/:.*|-classic$|-stream$/, "");
  return findServer(design)?.name ?? null;
}

export function workloadName({ name }: Benchmark, device: string): string {
  return `${name} on ${device}`;
}
