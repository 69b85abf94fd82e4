import { defineCommand, json, gateFlags, text, texts } from "./flags.ts";

export const compare = defineCommand({
  usage: "compare [base] [head]",
  summary: "Gate a change: compare two runs, two engines, two commits or a baseline",
  flags: (command) =>
    command
      .positional("base", { type: "string", describe: "A run folder, or an engine as in --engine" })
      .positional("head", { type: "string", describe: "The same, after the change" })
      .options({
        ...gateFlags,
        format: { ...text, describe: "table (the default), markdown, json or junit" },
        git: { ...text, describe: "BASE..HEAD: compare --engine as each of two commits has it" },
        build: { ...text, describe: "With --git, a shell command to run in each work tree" },
        engine: { ...texts, describe: "The engine of --git, --baseline or --self-test" },
        baseline: { ...text, describe: "A file of counts to hold the present code to" },
        accept: { type: "boolean", describe: "Write the present counts to --baseline" },
        "self-test": { type: "boolean", describe: "Measure the gate itself, on this machine" },
        rounds: { ...text, describe: "With --self-test, comparisons of each case" },
        plant: {
          ...texts,
          describe: "With --self-test, some of none, 15%, sync, bytes=6%, ladder",
        },
        out: {
          ...text,
          describe: "A run folder for the trials and a report; by default none is kept",
        },
        json,
      }),
  examples: [
    ["loglab compare ./old.ts ./new.ts", "Two engines, taking turns"],
    ["loglab compare --git main..HEAD --build make --engine exec:./log", "Two commits"],
    ["loglab compare lsm lsm:cacheBytes=4MiB --out my-run", "Keep the trials, with a report"],
    ["loglab compare runs/before runs/after --fail-over bytes_written=0%", "Two stored runs"],
    ["loglab compare --baseline counts.yaml --accept --engine ./log.ts", "Record the counts"],
    ["loglab compare --baseline counts.yaml --format markdown", "Hold the code to them"],
    ["loglab compare --self-test --engine ./log.ts", "How far can the gate be trusted here?"],
  ],
  run: async (flags) => (await import("../compare.ts")).runCompare(flags),
});
