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
  const workloads = new Map(run.workloads.map((workload) => [workload.name, workload]));
  const swept = (run.sweep?.axes ?? []).map(({ name }) => name).filter((name) => name !== "device");
  const rows = run.trials.flatMap(({ workload, engine, device, number, phases }) => {
    const { baseName, parameters } = workloads.get(workload)!;
    // The library would write a switch as 1 or as nothing.
    const point = swept
      .map((name) => parameters[name])
      .map((value) => (typeof value === "boolean" ? String(value) : value));
    return phases.flatMap((phase) =>
      phase.measurements.map(({ operation, metric, value, source }) => {
        const unit = unitOf(metric, operation);
        return [
          baseName,
          engine,
          device,
          phase.name,
          operation,
          number,
          metric,
          value,
          unit,
          source,
          ...point,
        ];
      }),
    );
  });
  // Names are users' text, and a spreadsheet would run one that begins with "=".
  return stringify([[...COLUMNS, ...swept], ...rows], { escape_formulas: true });
}
