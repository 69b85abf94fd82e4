// What passes between the run and a trial's process: a task on standard input, then lines of JSON
// back on a descriptor of their own, so that an engine's prints cannot be taken for messages.

import type { OptionValue } from "../../engines/options.ts";
import type { PhaseResult } from "../../results/run.ts";
import type { Workload } from "../../workloads/workload.ts";

export const MESSAGE_DESCRIPTOR = 3;

export interface TrialTask {
  workload: Workload;
  /** An engine's name or a baseline's. */
  design: string;
  options: Record<string, OptionValue>;
  seed: number;
  /** The folder that the harness made for the run's stores, and this trial's within it. */
  storesDir: string;
  dir: string;
  freeBytes: number;
}

export type TrialOutcome =
  | { status: "ok"; phases: PhaseResult[] }
  /** `isFinding` tells a wrong answer or damage from a trial that merely could not finish. */
  | { status: "failed"; reason: string; isFinding: boolean };

export type TrialMessage = { activity: string } | { outcome: TrialOutcome };
