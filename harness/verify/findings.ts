// What `loglab verify` is asked, and what it finds.

import type { OptionValue } from "../../engines/options.ts";
import { type Counts, NO_COUNTS } from "./meter.ts";

export const CHECK_NAMES = [
  "contract",
  "fault-cases",
  "model",
  "crashes",
  "faults",
  "damage",
  "kills",
] as const;

export const LEVEL_NAMES = ["basic", "durable", "full"] as const;

export type Level = (typeof LEVEL_NAMES)[number];
export type CheckName = (typeof CHECK_NAMES)[number];
export type Options = Readonly<Record<string, OptionValue>>;

export interface VerifyPlan {
  seed: number;
  /** Decides which named cases run, and whether a failure ends the search. `full` by default. */
  level?: Level;
  checks: readonly CheckName[];
  budget:
    | { kind: "time"; milliseconds: number }
    /** Each check goes on until its own count is reached. */
    | { kind: "counts"; counts: Partial<Counts> }
    /** One round of each check, whole. */
    | { kind: "round"; round: number };
  /** An existing folder for the stores that need the real disk. */
  scratchDir: string;
}

/** With the seed, this decides a case, or a workload with its options and all its draws. */
export interface Place {
  check: CheckName;
  round: number;
}

export interface Finding extends Place {
  /** The rule that is broken, if the round is a named case. */
  case: string | null;
  options: Options;
  operations: readonly string[];
  /** How many there were before shrinking. */
  originalOperationCount: number;
  fault: string | null;
  /** Of a traced engine: its system calls before the fault, each after its operation's number. */
  calls?: readonly string[];
  /** Below the level `full`, of a contract case: the calls before the failure, with their answers. */
  lastCalls?: readonly string[];
  problem: string;
  /** Below the level `full`: where to look for the cause. */
  hint?: string | undefined;
  /** Where the engine's code threw, if it was not a wrong answer. */
  stack: string | null;
  /** Finds it again. The command line adds this. */
  command?: string;
}

export interface EngineReport {
  counts: Counts;
  failures: Finding[];
  /** Where a plug-in does less than our own engines promise. It does not fail for these. */
  advice: Finding[];
  notRun: { check: CheckName; reason: string }[];
  /** What the power cuts could not cover. */
  unseen?: string;
}

export function emptyReport(): EngineReport {
  return { counts: NO_COUNTS, failures: [], advice: [], notRun: [] };
}

/** Enough to say what hung, and to report what was done until then. */
export interface Progress {
  report: EngineReport;
  doing: (Place & Pick<Finding, "case" | "options">) | null;
}

export interface EngineResult extends EngineReport {
  engine: string;
  status: "passed" | "failed" | "nothing-tried" | "interrupted" | "bad-input" | "could-not-start";
  /** Whether the power was cut, with all of its I/O in sight. Without that, a pass says nothing of `sync`. */
  isDurabilityChecked: boolean;
  /** Why it did not start. */
  reason: string | null;
}

export interface Verification extends Pick<VerifyPlan, "seed" | "checks"> {
  passed: boolean;
  level: Level;
  engines: EngineResult[];
}
