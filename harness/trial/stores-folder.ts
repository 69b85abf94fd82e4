// The passing folder in which a command keeps its stores. Such folders are all that loglab deletes.

import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { systemCode } from "../../engines/errors.ts";
import { formatBytes } from "../../results/format.ts";
import { InputError } from "../../workloads/input-error.ts";
import { plural } from "../../workloads/quantity-text.ts";
import { printable } from "../../report/writers/terminal.ts";
import { ownerOf, takeOwnership } from "./owner.ts";
import { sizeOnDisk } from "./kernel.ts";

export const STORES_PREFIX = "loglab-data-";
const OWNER_FILE = "owner.json";

/** So that a command that looks twice speaks once. */
const mentioned = new Set<string>();

/** Lends a fresh, empty folder for stores. If this process is killed, the next one removes it. */
export async function withStoresFolder<Result>(
  parent: string,
  use: (storesDir: string) => Promise<Result>,
): Promise<Result> {
  clearLeftovers([parent]);
  const { folder, giveUp } = makeOwnedFolder(parent);
  try {
    return await use(storesIn(folder));
  } finally {
    removeFolder(folder, giveUp);
  }
}

/** Removes the stores that killed commands left directly in some folders, and says so. */
export function clearLeftovers(parents: readonly string[]): void {
  const doubtful: string[] = [];
  for (const folder of parents.flatMap(namesakesIn)) {
    const owner = ownerOf(join(folder, OWNER_FILE));
    if (owner?.folder !== basename(folder) || mentioned.has(folder)) continue;
    if (owner.life === "alive") continue;
    mentioned.add(folder);
    if (owner.life === "gone") say(clear(folder));
    else doubtful.push(folder);
  }
  if (doubtful.length === 0) return;
  say(
    `Left alone ${plural(doubtful.length, "data folder")}, such as ${doubtful[0]}, of runs in another ` +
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

function namesakesIn(parent: string): string[] {
  return foldersIn(parent).filter((folder) => basename(folder).startsWith(STORES_PREFIX));
}

function storesIn(folder: string): string {
  return join(folder, "stores");
}

function makeOwnedFolder(parent: string): { folder: string; giveUp: () => void } {
  let folder: string | undefined;
  try {
    fs.mkdirSync(parent, { recursive: true });
    folder = fs.mkdtempSync(resolve(parent, STORES_PREFIX));
    fs.mkdirSync(storesIn(folder));
    return { folder, giveUp: takeOwnership(join(folder, OWNER_FILE)) };
  } catch (error) {
    if (folder !== undefined) fs.rmSync(folder, { recursive: true, force: true });
    throw new InputError(
      `cannot keep stores in ${resolve(parent)}: ${(error as Error).message}. Choose another --data-dir.`,
    );
  }
}

/** The owner's file goes last, so that a kill half way leaves a folder that is still known as ours. */
function removeFolder(folder: string, removeOwner: () => void): void {
  fs.rmSync(storesIn(folder), { recursive: true, force: true, maxRetries: 3 });
  removeOwner();
  fs.rmSync(folder, { recursive: true, force: true });
}

/** Returns what to tell the user. Another run's mess is no reason to stop this one. */
function clear(folder: string): string {
  const done = `data files that a killed run left in ${dirname(folder)}`;
  try {
    const bytes = sizeOnDisk(storesIn(folder), { isExact: false });
    removeFolder(folder, () => {});
    return `Removed ${formatBytes(bytes)} of ${done}.`;
  } catch (error) {
    // Another run got there first.
    if (systemCode(error) === "ENOENT") return `Removed the ${done}.`;
    return `Could not remove the ${done}: ${(error as Error).message}.`;
  }
}

function say(text: string): void {
  console.error(printable(text));
}
