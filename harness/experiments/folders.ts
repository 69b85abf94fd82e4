// Where a run goes: the folder that keeps its results, and the disk that takes its stores.

import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { systemCode } from "../../engines/errors.ts";
import { InputError } from "../../workloads/input-error.ts";
import { freeBytesIn } from "../trial/kernel.ts";
import { holdRunFolder, RUN_LOCK } from "./run-lock.ts";
import { clearLeftovers, foldersIn, STORES_PREFIX } from "../trial/stores-folder.ts";

export const RUNS_DIR = join("results", "runs");

export interface Places {
  /** Null for a new folder under `RUNS_DIR`. */
  out: string | null;
  /** Null puts the stores in the run folder while they last. */
  dataDir: string | null;
  /** Whether `out` may hold a run that is to go on. */
  isResuming: boolean;
  /** The nearest directory on the disk under test that already exists, and the room there. */
  existingDataDir: string;
  freeBytes: number;
}

/** Creates nothing. Unless it is a dry run, it takes back the room that killed runs hold. */
export function checkPlaces(
  out: string | null,
  dataDir: string | null,
  { isResuming = false, isDryRun = false } = {},
): Places {
  const existingOut = existingDirectory(out === null ? "the run folder" : "--out", out ?? RUNS_DIR);
  const existingDataDir = dataDir === null ? existingOut : existingDirectory("--data-dir", dataDir);
  if (out !== null && existingOut === resolve(out)) {
    const goesOn = isResuming && fs.existsSync(join(out, "run.json"));
    if (!goesOn) checkUnused(out, isResuming);
  }
  if (!isDryRun) {
    const neighbours = foldersIn(out === null ? RUNS_DIR : dirname(resolve(out)));
    clearLeftovers([...(dataDir === null ? [] : [dataDir]), ...neighbours.filter(isRunFolder)]);
  }
  return { out, dataDir, isResuming, existingDataDir, freeBytes: freeBytesIn(existingDataDir) };
}

/** The folder is this process's alone until it ends. */
export function makeRunFolder({ out, isResuming }: Places, startedAt: Date): string {
  fs.mkdirSync(out ?? RUNS_DIR, { recursive: true });
  const folder = out === null ? makeDatedFolder(startedAt) : resolve(out);
  holdRunFolder(folder, { isResuming });
  // A whole run may have come and gone since `checkPlaces` looked.
  if (out !== null) checkUnused(out, isResuming);
  return folder;
}

function makeDatedFolder(startedAt: Date): string {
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

function checkUnused(out: string, isResuming: boolean): void {
  // A kill may come before the first `run.json` is in place.
  const isLeftover = (name: string) => name.startsWith(STORES_PREFIX) || name === "run.json.tmp";
  if (fs.readdirSync(out).every((name) => name === RUN_LOCK || (isResuming && isLeftover(name))))
    return;
  throw new InputError(
    `--out ${out}: the folder is not empty. Name a new folder, so that nothing is overwritten.`,
  );
}

/** Or one whose run was killed before it had written anything but its lock. */
function isRunFolder(folder: string): boolean {
  return ["run.json", RUN_LOCK].some((name) => fs.existsSync(join(folder, name)));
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
