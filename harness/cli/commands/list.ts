import { EXIT } from "../exit-codes.ts";
import { defineCommand, json } from "./flags.ts";

export const list = defineCommand({
  usage: "list",
  summary: "List the engines with their options, the workloads, devices and claims",
  flags: (command) => command.options({ json }),
  examples: [["loglab list", "What there is to run"]],
  async run(flags) {
    const { renderTerminal } = await import("../../../report/writers/terminal.ts");
    const { listAll, listArticle } = await import("../../experiments/list.ts");
    console.log(flags.json ? JSON.stringify(listAll(), null, 2) : renderTerminal(listArticle()));
    return EXIT.done;
  },
});
