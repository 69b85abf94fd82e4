// One workload: what it did, each phase in figures, what it cost, and its numbers.

import { formatCount } from "../../results/format.ts";
import { type Metric, METRIC_NAMES, REOPEN_PHASE } from "../../results/metrics.ts";
import { type PhaseSummary, type Suite, suiteOf } from "../../results/phase-summary.ts";
import type { Run, RunWorkload } from "../../results/run.ts";
import type { Block, Cell, Row, RowGroup, Section, Table, Text } from "../article.ts";
import { markLabels } from "../caveats.ts";
import { withCaptions } from "../charts/caption.ts";
import type { Figure } from "../charts/figure.ts";
import { costFigures, phaseFigures, suiteFigures } from "../charts/phase-figures.ts";
import { type StyledEngine, styleEngines } from "../engine-style.ts";
import type { WorkloadFindings } from "../findings.ts";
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
import { criteriaIn, leadingOperations } from "../ranking.ts";

/** Terms that are longer in all do not fit the head of a column. They stand with the findings anyway. */
const MOST_TERM_CHARACTERS = 400;

const KEY_METRICS: Metric[] = [
  "throughput",
  "throughput_durable",
  "throughput_with_pipe",
  "latency_p50",
  "latency_p99",
];

export function workloadSection(
  { run, suffix, workload, phases }: WorkloadFindings,
  number: number,
  engines: readonly StyledEngine[],
): Section {
  const hasResults = phases.some((summary) => summary.engines.length > 0);
  const nothing = "No data: no trial of this workload finished.";
  const blocks: Block[] = [
    { kind: "paragraph", text: workload.description },
    { kind: "list", style: "understood", items: workloadOutline(workload) },
  ];
  const suite = suiteOf(workload);
  if (!hasResults) blocks.push({ kind: "paragraph", style: "muted", text: nothing });
  else
    blocks.push(
      ...(suite ? suiteResults(run, suite, phases, engines) : results(run, phases, engines)),
    );
  const title = suite ? workload.name : [{ aside: "Workload" }, " ", workload.name + suffix];
  return { id: `workload-${number}`, title, blocks };
}

/** What loglab took the workload to mean. */
export function workloadOutline(workload: RunWorkload): string[] {
  const scaled = workload.scaled.map((line) => `Scaled: ${line}`);
  // The first line names the device.
  const simulated = (workload.device.simulation?.summary ?? []).map((line, at) =>
    at === 0 ? `Simulated device ${line}` : line,
  );
  return [...workload.summary, ...scaled, ...simulated];
}

function suiteResults(
  run: Run,
  suite: Suite,
  sizes: PhaseSummary[],
  all: readonly StyledEngine[],
): Block[] {
  const { name, engineOptions } = sizes[0]!.workload;
  const own = all.filter(({ id }) => Object.hasOwn(engineOptions, id));
  // A whole run has more implementations than there are shapes and shades.
  const engines = suite.suite === "micro" ? styleEngines(own) : own;
  return [
    { kind: "figures", figures: withCaptions(suiteFigures(suite, sizes, engines), run, name) },
    {
      kind: "details",
      summary: "Numbers, all measured, with 95% intervals",
      blocks: [suiteTable(sizes, engines)],
    },
  ];
}

function results(run: Run, phases: PhaseSummary[], engines: readonly StyledEngine[]): Block[] {
  const group = (name: string, aside: string, figures: Figure[]): Block[] => [
    { kind: "heading", text: [name, " ", { aside }] },
    { kind: "figures", figures: withCaptions(figures, run, phases[0]!.workload.name) },
  ];
  return [
    ...phases
      .filter(({ phase }) => phase.name !== REOPEN_PHASE)
      .filter((summary) => engines.some(({ id }) => summary.whyUnsupported(id) === null))
      .flatMap((summary) =>
        group(summary.phase.name, loadOf(summary), phaseFigures(summary, engines)),
      ),
    ...group(
      "Costs",
      run.engines.some(({ server }) => server)
        ? "CPU time, memory and bytes"
        : "amplification, memory and reopening",
      costFigures(phases, engines),
    ),
    { kind: "heading", text: ["Numbers ", { aside: "with 95% intervals" }] },
    ...numberTables(phases, engines),
  ];
}

function loadOf({ phase: { load, rate, cache } }: PhaseSummary): string {
  const loads = {
    "flat-out": "flat out",
    "fixed-rate": rate === null ? "at a fixed rate" : `at ${formatCount(rate)} records/s`,
    search: "a search for the highest sustainable rate",
  };
  return cache === "as-is" ? loads[load] : `${loads[load]}, ${cache} cache`;
}

/** The numbers that rank the engines, and all the others folded away beneath them. */
function numberTables(phases: PhaseSummary[], engines: readonly StyledEngine[]): Block[] {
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
  const ranks = criteriaIn(summary).some(
    (criterion) => criterion.operation === operation && criterion.metric === metric,
  );
  if (ranks || operation === null || operation === "open") return ranks;
  return leadingOperations(summary).includes(operation) && KEY_METRICS.includes(metric);
}

function table(groups: Measure[][], engines: readonly StyledEngine[]): Table {
  return {
    kind: "table",
    corner: "",
    columns: engines.map((engine) => [
      { engine },
      ...(engine.terms.join().length > MOST_TERM_CHARACTERS ? [] : engine.terms.map(small)),
    ]),
    groups: groups.filter((group) => group.length > 0).map((group) => rowGroup(group, engines)),
  };
}

function rowGroup(measures: Measure[], engines: readonly StyledEngine[]): RowGroup {
  const { summary } = measures[0]!;
  const marks = engines.map(({ id }) => markLabels(summary, id));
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
