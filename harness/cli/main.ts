#!/usr/bin/env node

import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { InputError } from "../../workloads/input-error.ts";
import { list } from "./definitions/list.ts";
import { report } from "./definitions/report.ts";
import { run } from "./definitions/run.ts";
import { EXIT } from "./exit-codes.ts";
import { VERSION } from "./version.ts";

const COMMANDS = [run, list, report];

const parser = yargs(hideBin(process.argv))
  .scriptName("loglab")
  .usage("Compares storage designs for a message log.\n\nUsage: $0 <command> [options]")
  .parserConfiguration({ "greedy-arrays": false, "dot-notation": false, "boolean-negation": false })
  .command(COMMANDS)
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

// A reader that leaves early, as `head` does, is no reason to lose a run.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await parser.parseAsync();
} catch (error) {
  const isBadInput = error instanceof InputError;
  // Errors from the operating system explain themselves; anything else is our bug, and needs its trace.
  const isExplained = isBadInput || (error instanceof Error && "code" in error);
  console.error("loglab:", isExplained ? error.message : error);
  process.exitCode = isBadInput ? EXIT.badInput : EXIT.couldNotFinish;
}
