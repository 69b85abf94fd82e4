// We take no lock, so a store's engine may change it as we read. Files from before and after the
// change do not fit each other, which looks like damage and is none.

import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { systemCode } from "../../../engines/errors.ts";
import { type Observation, unconfirmed } from "../../../engines/inspect/inspection.ts";

/** Returns a test of whether any file below the folder has changed since this call. */
export function watchStore(dir: string): () => boolean {
  const before = stateOf(dir);
  let hasChanged = false;
  return () => (hasChanged ||= stateOf(dir) !== before);
}

/** Damage that was met after the store had changed proves nothing. */
export function* doubtedOnceChanged(
  observations: Iterable<Observation>,
  hasChanged: () => boolean,
): Generator<Observation> {
  let last = { file: "", isDoubted: false };
  for (const each of observations) {
    // One look at the store serves for a file's many findings.
    if (each.type === "damage" && each.file !== last.file) {
      last = { file: each.file, isDoubted: hasChanged() };
    }
    yield each.type === "damage" && last.isDoubted ? unconfirmed(each) : each;
  }
}

function stateOf(path: string): string {
  try {
    const found = lstatSync(path, { bigint: true });
    if (!found.isDirectory()) return `${path} ${found.ino} ${found.size} ${found.mtimeNs}`;
    return readdirSync(path)
      .map((name) => stateOf(join(path, name)))
      .join("\n");
  } catch (error) {
    // Such as a file that has just gone, or a lost+found that we may not list.
    return `${path} ${String(systemCode(error))}`;
  }
}
