import { defineCommand, json, text } from "./flags.ts";

export const exportRun = defineCommand({
  usage: "export <run>",
  summary: "Write a run's results for another tool",
  flags: (command) =>
    command
      .positional("run", { type: "string", demandOption: true, describe: "A run folder" })
      .options({
        format: { ...text, describe: "github-action-benchmark, bencher or csv" },
        out: {
          ...text,
          describe:
            "A file, in place of standard output; for github-action-benchmark a folder, " +
            "by default the run folder",
        },
        force: { type: "boolean", describe: "Replace a file that holds something else" },
        json,
      }),
  examples: [
    ["loglab export my-run --format csv", "The trials combined, with intervals"],
    ["loglab export my-run --format bencher --out bmf.json", "For bencher run --file"],
    ["loglab export my-run --format github-action-benchmark", "A file for each direction"],
  ],
  run: async (flags) =>
    (await import("../../experiments/export/export-command.ts")).exportCommand(flags),
});
