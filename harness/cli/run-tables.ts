import {
  engineLabel,
  formatBytes,
  formatCount,
  formatMicroseconds,
  formatRatio,
} from "../../results/format.ts";
import { type Metric, type Operation, unitOf } from "../../results/metrics.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import type { Run, RunEngine } from "../../results/run.ts";
import type { Estimate } from "../../results/statistics.ts";
import { table } from "./table.ts";

const NO_DATA = "-";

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
  const rows = run.engines
    .filter(({ id }) => reopen.engines.includes(id))
    .map((engine) => {
      const cell = (metric: Metric, format: (value: number) => string) =>
        valueOf(summary.estimate(engine.id, null, metric), format);
      return [
        `  ${engineLabel(engine)}`,
        cell("write_amplification", formatRatio),
        cell("read_amplification", formatRatio),
        cell("space_amplification", formatRatio),
        cell("index_bytes", formatBytes),
        cell("engine_memory", formatBytes),
        valueOf(reopen.estimate(engine.id, "open", "duration"), (ms) =>
          formatMicroseconds(ms * 1000),
        ),
      ];
    });
  const heading = [
    `costs of ${summary.phase.name}`,
    "write amp.",
    "read amp.",
    "space amp.",
    "index",
    "memory",
    summary.isSimulated ? "simulated reopen" : "final reopen",
  ];
  const hasData = (_: string, column: number) => rows.some((row) => row[column] !== NO_DATA);
  return table(
    [heading, ...rows].map((row) => row.filter(hasData)),
    { numbersFrom: 1 },
  );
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
  const marks = summary.marks(engine.id);
  const interval = summary.isSimulated ? null : throughput?.interval;
  return [
    `  ${engineLabel(engine)}${marks.length === 0 ? "" : ` [${marks.join(", ")}]`}`,
    throughput === null ? "" : formatCount(throughput.value),
    interval
      ? `${formatCount(interval.low)} to ${formatCount(interval.high)}`
      : throughput && !summary.isSimulated
        ? NO_DATA
        : "",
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

function valueOf(estimate: Estimate | null, format: (value: number) => string): string {
  return estimate === null ? NO_DATA : format(estimate.value);
}
