import { defineCommand, json, trialFlags } from "./flags.ts";

export const merge = defineCommand({
  usage: "merge <shards..>",
  summary: "Join the shards of a sweep into one run folder",
  flags: (command) =>
    command
      .positional("shards", {
        type: "string",
        array: true,
        demandOption: true,
        describe: "Their run folders",
      })
      .options({ out: trialFlags.out, json }),
  examples: [["loglab merge shard-* --out whole", "After loglab sweep --shard I/N --out shard-I"]],
  run: async (flags) => (await import("../merge-command.ts")).mergeCommand(flags),
});
