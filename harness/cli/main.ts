#!/usr/bin/env node

import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { withoutLogins } from "../trial/logins.ts";
import { InputError } from "../../workloads/input-error.ts";
import { COMMANDS } from "./commands/registry.ts";
import { completeName } from "./commands/completion.ts";
import { stacked } from "./commands/flags.ts";
import { exitWith } from "./exit-with.ts";
import { VERSION } from "../experiments/version.ts";

const words = hideBin(process.argv);

// Any user of the machine can read a process's arguments. A title takes their place.
const shown = words.map(withoutLogins).join(" ");
if (shown !== words.join(" ")) process.title = `loglab ${shown}`;

const parser = yargs(words)
  .scriptName("loglab")
  .usage("Compares storage designs for a message log.\n\nUsage: $0 <command> [options]")
  .parserConfiguration({ "greedy-arrays": false, "dot-notation": false, "boolean-negation": false })
  .command(COMMANDS)
  .example(
    stacked([
      ["loglab run", "The tour of all four designs, in about two minutes"],
      ["loglab claims --quick", "Is Kafka's design rationale true on this machine?"],
      ["loglab run --help", "A command's flags and examples"],
    ]),
  )
  .demandCommand(1, "Name a command, such as run or list")
  .strict()
  .recommendCommands()
  .version(VERSION)
  .wrap(Math.min(100, process.stdout.columns ?? 100))
  .fail((message: string | null, error: Error | undefined) => {
    if (error !== undefined && error.name !== "YError") throw error;
    throw new InputError(
      `${message ?? error?.message}\nSee "loglab --help" and "loglab <command> --help".`,
    );
  });

await exitWith(async () => {
  if (words[0] === "--get-yargs-completions") {
    const names = await completeName(words.slice(1));
    for (const name of names ?? []) console.log(name);
    if (names !== null) return;
  }
  await parser.parseAsync();
});
