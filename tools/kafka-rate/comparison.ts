// What loglab and Kafka's producer performance tool are asked to do, and how far they must agree.

import { markdownTable } from "../../report/writers/markdown.ts";
import { estimate } from "../../results/statistics.ts";

export interface Trial {
  name: string;
  valueBytes: number;
  /** Measured, after a warm-up. */
  records: number;
  /** Records a second. Null is flat out, which compares rates; any other compares latencies. */
  rate: number | null;
}

export const TRIALS: readonly Trial[] = [
  { name: "100 B, flat out", valueBytes: 100, records: 2_000_000, rate: null },
  { name: "1 KiB, flat out", valueBytes: 1024, records: 200_000, rate: null },
  { name: "100 B, 2,000 a second", valueBytes: 100, records: 6000, rate: 2000 },
];

const LEAST_RATE_RATIO = 0.9;
/** Either is enough. The tool's clock counts whole milliseconds. */
const LATENCY_TOLERANCE = { share: 0.25, ms: 1 };

export interface Figures {
  rate: number;
  /** Compared only at a fixed rate, where loglab counts it from when a record was due. */
  medianMs: number;
}

export interface Outcome {
  trial: Trial;
  /** One for each round. */
  tool: Figures[];
  loglab: Figures[];
}

/** The line that the tool prints for the records after its warm-up. */
export function parseSteadyState(output: string): Figures {
  const found = /steady state records sent, ([\d.,]+) records\/sec.* (\d+) ms 50th/.exec(output);
  if (found === null) throw new Error(`ProducerPerformance gave no steady state: ${output}`);
  // It prints decimals as the user's locale does.
  return { rate: Number(found[1]!.replace(",", ".")), medianMs: Number(found[2]) };
}

function meanOf(outcome: Outcome, side: "tool" | "loglab"): number {
  const figure = outcome.trial.rate === null ? "rate" : "medianMs";
  return estimate(outcome[side].map((figures) => figures[figure]))!.value;
}

export function meetsTarget(outcome: Outcome): boolean {
  const [tool, loglab] = [meanOf(outcome, "tool"), meanOf(outcome, "loglab")];
  if (outcome.trial.rate === null) return loglab >= LEAST_RATE_RATIO * tool;
  return Math.abs(loglab - tool) <= Math.max(LATENCY_TOLERANCE.ms, LATENCY_TOLERANCE.share * tool);
}

export function comparisonTable(outcomes: readonly Outcome[]): string {
  const rows = outcomes.map((outcome) => ({
    head: outcome.trial.name,
    cells: [...figuresText(outcome), meetsTarget(outcome) ? "met" : "missed"].map((text) => ({
      text,
    })),
  }));
  const columns = ["ProducerPerformance", "loglab", "loglab against it", "Target", "Result"];
  return markdownTable({ kind: "table", corner: "Values", columns, groups: [{ rows }] });
}

function figuresText(outcome: Outcome): string[] {
  const [tool, loglab] = [meanOf(outcome, "tool"), meanOf(outcome, "loglab")];
  if (outcome.trial.rate !== null) {
    const { share, ms } = LATENCY_TOLERANCE;
    const medians = [tool, loglab].map((value) => `median ${value.toFixed(2)} ms`);
    return [...medians, `${(loglab - tool).toFixed(2)} ms`, `within ${100 * share}% or ${ms} ms`];
  }
  const rates = [tool, loglab].map(
    (value) => `${Math.round(value).toLocaleString("en")} records/s`,
  );
  const ratios = outcome.loglab.map(({ rate }, round) => rate / outcome.tool[round]!.rate);
  const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
  return [...rates, `${(loglab / tool).toFixed(2)}× (rounds: ${range})`, `${LEAST_RATE_RATIO}×`];
}
