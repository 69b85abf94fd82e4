import { defineCommand, json } from "./flags.ts";

export const list = defineCommand({
  usage: "list",
  summary: "List the engines with their options, the workloads, devices and claims",
  flags: (command) => command.options({ json }),
  examples: [["loglab list", "What there is to run"]],
  run: async (flags) => (await import("../list-command.ts")).listCommand(flags),
});
