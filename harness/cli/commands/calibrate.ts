import { parse, resolve } from "node:path";
import { parseCount } from "../../../workloads/quantity-text.ts";
import { EXIT } from "../exit-codes.ts";
import { defineCommand, json, number, text } from "./flags.ts";

export const calibrate = defineCommand({
  usage: "calibrate",
  summary: "Measure a disk and the processor, write their profile, and show its error",
  flags: (command) =>
    command.options({
      "data-dir": { ...text, describe: "A folder on the disk; by default the current one" },
      out: { ...text, describe: "The profile's file; by default a new calibrated.yaml" },
      force: { type: "boolean", describe: "Replace the file that --out names" },
      repeat: { ...text, default: "3", describe: "Rounds of trials on the engines" },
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
    const rounds = number("--repeat", flags.repeat, parseCount, 1, 100)!;
    const mayOverwrite = flags.force === true;
    const dataDir = flags.dataDir ?? ".";
    const path = resolve(experiment.profilePath(flags.out ?? null, mayOverwrite));
    const name = escapeText(parse(path).name).trim().slice(0, 100) || "calibrated";
    const signal = interruptionSignal();
    const opening = `Calibrating the disk of ${resolve(dataDir)}. This takes a few minutes.`;
    const watch = {
      signal,
      onStart: () => tell(opening),
      onActivity: (activity: string) => tell(`  ${activity}`),
    };
    try {
      const result = await experiment.calibrate({ name, dataDir, rounds }, watch);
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
