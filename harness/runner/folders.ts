// The two folders of a run: the one that keeps its results, and a passing one for its stores.

import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { systemCode } from "../../engines/errors.ts";
import { InputError } from "../../workloads/input-error.ts";
import { freeBytesIn } from "./disk-space.ts";

export const RUNS_DIR = join("results", "runs");
const STORES_PREFIX = "loglab-data-";

export interface Places {
  /** Null for a new folder under `RUNS_DIR`. */
  out: string | null;
  /** Null puts the stores in the run folder while they last. */
  dataDir: string | null;
  /** The nearest directory on the disk under test that already exists, and the room there. */
  existingDataDir: string;
  freeBytes: number;
}

/** Looks, and creates nothing. */
export function checkPlaces(
  out: string | null,
  dataDir: string | null,
  { mayHoldRun = false } = {},
): Places {
  const existingOut = existingDirectory(out === null ? "the run folder" : "--out", out ?? RUNS_DIR);
  if (out !== null && existingOut === resolve(out) && !isFree(out, mayHoldRun)) {
    throw new InputError(
      `--out ${out}: the folder is not empty. Name a new folder, so that nothing is overwritten.`,
    );
  }
  const existingDataDir = dataDir === null ? existingOut : existingDirectory("--data-dir", dataDir);
  return { out, dataDir, existingDataDir, freeBytes: freeBytesIn(existingDataDir) };
}

export function makeRunFolder({ out }: Places, startedAt: Date): string {
  fs.mkdirSync(out ?? RUNS_DIR, { recursive: true });
  if (out !== null) return resolve(out);
  const stamp = startedAt.toISOString().slice(0, 19).replaceAll(":", "-");
  for (let attempt = 1; ; attempt++) {
    const folder = resolve(RUNS_DIR, attempt === 1 ? stamp : `${stamp}-${attempt}`);
    try {
      fs.mkdirSync(folder);
      return folder;
    } catch (error) {
      if (systemCode(error) !== "EEXIST") throw error;
    }
  }
}

/** Keeps other processes out until this one ends, and clears the stores that a killed one left. */
export function holdRunFolder(folder: string): void {
  if (new RealDisk().lock(folder) === null) {
    throw new InputError(`${folder} is being written by another loglab. Wait for it, or stop it.`);
  }
  for (const name of fs.readdirSync(folder).filter((each) => each.startsWith(STORES_PREFIX))) {
    fs.rmSync(join(folder, name), { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Lends a fresh folder for stores. That folder is all that the harness ever deletes. */
export async function withStoresFolder<Result>(
  parent: string,
  use: (storesDir: string) => Promise<Result>,
): Promise<Result> {
  fs.mkdirSync(parent, { recursive: true });
  const storesDir = fs.mkdtempSync(resolve(parent, STORES_PREFIX));
  try {
    return await use(storesDir);
  } finally {
    fs.rmSync(storesDir, { recursive: true, force: true });
  }
}

function isFree(out: string, mayHoldRun: boolean): boolean {
  const names = fs.readdirSync(out);
  if (!mayHoldRun) return names.length === 0;
  // A kill may come before the first `run.json` is in place.
  const isLeftover = (name: string) => name.startsWith(STORES_PREFIX) || name === "run.json.tmp";
  return names.includes("run.json") || names.every(isLeftover);
}

function existingDirectory(place: string, given: string): string {
  let path = resolve(given);
  while (!fs.existsSync(path)) path = dirname(path);
  if (!fs.statSync(path).isDirectory()) {
    throw new InputError(`${place} ${given}: ${path} is a file. Name a folder.`);
  }
  try {
    fs.accessSync(path, fs.constants.W_OK);
  } catch {
    throw new InputError(`${place} ${given}: ${path} cannot be written to. Name another folder.`);
  }
  return path;
}
