import { defineCommand, json, text } from "./flags.ts";

const file = { ...text, describe: "The history; by default results/history.jsonl" } as const;

const add = defineCommand({
  usage: "add <run>",
  summary: "Append a run's results to the history",
  flags: (command) =>
    command
      .positional("run", { type: "string", demandOption: true, describe: "A run folder" })
      .options({
        file,
        commit: { ...text, describe: "What the run measured; by default the commit it recorded" },
        json,
      }),
  examples: [
    ["loglab history add my-run", "Under the commit that it ran at"],
    ["loglab history add my-run --commit v1.4.0", "Names its commit, or corrects it"],
  ],
  run: async (flags) =>
    (await import("../../experiments/history/add-command.ts")).addCommand(flags),
});

const show = defineCommand({
  usage: "show [words..]",
  summary: "Print the change points, and write the trend page",
  flags: (command) =>
    command
      .positional("words", {
        type: "string",
        array: true,
        describe: "Only the series that have all of these in their names",
      })
      .options({
        file,
        branch: {
          ...text,
          describe: "The line of commits to follow; by default the one through HEAD",
        },
        out: { ...text, describe: "The trend page; by default beside the history, as .html" },
        force: { type: "boolean", describe: "Replace a file that is not a trend page" },
        json,
      }),
  examples: [
    ["loglab history show", "Also writes results/history.html"],
    ["loglab history show btree throughput", "One engine's rates"],
  ],
  run: async (flags) =>
    (await import("../../experiments/history/show-command.ts")).showCommand(flags),
});

export const history = defineCommand({
  usage: "history",
  summary: "Follow results from commit to commit",
  flags: (command) =>
    command
      .command([add, show])
      .demandCommand(1, "Name what to do: history add RUN, or history show"),
  examples: [
    ["loglab history add my-run", "Appends to results/history.jsonl"],
    ["loglab history show", "Names the commits that changed a result"],
  ],
  run: () => Promise.reject(new Error("yargs runs add or show, and refuses anything else")),
});
