// What a terminal shows of a run: its plan before the trials, and its results after them. The findings
// and warnings are the report's own. The tables are narrower than the report's, with a row for each engine.

import { engineLabel, formatCount, formatMicroseconds } from "../results/format.ts";
import { type Metric, type Operation, unitOf } from "../results/metrics.ts";
import { type PhaseSummary, suiteNameOf } from "../results/phase-summary.ts";
import type { Run, RunEngine, Source } from "../results/run.ts";
import type { Article, Block, Row, RowGroup, Section, Table } from "./article.ts";
import { styleEngines } from "./engine-style.ts";
import { findingsByWorkload, type WorkloadFindings } from "./findings.ts";
import {
  formatInterval,
  formatValue,
  hasData,
  type Measure,
  read,
  suiteMeasures,
  UNSUPPORTED,
} from "./measure.ts";
import { counted, list } from "./prose.ts";
import { warningsSection } from "./sections/closing.ts";
import { findingsSection } from "./sections/opening.ts";
import { overviewSections } from "./sections/overview.ts";
import { workloadOutline } from "./sections/workload.ts";
import { sweepOutline } from "./sections/sweep.ts";
import { outcomeAt, pointLabels, sourcesAt, type Topic, topicsOf } from "./sweep-topics.ts";

const NO_DATA = "-";
const MOST_POINTS = 60;

const COSTS: [string, Metric][] = [
  ["write amp.", "write_amplification"],
  ["read amp.", "read_amplification"],
  ["space amp.", "space_amplification"],
  ["index", "index_bytes"],
  ["memory", "engine_memory"],
];

const SERVER_COSTS: [string, Metric][] = [
  ["elapsed", "duration"],
  ["client CPU", "client_cpu_time"],
  ["server CPU", "server_cpu_time"],
  ["server memory", "server_memory"],
  ["server wrote", "server_bytes_written"],
];

/** `notices` are what the input files had that was passed over. */
export function planBlocks(run: Run, trialsToRun: number, notices: readonly string[]): Block[] {
  const warnings = notices.map(
    (notice): Block => ({ kind: "paragraph", text: `Warning: ${notice}` }),
  );
  if (run.sweep !== null) return [...warnings, ...sweepPlanBlocks(run, trialsToRun)];
  const workloads = run.workloads.flatMap((workload) => {
    const { name, description, repeat, engineOptions } = workload;
    const trials = `${counted(repeat, "trial")} each of ${Object.keys(engineOptions).join(", ")}`;
    const title = description === "" ? `Workload ${name}` : `Workload ${name}: ${description}`;
    return titledList(title, [...workloadOutline(workload), trials]);
  });
  return [...warnings, ...workloads];
}

function sweepPlanBlocks(run: Run, trialsToRun: number): Block[] {
  const { shardCount, shardOfPoint, shards } = run.sweep!;
  const { index } = shards[0]!;
  const ownPoints = shardOfPoint.filter((shard) => shard === index).length;
  const finished = run.trials.length;
  return titledList(`Sweep of ${run.workloads[0]!.baseName}`, [
    ...sweepOutline(run),
    `${counted(run.workloads.length, "point")} on ${run.engines.map(({ id }) => id).join(", ")}`,
    ...(shardCount > 1 ? [`Shard ${index}/${shardCount} has ${counted(ownPoints, "point")}`] : []),
    ...(finished > 0 ? [`Resuming after ${counted(finished, "finished trial")}`] : []),
    `${counted(trialsToRun, "trial")} to run`,
  ]);
}

function titledList(title: string, items: string[]): Block[] {
  return [
    { kind: "heading", text: title },
    { kind: "list", style: "understood", items },
  ];
}

export function summaryArticle(run: Run): Pick<Article, "opening" | "sections"> {
  const found = findingsByWorkload(run);
  const numbers =
    run.sweep === null
      ? found.map(resultsSection)
      : found.flatMap((each) =>
          topicsOf(each.run).flatMap((topic) => (topic.ranks ? topicSection(each, topic) : [])),
        );
  const hasWarnings =
    run.warnings.length > 0 || run.trials.some(({ status }) => status === "failed");
  const sections = [
    ...numbers.filter(({ blocks }) => blocks.length > 0),
    findingsSection(run, found, styleEngines(run.engines)),
    ...overviewSections(run),
    ...(hasWarnings ? [warningsSection(run)] : []),
  ];
  return { opening: [], sections };
}

