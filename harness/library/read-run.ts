// A run folder as plain values. Each field is copied by name, so that a change to what we store
// cannot become a change to what programs see.

import { resolve } from "node:path";
import { absentShards } from "../../results/merge.ts";
import { unitOf } from "../../results/metrics.ts";
import { readingsOf, subjectOf } from "../../results/phase-summary.ts";
import type { Run } from "../../results/run.ts";
import { loadRun, RunFolderError } from "../../results/run-folder.ts";
import {
  type ClaimVerdict,
  type Reading,
  RunError,
  type RunResults,
  type RunWarning,
} from "./types.ts";

const ADVICE = {
  failed: "This trial is in none of the readings.",
  unsupported: "Choose another engine, or change the workload's terms.",
};

export async function readRun(folder: string): Promise<RunResults> {
  const run = load(folder);
  return {
    folder: resolve(folder),
    isComplete: isComplete(run),
    readings: readingsIn(run),
    warnings: warningsOf(run),
    verdicts: verdictsOf(run),
    figures: async () => (await import("./figures.ts")).figuresOf(run),
  };
}

function load(folder: unknown): Run {
  if (typeof folder !== "string") throw new RunError("INVALID", "folder must be a path.");
  try {
    return loadRun(folder);
  } catch (error) {
    throw error instanceof RunFolderError ? new RunError("INVALID", error.message) : error;
  }
}

function isComplete(run: Run): boolean {
  const lacksShards = run.sweep !== null && Object.values(absentShards(run)).flat().length > 0;
  return run.status === "complete" && !lacksShards;
}

function readingsIn(run: Run): Reading[] {
  return readingsOf(run).map(({ workload, engine, phase, operation, metric, ...found }) => ({
    workload: workload.baseName,
    parameters: { ...workload.parameters },
    engine: engine.id,
    device: workload.device.name,
    phase,
    operation,
    metric,
    value: found.value,
    unit: unitOf(metric, operation),
    interval: found.interval,
    source: found.source,
  }));
}

function warningsOf(run: Run): RunWarning[] {
  const absences = run.trials.flatMap(({ status, reason, workload, engine }) => {
    if (status === "ok") return [];
    const scope = { workload, phase: null, engines: [engine] };
    return { kind: status, message: reason ?? status, advice: ADVICE[status], ...scope };
  });
  const all = [...absences, ...run.warnings].map(
    ({ kind, message, advice, workload, phase, engines }) => ({
      kind,
      message,
      advice,
      ...subjectOf(run, workload),
      phase,
      engines,
    }),
  );
  // An engine that lacks support says so in every trial.
  return [...new Map(all.map((warning) => [JSON.stringify(warning), warning])).values()];
}

function verdictsOf({ claims }: Run): ClaimVerdict[] {
  return (claims?.results ?? []).flatMap(({ id, statement, findings }) =>
    findings.map(({ device, verdict, parts }) => ({
      id,
      device,
      statement,
      verdict,
      parts: parts.map(({ statement, verdict, sentence }) => ({ statement, verdict, sentence })),
    })),
  );
}
