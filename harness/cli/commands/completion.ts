import yargs from "yargs";
import { EXIT } from "../exit-codes.ts";
import { defineCommand } from "./flags.ts";

export const completion = defineCommand({
  usage: "completion",
  summary: "Print a Tab completion script for bash or zsh, whichever $SHELL names",
  flags: (command) => command,
  examples: [
    ["loglab completion >> ~/.bashrc", "For bash"],
    ["loglab completion >> ~/.zshrc", "For zsh, after compinit"],
  ],
  async run() {
    yargs().scriptName("loglab").showCompletionScript();
    return EXIT.done;
  },
});
