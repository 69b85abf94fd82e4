import { defineCommand, engine, json, text } from "./flags.ts";

export const verify = defineCommand({
  usage: "verify",
  summary: "Hold engines to the contract, with crashes and faults",
  flags: (command) =>
    command.options({
      engine,
      seed: { ...text, default: "1", describe: "Decides every workload, option and fault" },
      duration: { ...text, describe: "The time for all engines together; 30s by default" },
      "crash-states": { ...text, describe: "A count for each engine, in place of a duration" },
      "bit-flips": { ...text, describe: "Likewise" },
      faults: { ...text, describe: "Likewise, of disk calls that fail" },
      operations: { ...text, describe: "Likewise, of operations against the model" },
      kills: { ...text, describe: "Likewise, of real processes killed" },
      only: {
        ...text,
        array: true,
        describe: "Some of contract, fault-cases, model, crashes, faults, damage, kills",
      },
      round: { ...text, describe: "Repeat one round of one check, as a failure names it" },
      "data-dir": { ...text, describe: "Where real stores go; by default the temporary folder" },
      timeout: { ...text, describe: "Fail an engine that stands still this long; 1m by default" },
      json,
    }),
  examples: [
    ["loglab verify", "All four engines, for 30 seconds"],
    ["loglab verify --engine lsm:compaction=tiered --seed 7", "One option held fixed"],
    ["loglab verify --engine ./my-engine.ts --duration 5s", "Your own engine"],
    ["loglab verify --crash-states 100k --bit-flips 10k", "The same work on any machine"],
  ],
  run: async (flags) => (await import("../../verify/verify.ts")).verifyCommand(flags),
});
