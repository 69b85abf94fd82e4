// What comparing a head with a base gives. `--format json` prints exactly this, and the run of a
// comparison holds it.

import { z } from "zod";
import { METRIC_NAMES, OPERATIONS } from "../metrics.ts";

const COMPARISON_FORMAT_VERSION = 1;

/** The head of a comparison with a baseline. */
export const PRESENT_CODE = "the present code";

export const SIDES = ["base", "head"] as const;

/**
 * How much worse each metric may get: 0.05 is 5%, and null is no limit. A name is a metric's, alone or
 * after a phase or an operation, as in `append.latency_p99`.
 */
export interface Limits {
  /** Null for the defaults. */
  general: number | null;
  named: Partial<Record<string, number | null>>;
  /** What is meant to have changed. */
  accepted?: readonly string[];
  /** If it is given, nothing else is gated. */
  only?: readonly string[];
}

const change = z.object({
  workload: z.string(),
  /** Null unless several engines are each compared with themselves. */
  engine: z.string().nullable(),
  phase: z.string(),
  operation: z.enum(OPERATIONS).nullable(),
  metric: z.enum(METRIC_NAMES),
  unit: z.string(),
  base: z.number().nullable(),
  head: z.number().nullable(),
  /** The head over the base, less 1. Null from zero, or where a side has no value. */
  change: z.number().nullable(),
  /** Of `change`. Null for what is exact, and with too few trials. */
  interval: z.object({ low: z.number(), high: z.number() }).nullable(),
  isExact: z.boolean(),
  /** Null if it is not gated. */
  limit: z.number().nullable(),
  verdict: z.enum(["regressed", "undecided", "improved", "passed", "accepted", "not-gated"]),
  /** It has too few samples, or does not repeat. It can regress, but is no reason to be inconclusive. */
  canOnlyAlarm: z.boolean().optional(),
  /** Of instructions that regressed: where they grew, each by its share of the base's whole count. */
  functions: z.array(z.object({ name: z.string(), change: z.number() })).optional(),
});

const failure = z.object({
  side: z.enum(SIDES),
  workload: z.string(),
  engine: z.string(),
  reason: z.string(),
  isWrongAnswer: z.boolean(),
});

export const comparisonSchema = z.object({
  formatVersion: z.literal(COMPARISON_FORMAT_VERSION),
  base: z.string(),
  head: z.string(),
  verdict: z.enum(["passed", "regressed", "wrong-answer", "inconclusive", "unfinished"]),
  /** Only of two commits: the head's hash, and the engine as it was named. */
  commit: z.object({ hash: z.string(), engine: z.string() }).optional(),
  /** Of trials that took turns. Null where none did. */
  pairs: z.number().nullable(),
  changes: z.array(change),
  /** Trials that gave no numbers. */
  failures: z.array(failure),
  /** What could not be checked, and why. */
  unchecked: z.array(z.string()).optional(),
  notes: z.array(z.string()),
});

export type Comparison = z.infer<typeof comparisonSchema>;
export type Change = z.infer<typeof change>;
export type Failure = z.infer<typeof failure>;

type Findings = Omit<Comparison, "formatVersion" | "verdict">;

/** `isBlind` says that something could not be seen without which nothing may pass. */
export function conclude(
  findings: Findings,
  { isFinished = true, isBlind = false } = {},
): Comparison {
  const { base, head, ...rest } = findings;
  const verdict = overallVerdict(findings, isFinished, isBlind);
  return { formatVersion: COMPARISON_FORMAT_VERSION, base, head, verdict, ...rest };
}

function overallVerdict(
  { changes, failures }: Findings,
  isFinished: boolean,
  isBlind: boolean,
): Comparison["verdict"] {
  const verdicts = new Set(changes.map(({ verdict }) => verdict));
  if (failures.some(({ isWrongAnswer }) => isWrongAnswer)) return "wrong-answer";
  if (verdicts.has("regressed")) return "regressed";
  if (!isFinished) return "unfinished";
  const isOpen = changes.some(
    ({ verdict, canOnlyAlarm }) => verdict === "undecided" && !canOnlyAlarm,
  );
  if (isOpen || isBlind || failures.length > 0) return "inconclusive";
  // A gate that looked at nothing has passed nothing.
  const settled = ["passed", "improved", "accepted"] as const;
  return settled.some((verdict) => verdicts.has(verdict)) ? "passed" : "inconclusive";
}
