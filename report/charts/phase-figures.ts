// Which figures a phase gets.

import { formatCount } from "../../results/format.ts";
import type { Operation } from "../../results/metrics.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import { contenders, type StyledEngine } from "../engine-style.ts";
import { hasData, type Measure, rateUnit } from "../measure.ts";
import { capitalized } from "../prose.ts";
import { type Contest, contestsIn, leadingOperations } from "../ranking.ts";
import { type Comparison, comparisonFigures, HIGHER, LOWER } from "./comparison.ts";
import type { Figure } from "./figure.ts";
import { ioMapFigure } from "./io-map.ts";
import { percentileFigure } from "./percentiles.ts";
import { timelineFigure } from "./timeline.ts";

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
  const rankings = comparisonFigures(contests.map(ranking), present);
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
    ...comparisonFigures(achieved, present),
    ioMapFigure(summary, present),
  ].filter((figure) => figure !== null);
}

export function ranking(contest: Contest): Comparison {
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
  const piped: Measure = { ...plain, metric: "throughput_with_pipe" };
  const { load, rate } = summary.phase;
  const offered = rate === null ? "a fixed rate" : `${formatCount(rate)} records/s`;
  const caption = [
    load === "flat-out" ? "Flat out, deferred work included." : `The load was ${offered}.`,
    hasData(durable) ? "The durable rate also counts a final sync." : "",
    hasData(piped)
      ? "For a child program, the rate with the pipe is the one that the harness saw."
      : "",
  ];
  return {
    title: titled(summary, operation, "throughput"),
    caption: caption.join(" "),
    axisTitle: rateUnit(plain)!,
    direction: load === "flat-out" ? HIGHER : "set by the load, so no ranking",
    bars: [
      { measure: plain, tag: "" },
      { measure: durable, tag: "durable" },
      { measure: piped, tag: "with the pipe", isOptional: true },
    ],
  };
}

/** "Append latency", or "catch-up: append latency" where the phase has another name. */
function titled({ phase }: PhaseSummary, operation: Operation | null, what: string): string {
  const subject = operation === null ? what : `${operation} ${what}`;
  return phase.name === operation ? capitalized(subject) : `${phase.name}: ${subject}`;
}
