// Experiments for programs and notebooks. What reads or draws a run is loaded on first use, so that
// a program that only opens an engine pays for none of it.

import { type Finished, runCommand } from "./command.ts";
import {
  CLAIM_OPTIONS,
  claimWords,
  flagsOf,
  isObject,
  WORKLOAD_OPTIONS,
  workloadWord,
} from "./flags.ts";
import type { ClaimOptions, RunResults, WorkloadOptions } from "./types.ts";

/** `loglab run`, or with `vary`, `loglab sweep`: of a preset, a file, or an object with a file's keys. */
export async function runWorkload(
  workload: string | object,
  options: WorkloadOptions = {},
): Promise<RunResults> {
  const flags = flagsOf(options, WORKLOAD_OPTIONS);
  const command = flags.some((flag) => flag.startsWith("--vary=")) ? "sweep" : "run";
  const run = (source: unknown) => runCommand([command, workloadWord(source), ...flags], options);
  if (!isObject(workload) || Array.isArray(workload)) return resultsOf(await run(workload));
  const { withWorkloadFile } = await import("./written-workload.ts");
  return resultsOf(await withWorkloadFile(workload, run));
}

/** `loglab claims`: with no ids, all of them. A claim that fails is a result like any other. */
export async function runClaims(
  ids: readonly string[] = [],
  options: ClaimOptions = {},
): Promise<RunResults> {
  const words = ["claims", ...claimWords(ids), ...flagsOf(options, CLAIM_OPTIONS)];
  return resultsOf(await runCommand(words, options));
}

/** Reads a stored run, whole or not, and changes nothing. */
export async function openRun(folder: string): Promise<RunResults> {
  return (await import("./read-run.ts")).readRun(folder);
}

async function resultsOf({ folder, notices }: Finished): Promise<RunResults> {
  const results = await openRun(folder);
  const advice = "Check that the run did what you meant.";
  const about = { kind: "input", advice, workload: null, device: null, phase: null };
  const doubts = notices.map((message) => ({ ...about, message, parameters: {}, engines: [] }));
  return { ...results, warnings: [...doubts, ...results.warnings] };
}
