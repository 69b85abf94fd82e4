import { defineCommand, scale, texts, trialFlags, words } from "./flags.ts";

export const run = defineCommand({
  usage: "run [workload..]",
  summary: "Run presets or workload files; with none, the tour",
  flags: (command) =>
    command
      .positional("workload", {
        ...words,
        describe: "A preset, a YAML or JSON file, or an OpenMessaging Benchmark file",
      })
      .options({
        ...trialFlags,
        scale,
        replay: { ...texts, describe: "A Kafka partition, whose traffic becomes a workload" },
      }),
  examples: [
    ["loglab run", "The tour of all four engines, on this disk and a simulated hard disk"],
    ["loglab run --device hdd --scale 4", "Does it hold with four times the data?"],
    ["loglab run append --set batch=1 --set records=200k", "Without batching"],
    ["loglab run lookup --engine btree,btree:cacheBytes=4MiB", "One engine, two ways"],
    ["loglab run my-workload.yaml --duration 5s", "A long workload, shortened"],
    ["loglab run append --device real,hdd", "This disk, and a simulated hard disk"],
    ["loglab run --engine lsm,rocksdb,./my-engine.ts", "Beside a real database and your own"],
    ["loglab run --replay /var/lib/kafka/events-0", "Your own traffic"],
  ],
  async run(flags) {
    const { runWorkloads } = await import("../../experiments/run.ts");
    const { present, showPlan, terminalWatch } = await import("../present.ts");
    const { readRunFlags } = await import("../run-flags.ts");
    const { json, ...options } = readRunFlags("run", flags);
    const watch = terminalWatch((experiment) => showPlan(experiment, json));
    return present(await runWorkloads(options, watch), json);
  },
});
