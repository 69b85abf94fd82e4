// Asks the command line's parser about a command, and runs nothing.

import yargs from "yargs";
import { COMMANDS } from "../../harness/cli/commands/registry.ts";

const ACCEPTED = new Error("accepted");

function newParser() {
  return yargs()
    .scriptName("loglab")
    .parserConfiguration({
      "greedy-arrays": false,
      "dot-notation": false,
      "boolean-negation": false,
    })
    .command(COMMANDS)
    .demandCommand(1)
    .strict()
    .wrap(null);
}

/** The parser's complaint, or null if it would run the command. */
export function refusalOf(words) {
  // Middleware comes after the checks, and before the command's own code.
  const parser = newParser().middleware(() => {
    throw ACCEPTED;
  });
  try {
    // With a callback, `--help` neither prints nor exits.
    parser.fail(false).parseSync(words, () => {});
    return null;
  } catch (error) {
    return error === ACCEPTED ? null : error.message;
  }
}

/** The examples that `--help` shows, for each command and subcommand. */
export function helpExamples(command = []) {
  let help = "";
  newParser().parseSync([...command, "--help"], (_error, _flags, output) => {
    help = output;
  });
  const linesUnder = (heading) =>
    Array.from(
      (help.split(`${heading}:\n`)[1]?.split("\n\n")[0] ?? "").matchAll(/^ {2}(\S.*?)(?: {2}|$)/gm),
      ([, line]) => line,
    );
  const subcommands = linesUnder("Commands").map((usage) => usage.split(" ")[command.length + 1]);
  return [
    ...(command.length > 0 ? [[command.join(" "), linesUnder("Examples")]] : []),
    ...subcommands.flatMap((name) => helpExamples([...command, name])),
  ];
}

export const COMMAND_NAMES = helpExamples().map(([name]) => name);
