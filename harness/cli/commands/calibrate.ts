import { defineCommand, json, text } from "./flags.ts";

export const calibrate = defineCommand({
  usage: "calibrate",
  summary: "Measure a disk, write its profile, and show how well that predicts it",
  flags: (command) =>
    command.options({
      "data-dir": { ...text, describe: "A folder on the disk; by default the current one" },
      out: { ...text, describe: "The profile's file; by default a new calibrated.yaml" },
      force: { type: "boolean", describe: "Replace the file that --out names" },
      json,
    }),
  examples: [
    ["loglab calibrate --data-dir /mnt/ssd --out ssd.yaml", "Profile another disk"],
    ["loglab run append --device ssd.yaml", "Then simulate it anywhere"],
  ],
  run: async (flags) =>
    (await import("../../experiments/calibrate/calibrate-command.ts")).calibrateCommand(flags),
});
