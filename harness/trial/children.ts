// No process outlives the one that started it. A killed process runs no handler, so that takes a
// third one: the reaper, which waits on a pipe from us that closes however we end.

import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";

const REAPER_PROGRAM = fileURLToPath(new URL("./reaper-process.js", import.meta.url));

/** Under Deno and Bun, `execPath` is their own program. */
export const NODE =
  "deno" in process.versions || "bun" in process.versions ? "node" : process.execPath;

/** `kill` ends a child with all that it started. `interrupt` is for one that clears up by itself. */
export type Ending = "kill" | "interrupt";

const running = new Map<number, Ending>();
let reaper: ChildProcess | undefined;

/**
 * The child ends when this process does, even if it hangs and we get SIGKILL. If it was spawned as
 * `detached`, what it leaves running when it exits is killed too.
 */
export function endWithUs(child: ChildProcess, ending: Ending = "kill"): void {
  const { pid } = child;
  if (pid === undefined) return;
  running.set(pid, ending);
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
  reaper.stdin?.write(`${JSON.stringify([...running])}\n`);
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

/** Kills a child and all that it started, unless it has exited. */
export function killChild({ pid, exitCode, signalCode }: ChildProcess): void {
  if (pid !== undefined && exitCode === null && signalCode === null) killTree(pid);
}

/**
 * Kills a process, its descendants, and the members of any group that one of them leads. All are
 * stopped first, so that none can start another, or lose its parent, while we look for them.
 */
export function killTree(root: number): void {
  sendSignal(-root, "SIGSTOP");
  sendSignal(root, "SIGSTOP");
  const tree = new Set([root]);
  for (let known = 0; known < tree.size; ) {
    known = tree.size;
    for (const { pid, parent, leader } of listProcesses()) {
      const isNew = !tree.has(pid) && (tree.has(parent) || tree.has(leader));
      if (isNew && sendSignal(pid, "SIGSTOP")) tree.add(pid);
    }
  }
  for (const pid of [-root, ...tree]) sendSignal(pid, "SIGKILL");
}

/** Returns whether there was such a process. A negative number is a group, and signal 0 only asks. */
export function sendSignal(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

interface ListedProcess {
  pid: number;
  parent: number;
  /** Of its session, or where `ps` has to be asked, of its group. */
  leader: number;
}

/** Linux may lack `ps`, and macOS lacks /proc. */
function listProcesses(): ListedProcess[] {
  if (existsSync("/proc/self/stat")) return readdirSync("/proc").flatMap(readProcess);
  const columns = ["-o", "pid=", "-o", "ppid=", "-o", "pgid="];
  const { stdout } = spawnSync("ps", ["-A", ...columns], { encoding: "utf8" });
  return Array.from((stdout ?? "").matchAll(/(\d+) +(\d+) +(\d+)/g), ([, pid, parent, leader]) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(leader),
  }));
}

/** Nothing if the name is no process's, or it has ended. */
function readProcess(name: string): ListedProcess[] {
  if (!/^\d+$/.test(name)) return [];
  try {
    const stat = readFileSync(`/proc/${name}/stat`, "latin1");
    // The command, in brackets, may hold any character.
    const [_state, parent, _group, session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return [{ pid: Number(name), parent: Number(parent), leader: Number(session) }];
  } catch {
    return [];
  }
}

/** Whether a process is `ancestor` or descends from it. Without /proc, only the first is known. */
export function descendsFrom(pid: number, ancestor: number): boolean {
  if (pid === ancestor) return true;
  return readProcess(String(pid)).some(({ parent }) => descendsFrom(parent, ancestor));
}
