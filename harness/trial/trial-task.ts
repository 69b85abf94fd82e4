// What passes between the run and a trial's process: a task on standard input, then lines of JSON
// back on a descriptor of their own, so that an engine's prints cannot be taken for messages.

import { once } from "node:events";
import { readSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { OptionValue } from "../../engines/options.ts";
import type { PhaseResult } from "../../results/run.ts";
import type { Workload } from "../../workloads/workload.ts";
import type { DeviceProfile } from "../devices/profile.ts";
import type { PhaseTally } from "./phases/tally.ts";

export const MESSAGE_DESCRIPTOR = 3;

const answerBytes = Buffer.alloc(4096);
const NEWLINE = 0x0a;
const BACKGROUND_WORK_MS = 1000;
const HEARTBEAT_MS = 100;

/** Node ends a process or thread with this code when it awaits something and has nothing left to run. */
const UNSETTLED_EXIT_CODE = 13;

export function describeExit(code: number | null): string {
  return code === UNSETTLED_EXIT_CODE
    ? "was left waiting for a promise that can never settle"
    : `exited with code ${code}`;
}

/** The line in which Node says, on standard error, what ended it. */
export function complaintIn(errorText: string): string | null {
  const reason = /^\[?UnhandledPromiseRejection\b.* with the reason (".*")/m.exec(errorText)?.[1];
  if (reason !== undefined) return `a promise was rejected with ${reason}, and nothing handled it`;
  return /^(FATAL ERROR|\w*Error)\b.*$/m.exec(errorText)?.[0].trim() ?? null;
}

export interface TrialTask {
  workload: Workload;
  /** A design's name or a baseline's. */
  design: string;
  options: Record<string, OptionValue>;
  usesDisk: boolean;
  /** Null for the real disk. */
  simulation: Simulation | null;
  seed: number;
  /** An empty folder, for this trial's stores. */
  dir: string;
  freeBytes: number;
  /** Added by the supervisor. It bounds work that shows signs of life, and may yet never end. */
  timeoutMs?: number;
}

export interface Simulation {
  profile: DeviceProfile;
  pageCacheBytes: number;
}

export interface Failure {
  status: "failed";
  reason: string;
  /** Tells a wrong answer or damage from a trial that merely could not finish. */
  isFinding: boolean;
}

export type TrialOutcome = { status: "ok"; phases: PhaseResult[] } | Failure;
export type TallyOutcome = { status: "ok"; tallies: PhaseTally[] } | Failure;

export type Message<Outcome> =
  { activity: string } | { progress: unknown } | { question: unknown } | { outcome: Outcome };

/** Written synchronously, because a trial may never return to the event loop. */
export function sendToRun<Outcome>(message: Message<Outcome>): void {
  const line = Buffer.from(`${JSON.stringify(message)}\n`);
  try {
    for (let done = 0; done < line.length; ) done += writeSync(MESSAGE_DESCRIPTOR, line, done);
  } catch {
    // The run is gone, and its reaper may be too.
    killOwnGroup();
  }
}

/** Blocks the thread until the run answers, in one line. */
export function askRun(question: unknown): unknown {
  sendToRun({ question });
  const chunks: Buffer[] = [];
  while (chunks.at(-1)?.at(-1) !== NEWLINE) {
    const length = readAnswer();
    if (length === 0) killOwnGroup();
    chunks.push(Buffer.from(answerBytes.subarray(0, length)));
  }
  return JSON.parse(Buffer.concat(chunks).toString());
}

/** 0 if the run is gone. */
function readAnswer(): number {
  try {
    return readSync(MESSAGE_DESCRIPTOR, answerBytes);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EINTR" ? readAnswer() : 0;
  }
}

/**
 * Lets what an engine has left behind run out, so that an error which nothing handles ends the
 * process before it reports success. Node raises those from its event loop, which a trial may never
 * have reached. A timer that is never cleared is no fault, so the wait is bounded.
 */
export async function awaitBackgroundWork(): Promise<void> {
  const heartbeat = () => sendToRun({ activity: "the engine's background work" });
  heartbeat();
  // Timers that are due run even if they do not hold the process.
  await sleep(1);
  const pulse = setInterval(heartbeat, HEARTBEAT_MS).unref();
  const ended = new AbortController();
  const { signal } = ended;
  await Promise.race([
    once(process, "beforeExit", { signal }),
    sleep(BACKGROUND_WORK_MS, null, { signal, ref: false }),
  ]);
  ended.abort();
  clearInterval(pulse);
}

/** No handler runs, here or in an engine's own program, which is in this process's group. */
export function killOwnGroup(): void {
  process.kill(-process.pid, "SIGKILL");
}
