// The short run that finds the costs, where the user names none.

import { ENGINES } from "../../../../engines/registry.ts";
import type { Run } from "../../../../results/run.ts";
import { defineWorkload, type LoadedWorkload } from "../../../../workloads/load.ts";
import { conduct, emptyRun } from "../../experiment.ts";
import { terminalWatch } from "../../../cli/present.ts";
import { readRunFlags } from "../../../cli/run-flags.ts";
import { REAL } from "../../devices.ts";
import { parseEngineChoices } from "../../../trial/engine-choice.ts";
import { checkPlaces, makeRunFolder } from "../../folders.ts";
import { planCells } from "../../plan.ts";
import { scheduleTrials } from "../../schedule.ts";

/** Many times the cache, so that a write-ahead log is a small part of what is on disk. */
const DATA_BYTES = 64e6;
const MOST_RECORDS = 640_000;
const LARGEST_BATCH_BYTES = 2 ** 20;

function costsWorkload(valueBytes: number): LoadedWorkload {
  return defineWorkload("record-costs", {
    description: "Appends to eight partitions, for the costs of one record",
    partitions: 8,
    valueBytes,
    cacheBytes: "4MiB",
    records: Math.min(MOST_RECORDS, Math.ceil(DATA_BYTES / valueBytes)),
    batch: Math.min(100, Math.floor(LARGEST_BATCH_BYTES / valueBytes)),
    phases: [{ name: "append", produce: true }],
  });
}

/** One trial of each design on the real disk, kept as a run that `loglab report` can draw. */
export async function runForCosts(
  valueBytes: number,
  out: string | null,
  command: string,
): Promise<{ run: Run; folder: string }> {
  const settings = { ...readRunFlags("run", { seed: "1", repeat: "1", timeout: "2m" }), command };
  const places = checkPlaces(out, null);
  const loaded = costsWorkload(valueBytes);
  const cell = {
    name: loaded.workload.name,
    loaded,
    engines: parseEngineChoices(ENGINES.map(({ name }) => name)),
    device: { name: REAL, profile: null },
    pageCacheBytes: null,
    parameters: {},
  };
  const room = { dataDir: places.existingDataDir, freeBytes: places.freeBytes };
  const plan = await planCells([cell], { ...settings, ...room });
  const run = emptyRun(plan, settings, places);
  const folder = makeRunFolder(places, new Date(run.startedAt));
  await conduct({ ...settings, run, folder, places, slots: scheduleTrials(plan) }, terminalWatch());
  return { run, folder };
}
