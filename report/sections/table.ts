// A workload's numbers: a column for each engine, and a group of rows for each phase.

import { METRIC_NAMES, type Metric } from "../../results/metrics.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import type { Block, Cell, Row, RowGroup, Table, Text } from "../article.ts";
import type { StyledEngine } from "../engine-style.ts";
import {
  absence,
  formatInterval,
  formatValue,
  hasData,
  type Measure,
  metricName,
  rateUnit,
  read,
  suiteMeasures,
} from "../measure.ts";
import { MARK_LABELS } from "../caveats.ts";
import { contestsIn, leadingOperations } from "../ranking.ts";

const KEY_METRICS: Metric[] = [
  "throughput",
  "throughput_durable",
  "throughput_with_pipe",
  "latency_p50",
  "latency_p99",
];

/** The numbers that rank the engines, and all the others folded away beneath them. */
export function numberTables(phases: PhaseSummary[], engines: readonly StyledEngine[]): Block[] {
  const measures = phases.map(measuresIn);
  const key = measures.map((group) => group.filter(isKey));
  const rest = measures.map((group) => group.filter((measure) => !isKey(measure)));
  return [
    table(key, engines),
    { kind: "details", summary: "All other numbers", blocks: [table(rest, engines)] },
  ];
}

/** A suite has so few numbers that none is folded away. */
export function suiteTable(sizes: PhaseSummary[], engines: readonly StyledEngine[]): Table {
  const groups = sizes.map((summary) => {
    const measures = suiteMeasures(summary);
    const rows = measures.map((measure) => ({ ...row(measure, engines), head: measure.name }));
    return { ...rowGroup(measures, engines), rows };
  });
  return { ...table([], engines), groups };
}

function measuresIn(summary: PhaseSummary): Measure[] {
  return [...summary.operations, null]
    .flatMap((operation) => METRIC_NAMES.map((metric) => ({ summary, operation, metric })))
    .filter(({ operation, metric }) =>
      summary.engines.some((engine) => summary.source(engine, operation, metric) !== null),
    )
    .filter(hasData);
}

function isKey({ summary, operation, metric }: Measure): boolean {
  const ranks = contestsIn(summary).some(
    (contest) => contest.operation === operation && contest.metric === metric,
  );
  if (ranks || operation === null || operation === "open") return ranks;
  return leadingOperations(summary).includes(operation) && KEY_METRICS.includes(metric);
}

function table(groups: Measure[][], engines: readonly StyledEngine[]): Table {
  return {
    kind: "table",
    corner: "",
    columns: engines.map((engine) => [{ engine }, ...engine.terms.map(small)]),
    groups: groups.filter((group) => group.length > 0).map((group) => rowGroup(group, engines)),
  };
}

function rowGroup(measures: Measure[], engines: readonly StyledEngine[]): RowGroup {
  const { summary } = measures[0]!;
  const marks = engines.map(({ id }) => summary.marks(id).map((mark) => MARK_LABELS[mark]));
  const { name, load } = summary.phase;
  const head = [name, small(load === "search" ? "each engine at its own rate" : null)];
  const cells = marks.map((labels) => ({ text: labels.join(", ") }));
  return { heading: { head, cells }, rows: measures.map((measure) => row(measure, engines)) };
}

function row(measure: Measure, engines: readonly StyledEngine[]): Row {
  const { summary, operation, metric } = measure;
  const readings = engines.map(({ id }) => read(measure, id));
  const sources = [...new Set(readings.flatMap((reading) => reading?.source ?? []))];
  const format = (value: number) => formatValue(measure, value);
  const cells = readings.map((reading, index): Cell => {
    if (reading === null) return { text: absence(measure, engines[index]!.id), isAbsent: true };
    const notes = [formatInterval(reading, format), sources.length > 1 ? reading.source : null];
    return { text: [format(reading.value), ...notes.map(small)] };
  });
  const subject = operation === null || operation === summary.phase.name ? "" : `${operation} `;
  const note = [rateUnit(measure), sources.join(" or ")].filter(Boolean).join(", ");
  return { head: [`${subject}${metricName(metric)} `, { aside: `(${note})` }], cells };
}

function small(text: string | null): Text {
  return text === null ? [] : { small: text };
}
