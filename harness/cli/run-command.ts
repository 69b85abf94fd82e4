import { findings } from "../../report/findings.ts";
import { FORMAT_VERSION, type Run } from "../../results/run.ts";
import { saveReport } from "../../results/run-folder.ts";
import { executeTrials } from "../runner/execute.ts";
import { checkPlaces, makeRunFolder, withStoresFolder } from "../runner/folders.ts";
import { currentCommit, describeMachine, machineWarnings } from "../runner/machine.ts";
import { makePlan, type Plan } from "../runner/plan.ts";
import { scheduleTrials } from "../runner/schedule.ts";
import { superviseTrial } from "../runner/supervise.ts";
import { EXIT } from "./exit-codes.ts";
import { Progress } from "./progress.ts";
import { type RunFlags, type RunSettings, readRunFlags } from "./run-flags.ts";
import { runJson } from "./run-json.ts";
import { describePlan, describeRun } from "./run-text.ts";
import { VERSION } from "./version.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Returns the exit code. */
export async function runCommand(flags: RunFlags): Promise<number> {
  const settings = readRunFlags(flags);
  const places = checkPlaces(settings.out, settings.dataDir);
  const { existingDataDir, freeBytes } = places;
  const plan = await makePlan({ ...settings, dataDir: existingDataDir, freeBytes });
  const slots = scheduleTrials(plan);
  (flags.json ? console.error : console.log)(describePlan(plan));

  const interruption = new AbortController();
  const { signal } = interruption;
  for (const name of STOP_SIGNALS) process.on(name, () => interruption.abort());
  const run = emptyRun(plan, settings, existingDataDir);
  const folder = makeRunFolder(places, new Date(run.startedAt));
  const progress = new Progress(slots);
  const { hasFinding } = await withStoresFolder(places.dataDir ?? folder, (storesDir) =>
    executeTrials({
      run,
      folder,
      slots,
      storesDir,
      freeBytes,
      signal,
      runTask: (task, slot) =>
        superviseTrial(task, {
          timeoutMs: settings.timeoutMs,
          signal,
          onActivity: (activity) => progress.show(slot, activity),
        }),
      onTrial: (trial) => progress.finishTrial(trial),
    }),
  ).finally(() => progress.stop());

  // Loaded late, so that no trial shares the machine with it.
  const { renderReport } = await import("../../report/render.ts");
  const report = saveReport(folder, await renderReport(run));
  if (flags.json) console.log(JSON.stringify(runJson(run, folder, report), null, 2));
  else console.log(`${describeRun(run, findings(run))}\nReport: ${report}`);

  if (hasFinding) return EXIT.finding;
  const isWhole =
    run.status === "complete" && run.trials.every(({ status }) => status !== "failed");
  return isWhole ? EXIT.done : EXIT.couldNotFinish;
}

function emptyRun({ engines, workloads }: Plan, settings: RunSettings, dataDir: string): Run {
  const machine = describeMachine(dataDir);
  return {
    formatVersion: FORMAT_VERSION,
    loglabVersion: VERSION,
    startedAt: new Date().toISOString(),
    status: "running",
    command: settings.command,
    commit: currentCommit(),
    seed: settings.seed,
    machine,
    engines,
    workloads,
    trials: [],
    warnings: machineWarnings(machine),
  };
}
