// The program that runs one trial of a probe.

import { sendToRun, serveTask } from "../../../trial/supervised.ts";
import type { CustomTrial } from "../benchmark.ts";
import { probeReads, type ReadsTask } from "./reads.ts";
import { probeWrites, type WritesTask } from "./writes.ts";

const announce = (activity: string) => sendToRun({ activity });

await serveTask((trial: CustomTrial & { task: ReadsTask | WritesTask }) => {
  const { task } = trial;
  return task.probe === "reads"
    ? probeReads(task, trial, announce)
    : probeWrites(task, trial, announce);
});