function resultsSection({ run, suffix, workload, phases }: WorkloadFindings): Section {
  const { name, device } = workload;
  const title = `${device.simulation === null ? "Results" : "Simulated results"} of ${name}${suffix}`;
  if (phases.every(({ engines }) => engines.length === 0)) return { id: name, title, blocks: [] };
  const blocks =
    suiteNameOf(run) === null
      ? [speedTable(run, phases), ...costTable(run, phases), ...serverCostTable(run, phases)]
      : [suiteTable(run, phases)];
  return { id: name, title, blocks };
}

/** A group of rows for each operation of each phase. */
function speedTable(run: Run, phases: PhaseSummary[]): Table {
  const groups = phases.flatMap((summary) =>
    summary.operations
      .filter((operation) => operation !== "open")
      .map((operation) => ({
        heading: speedHeading(summary, operation),
        rows: run.engines.flatMap((engine) => {
          if (summary.engines.includes(engine.id)) return speedRows(summary, operation, engine);
          return summary.whyUnsupported(engine.id) === null
            ? []
            : row(engineLabel(engine), [UNSUPPORTED]);
        }),
      })),
  );
  return tableOf([""], groups);
}

function speedHeading({ phase, operations, isSimulated }: PhaseSummary, operation: Operation): Row {
  const isNamedForIt = operations.length === 1 && phase.name === operation;
  const hasRate = operation !== "end-to-end";
  return row(isNamedForIt ? phase.name : `${phase.name}: ${operation}`, [
    hasRate ? unitOf("throughput", operation) : "",
    hasRate ? (isSimulated ? "(simulated)" : "95% interval") : "",
    operation === "append" || operation === "retention" ? "durable" : "",
    "p50",
    "p99",
    "max",
  ]);
}

function speedRows(summary: PhaseSummary, operation: Operation, engine: RunEngine): Row[] {
  const throughput = summary.estimate(engine.id, operation, "throughput");
  const durable = summary.estimate(engine.id, operation, "throughput_durable");
  const latency = summary.latency(engine.id, operation);
  // A simulation has no noise, so there an interval is not missing.
  const hasInterval = throughput !== null && !summary.isSimulated;
  const interval = throughput?.interval;
  const range = interval && `${formatCount(interval.low)} to ${formatCount(interval.high)}`;
  const own = row(markedLabel(summary, engine), [
    throughput === null ? "" : formatCount(throughput.value),
    hasInterval ? (range ?? NO_DATA) : "",
    durable === null ? "" : formatCount(durable.value),
    ...[50, 99, 100].map((percent) =>
      latency === null ? NO_DATA : formatMicroseconds(latency.percentileMicroseconds(percent)),
    ),
  ]);
  // A child program's numbers leave the pipe out, so what the harness saw stands beneath them.
  const piped = summary.estimate(engine.id, operation, "throughput_with_pipe");
  return piped === null ? [own] : [own, row("  with the pipe", [formatCount(piped.value)])];
}

/** What each design pays for its speed, in the last phase that appended. */
function costTable(run: Run, phases: PhaseSummary[]): Table[] {
  const summary = phases.findLast(({ operations }) => operations.includes("append")) ?? phases[0];
  const reopen = phases.find(({ operations }) => operations.includes("open"));
  if (summary === undefined || reopen === undefined) return [];
  const columns = [
    ...COSTS.map(([name, metric]) => ({ name, summary, operation: null, metric })),
    { name: "reopen", summary: reopen, operation: "open" as const, metric: "duration" as const },
  ].filter(hasData);
  const rows = enginesIn(run, reopen).map((engine) =>
    row(engineLabel(engine), [
      ...columns.map((column) => valueOf(column, engine.id)),
      sourcesOf(columns, engine.id),
    ]),
  );
  const reopening = summary.isSimulated ? "simulated reopen" : "final reopen";
  const names = columns.map(({ name }) => (name === "reopen" ? reopening : name));
  const heading = row(`costs of ${summary.phase.name}`, [...names, "source"]);
  return [tableOf([""], [{ heading, rows }])];
}

