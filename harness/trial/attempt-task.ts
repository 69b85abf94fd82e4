import { RealDisk } from "../../engines/disk/real-disk.ts";
import { messageOf, systemCode } from "../../engines/errors.ts";
import { fitsOnDisk, isNearlyFull } from "./disk-space.ts";
import { WrongAnswer } from "../load/answers.ts";
import { type Rig, rigFor } from "./rigs.ts";
import { phaseResult } from "./phases/phase-result.ts";
import { type TrialSetup, tallyTrial } from "./phases/run-trial.ts";
import { awaitBackgroundWork, sendToRun } from "./supervised.ts";
import type { TallyOutcome, TrialOutcome, TrialTask } from "./trial-task.ts";

const QUIET_MS = 100;

/** The threads that share the process, and with it the disk's room and the descriptors. */
interface Team {
  workers: number;
  meet: () => void;
}

/** What a trial does differently if it keeps step with another process, or shares its own. */
interface Adaptation {
  adapt?: (rig: Rig) => Rig;
  /** Called before the trial begins each activity. */
  onActivity?: (activity: string) => void;
  wantsPass?: TrialSetup["wantsPass"];
  /** In place of this machine's, on which the counts of opened files would depend. */
  openFileLimit?: number;
  isWarm?: boolean;
}

/** Runs a trial, or one worker's share of it, on this thread, and keeps the run told. */
export async function attemptTask(
  task: TrialTask,
  { workers, meet }: Team = { workers: 1, meet: () => {} },
  { adapt = (rig) => rig, onActivity, wantsPass, openFileLimit, isWarm }: Adaptation = {},
): Promise<TallyOutcome> {
  let activity = "starting";
  let lastSentAt = 0;
  let isDiskLow = false;
  const report = () => {
    sendToRun({ activity });
    lastSentAt = performance.now();
  };
  const announce = (next: string) => {
    onActivity?.(next);
    activity = next;
    report();
  };
  const heartbeat = () => {
    if (performance.now() - lastSentAt < QUIET_MS) return;
    report();
    // The estimate cannot know what an engine holds on to past retention.
    isDiskLow = isNearlyFull(task.dir, task.freeBytes);
  };
  const hasRoom = (records: number, bytes: number) =>
    task.design === "null" || (!isDiskLow && fitsOnDisk(records, bytes, task.freeBytes / workers));

  try {
    const realDisk = new RealDisk(
      openFileLimit ?? Math.floor(new RealDisk().openFileLimit / workers),
    );
    const { contender, ...rig } = adapt(await rigFor(task, realDisk, heartbeat));
    const surroundings = { ...rig, hasRoom, heartbeat, meet, timeoutMs: task.timeoutMs };
    const { workload, seed, dir } = task;
    const setup = { workload, contender, seed, dir, surroundings, announce, wantsPass, isWarm };
    const tallies = await tallyTrial(setup);
    await awaitBackgroundWork();
    return { status: "ok", tallies };
  } catch (error) {
    const reason = `${messageOf(error)} (during ${activity})`;
    const isFinding = error instanceof WrongAnswer || systemCode(error) === "CORRUPT";
    return { status: "failed", reason, isFinding };
  }
}

export function outcomeOf(ended: TallyOutcome): TrialOutcome {
  return ended.status === "ok" ? { status: "ok", phases: ended.tallies.map(phaseResult) } : ended;
}
