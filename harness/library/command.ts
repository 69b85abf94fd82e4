// Runs the command line in a process of its own. So a caller's heap and signal handlers are left
// alone, and the numbers are Node's even when the caller is Deno.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { EXIT } from "../cli/exit-codes.ts";
import { endWithUs, NODE } from "../trial/children.ts";
import { RunError } from "./run-error.ts";
import type { RunOptions } from "./types.ts";

const PROGRAM = fileURLToPath(new URL("../cli/main.js", import.meta.url));

/** The calls that are running or waiting, and whether each has real timings. */
const unfinished = new Map<Promise<unknown>, boolean>();

export interface Finished {
  folder: string;
  /** What the command said of its input before it began, which the folder does not keep. */
  notices: string[];
}

export async function runCommand(words: string[], { out, signal }: RunOptions): Promise<Finished> {
  signal?.throwIfAborted();
  const cwd = process.cwd();
  const folder = resolve(String(out ?? newFolder()));
  const { exitCode, killedBy, stderr } = await inTurn(usesRealDisk(words), signal, () =>
    ended([...words, `--out=${folder}`, "--json"], cwd, signal),
  );
  signal?.throwIfAborted();
  if (exitCode === EXIT.done) return { folder, notices: stderr.match(/(?<=^Warning: ).*/gm) ?? [] };

  // Any lines before the command's own complaint are its plan and its progress.
  const complaint = /^loglab: (.*)/ms.exec(stderr)?.[1]?.trim();
  if (exitCode === EXIT.badInput) throw new RunError("INVALID", complaint ?? stderr.trim());
  const kept = existsSync(join(folder, "run.json")) ? folder : null;
  const failed = kept === null ? [] : (await import("./read-run.ts")).failedTrials(kept);
  const isWrong = exitCode === EXIT.finding && failed.length > 0;
  const silence = `loglab ended early, with ${killedBy ?? `exit code ${exitCode}`}.\n${stderr}`;
  const message = complaint ?? (failed.join("\n") || silence.trim());
  throw new RunError(isWrong ? "WRONG_ANSWER" : "UNFINISHED", message, kept);
}

function usesRealDisk(words: readonly string[]): boolean {
  const devices = words.filter((word) => /^--(vary=)?device=/.test(word));
  return devices.length === 0 || devices.some((word) => /\breal\b/.test(word));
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

async function ended(words: string[], cwd: string, signal: AbortSignal | undefined) {
  const child = spawn(NODE, [PROGRAM, ...words], { cwd, stdio: ["ignore", "ignore", "pipe"] });
  endWithUs(child, "interrupt");
  // Not spawn's own `signal`, which reports the abort before the command has removed its stores.
  const interrupt = () => child.kill("SIGINT");
  signal?.addEventListener("abort", interrupt);
  try {
    let stderr = "";
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr += text;
    });
    const [exitCode, killedBy] = (await once(child, "close")) as [number | null, string | null];
    return { exitCode, killedBy, stderr };
  } catch (error) {
    throw new RunError(
      "UNFINISHED",
      `loglab measures in Node 20.19 or later, and could not start it: ${(error as Error).message}. Put node on PATH.`,
    );
  } finally {
    signal?.removeEventListener("abort", interrupt);
  }
}
