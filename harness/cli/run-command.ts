import { checkPlaces, makeRunFolder } from "../experiments/folders.ts";
import { makePlan } from "../experiments/plan.ts";
import { scheduleTrials } from "../experiments/schedule.ts";
import { conduct, emptyRun } from "../experiments/experiment.ts";
import { present, terminalWatch } from "./present.ts";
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
  return present(
    await conduct(
      { ...settings, run, folder, places, slots: scheduleTrials(plan) },
      terminalWatch(),
    ),
    settings.json,
  );
}
