// Experiments for programs and notebooks. Each runs in a process of its own, so a caller's heap and
// signal handlers are left alone, and the numbers are Node's even when the caller is Deno. What reads
// or draws a run is loaded on first use, so that a program that only opens an engine pays for none of it.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { endWithUs, NODE } from "../trial/children.ts";
import { claimsRequest, type Request, workloadRequest } from "./request.ts";
import type { Reply } from "./run-process.ts";
import { type ClaimOptions, RunError, type RunResults, type WorkloadOptions } from "./types.ts";

const PROGRAM = fileURLToPath(new URL("./run-process.js", import.meta.url));

/** The calls that are running or waiting, and whether each has real timings. */
const unfinished = new Map<Promise<unknown>, boolean>();

/** `loglab run`, or with `vary`, `loglab sweep`: of a preset, a file, or an object with a file's keys. */
export async function runWorkload(
  workload: string | object,
  options: WorkloadOptions = {},
): Promise<RunResults> {
  return resultsOf(workloadRequest(workload, options), options.signal);
}

/** `loglab claims`: with no ids, all of them. A claim that fails is a result like any other. */
export async function runClaims(
  ids: readonly string[] = [],
  options: ClaimOptions = {},
): Promise<RunResults> {
  return resultsOf(claimsRequest(ids, options), options.signal);
}

/** Reads a stored run, whole or not, and changes nothing. */
export async function openRun(folder: string): Promise<RunResults> {
  return (await import("./read-run.ts")).readRun(folder);
}

async function resultsOf(request: Request, signal: AbortSignal | undefined): Promise<RunResults> {
  signal?.throwIfAborted();
  const cwd = process.cwd();
  const folder = resolve(request.options.out ?? newFolder());
  const content = request.kind === "workload" ? request.content : undefined;
  // An object is kept with the run, where the command that repeats the run finds it.
  const file = join(folder, "workload.json");
  const options = { ...request.options, out: folder, ...(content && { workloads: [file] }) };
  const reply = await inTurn(usesRealDisk(request), signal, () =>
    askProcess({ ...request, options }, cwd, signal),
  );
  const isRefused = "code" in reply && reply.code === "INVALID";
  const isKept = !isRefused && existsSync(join(folder, "run.json"));
  if (content && isKept && !existsSync(file))
    writeFileSync(file, `${JSON.stringify(content, null, 2)}\n`);
  signal?.throwIfAborted();

  // The caller has never seen its object as text, so lines and columns would mean nothing.
  const worded = (message: string) =>
    content ? message.replace(/\bworkload(:\d+)+/g, "workload") : message;
  if ("code" in reply)
    throw new RunError(reply.code, worded(reply.message), isKept ? folder : null);
  const results = await openRun(folder);
  const advice = "Check that the run did what you meant.";
  const about = { kind: "input", advice, workload: null, device: null, phase: null };
  const doubts = reply.notices
    .map(worded)
    .map((message) => ({ ...about, message, parameters: {}, engines: [] }));
  const others = results.warnings.filter(({ kind }) => kind !== "input");
  return { ...results, warnings: [...doubts, ...others] };
}

function usesRealDisk(request: Request): boolean {
  const axes = request.kind === "workload" ? request.vary : [];
  const devices = [
    ...(request.options.devices ?? []),
    ...axes.filter((axis) => /^device=/i.test(axis)),
  ];
  return devices.length === 0 || devices.some((names) => /\breal\b/i.test(names));
}

/** Any other run would disturb real timings, so only simulations run side by side. */
function inTurn<Result>(
  isTimed: boolean,
  signal: AbortSignal | undefined,
  run: () => Promise<Result>,
): Promise<Result> {
  const ahead = [...unfinished].flatMap(([call, isItTimed]) =>
    isTimed || isItTimed ? [call] : [],
  );
  const call = new Promise<void>((begin) => {
    const wake = () => {
      signal?.removeEventListener("abort", wake);
      begin();
    };
    signal?.addEventListener("abort", wake);
    void Promise.allSettled(ahead).then(wake);
  })
    .then(() => signal?.throwIfAborted())
    .then(run);
  unfinished.set(call, isTimed);
  return call.finally(() => unfinished.delete(call));
}

/** Named as the command would name it, with an ending that keeps calls in one second apart. */
function newFolder(): string {
  const stamp = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
  return join("results", "runs", `${stamp}-${randomUUID().slice(0, 8)}`);
}

async function askProcess(request: Request, cwd: string, signal?: AbortSignal): Promise<Reply> {
  const child = spawn(NODE, [PROGRAM], { cwd });
  endWithUs(child, "interrupt");
  // Not spawn's own `signal`, which reports the abort before the process has removed its stores.
  const interrupt = () => child.kill("SIGINT");
  signal?.addEventListener("abort", interrupt);
  try {
    await once(child, "spawn");
    // If the process dies before it has read this, its exit says why.
    child.stdin.on("error", () => {}).end(JSON.stringify(request));
    const [reply, complaint] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    if (child.exitCode === 0 && reply !== "") return JSON.parse(reply) as Reply;
    const ending = child.signalCode ?? `exit code ${child.exitCode}`;
    return {
      code: "UNFINISHED",
      message: `loglab ended early, with ${ending}.\n${complaint}`.trim(),
    };
  } catch (error) {
    throw new RunError(
      "UNFINISHED",
      `loglab measures in Node 20.19 or later, and could not start it: ${(error as Error).message}. Put node on PATH.`,
    );
  } finally {
    signal?.removeEventListener("abort", interrupt);
  }
}
