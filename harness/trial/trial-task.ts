// What a trial is given, and what it gives back. Both are plain data, and pass between processes.

import type {
  Conditions,
  Limits,
  ServerAddress,
  ServerDescription,
} from "../../engines/adapters/servers/definition.ts";
import type { OptionValue } from "../../engines/options.ts";
import type { PhaseResult } from "../../results/run.ts";
import type { Workload } from "../../workloads/workload.ts";
import type { DeviceProfile } from "../devices/profile.ts";

export interface TrialTask {
  workload: Workload;
  /** A design's name or a baseline's. */
  design: string;
  options: Record<string, OptionValue>;
  usesDisk: boolean;
  /** Null for the real disk. */
  simulation: Simulation | null;
  /** Absent for an embedded engine. */
  server?: ServerTask;
  seed: number;
  /** An empty folder, for this trial's stores. */
  dir: string;
  freeBytes: number;
  /** Added by the supervisor. It bounds work that shows signs of life, and may yet never end. */
  timeoutMs?: number;
}

export interface ServerTask {
  /** Null for a private server. */
  address: ServerAddress | null;
  /** Begins the name of all that the trial makes. */
  prefix: string;
  limits: Limits;
  unsupportedPhases: readonly string[];
}

export type ServerErrand = { design: string; address: ServerAddress } & (
  | { kind: "describe"; conditions: Conditions }
  | { kind: "remove"; task: TrialTask }
);

export type ErrandOutcome = { status: "ok"; description?: ServerDescription } | Failure;

export interface Simulation {
  profile: DeviceProfile;
  pageCacheBytes: number;
}

export interface Failure {
  status: "failed";
  reason: string;
  /** Tells a wrong answer or damage from a trial that merely could not finish. */
  isFinding: boolean;
}

export type TrialOutcome = { status: "ok"; phases: PhaseResult[] } | Failure;