/** What each phase cost both ends. */
function serverCostTable(run: Run, phases: PhaseSummary[]): Table[] {
  if (run.engines.every(({ server }) => server === undefined)) return [];
  const groups = phases
    .filter(({ engines }) => engines.length > 0)
    .map((summary) => ({
      heading: row(
        `costs of ${summary.phase.name}`,
        SERVER_COSTS.map(([name]) => name),
      ),
      rows: enginesIn(run, summary).map((engine) =>
        row(
          engineLabel(engine),
          SERVER_COSTS.map(([, metric]) =>
            valueOf({ summary, operation: null, metric }, engine.id),
          ),
        ),
      ),
    }));
  return [tableOf([""], groups)];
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

/** For `loglab micro` and `loglab startup`: a group of rows for each size. */
function suiteTable(run: Run, sizes: PhaseSummary[]): Table {
  const names = suiteMeasures(sizes[0]!).flatMap(({ name, metric }) =>
    metric === "duration" ? [name, "95% interval"] : [name],
  );
  const groups = sizes.map((summary) => ({
    heading: row(summary.phase.name, []),
    rows: enginesIn(run, summary).map((engine) => {
      const cells = suiteMeasures(summary).flatMap((measure) => [
        valueOf(measure, engine.id),
        ...(measure.metric === "duration" ? [intervalOf(measure, engine.id)] : []),
      ]);
      return row(markedLabel(summary, engine), cells);
    }),
  }));
  return tableOf(["(measured)", ...names], groups);
}

/** One result of a sweep, with a row for each point. */
function topicSection({ run, suffix }: WorkloadFindings, topic: Topic): Section {
  const points = topic.points.filter(({ measure }) => measure.summary.engines.length > 0);
  const rows = points.slice(0, MOST_POINTS).map((point) => {
    const { measure } = point;
    const values = run.engines.map(({ id }) => valueOf(measure, id) + marksOf(measure.summary, id));
    return row("", [...pointLabels(run, point), ...values, outcomeAt(point, run.engines).text]);
  });
  const names = [...run.sweep!.axes.map(({ name }) => name), ...run.engines.map(engineLabel)];
  const blocks: Block[] = [tableOf(["", ...names, "winner"], [{ rows }])];
  const more = points.length - rows.length;
  if (more > 0) blocks.push({ kind: "paragraph", text: `And ${more} more points in the report.` });
  const name = [topic.title, topic.unit].filter(Boolean).join(", ");
  return { id: name, title: `${name} (${sourcesAt(topic.points)})${suffix}`, blocks };
}

function tableOf([corner = "", ...columns]: string[], groups: RowGroup[]): Table {
  return { kind: "table", corner, columns, groups };
}

function row(head: string, cells: string[]): Row {
  return { head, cells: cells.map((text) => ({ text })) };
}

function enginesIn({ engines }: Run, summary: PhaseSummary): RunEngine[] {
  return engines.filter(({ id }) => summary.engines.includes(id));
}

function markedLabel(summary: PhaseSummary, engine: RunEngine): string {
  return engineLabel(engine) + marksOf(summary, engine.id);
}

function marksOf(summary: PhaseSummary, engine: string): string {
  const marks = summary.marks(engine);
  return marks.length === 0 ? "" : ` [${marks.join(", ")}]`;
}

function valueOf(measure: Measure, engine: string): string {
  const reading = read(measure, engine);
  if (reading !== null) return formatValue(measure, reading.value);
  return measure.summary.whyUnsupported(engine) === null ? NO_DATA : UNSUPPORTED;
}

function intervalOf(measure: Measure, engine: string): string {
  const reading = read(measure, engine);
  return (reading && formatInterval(reading, (value) => formatValue(measure, value))) ?? NO_DATA;
}
