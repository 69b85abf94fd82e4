// The program that takes one step of a start-up trial.

import { json } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { messageOf, systemCode } from "../../../engines/errors.ts";
import { WrongAnswer } from "../../load/answers.ts";
import { awaitBackgroundWork, killOwnGroup, sendToRun } from "../../trial/supervised.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import { type Step, takeStep, WrongContents } from "./steps.ts";

const QUIET_MS = 100;

const task = (await json(process.stdin)) as Step;
let activity = "starting";
let lastSentAt = 0;

sendToRun({ outcome: await attempt() });
// After `fill` this is the crash.
killOwnGroup();

async function attempt(): Promise<TrialOutcome> {
  try {
    const phases = await takeStep(task, announce);
    // One turn raises a rejection that nothing handled. More would let the engine prepare for the crash.
    await (task.step === "fill" ? setImmediate() : awaitBackgroundWork());
    return { status: "ok", phases };
  } catch (error) {
    const reason = `${messageOf(error)} (during ${activity})`;
    const isWrong = error instanceof WrongAnswer || error instanceof WrongContents;
    return { status: "failed", reason, isFinding: isWrong || systemCode(error) === "CORRUPT" };
  }
}

function announce(next: string): void {
  if (next === activity && performance.now() - lastSentAt < QUIET_MS) return;
  activity = next;
  lastSentAt = performance.now();
  sendToRun({ activity });
}
