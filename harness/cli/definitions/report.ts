import { defineCommand } from "./flags.ts";

export const report = defineCommand({
  usage: "report <run>",
  summary: "Draw a stored run's report again",
  flags: (command) =>
    command
      .positional("run", { type: "string", demandOption: true, describe: "A run folder" })
      .example("$0 report my-run", "Rewrites my-run/report.html"),
  run: async (flags) => (await import("../report-command.ts")).reportCommand(flags.run),
});
