// The program that runs one trial of a probe.

import { json } from "node:stream/consumers";
import type { SlotOutcome } from "../../schedule.ts";
import { sendToRun } from "../../../trial/supervised.ts";
import type { CustomTrial } from "../benchmark.ts";
import { probeReads, type ReadsTask } from "./reads.ts";
import { probeWrites, type WritesTask } from "./writes.ts";

const trial = (await json(process.stdin)) as CustomTrial & { task: ReadsTask | WritesTask };
const { task } = trial;
const announce = (activity: string) => sendToRun({ activity });
const outcome: SlotOutcome =
  task.probe === "reads" ? probeReads(task, trial, announce) : probeWrites(task, trial, announce);
sendToRun({ outcome });
