// What a run of the claims found. It is stored in full, words and all, so that its report reads the
// same after a later release has changed an experiment.

import { z } from "zod";

export const VERDICTS = ["holds", "fails", "inconclusive", "not-applicable"] as const;

export const UNITS = [
  "ratio",
  "slope",
  "share",
  "count",
  "bytes",
  "bytes/s",
  "records/s",
  "lookups/s",
  "ms",
  "us",
] as const;

const unit = z.enum(UNITS);

const amount = z.object({
  value: z.number(),
  /** Null for a single measured trial, and for a percentile of merged histograms. */
  interval: z.object({ low: z.number(), high: z.number() }).nullable(),
  trials: z.number(),
  /** What is `projected` was multiplied up from counts. */
  source: z.enum(["measured", "counted", "simulated", "projected"]),
});

const threshold = z.object({ direction: z.enum(["at-least", "at-most"]), value: z.number() });

/** What a number is, and what it came to, in words. */
const note = z.object({ measure: z.string(), result: z.string() });

const part = note.extend({
  statement: z.string(),
  verdict: z.enum(VERDICTS),
  unit,
  threshold,
  /** Null where there is no data. */
  found: amount.nullable(),
  /** All of it together. */
  sentence: z.string(),
  /** Its number in a few words, and what it adds to the conclusion. Format 1 has neither. */
  label: z.string().optional(),
  headline: z.string().optional(),
  /** Set where it applies, but its server was not there. */
  isUntested: z.boolean().optional(),
});

const cause = z.object({
  /** The verdict of the part that it explains. */
  explains: z.enum(["holds", "fails"]),
  words: z.string(),
  explanation: z.string(),
  /** What became of the effect when the cause was taken away, in a sentence. */
  control: z.string(),
  isSupported: z.boolean(),
});

const point = z.object({
  workload: z.string(),
  engine: z.string(),
  phase: z.string(),
  /** Null where it was computed from several. */
  metric: z.string().nullable(),
  found: amount.nullable(),
});

const series = z.object({
  /** Null for the name of its engine's design. */
  label: z.string().nullable(),
  /** One for each step. Null where it was not run; `found` is null where it gave no data. */
  values: z.array(point.nullable()),
});

const chart = z.object({
  kind: z.enum(["bars", "lines", "scatter"]),
  title: z.string(),
  caption: z.string(),
  better: z.enum(["higher", "lower"]).nullable(),
  /** What the values are, and for lines what the steps are. */
  valueTitle: z.string(),
  stepTitle: z.string(),
  /** The bars of one series, the points of a line, or the two axes of a scatter. */
  steps: z.array(z.object({ label: z.string(), at: z.number(), unit })),
  series: z.array(series),
});

const finding = z.object({
  device: z.string(),
  verdict: z.enum(VERDICTS),
  parts: z.array(part),
  /** Numbers that no verdict rests on. */
  notes: z.array(note),
  /** Those that were put to a control. Format 1 has none. */
  causes: z.array(cause).optional(),
  charts: z.array(chart),
  /** The names of the run's workloads that it rests on. */
  workloads: z.array(z.string()),
});

const claim = z.object({
  id: z.string(),
  /** A `loss` is a place where the log is said to do worse than a rival; a `target`, a speed that an engine is held to. */
  kind: z.enum(["claim", "loss", "target"]),
  title: z.string(),
  statement: z.string(),
  experiment: z.string(),
  /** Only in format 1, where no control stands behind it. */
  reason: z.string().optional(),
  /** Repeats this claim alone. */
  command: z.string(),
  /** One for each device. */
  findings: z.array(finding),
});

export const claimsSchema = z.object({
  isQuick: z.boolean(),
  /** Whether it was given `--amqp`. */
  hasBroker: z.boolean(),
  /** `--scale`, and the servers that could be tested. Format 1 has neither. */
  scale: z.number().optional(),
  servers: z.array(z.string()).optional(),
  devices: z.array(
    z.object({ name: z.string(), isSimulated: z.boolean(), isSpinning: z.boolean().optional() }),
  ),
  results: z.array(claim),
});

export type Claims = z.infer<typeof claimsSchema>;
export type ClaimResult = z.infer<typeof claim>;
export type ClaimFinding = z.infer<typeof finding>;
export type ClaimPart = z.infer<typeof part>;
export type ClaimCause = z.infer<typeof cause>;
export type ClaimChart = z.infer<typeof chart>;
export type Amount = z.infer<typeof amount>;
export type Threshold = z.infer<typeof threshold>;
export type Unit = z.infer<typeof unit>;
export type Verdict = (typeof VERDICTS)[number];
