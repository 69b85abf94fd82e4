import {
  formatInterval,
  formatValue,
  hasData,
  type Measure,
  read,
  suiteMeasures,
} from "../../report/measure.ts";
import { list } from "../../report/prose.ts";
import { engineLabel, formatCount, formatMicroseconds } from "../../results/format.ts";
import { type Metric, type Operation, unitOf } from "../../results/metrics.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import type { Run, RunEngine, Source } from "../../results/run.ts";
import { table } from "../../report/writers/terminal.ts";

const NO_DATA = "-";

const COSTS: [string, Metric][] = [
  ["write amp.", "write_amplification"],
  ["read amp.", "read_amplification"],
  ["space amp.", "space_amplification"],
  ["index", "index_bytes"],
  ["memory", "engine_memory"],
];

/** A block of rows for each operation of each phase. */
export function speedTable(run: Run, summaries: PhaseSummary[]): string {
  const rows = summaries.flatMap((summary) =>
    summary.operations
      .filter((operation) => operation !== "open")
      .flatMap((operation) => [
        [""],
        speedHeading(summary, operation),
        ...run.engines
          .filter(({ id }) => summary.engines.includes(id))
          .flatMap((engine) => [
            speedRow(summary, operation, engine),
            ...pipeRows(summary, operation, engine),
          ]),
      ]),
  );
  return table(rows.slice(1), { numbersFrom: 1 });
}

/** What each design pays for its speed, in the last phase that appended. */
export function costTable(run: Run, summaries: PhaseSummary[]): string | null {
  const appending = summaries.findLast((summary) => summary.operations.includes("append"));
  const summary = appending ?? summaries[0];
  const reopen = summaries.find((candidate) => candidate.operations.includes("open"));
  if (summary === undefined || reopen === undefined) return null;
  const columns = [
    ...COSTS.map(([name, metric]) => ({ name, summary, operation: null, metric })),
    { name: "reopen", summary: reopen, operation: "open" as const, metric: "duration" as const },
  ].filter(hasData);
  const rows = run.engines
    .filter(({ id }) => reopen.engines.includes(id))
    .map((engine) => [
      `  ${engineLabel(engine)}`,
      ...columns.map((column) => valueOf(column, engine.id)),
      sourcesOf(columns, engine.id),
    ]);
  const reopening = summary.isSimulated ? "simulated reopen" : "final reopen";
  const names = columns.map(({ name }) => (name === "reopen" ? reopening : name));
  const heading = [`costs of ${summary.phase.name}`, ...names, "source"];
  return table([heading, ...rows], { numbersFrom: 1 });
}

/** The source of a row's first number, then its exceptions: "counted; reopen measured". */
function sourcesOf(columns: (Measure & { name: string })[], engine: string): string {
  const names = new Map<Source, string[]>();
  for (const column of columns) {
    const source = read(column, engine)?.source;
    if (source) names.set(source, [...(names.get(source) ?? []), column.name]);
  }
  return Array.from(names, ([source, own], index) =>
    index === 0 ? source : `${list(own)} ${source}`,
  ).join("; ");
}

/** For `loglab micro` and `loglab startup`: a row for each size and engine. */
export function suiteTable(run: Run, summaries: PhaseSummary[]): string {
  const heading = suiteMeasures(summaries[0]!).flatMap(({ name, metric }) =>
    metric === "duration" ? [name, "95% interval"] : [name],
  );
  const rows = summaries.flatMap((summary) =>
    run.engines
      .filter(({ id }) => summary.engines.includes(id))
      .map((engine, index) => [
        index === 0 ? summary.phase.name : "",
        markedLabel(summary, engine),
        ...suiteMeasures(summary).flatMap((measure) => [
          valueOf(measure, engine.id),
          ...(measure.metric === "duration" ? [intervalOf(measure, engine.id)] : []),
        ]),
      ]),
  );
  return table([["(measured)", "", ...heading], ...rows], { numbersFrom: 2 });
}

function markedLabel(summary: PhaseSummary, engine: RunEngine): string {
  const marks = summary.marks(engine.id);
  return `${engineLabel(engine)}${marks.length === 0 ? "" : ` [${marks.join(", ")}]`}`;
}

function speedHeading(
  { phase, operations, isSimulated }: PhaseSummary,
  operation: Operation,
): string[] {
  const isNamedForIt = operations.length === 1 && phase.name === operation;
  const hasRate = operation !== "end-to-end";
  return [
    isNamedForIt ? phase.name : `${phase.name}: ${operation}`,
    hasRate ? unitOf("throughput", operation) : "",
    hasRate ? (isSimulated ? "(simulated)" : "95% interval") : "",
    operation === "append" || operation === "retention" ? "durable" : "",
    "p50",
    "p99",
    "max",
  ];
}

function speedRow(summary: PhaseSummary, operation: Operation, engine: RunEngine): string[] {
  const throughput = summary.estimate(engine.id, operation, "throughput");
  const durable = summary.estimate(engine.id, operation, "throughput_durable");
  const latency = summary.latency(engine.id, operation);
  // A simulation has no noise, so there an interval is not missing.
  const hasInterval = throughput !== null && !summary.isSimulated;
  const interval = throughput?.interval;
  const range = interval && `${formatCount(interval.low)} to ${formatCount(interval.high)}`;
  return [
    `  ${markedLabel(summary, engine)}`,
    throughput === null ? "" : formatCount(throughput.value),
    hasInterval ? (range ?? NO_DATA) : "",
    durable === null ? "" : formatCount(durable.value),
    ...[50, 99, 100].map((percent) =>
      latency === null ? NO_DATA : formatMicroseconds(latency.percentileMicroseconds(percent)),
    ),
  ];
}

/** A child program's numbers leave the pipe out, so what the harness saw stands beneath them. */
function pipeRows(summary: PhaseSummary, operation: Operation, engine: RunEngine): string[][] {
  const piped = summary.estimate(engine.id, operation, "throughput_with_pipe");
  return piped === null
    ? []
    : [["    with the pipe", formatCount(piped.value), "", "", "", "", ""]];
}

function valueOf(measure: Measure, engine: string): string {
  const reading = read(measure, engine);
  return reading === null ? NO_DATA : formatValue(measure, reading.value);
}

function intervalOf(measure: Measure, engine: string): string {
  const reading = read(measure, engine);
  return (reading && formatInterval(reading, (value) => formatValue(measure, value))) ?? NO_DATA;
}
