// One writer at a time in a run folder. Creating a file that must not exist is atomic on every file
// system. A killed writer's lock is not removed but followed by the next number, so that of two
// processes that find it, again only one succeeds.

import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { systemCode } from "../../engines/errors.ts";
import { InputError } from "../../workloads/input-error.ts";
import { ownerOf, takeOwnership } from "../trial/owner.ts";

const LOCK_NAME = /^writer-(\d+)\.lock$/;

/** The number of this process's lock in each folder that it holds. */
const held = new Map<string, number>();

export const FIRST_RUN_LOCK = lockName(1);

export function isRunLock(name: string): boolean {
  return LOCK_NAME.test(name);
}

/**
 * Keeps other processes out until this one ends. Whoever resumes says that the last writer has
 * stopped, as after a job was moved to another host, and is believed unless that one is seen alive.
 */
export function holdRunFolder(folder: string, { isResuming }: { isResuming: boolean }): void {
  const earlier = readdirSync(folder).filter(isRunLock);
  const last = Math.max(0, ...earlier.map((name) => Number(LOCK_NAME.exec(name)![1])));
  if (last > 0) {
    const path = join(folder, lockName(last));
    const life = ownerOf(path)?.life;
    if (life === "alive") throw inUse(folder);
    const mayFollow = life === "gone" || (life === "unknown" && isResuming);
    if (!mayFollow) throw inUse(folder, ` If it has ended, remove ${path}.`);
  }
  try {
    const giveUp = takeOwnership(join(folder, lockName(last + 1)));
    held.set(folder, last + 1);
    process.once("exit", () => {
      for (const name of earlier) rmSync(join(folder, name), { force: true });
      giveUp();
    });
  } catch (error) {
    if (systemCode(error) === "EEXIST") throw inUse(folder);
    throw new InputError(`cannot write in ${folder}: ${(error as Error).message}.`);
  }
}

/** Call it before each write. A writer that was wrongly taken to have stopped must not undo its successor's work. */
export function checkStillHeld(folder: string): void {
  const number = held.get(folder);
  if (number === undefined) return;
  const has = (lock: number) => existsSync(join(folder, lockName(lock)));
  if (has(number) && !has(number + 1)) return;
  const problem = `another loglab has taken over ${folder}, or its lock was removed, so this one stops.`;
  throw Object.assign(new Error(problem), { code: "LOCKED" });
}

function lockName(number: number): string {
  return `writer-${number}.lock`;
}

function inUse(folder: string, advice = ""): InputError {
  return new InputError(
    `${folder} is being written by another loglab, and is left to it.${advice}`,
  );
}
