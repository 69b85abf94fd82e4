import { defineCommand, json, trialFlags, words } from "./flags.ts";

export const merge = defineCommand({
  usage: "merge <shards..>",
  summary: "Join the shards of a sweep into one run folder",
  flags: (command) =>
    command
      .positional("shards", { ...words, demandOption: true, describe: "Their run folders" })
      .options({ out: trialFlags.out, json }),
  examples: [["loglab merge shard-* --out whole", "After loglab sweep --shard I/N --out shard-I"]],
  async run(flags) {
    const { absentShards } = await import("../../../results/merge.ts");
    const { mergeSweep } = await import("../../experiments/sweep/sweep.ts");
    const { present, tell } = await import("../present.ts");
    const merged = mergeSweep(flags.shards, flags.out ?? null);
    const exitCode = await present(merged, flags.json ?? false);
    for (const [state, shards] of Object.entries(absentShards(merged.run))) {
      const names = shards.map((index) => `${index}/${merged.run.sweep!.shardCount}`);
      if (names.length > 0) tell(`loglab: ${state} shards: ${names.join(", ")}`);
    }
    return exitCode;
  },
});
