// One writer at a time in a run folder. The operating system's lock on the folder keeps out every
// other process on this machine, and is freed however its holder ends. A disk that hosts share may
// not share its locks, so the writer also leaves its name in a file.

import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { messageOf } from "../../engines/errors.ts";
import { InputError } from "../../workloads/input-error.ts";

export const RUN_LOCK = "writer.lock";

const HOST_LINE = `${hostname()}\n`;
const THIS_WRITER = `${HOST_LINE}${randomUUID()}\n`;

const held = new Set<string>();

/**
 * Keeps other processes out until this one ends. Whoever resumes says that a writer on another host
 * has stopped, as after a job was moved, and is believed.
 */
export function holdRunFolder(folder: string, { isResuming }: { isResuming: boolean }): void {
  const path = join(folder, RUN_LOCK);
  const inUse = `${folder} is being written by another loglab, and is left to it.`;
  try {
    if (new RealDisk().lock(folder) === null) throw new InputError(inUse);
    const isElsewhere = writerOf(folder)?.startsWith(HOST_LINE) === false;
    if (isElsewhere && !isResuming)
      throw new InputError(`${inUse} If it has ended, remove ${path}.`);
    writeFileSync(path, THIS_WRITER);
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`cannot write in ${folder}: ${messageOf(error)}.`);
  }
  held.add(folder);
  process.once("exit", () => {
    if (writerOf(folder) === THIS_WRITER) rmSync(path);
  });
}

/** Call it before each write. A writer that was wrongly taken to have stopped must not undo its successor's work. */
export function checkStillHeld(folder: string): void {
  if (!held.has(folder) || writerOf(folder) === THIS_WRITER) return;
  const problem = `another loglab has taken over ${folder}, or its lock was removed, so this one stops.`;
  throw Object.assign(new Error(problem), { code: "LOCKED" });
}

/** A full disk may have left the file empty. */
function writerOf(folder: string): string | null {
  const path = join(folder, RUN_LOCK);
  return (existsSync(path) && readFileSync(path, "utf8")) || null;
}
