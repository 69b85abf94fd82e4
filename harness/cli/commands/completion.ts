// What Tab offers where a name is expected. yargs completes the commands and the flags.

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

type Names = () => Promise<readonly string[]>;

const workloads: Names = async () =>
  (await import("../../../workloads/presets.ts")).WORKLOAD_FILES.builtIn.names;
const engines: Names = async () => (await import("../../trial/designs.ts")).KNOWN_NAMES;
const devices: Names = async () => [
  "real",
  ...(await import("../../devices/load-profile.ts")).listProfiles().map(({ name }) => name),
];

const AFTER_FLAG = new Map<string, Names>([
  ["--engine", engines],
  ["--device", devices],
  ["--workload", workloads],
]);
const AFTER_COMMAND = new Map<string, Names>([
  ["run", workloads],
  ["sweep", workloads],
  ["compare", engines],
  [
    "claims",
    async () => (await import("../../experiments/claims/registry.ts")).CLAIMS.map(({ id }) => id),
  ],
  [
    "cluster",
    async () => [
      "plan",
      ...(await import("../../experiments/cluster/scenario.ts")).SCENARIO_FILES.builtIn.names,
    ],
  ],
]);
const AFTER_FORMAT = new Map<string, Names>([
  ["report", async () => (await import("../../../report/export/files.ts")).FORMATS],
  ["compare", async () => (await import("../compare.ts")).FORMATS],
  ["export", async () => (await import("./export.ts")).FORMATS],
]);
/** The flags of those commands that take no value, so that a name may follow. */
const SWITCHES = ["--json", "--quick", "--dry-run"];

/**
 * `words` run from the program's name to the word being typed. Null leaves the answer to yargs, and
 * an empty list leaves it to the shell, which offers files.
 */
export async function completeName(words: readonly string[]): Promise<string[] | null> {
  const [previous = "", current = ""] = words.slice(-2);
  if (words.length <= 2 || current.startsWith("-") || previous === "history") return null;
  const names = namesAfter(previous, words[1]!);
  const listSoFar = current.slice(0, current.lastIndexOf(",") + 1);
  return ((await names?.()) ?? [])
    .map((name) => listSoFar + name)
    .filter((word) => word.startsWith(current));
}

function namesAfter(previous: string, command: string): Names | undefined {
  if (previous === "--format") return AFTER_FORMAT.get(command);
  const isValue = previous.startsWith("--") && !SWITCHES.includes(previous);
  return isValue ? AFTER_FLAG.get(previous) : AFTER_COMMAND.get(command);
}
