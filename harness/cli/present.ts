// How the command line follows an experiment, and shows its results.

import type { Run } from "../../results/run.ts";
import {
  type Experiment,
  type Finished,
  type Watch,
  writeReport,
} from "../experiments/experiment.ts";
import { EXIT } from "./exit-codes.ts";
import { interruptionSignal } from "./interruption.ts";
import { Progress } from "./progress.ts";
import { runJson } from "./run-json.ts";
import { describeRun } from "./run-text.ts";

/** Until the trials begin there is nothing to clear up, so Ctrl-C ends the process at once. */
export function terminalWatch(showPlan: (experiment: Experiment) => void = () => {}): Watch {
  let signal: AbortSignal | undefined;
  let progress: Progress | undefined;
  return {
    get signal() {
      return (signal ??= interruptionSignal());
    },
    onStart(experiment) {
      showPlan(experiment);
      progress = new Progress(experiment.slots);
    },
    onActivity: (slot, activity) => progress?.show(slot, activity),
    onTrial: (trial) => progress?.finishTrial(trial),
    onEnd: () => progress?.stop(),
  };
}

/** Returns the exit code. */
export async function present(finished: Finished, json: boolean): Promise<number> {
  const { run, folder } = finished;
  // First, so that a report that cannot be written does not take the tables with it.
  if (!json) console.log(describeRun(run));
  const report = await writeReport(finished);
  console.log(json ? JSON.stringify(runJson(run, folder, report), null, 2) : `Report: ${report}`);
  return exitCodeOf(run);
}

export function exitCodeOf({ status, trials }: Run): number {
  if (trials.some(({ isFinding }) => isFinding)) return EXIT.finding;
  return status === "complete" ? EXIT.done : EXIT.couldNotFinish;
}
