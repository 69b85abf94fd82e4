// No process outlives the one that started it. A killed process runs no handler, so that takes a
// third one: the reaper, which waits on a pipe from us that closes however we end.

import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";
import { killTree } from "../../engines/adapters/plug-ins/process-tree.ts";
import type { ServerErrand } from "./trial-task.ts";

const REAPER_PROGRAM = fileURLToPath(new URL("./reaper-process.js", import.meta.url));

/** Under Deno and Bun, `execPath` is their own program. */
export const NODE =
  "deno" in process.versions || "bun" in process.versions ? "node" : process.execPath;

/** `kill` ends a child with all that it started. `interrupt` is for one that clears up by itself. */
export type Ending = "kill" | "interrupt";

/** What a child leaves behind. If loglab itself is killed, the reaper removes it at once. */
export interface Leftovers {
  folder?: string | undefined;
  /** Of what it made on a user's server. */
  removal?: { errand: ServerErrand; timeoutMs: number } | undefined;
}

export type Ward = [pid: number, ending: Ending, leftovers: Leftovers];

const running = new Map<number, Ward>();
let reaper: ChildProcess | undefined;

/**
 * The child ends when this process does, even if it hangs and we get SIGKILL. If it was spawned as
 * `detached`, what it leaves running when it exits is killed too.
 */
export function endWithUs(
  child: ChildProcess,
  ending: Ending = "kill",
  leftovers: Leftovers = {},
): void {
  const { pid } = child;
  if (pid === undefined) return;
  running.set(pid, [pid, ending, leftovers]);
  tellReaper();
  child.once("exit", () => {
    if (ending === "kill") killTree(pid);
    // Its number may go to a stranger.
    running.delete(pid);
    tellReaper();
  });
}

function tellReaper(): void {
  reaper ??= startReaper();
  reaper.stdin?.write(`${JSON.stringify([...running.values()])}\n`);
}

function startReaper(): ChildProcess {
  // Detached, so that it survives a kill of our whole group. It needs none of the user's settings.
  const started = spawn(NODE, [REAPER_PROGRAM], {
    env: { ...process.env, NODE_OPTIONS: undefined, NODE_EXTRA_CA_CERTS: undefined },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  // Whatever keeps it from starting stops the child too, and is reported there.
  started.on("error", () => {}).unref();
  // If somebody kills it, the next child gets a new one.
  started.once("exit", () => (reaper = undefined));
  // Deno's pipes may lack `unref`.
  (started.stdin?.on("error", () => {}) as Partial<Socket> | undefined)?.unref?.();
  return started;
}
