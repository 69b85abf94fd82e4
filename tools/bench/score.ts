// Holds a run against the targets, and writes the table.

import { formatBytes, formatCount, formatRatio } from "../../results/format.ts";
import { valueIn } from "../../results/phase-summary.ts";
import { REOPEN_PHASE } from "../../results/metrics.ts";
import type { Run, Trial } from "../../results/run.ts";
import { type Estimate, estimate } from "../../results/statistics.ts";
import type { Side, Target } from "./targets.ts";

const HEADING = [
  "What",
  "Against",
  "Target",
  "Result",
  "95% interval",
  "Verdict",
  "Figures",
  "Durable rates",
];

/** One engine's values, by trial number. */
interface Series {
  engine: string;
  byTrial: Map<number, number>;
  mean: number;
}

/** In Markdown, so that it reads in a terminal and drops into the manual. */
export function scoreTable(run: Run, targets: readonly Target[]): string {
  const races = run.workloads.map(({ name }) => name);
  const ran = targets.filter(
    ({ above, below }) => races.includes(above.race) && races.includes((below ?? above).race),
  );
  const rows = [HEADING, HEADING.map(() => "---"), ...ran.map((target) => scoreRow(run, target))];
  return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export function scoreRow(run: Run, { what, above, below, bound }: Target): string[] {
  const [ours, theirs] = [best(run, above), below && best(run, below)];
  const goal =
    bound === null ? "reported" : "atLeast" in bound ? `≥ ${bound.atLeast}` : `≤ ${bound.atMost}`;
  const result =
    ours && (below === null ? estimate([...ours.byTrial.values()]) : ratioOf(ours, theirs));
  if (!ours || !result) {
    return [what, below?.engines.join(", ") ?? "", goal, "no data", "", "", "", ""];
  }

  // A peer that is missing might have been the best.
  const absent = below?.engines.filter((engine) => seriesOf(run, below, engine) === null) ?? [];
  const { interval } = result;
  const format = {
    throughput: formatCount,
    peak_memory: formatBytes,
    write_amplification: formatRatio,
    leafFill: formatCount,
  }[above.figure];
  return [
    what,
    theirs ? rivalName(above, below!, ours, theirs) : "",
    goal,
    formatCount(result.value),
    interval && interval.low < interval.high
      ? `${formatCount(interval.low)} to ${formatCount(interval.high)}`
      : "",
    verdictOf(result, bound) + (absent.length > 0 ? `, without ${absent.join(", ")}` : ""),
    theirs ? `${format(ours.mean)}, ${format(theirs.mean)}` : "",
    theirs ? durableRates(run, above, below!, theirs.engine) : "",
  ];
}

function verdictOf({ value, interval }: Estimate, bound: Target["bound"]): string {
  if (bound === null) return "";
  const meets = (ratio: number) =>
    "atLeast" in bound ? ratio >= bound.atLeast : ratio <= bound.atMost;
  const isClear = interval !== null && meets(interval.low) === meets(interval.high);
  return (meets(value) ? "met" : "missed") + (isClear ? "" : ", within noise");
}

function rivalName(above: Side, below: Side, ours: Series, theirs: Series): string {
  if (ours.engine !== theirs.engine) return theirs.engine;
  return above.phase === below.phase ? "itself" : `its ${below.phase}`;
}

/** The rival that is best with a final sync need not be the one that is best without. */
function durableRates(run: Run, above: Side, below: Side, rival: string): string {
  if (above.phase !== "append" || above.figure !== "throughput") return "";
  const [ours, theirs] = [best(run, above, true), best(run, below, true)];
  const ratio = ours && ratioOf(ours, theirs);
  if (!ratio || !theirs) return "";
  const name = theirs.engine === rival ? "" : ` (${theirs.engine})`;
  return `${formatCount(ours.mean)}, ${formatCount(theirs.mean)}${name}: ${formatRatio(ratio.value)}`;
}

/** Trials of one number ran in the same round. */
function ratioOf(above: Series, below: Series | null): Estimate | null {
  const pairs = [...above.byTrial].filter(([number]) => below?.byTrial.has(number));
  return estimate(pairs.map(([number, value]) => value / below!.byTrial.get(number)!));
}

function best(run: Run, side: Side, isDurable = false): Series | null {
  const direction = side.figure === "throughput" ? -1 : 1;
  const all = side.engines.flatMap((engine) => seriesOf(run, side, engine, isDurable) ?? []);
  return all.sort((left, right) => direction * (left.mean - right.mean))[0] ?? null;
}

function seriesOf(run: Run, side: Side, engine: string, isDurable = false): Series | null {
  const byTrial = new Map<number, number>();
  for (const trial of run.trials.filter(
    (each) => each.workload === side.race && each.engine === engine,
  )) {
    const value = figureIn(trial, side, isDurable);
    if (value !== null) byTrial.set(trial.number, value);
  }
  const mean = estimate([...byTrial.values()])?.value;
  return mean === undefined ? null : { engine, byTrial, mean };
}

function figureIn({ phases }: Trial, { phase, figure }: Side, isDurable: boolean): number | null {
  const result = phases.find(({ name }) => name === phase);
  if (result === undefined) return null;
  if (figure === "leafFill") return result.details.leafFill ?? null;
  if (figure === "throughput") {
    return valueIn(result, phase, isDurable ? "throughput_durable" : figure);
  }
  if (figure === "write_amplification") return valueIn(result, null, figure);
  const working = phases.filter(({ name }) => name !== REOPEN_PHASE);
  return Math.max(...working.map((each) => valueIn(each, null, figure) ?? 0));
}
