// Which figures a phase gets, and which show what a workload cost.

import { formatCount } from "../../results/format.ts";
import type { Metric, Operation } from "../../results/metrics.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import type { StyledEngine } from "../engine-style.ts";
import { hasData, type Measure, rateUnit, read } from "../measure.ts";
import { capitalized } from "../prose.ts";
import { type Contest, contestsIn, leadingOperations } from "../verdicts/contest.ts";
import { type Comparison, comparisonFigure } from "./comparison.ts";
import type { Figure } from "./figure.ts";
import { percentileFigure } from "./percentiles.ts";
import { timelineFigure } from "./timeline.ts";

const HIGHER = "higher is better";
const LOWER = "lower is better";

export function phaseFigures(summary: PhaseSummary, engines: readonly StyledEngine[]): Figure[] {
  const leading = leadingOperations(summary);
  const contests = contestsIn(summary);
  // The operation that ranks the engines comes first, beside the figure that ranks them.
  const featured = leading.length === 1 ? [contests[0]?.operation ?? leading[0]!] : leading;
  const others = summary.operations.filter((operation) => !featured.includes(operation));
  const present = engines.filter(
    ({ id, isBaseline }) => !isBaseline || summary.engines.includes(id),
  );
  const percentiles = (operation: Operation) =>
    percentileFigure(summary, operation, titled(summary, operation, "latency"), present);
  const timeline = (operation: Operation) =>
    timelineFigure(
      summary,
      operation,
      titled(summary, operation, "over time"),
      contenders(present),
    );
  const rankings = drawn(contests.map(ranking), present);
  const isFixedRate = summary.phase.load === "fixed-rate";
  const achieved = isFixedRate ? leading.map((one) => throughput(summary, one)) : [];
  return [
    ...leading.flatMap((operation, index) => [
      rankings[index] ?? null,
      percentiles(featured[index]!),
      timeline(operation),
    ]),
    ...rankings.slice(leading.length),
    ...others.map(percentiles),
    ...drawn(achieved, present),
  ].filter((figure) => figure !== null);
}

/** Baselines keep no index and reopen nothing, so they are left out. */
export function costFigures(phases: PhaseSummary[], engines: readonly StyledEngine[]): Figure[] {
  const working = phases.filter(({ phase }) => phase.name !== "reopen");
  const changing = working.filter(({ operations }) =>
    operations.some((operation) => operation === "append" || operation === "retention"),
  );
  const byPhase = (summaries: PhaseSummary[], metric: Metric) =>
    summaries.map((summary) => ({ measure: whole(summary, metric), tag: summary.phase.name }));
  const charts: Comparison[] = [
    {
      title: "Write amplification",
      caption: "Bytes written to files for each byte of key and value appended, by phase.",
      axisTitle: "bytes written per byte appended",
      direction: LOWER,
      bars: byPhase(working, "write_amplification"),
    },
    {
      title: "Read amplification",
      caption:
        "Bytes read from files for each byte of key and value returned, by phase. " +
        "Below 1×, the engine's own cache answered.",
      axisTitle: "bytes read per byte returned",
      direction: LOWER,
      bars: byPhase(working, "read_amplification"),
    },
    {
      title: "Space amplification",
      caption: "Bytes on disk for each byte of key and value retained, at the end of a phase.",
      axisTitle: "bytes on disk per byte retained",
      direction: LOWER,
      bars: byPhase(changing.length > 0 ? changing : working.slice(-1), "space_amplification"),
    },
    ...sizes(working, "Index size", "", [["index_bytes", ""]]),
    ...sizes(working, "Memory", "The engine's own structures, and the whole process at its peak.", [
      ["engine_memory", "engine"],
      ["peak_memory", "peak"],
    ]),
    ...phases
      .filter((summary) => !working.includes(summary))
      .flatMap(contestsIn)
      .map(ranking),
  ];
  return drawn(charts, contenders(engines));
}

