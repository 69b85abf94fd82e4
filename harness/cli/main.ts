#!/usr/bin/env node
// Commands are imported only when they run, so that `--help` loads no engine and no chart.

import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { InputError } from "../../workloads/input-error.ts";
import { EXIT } from "./exit-codes.ts";
import { VERSION } from "./version.ts";

// Numbers are read as text, because yargs turns a mistyped one into NaN without a word.
const text = { type: "string", requiresArg: true } as const;
const json = { type: "boolean", describe: "Print only JSON on standard output" } as const;

const parser = yargs(hideBin(process.argv))
  .scriptName("loglab")
  .usage("Compares storage designs for a message log.\n\nUsage: $0 <command> [options]")
  .parserConfiguration({ "greedy-arrays": false, "dot-notation": false, "boolean-negation": false })
  .command(
    "run [workload..]",
    "Run presets or workload files; with none, the tour",
    (command) =>
      command
        .positional("workload", {
          type: "string",
          array: true,
          describe: "A preset, a YAML or JSON file, or an OpenMessaging Benchmark file",
        })
        .options({
          engine: { ...text, array: true, describe: "a,b:option=value:label=name; may repeat" },
          set: { ...text, array: true, describe: "key=value, to change a workload; may repeat" },
          duration: { ...text, describe: "Fit each trial into this time, such as 5s" },
          repeat: { ...text, default: "5", describe: "Trials for each engine" },
          seed: { ...text, default: "1", describe: "Decides every record and lookup" },
          device: { ...text, default: "real", choices: ["real"], describe: "What times the I/O" },
          "data-dir": { ...text, describe: "The disk under test; by default the run folder's" },
          out: { ...text, describe: "The run folder; by default a new one under results/runs" },
          timeout: { ...text, default: "2m", describe: "Fail a trial that stands still this long" },
          json,
        })
        .example("$0 run", "The tour of all four engines")
        .example("$0 run append --set batch=1 --set records=200k", "Without batching")
        .example("$0 run lookup --engine btree,btree:cacheBytes=4MiB", "One engine, two ways")
        .example("$0 run my-workload.yaml --duration 5s", "A long workload, shortened"),
    async (flags) => {
      const { runCommand } = await import("./run-command.ts");
      process.exitCode = await runCommand(flags);
    },
  )
  .command(
    "list",
    "List the engines with their options, and the workloads",
    (command) => command.options({ json }).example("$0 list", "What there is to run"),
    async (flags) => {
      const { listCommand } = await import("./list-command.ts");
      listCommand(flags);
    },
  )
  .command(
    "report <run>",
    "Draw a stored run's report again",
    (command) =>
      command
        .positional("run", { type: "string", demandOption: true, describe: "A run folder" })
        .example("$0 report my-run", "Rewrites my-run/report.html"),
    async (flags) => {
      const { reportCommand } = await import("./report-command.ts");
      await reportCommand(flags.run);
    },
  )
  .demandCommand(1, "Name a command: run, list or report")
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
