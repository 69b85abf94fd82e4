import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { saveRun } from "../../../results/run-folder.ts";

/** Returns the new run folder. */
export function stored(parent, name, run) {
  const folder = join(parent, name);
  mkdirSync(folder);
  saveRun(folder, run);
  return folder;
}

/** Collects what a command prints in this process. */
export function printed() {
  const lines = { log: [], error: [] };
  for (const [method, own] of Object.entries(lines)) {
    const spy = vi.spyOn(console, method).mockImplementation((line) => own.push(line));
    onTestFinished(() => spy.mockRestore());
  }
  return lines;
}