function drawn(charts: Comparison[], engines: readonly StyledEngine[]): Figure[] {
  const hasReading = ({ measure }: { measure: Measure }) =>
    engines.some(({ id }) => read(measure, id) !== null);
  return charts
    .map((chart) => ({ ...chart, bars: chart.bars.filter(hasReading) }))
    .filter(({ bars }) => bars.length > 0)
    .map((chart) => comparisonFigure(chart, engines));
}

function ranking(contest: Contest): Comparison {
  const { kind, summary, operation } = contest;
  const alone = [{ measure: contest, tag: "" }];
  switch (kind) {
    case "throughput":
      return throughput(summary, operation!);
    case "search":
      return {
        title: titled(summary, null, "highest sustainable rate"),
        caption: "The highest fixed rate that the search found each engine able to keep up.",
        axisTitle: "records/s",
        direction: HIGHER,
        bars: alone,
      };
    case "latency":
      return {
        title: titled(summary, operation, "latency, median and p99"),
        caption: "Counted from when the work was due, over all trials merged.",
        axisTitle: "latency",
        direction: LOWER,
        bars: [
          { measure: { ...contest, metric: "latency_p99" }, tag: "p99" },
          { measure: { ...contest, metric: "latency_p50" }, tag: "median" },
        ],
      };
    case "drain":
      return {
        title: titled(summary, null, "time to drain the backlog"),
        caption: "An engine that did not drain it shows the time at which it was stopped.",
        axisTitle: "time",
        direction: LOWER,
        bars: alone,
      };
    case "reopen":
      return {
        title: "Reopen time",
        caption: "After a clean close, with warm files, until every partition has given a record.",
        axisTitle: "time",
        direction: LOWER,
        bars: alone,
      };
  }
}

function throughput(summary: PhaseSummary, operation: Operation): Comparison {
  const plain: Measure = { summary, operation, metric: "throughput" };
  const durable: Measure = { ...plain, metric: "throughput_durable" };
  const { load, rate } = summary.phase;
  const offered = rate === null ? "a fixed rate" : `${formatCount(rate)} records/s`;
  const caption = [
    load === "flat-out" ? "Flat out, deferred work included." : `The load was ${offered}.`,
    hasData(durable) ? "The durable rate also counts a final sync." : "",
  ];
  return {
    title: titled(summary, operation, "throughput"),
    caption: caption.join(" "),
    axisTitle: rateUnit(plain)!,
    direction: load === "flat-out" ? HIGHER : "set by the load, so no ranking",
    bars: [
      { measure: plain, tag: "" },
      { measure: durable, tag: "durable" },
    ],
  };
}

/** Sizes are shown for one phase, the same for all engines: that in which they add up to most. */
function sizes(
  phases: PhaseSummary[],
  title: string,
  caption: string,
  metrics: [Metric, string][],
): Comparison[] {
  const total = (summary: PhaseSummary) =>
    summary.engines
      .map((engine) => read(whole(summary, metrics[0]![0]), engine)?.value ?? 0)
      .reduce((sum, value) => sum + value, 0);
  const [largest] = phases.toSorted((left, right) => total(right) - total(left));
  if (largest === undefined) return [];
  return [
    {
      title,
      caption: `${caption} After the phase “${largest.phase.name}”.`,
      axisTitle: "size",
      direction: LOWER,
      bars: metrics.map(([metric, tag]) => ({ measure: whole(largest, metric), tag })),
    },
  ];
}

function whole(summary: PhaseSummary, metric: Metric): Measure {
  return { summary, operation: null, metric };
}

function contenders(engines: readonly StyledEngine[]): readonly StyledEngine[] {
  const real = engines.filter((engine) => !engine.isBaseline);
  return real.length > 0 ? real : engines;
}

/** "Append latency", or "catch-up: append latency" where the phase has another name. */
function titled({ phase }: PhaseSummary, operation: Operation | null, what: string): string {
  const subject = operation === null ? what : `${operation} ${what}`;
  return phase.name === operation ? capitalized(subject) : `${phase.name}: ${subject}`;
}
