// Going on with a sweep that was stopped. Its folder holds the whole plan and every finished trial.

import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { planDifference } from "../../../results/differences.ts";
import { hasReachedEnd, type Run } from "../../../results/run.ts";
import { loadRun, RunFolderError, trialKey } from "../../../results/run-folder.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { VERSION } from "../version.ts";
import { type Places, RUNS_DIR } from "../folders.ts";
import { describeMachine } from "../machine.ts";
import type { PlannedWorkload } from "../plan.ts";
import { roundByRound, type Slot, scheduleTrials } from "../schedule.ts";

export interface EarlierSweep {
  folder: string;
  run: Run;
}

/**
 * The sweep in `out`, or without one the newest that has the `wanted` plan. Null if there is none
 * yet and `wanted` can begin it, so that a job which may be started again can always say `--resume`.
 */
export function findEarlierSweep(out: string | null, wanted: Run | null): EarlierSweep | null {
  if (out !== null) {
    if (wanted !== null && !existsSync(join(out, "run.json"))) return null;
    return { folder: resolve(out), run: loadRun(out) };
  }
  for (const name of existsSync(RUNS_DIR) ? readdirSync(RUNS_DIR).sort().reverse() : []) {
    const folder = resolve(RUNS_DIR, name);
    const run = loadIfSound(folder);
    if (run?.sweep?.shards.length !== 1) continue;
    const fits = wanted === null ? !hasReachedEnd(run) : differenceFrom(run, wanted) === null;
    if (fits) return { folder, run };
  }
  if (wanted !== null) return null;
  throw new InputError(`--resume: there is no unfinished sweep in ${RUNS_DIR}. Name its folder.`);
}

export function checkResumable(
  { folder, run }: EarlierSweep,
  wanted: Run | null,
  { dataDir, existingDataDir }: Pick<Places, "dataDir" | "existingDataDir">,
): void {
  const refuse = (why: string) => new InputError(`${folder} cannot be resumed: ${why}`);
  if (run.sweep === null) throw refuse("it is a plain run, not a sweep.");
  if (run.sweep.shards.length > 1)
    throw refuse("it is a merge. Resume the shard, and merge again.");
  if (run.loglabVersion !== VERSION)
    throw refuse(`it is from loglab ${run.loglabVersion}, whose engines may differ.`);
  const difference = wanted && differenceFrom(run, wanted);
  if (difference) throw refuse(`it and this command differ in ${difference}.`);
  if (slotsLeft(run).every(({ workload }) => workload.device.simulation !== null)) return;
  const earlierDataDir = run.sweep.shards[0]!.dataDir;
  if (earlierDataDir && dataDir === null) {
    throw refuse(`it ran with --data-dir ${earlierDataDir}. Name that disk again.`);
  }
  const here = describeMachine(existingDataDir);
  const changed = (["cpu", "cores", "fileSystem", "node"] as const).find(
    (fact) => here[fact] !== run.machine[fact],
  );
  if (changed !== undefined) {
    throw refuse(
      `its ${changed} was ${run.machine[changed]} and is now ${here[changed]}, so the timings would not compare.`,
    );
  }
}

/** The shard's trials that have no result yet. */
export function slotsLeft(run: Run): Slot[] {
  const { shards, shardOfPoint } = run.sweep!;
  const workloads = run.workloads.filter((_, point) => shardOfPoint[point] === shards[0]!.index);
  const done = new Set(run.trials.map(trialKey));
  // Safe because only the release that resolved these workloads may resume them.
  const slots = scheduleTrials({ engines: run.engines, workloads: workloads as PlannedWorkload[] });
  return roundByRound(slots).filter(
    ({ workload, engine, number }) =>
      !done.has(trialKey({ workload: workload.name, engine: engine.id, number })),
  );
}

function differenceFrom(run: Run, wanted: Run): string | null {
  const [was, is] = [run, wanted].map(({ sweep }) => sweep!.shards[0]!.index);
  return planDifference(run, wanted) ?? (was === is ? null : `the shard: ${was} and ${is}`);
}

function loadIfSound(folder: string): Run | null {
  try {
    return loadRun(folder);
  } catch (error) {
    if (error instanceof RunFolderError) return null;
    throw error;
  }
}
