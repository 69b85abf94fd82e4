// The passing folder in which a command keeps its stores. Such folders are all that loglab deletes.
//
// A command locks its folder, and the operating system frees the lock however the command ends. So a
// folder whose lock is free was left by a killed command, unless it was made on another host: a disk
// that hosts share may not share its locks.

import * as fs from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { DiskLock } from "../../engines/disk/disk.ts";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { messageOf, systemCode } from "../../engines/errors.ts";
import { escapeText, formatBytes } from "../../results/format.ts";
import { InputError } from "../../workloads/input-error.ts";
import { plural } from "../../workloads/quantity-text.ts";
import { sizeOnDisk } from "./kernel.ts";

export const STORES_PREFIX = "loglab-data-";
/** Two lines: the name that the folder was given, and the host's. */
const OWNER_FILE = "owner.txt";

/** So that a command that looks twice speaks once. */
const mentioned = new Set<string>();

/** Lends a fresh, empty folder for stores. If this process is killed, the next one removes it. */
export async function withStoresFolder<Result>(
  parent: string,
  use: (storesDir: string) => Promise<Result>,
): Promise<Result> {
  clearLeftovers([parent]);
  const { folder, lock } = makeLockedFolder(parent);
  try {
    return await use(storesIn(folder));
  } finally {
    removeFolder(folder, lock);
  }
}

/** Removes the stores that killed commands left directly in some folders, and says so. */
export function clearLeftovers(parents: readonly string[]): void {
  const elsewhere: string[] = [];
  for (const folder of parents.flatMap(foldersIn)) {
    const host = hostOf(folder);
    if (host === null || mentioned.has(folder)) continue;
    if (host === hostname()) clearUnlessLocked(folder);
    else elsewhere.push(folder);
  }
  if (elsewhere.length === 0) return;
  for (const folder of elsewhere) mentioned.add(folder);
  say(
    `Left alone ${plural(elsewhere.length, "data folder")}, such as ${elsewhere[0]}, of runs in another ` +
      "container or on another host. Remove those whose runs have ended.",
  );
}

/** The folders in a folder. Links are left out, and a folder that cannot be read has none. */
export function foldersIn(parent: string): string[] {
  try {
    const entries = fs.readdirSync(parent, { withFileTypes: true });
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => resolve(parent, name));
  } catch {
    return [];
  }
}

/** Null for a folder that is the user's, as one of ours is under another name. */
function hostOf(folder: string): string | null {
  if (!basename(folder).startsWith(STORES_PREFIX)) return null;
  try {
    const [name, host] = fs.readFileSync(join(folder, OWNER_FILE), "utf8").split("\n");
    return name === basename(folder) && host ? host : null;
  } catch {
    return null;
  }
}

function storesIn(folder: string): string {
  return join(folder, "stores");
}

/** The owner's file comes after the lock, so that nobody takes a new folder for a leftover. */
function makeLockedFolder(parent: string): { folder: string; lock: DiskLock } {
  let folder: string | undefined;
  let lock: DiskLock | undefined;
  try {
    fs.mkdirSync(parent, { recursive: true });
    folder = fs.mkdtempSync(resolve(parent, STORES_PREFIX));
    lock = new RealDisk().lock(folder)!;
    fs.writeFileSync(join(folder, OWNER_FILE), `${basename(folder)}\n${hostname()}\n`, {
      flush: true,
    });
    fs.mkdirSync(storesIn(folder));
    return { folder, lock };
  } catch (error) {
    lock?.release();
    if (folder !== undefined) fs.rmSync(folder, { recursive: true, force: true });
    throw new InputError(
      `cannot keep stores in ${resolve(parent)}: ${messageOf(error)}. Choose another --data-dir.`,
    );
  }
}

/** The owner's file goes last, so that a kill half way leaves a folder that is still known as ours. */
function removeFolder(folder: string, lock: DiskLock): void {
  try {
    fs.rmSync(storesIn(folder), { recursive: true, force: true, maxRetries: 3 });
    fs.rmSync(folder, { recursive: true, force: true });
  } finally {
    lock.release();
  }
}

/** Another run's mess is no reason to stop this one. */
function clearUnlessLocked(folder: string): void {
  const what = `data files that a killed run left in ${dirname(folder)}`;
  try {
    const lock = new RealDisk().lock(folder);
    // A command that has just ended has freed its lock too.
    if (lock === null || hostOf(folder) === null) return lock?.release();
    const bytes = sizeOnDisk(storesIn(folder), { isExact: false });
    removeFolder(folder, lock);
    say(`Removed ${formatBytes(bytes)} of ${what}.`);
  } catch (error) {
    // Another run got there first.
    if (systemCode(error) === "ENOENT") return;
    mentioned.add(folder);
    say(`Could not remove the ${what}: ${messageOf(error)}.`);
  }
}

function say(text: string): void {
  console.error(escapeText(text));
}
