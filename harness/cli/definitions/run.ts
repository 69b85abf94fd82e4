import { defineCommand, trialFlags } from "./flags.ts";

export const run = defineCommand({
  usage: "run [workload..]",
  summary: "Run presets or workload files; with none, the tour",
  flags: (command) =>
    command
      .positional("workload", {
        type: "string",
        array: true,
        describe: "A preset, a YAML or JSON file, or an OpenMessaging Benchmark file",
      })
      .options({ ...trialFlags, repeat: { ...trialFlags.repeat, default: "5" } })
      .example("$0 run", "The tour of all four engines")
      .example("$0 run append --set batch=1 --set records=200k", "Without batching")
      .example("$0 run lookup --engine btree,btree:cacheBytes=4MiB", "One engine, two ways")
      .example("$0 run my-workload.yaml --duration 5s", "A long workload, shortened"),
  run: async (flags) => (await import("../run-command.ts")).runCommand(flags),
});
