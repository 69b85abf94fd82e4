import { stringify } from "csv-stringify/sync";
import type { Reading } from "./phase-summary.ts";
import { unitOf } from "./metrics.ts";
import type { Run, RunWorkload } from "./run.ts";

const COLUMNS = [
  "workload",
  "engine",
  "device",
  "phase",
  "operation",
  "trial",
  "metric",
  "value",
  "unit",
  "source",
];

const COMBINED_COLUMNS = [
  ...COLUMNS.filter((column) => column !== "trial"),
  "interval_low",
  "interval_high",
  "trials",
  "marks",
];

interface Row {
  workload: RunWorkload;
  /** Those between the workload's name and its parameters. */
  cells: (string | number | null)[];
}

/** One value of one trial a row. */
export function measurementsCsv(run: Run): string {
  const workloads = new Map(run.workloads.map((workload) => [workload.name, workload]));
  const rows = run.trials.flatMap(({ workload, engine, device, number, phases }) =>
    phases.flatMap((phase) =>
      phase.measurements.map(({ operation, metric, value, source }) => {
        const unit = unitOf(metric, operation);
        return {
          workload: workloads.get(workload)!,
          cells: [engine, device, phase.name, operation, number, metric, value, unit, source],
        };
      }),
    ),
  );
  return csvOf(run, COLUMNS, rows);
}

/** One value a row, over all its trials. */
export function readingsCsv(run: Run, readings: readonly Reading[]): string {
  const rows = readings.map((reading) => {
    const { workload, engine, phase, operation, metric, value, source, interval } = reading;
    const subject = [engine.id, workload.device.name, phase, operation, metric];
    const doubt = [interval?.low ?? null, interval?.high ?? null, reading.trials];
    const unit = unitOf(metric, operation);
    return {
      workload,
      cells: [...subject, value, unit, source, ...doubt, reading.marks.join(" ")],
    };
  });
  return csvOf(run, COMBINED_COLUMNS, rows);
}

function csvOf({ sweep }: Run, columns: string[], rows: Row[]): string {
  const swept = (sweep?.axes ?? []).map(({ name }) => name).filter((name) => name !== "device");
  const records = rows.map(({ workload: { baseName, parameters }, cells }) => [
    baseName,
    ...cells,
    ...swept.map((name) => parameters[name]),
  ]);
  return csvText([[...columns, ...swept], ...records]);
}

/** Each name that any row has is a column. */
export function dataCsv(rows: readonly Record<string, unknown>[]): string {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  return csvText([columns, ...rows.map((row) => columns.map((column) => row[column]))]);
}

export function csvText(rows: unknown[][]): string {
  // A spreadsheet would run a user's name that begins with "=", and the library would write a
  // switch as 1 or as nothing.
  return stringify(rows, { escape_formulas: true, cast: { boolean: String } });
}
