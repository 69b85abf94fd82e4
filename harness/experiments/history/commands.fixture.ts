import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { saveRun } from "../../../results/run-folder.ts";

/** Returns the new run folder. */
export function stored(parent, name, run) {
  const folder = join(parent, name);
  mkdirSync(folder);
  saveRun(folder, run);
  return folder;
}
