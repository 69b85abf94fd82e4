// The process in which a program's experiment runs. It reads a `Request` on standard input, calls
// what the command line would call, and writes a `Reply` on standard output.

import { json } from "node:stream/consumers";
import {
  type Finished,
  interruptionSignal,
  type Watch,
  writeReport,
} from "../experiments/experiment.ts";
import { describeFailure } from "../experiments/failure.ts";
import { parseRunOptions, runWorkloads } from "../experiments/run.ts";
import { runSweep } from "../experiments/sweep/sweep.ts";
import type { Request } from "./request.ts";
import type { RunError } from "./types.ts";

/** `notices` are doubts about the input, which the run folder does not keep. */
export type Reply = { notices: readonly string[] } | Pick<RunError, "code" | "message">;

async function replyTo(request: Request): Promise<Reply> {
  let notices: readonly string[] = [];
  let signal: AbortSignal | undefined;
  const finished = await perform(request, {
    // Until the trials begin there is nothing to clear up, so an interruption ends the process at once.
    get signal() {
      return (signal ??= interruptionSignal());
    },
    onStart: (experiment) => (notices = experiment.notices ?? []),
  });
  await writeReport(finished);
  const failed = finished.run.trials.filter(({ status }) => status === "failed");
  if (finished.run.status === "complete") return { notices };
  const lines = failed.map(
    ({ workload, engine, number, reason }) => `${workload}, ${engine}, trial ${number}: ${reason}`,
  );
  return {
    code: failed.some(({ isFinding }) => isFinding) ? "WRONG_ANSWER" : "UNFINISHED",
    message: lines.join("\n") || "The run was interrupted.",
  };
}

async function perform(request: Request, watch: Watch): Promise<Finished> {
  const { devices = [] } = request.options;
  if (request.kind === "claims") {
    const { runClaims } = await import("../experiments/claims/run-claims.ts");
    const options = parseRunOptions("claims", request.options);
    return runClaims({ ...request, ...options, devices, amqpUrl: null }, watch);
  }
  const isSweep = request.vary.length > 0;
  const options = { ...request, ...parseRunOptions(isSweep ? "sweep" : "run", request.options) };
  return isSweep
    ? runSweep({ ...options, hasDeviceFlag: devices.length > 0 }, watch)
    : runWorkloads(options, watch);
}

const reply = await replyTo((await json(process.stdin)) as Request).catch((error): Reply => {
  const { isBadInput, message } = describeFailure(error);
  return { code: isBadInput ? "INVALID" : "UNFINISHED", message };
});
console.log(JSON.stringify(reply));
