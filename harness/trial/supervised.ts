// The child's end of supervise.ts. A task comes on standard input, and lines of JSON go back on a
// descriptor of their own, so that an engine's prints cannot be taken for messages.

import { once } from "node:events";
import { readSync, writeSync } from "node:fs";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const MESSAGE_DESCRIPTOR = 3;

const answerBytes = Buffer.alloc(4096);
const NEWLINE = 0x0a;
const BACKGROUND_WORK_MS = 1000;
const HEARTBEAT_MS = 100;

export type Message<Outcome> =
  { activity: string } | { progress: unknown } | { question: unknown } | { outcome: Outcome };

/** The whole of a supervised program: reads the task, sends its outcome, and ends the process. */
export async function serveTask<Task, Outcome>(
  perform: (task: Task) => Outcome | Promise<Outcome>,
): Promise<never> {
  sendToRun({ outcome: await perform((await json(process.stdin)) as Task) });
  // A plug-in's timer, or a worker at a barrier, would keep the process alive.
  process.exit();
}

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
  process.kill(0, "SIGKILL");
}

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
