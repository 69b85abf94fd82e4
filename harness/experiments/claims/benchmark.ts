// What a claim runs to get its numbers. Claims that name the same benchmark and engine share its trials.

import type { Metric, Operation } from "../../../results/metrics.ts";
import type { RunEngine } from "../../../results/run.ts";
import type { SlotOutcome, TrialContext } from "../schedule.ts";
import type { Supervision } from "../../trial/supervise.ts";
import type { DeviceProfile } from "../../devices/profile.ts";

export type Benchmark = WorkloadBenchmark | CustomBenchmark;

interface Common {
  /** One name stands for one benchmark in all claims. */
  name: string;
  /**
   * By default it is timed on every device. `processor` runs on the real disk alone. `counts` wants
   * no timing of the real disk, and needs one trial, on any device. `simulation` cannot run on the
   * real disk, and `broker` needs `--amqp`, and its engines are `rabbitmq-classic` and `rabbitmq-stream`.
   */
  wants?: "processor" | "counts" | "simulation" | "broker";
  /** Whether it expects differences so large that a trial less will do. */
  isCoarse?: boolean;
  /** Whether a trial that its deadline ends early may still decide a verdict. */
  mayStopEarly?: boolean;
}

export interface WorkloadBenchmark extends Common {
  /** With the keys of a workload file. */
  workload(setting: Setting): object;
  /** Of a simulated device, where reads are meant to miss it. */
  pageCacheBytes?(setting: Setting): number;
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

/** What decides the size of a benchmark, and which parts of a claim apply. */
export interface Setting {
  isQuick: boolean;
  isSimulated: boolean;
  hasBroker: boolean;
  pick: <Value>(full: Value, quick: Value) => Value;
}

export function settingOf({ isQuick, isSimulated, hasBroker }: Omit<Setting, "pick">): Setting {
  return { isQuick, isSimulated, hasBroker, pick: (full, quick) => (isQuick ? quick : full) };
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

export function workloadName({ name }: Benchmark, device: string): string {
  return `${name} on ${device}`;
}
