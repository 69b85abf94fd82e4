import { EXIT } from "../exit-codes.ts";
import { defineCommand, json, text } from "./flags.ts";

export const lab = defineCommand({
  usage: "lab",
  summary: "Write the lab: the engines, live in a browser, as one file",
  flags: (command) =>
    command.options({
      out: { ...text, describe: "The file to write; lab.html by default" },
      force: { type: "boolean", describe: "Replace a file that holds something else" },
      json,
    }),
  examples: [["loglab lab --out lab.html", "Open it from disk, or put it on any static host"]],
  async run({ out = "lab.html", force = false, json }) {
    const { printJson, printLine } = await import("../present.ts");
    const { writeLab } = await import("../../experiments/lab.ts");
    writeLab(out, force);
    if (json) printJson({ files: [out] });
    else printLine(`Wrote ${out}. Open it in a browser; it needs no network.`);
    return EXIT.done;
  },
});
