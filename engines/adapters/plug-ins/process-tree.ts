// Finds and kills all that a process has started, even what has left its group.

import { type ChildProcess, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";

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

/** A process and its descendants. */
export function treeOf(root: number): number[] {
  const all = listProcesses();
  const tree = [root];
  for (const member of tree) {
    tree.push(...all.filter(({ parent }) => parent === member).map(({ pid }) => pid));
  }
  return tree;
}
