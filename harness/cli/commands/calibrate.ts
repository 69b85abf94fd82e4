import { parse, resolve } from "node:path";
import { EXIT } from "../exit-codes.ts";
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
  async run(flags) {
    const { renderTerminal } = await import("../../../report/writers/terminal.ts");
    const { escapeText } = await import("../../../results/format.ts");
    const { calibrationArticle } = await import("../../experiments/calibrate/article.ts");
    const experiment = await import("../../experiments/calibrate/calibrate.ts");
    const { interruptionSignal } = await import("../../experiments/experiment.ts");
    const { printJson, tell } = await import("../present.ts");
    const mayOverwrite = flags.force === true;
    const dataDir = flags.dataDir ?? ".";
    const path = resolve(experiment.profilePath(flags.out ?? null, mayOverwrite));
    const name = escapeText(parse(path).name).trim().slice(0, 100) || "calibrated";
    const signal = interruptionSignal();
    const opening = `Calibrating the disk of ${resolve(dataDir)}. This takes a minute or two.`;
    const watch = {
      signal,
      onStart: () => tell(opening),
      onActivity: (activity: string) => tell(`  ${activity}`),
    };
    try {
      const result = await experiment.calibrate({ name, dataDir }, watch);
      // Shown first, so that a file that cannot be written does not take the results with it.
      if (flags.json) printJson({ path, ...result });
      else console.log(renderTerminal(calibrationArticle(result, path)));
      experiment.saveProfile(path, result.profile, mayOverwrite);
      return EXIT.done;
    } catch (error) {
      if (!signal.aborted) throw error;
      tell("Interrupted. No profile was written, and the probes' files are removed.");
      return EXIT.couldNotFinish;
    }
  },
});
