// A real process works on the real disk and gets SIGKILL. Its store is then held to what it reported.

import assert from "node:assert/strict";
import { relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { serialize } from "node:v8";
import type { DiskCall } from "../../../engines/disk/faulty-disk.ts";
import { sendSignal } from "../../../engines/adapters/plug-ins/process-tree.ts";
import { runChild } from "../../trial/supervise.ts";
import { type Crash, CrashRun, type Step } from "./crash-run.ts";
import { during, tolerate } from "../failures.ts";
import { PARTITIONS, series } from "../records.ts";
import type { TestStore } from "../test-store.ts";

export type Kill =
  /** The moment that a step has returned. */
  | { at: "acknowledgement"; afterSteps: number }
  /** From outside, as soon as word of that step arrives. By then the process is in a later one. */
  | { at: "any instant"; afterSteps: number }
  /** Before a call that changes the disk, counted from the end of that step. It needs our `Disk`. */
  | { at: "call"; afterSteps: number; afterCalls: number };

interface KillPlan {
  design: string;
  options: Readonly<Record<string, unknown>>;
  steps: readonly Step[];
  kill: Kill;
}

export interface KillTask extends KillPlan {
  dir: string;
  isStrict: boolean;
}

export interface KillReport {
  acknowledged?: number;
  diesBefore?: DiskCall;
  takesEncoded?: boolean;
  problem?: string;
}

const KILLED_PROGRAM = fileURLToPath(new URL("./killed-process.js", import.meta.url));
const POLL_MS = 10;
/** A dead process that nobody has reaped still counts in its group, so this wait must end. */
const GROUP_POLLS = 10;
const LOCK_POLLS = 300;

const LIFE_AFTER: readonly Step[] = [
  { kind: "append", spec: PARTITIONS[0]!, records: series(1, 2) },
  { kind: "close" },
  { kind: "open" },
];

/** Returns the last report of the killed process. `heartbeat` is called when it has ended. */
export async function checkKill(
  store: TestStore,
  plan: KillPlan,
  heartbeat: () => void = () => {},
): Promise<KillReport> {
  const report = await runUntilKilled({ ...plan, dir: store.dir, isStrict: store.isStrict });
  heartbeat();
  const { acknowledged = 0, diesBefore, problem } = report;
  const { steps, kill } = plan;
  const isBetweenSteps = kill.at === "acknowledgement" && acknowledged === kill.afterSteps;
  const begun = Math.min(steps.length, isBetweenSteps ? acknowledged : acknowledged + 1);
  const life = new CrashRun(store);
  life.takesEncoded = report.takesEncoded ?? life.takesEncoded;
  for (const [index, step] of steps.slice(0, begun).entries()) {
    life.note(step, index < acknowledged);
  }
  if (problem !== undefined) await life.blame(null, begun, () => assert.fail(problem));

  const call =
    diesBefore &&
    `, before its ${diesBefore.kind} of ${relative(store.dir, diesBefore.path) || "."}`;
  const instant =
    begun === acknowledged ? "after the last operation" : `in the last operation${call ?? ""}`;
  await life.blame(`SIGKILL, ${instant}`, begun, () => checkSurvivor(life, store, "kill"));
  return report;
}

async function runUntilKilled(task: KillTask): Promise<KillReport> {
  const report: KillReport = {};
  const outside = new AbortController();
  const onProgress = (news: KillReport) => {
    Object.assign(report, news);
    const { at, afterSteps } = task.kill;
    if (at === "any instant" && news.acknowledged === afterSteps) outside.abort();
  };
  const watch = { signal: outside.signal, onProgress };
  const { pid, killedBy, problem } = await runChild([KILLED_PROGRAM], serialize(task), watch);
  for (let poll = 0; poll < GROUP_POLLS && pid && sendSignal(-pid, 0); poll++) await sleep(POLL_MS);
  return killedBy === "SIGKILL" ? report : { problem, ...report };
}

export async function checkSurvivor(life: CrashRun, store: TestStore, crash: Crash): Promise<void> {
  const run = life.afterCrashAt(store, crash);
  const open = () => run.take({ kind: "open" });
  // A program that the engine started may take a moment longer to die and let go of its lock.
  for (let poll = 0; await tolerate(poll < LOCK_POLLS ? ["LOCKED"] : [], open); poll++) {
    await sleep(POLL_MS);
  }
  await during("after recovery, an append and reopening", async () => {
    for (const step of LIFE_AFTER) await run.take(step);
    await run.checkInvariants();
    await run.take({ kind: "close" });
  });
}
