// The program that asks the run for one trial after another, until it gets none.

import { attemptTask, outcomeOf } from "./attempt-task.ts";
import { askRun } from "./supervised.ts";
import type { TrialOutcome, TrialTask } from "./trial-task.ts";

let outcome: TrialOutcome | null = null;
for (let task; (task = askRun(outcome) as TrialTask | null); ) {
  outcome = outcomeOf(await attemptTask(task, undefined, { isWarm: outcome !== null }));
}
process.exit();
