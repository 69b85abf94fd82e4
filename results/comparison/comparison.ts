// What comparing a head with a base gives. `--format json` prints exactly this, and the run of a
// comparison holds it.

import { z } from "zod";
import { METRIC_NAMES, type Metric, OPERATIONS } from "../metrics.ts";

const COMPARISON_FORMAT_VERSION = 1;

export const SIDES = ["base", "head"] as const;

/** How much worse each metric may get: 0.05 is 5%, and null is no limit. */
export interface Limits {
  general: number;
  named: Partial<Record<Metric, number | null>>;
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
  verdict: z.enum(["regressed", "undecided", "improved", "passed", "not-gated"]),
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
  /** Of processes that took turns. Null where none did. */
  pairs: z.number().nullable(),
  changes: z.array(change),
  /** Trials that gave no numbers. */
  failures: z.array(failure),
  notes: z.array(z.string()),
});

export type Comparison = z.infer<typeof comparisonSchema>;
export type Change = z.infer<typeof change>;
export type Failure = z.infer<typeof failure>;

type Findings = Omit<Comparison, "formatVersion" | "verdict">;

export function conclude(findings: Findings, { isFinished = true } = {}): Comparison {
  const { base, head, ...rest } = findings;
  const verdict = overallVerdict(findings, isFinished);
  return { formatVersion: COMPARISON_FORMAT_VERSION, base, head, verdict, ...rest };
}

function overallVerdict(
  { changes, failures }: Findings,
  isFinished: boolean,
): Comparison["verdict"] {
  const verdicts = new Set(changes.map(({ verdict }) => verdict));
  if (failures.some(({ isWrongAnswer }) => isWrongAnswer)) return "wrong-answer";
  if (verdicts.has("regressed")) return "regressed";
  if (!isFinished) return "unfinished";
  if (verdicts.has("undecided") || failures.length > 0) return "inconclusive";
  // A gate that looked at nothing has passed nothing.
  return verdicts.has("passed") || verdicts.has("improved") ? "passed" : "inconclusive";
}
