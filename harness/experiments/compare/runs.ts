// `compare BASE HEAD` on two run folders. No trial runs: the new folder holds those of both.

import {
  compareRuns,
  whyIncomparable,
  withBothSides,
} from "../../../results/comparison/compare-runs.ts";
import { loadRun, saveRun } from "../../../results/run-folder.ts";
import { escapeText } from "../../../results/format.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { checkPlaces, makeRunFolder } from "../folders.ts";
import type { Compared, CompareOptions, Sides } from "./plan.ts";

export function compareRunFolders(
  options: Sides & Pick<CompareOptions, "limits" | "out" | "command">,
): Compared {
  const { limits, out, command } = options;
  const base = { name: options.base, run: loadRun(options.base) };
  const head = { name: options.head, run: loadRun(options.head) };
  const difference = whyIncomparable(base.run, head.run);
  if (difference !== null) {
    throw new InputError(
      escapeText(`${base.name} and ${head.name} did not do the same work. ${difference}`),
    );
  }
  const comparison = compareRuns(base, head, limits);
  if (out === null) return { comparison, kept: null };
  const run = { ...withBothSides(base.run, head.run), command, comparison };
  const folder = makeRunFolder(checkPlaces(out, null), new Date());
  saveRun(folder, run);
  return { comparison, kept: { run, folder } };
}
