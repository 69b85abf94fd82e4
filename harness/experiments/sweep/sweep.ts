// `loglab sweep` and `loglab merge`. A sweep's folder holds its whole plan and every finished trial,
// so one that was stopped can go on, and one that was cut into shards can be joined.

import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { planDifference } from "../../../results/differences.ts";
import { shellCommand } from "../../../results/format.ts";
import { mergeShards } from "../../../results/merge.ts";
import { hasReachedEnd, type Run } from "../../../results/run.ts";
import { loadRun, RunFolderError, saveRun, trialKey } from "../../../results/run-folder.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { conduct, emptyRun, type Experiment, type Finished, type Watch } from "../experiment.ts";
import { checkPlaces, makeRunFolder, type Places, RUNS_DIR } from "../folders.ts";
import { describeMachine } from "../machine.ts";
import type { PlannedWorkload, RunOptions } from "../plan.ts";
import { holdRunFolder } from "../run-lock.ts";
import { roundByRound, type Slot, scheduleTrials } from "../schedule.ts";
import { VERSION } from "../version.ts";
import { planSweep } from "./plan-sweep.ts";

/** `workloads` has one, or none where a stored sweep is to go on by its own plan. */
export interface SweepOptions extends RunOptions {
  /** Each as in `batch=1,10,100`. */
  vary: readonly string[];
  /** Whether `devices` were asked for, and are not just the default. */
  hasDeviceFlag: boolean;
  /** Which part to run, from 1. By default, the whole. */
  shard?: { index: number; count: number };
  isResuming?: boolean;
}

interface EarlierSweep {
  folder: string;
  run: Run;
}

export async function runSweep(options: SweepOptions, watch: Watch): Promise<Finished> {
  const experiment = await prepareSweep(options);
  const { run, places, folder } = experiment;
  if (folder === undefined) experiment.folder = makeRunFolder(places, new Date(run.startedAt));
  else takeOver({ folder, run });
  return conduct(experiment, watch);
}

/** What `runSweep` would do. It has a `folder` if an earlier sweep goes on there. */
export async function prepareSweep(options: SweepOptions, isDryRun = false): Promise<Experiment> {
  const { out, dataDir, timeoutMs, isResuming = false } = options;
  const places = checkPlaces(out, dataDir, { isResuming, isDryRun });
  const fresh = options.workloads.length > 0 ? await newSweep(options, places) : null;
  const wanted = fresh?.run ?? null;
  const earlier = isResuming ? findEarlierSweep(out, wanted) : null;
  if (earlier !== null) checkResumable(earlier, wanted, places);
  const run = earlier?.run ?? wanted!;
  const notices = fresh?.notices ?? [];
  return { ...earlier, run, slots: slotsLeft(run), places, timeoutMs, notices };
}

/** Merges what there is. `absentShards` says whether that is the whole sweep. */
export function mergeSweep(shardFolders: readonly string[], out: string | null): Finished {
  const places = checkPlaces(out, null);
  const run = mergeShards(shardFolders.map((folder) => ({ folder, run: loadRun(folder) })));
  const folder = makeRunFolder(places, new Date());
  saveRun(folder, run);
  return { run, folder };
}

async function newSweep(options: SweepOptions, places: Places) {
  const { index, count: shardCount } = options.shard ?? { index: 1, count: 1 };
  const { axes, shardOfPoint, notices, ...plan } = await planSweep({
    ...options,
    shardCount,
    dataDir: places.existingDataDir,
    freeBytes: places.freeBytes,
  });
  const extra = [
    ...options.vary.flatMap((axis) => ["--vary", axis]),
    ...(shardCount > 1 ? ["--shard", `${index}/${shardCount}`] : []),
  ];
  const command = `${options.command} ${shellCommand(extra)}`;
  const empty = emptyRun(plan, { ...options, command }, places);
  const { machine, commit, startedAt } = empty;
  const shard = { index, machine, commit, startedAt, dataDir: options.dataDir };
  const sweep = { axes, shardCount, shardOfPoint, shards: [shard] };
  // As it will be stored, so that it compares equal to what was.
  return { run: JSON.parse(JSON.stringify({ ...empty, sweep })) as Run, notices };
}

function takeOver({ folder, run }: EarlierSweep): void {
  holdRunFolder(folder, { isResuming: true });
  if (loadRun(folder).trials.length === run.trials.length) return;
  throw new InputError(`Another loglab has just added trials to ${folder}. Resume it again.`);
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
function slotsLeft(run: Run): Slot[] {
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
