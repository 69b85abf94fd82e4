#!/usr/bin/env node

import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { InputError } from "../../workloads/input-error.ts";
import { calibrate } from "./commands/calibrate.ts";
import { claims } from "./commands/claims.ts";
import { cluster } from "./commands/cluster.ts";
import { compare } from "./commands/compare.ts";
import { completeName, completion } from "./commands/completion.ts";
import { explain } from "./commands/explain.ts";
import { exportRun } from "./commands/export.ts";
import { stacked } from "./commands/flags.ts";
import { history } from "./commands/history.ts";
import { inspect } from "./commands/inspect.ts";
import { list } from "./commands/list.ts";
import { merge } from "./commands/merge.ts";
import { micro } from "./commands/micro.ts";
import { report } from "./commands/report.ts";
import { run } from "./commands/run.ts";
import { setup } from "./commands/setup.ts";
import { startup } from "./commands/startup.ts";
import { sweep } from "./commands/sweep.ts";
import { verify } from "./commands/verify.ts";
import { exitWith } from "./exit-with.ts";
import { VERSION } from "../experiments/version.ts";

const COMMANDS = [
  run,
  list,
  setup,
  report,
  inspect,
  explain,
  verify,
  sweep,
  merge,
  calibrate,
  claims,
  compare,
  history,
  exportRun,
  micro,
  startup,
  cluster,
  completion,
];

const words = hideBin(process.argv);

const parser = yargs(words)
  .scriptName("loglab")
  .usage("Compares storage designs for a message log.\n\nUsage: $0 <command> [options]")
  .parserConfiguration({ "greedy-arrays": false, "dot-notation": false, "boolean-negation": false })
  .command(COMMANDS)
  .example(
    stacked([
      ["loglab run", "The tour of all four designs, in about a minute"],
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
