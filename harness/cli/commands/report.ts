import { defineCommand, json, text } from "./flags.ts";

export const report = defineCommand({
  usage: "report <run>",
  summary: "Draw a stored run's report again, or export its figures",
  flags: (command) =>
    command
      .positional("run", { type: "string", demandOption: true, describe: "A run folder" })
      .options({
        format: { ...text, describe: "Any of html (the default), md, svg, png and vega-lite" },
        theme: { ...text, describe: "Of exported figures: light (the default), dark or both" },
        out: { ...text, describe: "Where to write; by default the run folder" },
        json,
      }),
  examples: [
    ["loglab report my-run", "Rewrites my-run/report.html"],
    ["loglab report my-run --format png --theme dark", "Figures for dark slides"],
    ["loglab report my-run --format md --out blog/logs", "A post with its figures"],
  ],
  run: async (flags) => (await import("../report-command.ts")).reportCommand(flags),
});
