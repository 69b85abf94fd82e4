import { defineCommand, text, trialFlags } from "./flags.ts";

const { engine, seed, out, timeout, json } = trialFlags;

export const startup = defineCommand({
  usage: "startup [name..]",
  summary: "Time opening a store and recovering from a crash, with hyperfine",
  flags: (command) =>
    command
      .positional("name", {
        type: "string",
        array: true,
        describe: "Any part of warm-open, cold-open or recovery; by default all",
      })
      .options({
        engine,
        records: { ...text, default: "10k,250k", describe: "The sizes of the stores" },
        repeat: { ...text, default: "5", describe: "Timed runs of each engine at each size" },
        seed: { ...seed, describe: "Decides every record" },
        "data-dir": trialFlags["data-dir"],
        out,
        timeout,
        json,
      }),
  examples: [
    ["loglab startup", "The four designs, on a small store and a large one"],
    ["loglab startup recovery --records 100k,2M", "How recovery grows with the store"],
    ["loglab startup open --engine btree,lmdb,./my-engine.ts", "Beside others' engines"],
  ],
  run: async (flags) =>
    (await import("../../experiments/startup/startup-command.ts")).startupCommand(flags),
});
