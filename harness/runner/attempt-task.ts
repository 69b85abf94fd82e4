import { RealDisk } from "../../engines/disk/real-disk.ts";
import { systemCode } from "../../engines/errors.ts";
import { fitsOnDisk, isNearlyFull } from "./disk-space.ts";
import { WrongAnswer } from "./load/answers.ts";
import { rigFor } from "./rigs.ts";
import { tallyTrial } from "./trial/run-trial.ts";
import { sendToRun, type TallyOutcome, type TrialTask } from "./trial-task.ts";

const QUIET_MS = 100;

/** The threads that share the process, and with it the disk's room and the descriptors. */
export interface Team {
  workers: number;
  meet: () => void;
}

/** Runs a trial, or one worker's share of it, on this thread, and keeps the run told. */
export async function attemptTask(
  task: TrialTask,
  { workers, meet }: Team = { workers: 1, meet: () => {} },
): Promise<TallyOutcome> {
  let activity = "starting";
  let lastSentAt = 0;
  let isDiskLow = false;
  const announce = (next: string) => {
    activity = next;
    sendToRun(task.storesDir, { activity });
    lastSentAt = performance.now();
  };
  const heartbeat = () => {
    if (performance.now() - lastSentAt < QUIET_MS) return;
    announce(activity);
    // The estimate cannot know what an engine holds on to past retention.
    isDiskLow = isNearlyFull(task.dir, task.freeBytes);
  };
  const hasRoom = (records: number, bytes: number) =>
    task.design === "null" || (!isDiskLow && fitsOnDisk(records, bytes, task.freeBytes / workers));

  try {
    const realDisk = new RealDisk(Math.floor(new RealDisk().openFileLimit / workers));
    const { contender, ...rig } = await rigFor(task, realDisk, heartbeat);
    const surroundings = { ...rig, hasRoom, heartbeat, meet };
    const { workload, seed, dir } = task;
    const tallies = await tallyTrial({ workload, contender, seed, dir, surroundings, announce });
    return { status: "ok", tallies };
  } catch (error) {
    const reason = `${error instanceof Error ? error.message : String(error)} (during ${activity})`;
    const isFinding = error instanceof WrongAnswer || systemCode(error) === "CORRUPT";
    return { status: "failed", reason, isFinding };
  }
}
