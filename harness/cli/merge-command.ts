import { absentShards, mergeShards } from "../../results/merge.ts";
import { loadRun, saveRun } from "../../results/run-folder.ts";
import { checkPlaces, makeRunFolder } from "../experiments/folders.ts";
import { exitCodeOf, present } from "./present.ts";
import { type Flag, single } from "./flag-values.ts";

interface MergeFlags {
  shards: string[];
  out?: Flag;
  json?: boolean | undefined;
}

/** Merges what there is, and exits 3 if that is not the whole sweep. */
export async function mergeCommand(flags: MergeFlags): Promise<number> {
  const places = checkPlaces(single("--out", flags.out), null);
  const run = mergeShards(flags.shards.map((folder) => ({ folder, run: loadRun(folder) })));
  const folder = makeRunFolder(places, new Date());
  saveRun(folder, run);
  await present({ run, folder }, flags.json ?? false);
  for (const [state, shards] of Object.entries(absentShards(run))) {
    const names = shards.map((index) => `${index}/${run.sweep!.shardCount}`);
    if (names.length > 0) console.error(`loglab: ${state} shards: ${names.join(", ")}`);
  }
  return exitCodeOf(run);
}
