import { checkPlaces, makeRunFolder } from "../runner/folders.ts";
import { makePlan } from "../runner/plan.ts";
import { scheduleTrials } from "../runner/schedule.ts";
import { conduct, emptyRun } from "./conduct.ts";
import { type RunFlags, readRunFlags } from "./run-flags.ts";
import { describePlan } from "./run-text.ts";

/** Returns the exit code. */
export async function runCommand(flags: RunFlags): Promise<number> {
  const settings = readRunFlags("run", flags);
  const places = checkPlaces(settings.out, settings.dataDir);
  const plan = await makePlan({
    ...settings,
    dataDir: places.existingDataDir,
    freeBytes: places.freeBytes,
  });
  (settings.json ? console.error : console.log)(describePlan(plan));
  const run = emptyRun(plan, settings, places);
  const folder = makeRunFolder(places, new Date(run.startedAt));
  return conduct({ ...settings, run, folder, places, slots: scheduleTrials(plan) });
}
