import { stringify } from "csv-stringify/sync";
import { unitOf } from "./metrics.ts";
import type { Run } from "./run.ts";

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

/** One value a row. */
export function measurementsCsv(run: Run): string {
  const baseNames = new Map(run.workloads.map(({ name, baseName }) => [name, baseName]));
  const rows = run.trials.flatMap(({ workload, engine, device, number, phases }) =>
    phases.flatMap((phase) =>
      phase.measurements.map((measurement) => ({
        workload: baseNames.get(workload),
        engine,
        device,
        phase: phase.name,
        trial: number,
        unit: unitOf(measurement.metric, measurement.operation),
        ...measurement,
      })),
    ),
  );
  // Names are users' text, and a spreadsheet would run one that begins with "=".
  return stringify(rows, { header: true, columns: COLUMNS, escape_formulas: true });
}
