import { InputError } from "../../../workloads/input-error.ts";
import { EXIT } from "../exit-codes.ts";
import { defineCommand, json, text, texts } from "./flags.ts";

export const report = defineCommand({
  usage: "report <run>",
  summary: "Draw a stored run's report again, or export its figures or slides",
  flags: (command) =>
    command
      .positional("run", { type: "string", demandOption: true, describe: "A run folder" })
      .options({
        format: {
          ...texts,
          describe: "Any of html (the default), md, svg, png, vega-lite and slides",
        },
        theme: { ...texts, describe: "Of figures and slides: light (the default), dark or both" },
        figure: {
          ...texts,
          describe: "Only these figures or slides, by name or by words from it; may repeat",
        },
        engine: { ...texts, describe: "Only these of the run's engines, as a,b; may repeat" },
        "no-captions": {
          type: "boolean",
          describe: "Leave out the figures' captions and the slides' notes",
        },
        out: { ...text, describe: "Where to write; by default the run folder" },
        json,
      }),
  examples: [
    ["loglab report my-run", "Rewrites my-run/report.html"],
    ["loglab report my-run --format slides", "A deck to lecture from, as one page and as PNGs"],
    ["loglab report my-run --format png --theme dark", "Figures for dark slides"],
    ["loglab report my-run --format svg --figure latency --no-captions", "Some figures, bare"],
    ["loglab report my-run --format md --out blog/logs", "A post with its figures"],
  ],
  async run(flags) {
    const { THEMES } = await import("../../../report/charts/theme.ts");
    const { FORMATS } = await import("../../../report/export/files.ts");
    const { redrawReport, writtenBlocks } = await import("../../experiments/report.ts");
    const { print, printJson } = await import("../present.ts");
    const formats = await choices("--format", flags.format ?? ["html"], FORMATS);
    const themes = await choices("--theme", flags.theme ?? ["light"], [...THEMES, "both"]);
    const written = await redrawReport({
      runFolder: flags.run,
      formats,
      themes: [...new Set(themes.flatMap((theme) => (theme === "both" ? THEMES : theme)))],
      out: flags.out ?? null,
      figures: flags.figure ?? [],
      engines: flags.engine ?? [],
      hasCaptions: !flags["no-captions"],
    });
    if (flags.json) printJson(written);
    else print(writtenBlocks(written));
    return EXIT.done;
  },
});

/** A comma list, which may also be given by repeating the flag. */
async function choices<Choice extends string>(
  name: string,
  lists: string[],
  known: readonly Choice[],
): Promise<Choice[]> {
  const { anyOf } = await import("../../../report/prose.ts");
  return lists
    .flatMap((text) => text.split(","))
    .map((word) => {
      const choice = known.find((each) => each === word.trim().toLowerCase());
      if (choice !== undefined) return choice;
      throw new InputError(`${name} takes ${anyOf(known)}, not ${JSON.stringify(word)}.`);
    });
}
