// The four designs' trials in a calibration. They are ordinary trials, so the model is fitted to, and
// held against, just what a run measures.

import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { ENGINES } from "../../../engines/registry.ts";
import { REOPEN_PHASE } from "../../../results/metrics.ts";
import { type PhaseSummary, summarize, valueIn } from "../../../results/phase-summary.ts";
import type { PhaseResult } from "../../../results/run.ts";
import { defineWorkload } from "../../../workloads/load.ts";
import type { DeviceProfile } from "../../devices/profile.ts";
import { parseEngineChoices } from "../../trial/engine-choice.ts";
import { superviseTrial } from "../../trial/supervise.ts";
import { REAL } from "../devices.ts";
import { conduct, emptyRun } from "../experiment.ts";
import { checkPlaces } from "../folders.ts";
import { planCells } from "../plan.ts";
import { roundByRound, scheduleTrials, type Slot } from "../schedule.ts";

const TIMEOUT_MS = 120_000;
/** The real page cache holds all of these stores too. */
const PAGE_CACHE_BYTES = 4 * 2 ** 30;
const SIMULATION_LANES = 2;

/** With the keys of a workload file, by name. */
export type Workloads = Record<string, object>;

interface Conditions {
  /** Null for the real disk, which gets `rounds` rounds. */
  profile: DeviceProfile | null;
  rounds: number;
  dir: string;
  beforeTrial?: (slot: Slot) => Promise<void>;
}

/** Gives each phase but the reopening. */
export async function runEngines(
  workloads: Workloads,
  { profile, rounds, dir, beforeTrial }: Conditions,
  signal: AbortSignal,
): Promise<PhaseSummary[]> {
  const places = checkPlaces(mkdtempSync(join(dir, "run-")), null, { isDryRun: true });
  const cells = Object.entries(workloads).map(([name, written]) => ({
    name,
    loaded: defineWorkload(name, written),
    engines: parseEngineChoices(ENGINES.map((engine) => engine.name)),
    device: { name: profile?.name ?? REAL, profile },
    pageCacheBytes: PAGE_CACHE_BYTES,
    parameters: {},
  }));
  const limits = { timeoutMs: TIMEOUT_MS, dataDir: dir, freeBytes: places.freeBytes };
  const plan = await planCells(cells, { ...limits, repeat: profile ? 1 : rounds });
  // An engine's workloads follow each other, so that a slow minute on the machine meets them all.
  const byEngine = scheduleTrials(plan).toSorted((a, b) => a.engine.id.localeCompare(b.engine.id));
  const { run } = await conduct(
    {
      run: emptyRun(plan, { command: "loglab calibrate", seed: 1 }, places),
      slots: roundByRound(byEngine),
      places,
      timeoutMs: TIMEOUT_MS,
      simulationLanes: SIMULATION_LANES,
      async runTrial(task, supervision, slot) {
        await beforeTrial?.(slot);
        return superviseTrial(task, supervision);
      },
    },
    { signal },
  );
  signal.throwIfAborted();
  const failed = run.trials.find(({ status }) => status !== "ok");
  if (failed) throw new Error(`${failed.engine} failed on ${failed.workload}: ${failed.reason}`);
  return summarize(run).filter(({ phase }) => phase.name !== REOPEN_PHASE);
}

/** The time inside the engine's calls. A simulated harness takes none. */
export function engineMs(result: PhaseResult): number {
  return result.elapsedMs * (1 - (valueIn(result, null, "harness_share") ?? 0));
}
