// `--git BASE..HEAD`: one engine, as each of two commits has it.

import type { Comparison } from "../../../../results/comparison/comparison.ts";
import { InputError } from "../../../../workloads/input-error.ts";
import { loadWorkload } from "../../../../workloads/load.ts";
import { parseDeviceChoices } from "../../devices.ts";
import type { CompareSettings } from "../compare-flags.ts";
import { planContest } from "../contest.ts";
import { runGate, type Watch } from "../gate.ts";
import { type EngineInTree, engineIn, sameFileError } from "./engine-in-tree.ts";
import {
  build,
  hasUncommittedChanges,
  repositoryRoot,
  resolveRange,
  withWorkTrees,
} from "./work-trees.ts";

export async function compareCommits(
  range: string,
  buildCommand: string | null,
  settings: CompareSettings,
  watch: Watch,
): Promise<Comparison> {
  const [written, ...others] = settings.engines;
  if (written === undefined || others.length > 0) {
    throw new InputError("--git needs one --engine, such as ./my-engine.ts or exec:./my-engine.");
  }
  const [base, head] = resolveRange(range);
  // A build is slow, so what can be refused without one is refused now.
  for (const source of settings.workloads) loadWorkload(source, settings);
  parseDeviceChoices(settings.devices);
  const checkout = repositoryRoot();
  const isDirty = hasUncommittedChanges();

  return withWorkTrees([base, head], async (trees) => {
    const engines: EngineInTree[] = [];
    for (const tree of trees) {
      if (buildCommand !== null) {
        watch.onProgress(`Building ${tree.name}`);
        await build(tree, buildCommand, watch.signal);
      }
      engines.push(engineIn(tree, written, checkout));
    }
    const entrants = engines.map(({ entrant }, at) => ({ ...entrant, id: at ? "head" : "base" }));
    if (entrants[0]!.design === entrants[1]!.design) throw sameFileError(written);
    const contest = await planContest(entrants, settings, 2);
    const names = { base: base.name, head: head.name };
    const comparison = await runGate({ ...settings, ...watch, contest, names, isOneEngine: true });
    const { notes } = comparison;
    if (base.commit === head.commit) notes.push("Both sides are the same commit.");
    if (isDirty) notes.push("Changes that are not committed are on neither side.");
    if (!engines.every(({ namesFileOfTree }) => namesFileOfTree)) {
      notes.push(
        "The command names no file of this repository. If it runs an installed program, both sides ran the same one.",
      );
    }
    return comparison;
  });
}
