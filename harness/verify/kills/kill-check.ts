// A real process works on the real disk and gets SIGKILL. Its store is then held to what it reported.

import assert from "node:assert/strict";
import { relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { serialize } from "node:v8";
import type { DiskCall } from "../../../engines/disk/faulty-disk.ts";
import { sendSignal } from "../../trial/children.ts";
import { runChild } from "../../trial/supervise.ts";
import type { Step } from "../crashes/crash-workload.ts";
import { Trial } from "../crashes/trial.ts";
import { during, tolerate } from "../failures.ts";
import { PARTITIONS } from "../record-source.ts";
import { series } from "../records.ts";
import type { Site } from "../site.ts";

export type Kill =
  /** The moment that a step has returned. */
  | { at: "acknowledgement"; afterSteps: number }
  /** From outside, as soon as word of that step arrives. By then the victim is in a later one. */
  | { at: "any instant"; afterSteps: number }
  /** Before a call that changes the disk, counted from the end of that step. It needs our `Disk`. */
  | { at: "call"; afterSteps: number; afterCalls: number };

interface Victim {
  design: string;
  options: Readonly<Record<string, unknown>>;
  steps: readonly Step[];
  kill: Kill;
}

export interface VictimTask extends Victim {
  dir: string;
  isStrict: boolean;
}

export interface VictimReport {
  acknowledged?: number;
  diesBefore?: DiskCall;
  problem?: string;
}

const VICTIM_PROGRAM = fileURLToPath(new URL("./victim-process.js", import.meta.url));
const POLL_MS = 10;
/** A dead process that nobody has reaped still counts in its group, so this wait must end. */
const GROUP_POLLS = 10;
const LOCK_POLLS = 300;

const LIFE_AFTER: readonly Step[] = [
  { kind: "append", spec: PARTITIONS[0]!, records: series(1, 2) },
  { kind: "close" },
  { kind: "open" },
];

/** Returns the victim's last word. `heartbeat` is called when it has ended. */
export async function checkKill(
  site: Site,
  victim: Victim,
  heartbeat: () => void = () => {},
): Promise<VictimReport> {
  const report = await runVictim({ ...victim, dir: site.dir, isStrict: site.isStrict });
  heartbeat();
  const { acknowledged = 0, diesBefore, problem } = report;
  const { steps, kill } = victim;
  const isBetweenSteps = kill.at === "acknowledgement" && acknowledged === kill.afterSteps;
  const begun = Math.min(steps.length, isBetweenSteps ? acknowledged : acknowledged + 1);
  const life = new Trial(site);
  for (const [index, step] of steps.slice(0, begun).entries()) {
    life.note(step, index < acknowledged);
  }
  if (problem !== undefined) await life.blame(null, begun, () => assert.fail(problem));

  const call =
    diesBefore &&
    `, before its ${diesBefore.kind} of ${relative(site.dir, diesBefore.path) || "."}`;
  const instant =
    begun === acknowledged ? "after the last operation" : `in the last operation${call ?? ""}`;
  await life.blame(`SIGKILL, ${instant}`, begun, () => checkSurvivor(life, site));
  return report;
}

async function runVictim(task: VictimTask): Promise<VictimReport> {
  const report: VictimReport = {};
  const outside = new AbortController();
  const onProgress = (news: VictimReport) => {
    Object.assign(report, news);
    const { at, afterSteps } = task.kill;
    if (at === "any instant" && news.acknowledged === afterSteps) outside.abort();
  };
  const watch = { signal: outside.signal, onProgress };
  const { pid, killedBy, problem } = await runChild([VICTIM_PROGRAM], serialize(task), watch);
  for (let poll = 0; poll < GROUP_POLLS && pid && sendSignal(-pid, 0); poll++) await sleep(POLL_MS);
  return killedBy === "SIGKILL" ? report : { problem, ...report };
}

async function checkSurvivor(life: Trial, site: Site): Promise<void> {
  const trial = life.afterCrashAt(site, "kill");
  const open = () => trial.take({ kind: "open" });
  // A program that the engine started may take a moment longer to die and let go of its lock.
  for (let poll = 0; await tolerate(poll < LOCK_POLLS ? ["LOCKED"] : [], open); poll++) {
    await sleep(POLL_MS);
  }
  await during("after recovery, an append and reopening", async () => {
    for (const step of LIFE_AFTER) await trial.take(step);
    await trial.checkInvariants();
    await trial.take({ kind: "close" });
  });
}
