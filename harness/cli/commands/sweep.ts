import { defineCommand, text, trialFlags } from "./flags.ts";

export const sweep = defineCommand({
  usage: "sweep [workload]",
  summary: "Run a workload over a grid of parameters, and map which design wins where",
  flags: (command) =>
    command
      .positional("workload", { type: "string", describe: "A preset or a workload file" })
      .options({
        vary: {
          ...text,
          array: true,
          describe: "name=a,b,c: a workload key, an engine option, device or cache; may repeat",
        },
        ...trialFlags,
        // Without a default, so that a seed given with --resume can be told from none.
        seed: {
          ...text,
          describe: trialFlags.seed.describe,
          defaultDescription: trialFlags.seed.default,
        },
        resume: {
          type: "string",
          describe: "Go on with a stopped sweep: that of --out, or of this folder",
        },
        shard: { ...text, describe: "I/N: run only the Ith of N parts, for loglab merge" },
        "dry-run": { type: "boolean", describe: "Only state the trials and the time" },
      }),
  examples: [
    ["loglab sweep append --vary batch=1,10,100 --set records=100k", "What batching buys"],
    [
      "loglab sweep lookup --vary indexIntervalBytes=512,4KiB,64KiB --vary device=hdd,nvme",
      "An option, on two devices",
    ],
    ["loglab sweep --resume my-sweep", "Go on after an interruption"],
  ],
  run: async (flags) => (await import("../sweep-command.ts")).sweepCommand(flags),
});
