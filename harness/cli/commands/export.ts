import { InputError } from "../../../workloads/input-error.ts";
import { EXIT } from "../exit-codes.ts";
import { defineCommand, json, text } from "./flags.ts";

export const FORMATS = ["github-action-benchmark", "bencher", "csv"] as const;
const FORMAT_CHOICES = "github-action-benchmark, bencher or csv";

export const exportRun = defineCommand({
  usage: "export <run>",
  summary: "Write a run's results for another tool",
  flags: (command) =>
    command
      .positional("run", { type: "string", demandOption: true, describe: "A run folder" })
      .options({
        format: { ...text, describe: FORMAT_CHOICES },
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
  async run(flags) {
    const format = formatOf(flags.format ?? null);
    const out = flags.out ?? null;
    if (format === "csv" && flags.json && out === null)
      throw new InputError("--json keeps CSV off standard output. Name a file with --out.");
    const { printJson, printLine, tell } = await import("../present.ts");
    const { exportRun } = await import("../../experiments/export/export.ts");
    const { text, files, notes } = exportRun({
      run: flags.run,
      format,
      out,
      force: flags.force ?? false,
    });
    if (text !== null) console.log(text.replace(/\n$/, ""));
    else if (flags.json) printJson({ files });
    else for (const path of files) printLine(`Wrote ${path}`);
    for (const note of notes) tell(`loglab: ${note}`);
    return EXIT.done;
  },
});

function formatOf(word: string | null): (typeof FORMATS)[number] {
  const format = FORMATS.find((each) => each === word?.trim().toLowerCase());
  if (format !== undefined) return format;
  const fault = word === null ? "and is required" : `not ${JSON.stringify(word)}`;
  throw new InputError(`--format takes ${FORMAT_CHOICES}, ${fault}.`);
}
