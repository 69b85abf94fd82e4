import { resolve } from "node:path";
import type { Problem } from "../../../results/history/entry.ts";
import { EXIT } from "../exit-codes.ts";
import { defineCommand, json, text, words } from "./flags.ts";

const DEFAULT_HISTORY = "results/history.jsonl";
const MOST_PRINTED_PROBLEMS = 10;

const file = { ...text, describe: `The history; by default ${DEFAULT_HISTORY}` } as const;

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
  async run(flags) {
    const { print, printJson } = await import("../present.ts");
    const { addToHistory, addedJson, addedSentence } = await import(
      "../../experiments/history/history.ts"
    );
    const options = {
      run: flags.run,
      file: flags.file ?? DEFAULT_HISTORY,
      commit: flags.commit ?? null,
    };
    const added = addToHistory(options);
    await warnOfProblems(options.file, added.problems);
    if (flags.json) printJson(addedJson(options, added));
    else
      print([
        { kind: "paragraph", text: addedSentence(options, added) },
        { kind: "caveats", items: added.notes },
      ]);
    return EXIT.done;
  },
});

const show = defineCommand({
  usage: "show [words..]",
  summary: "Print the change points, and write the trend page",
  flags: (command) =>
    command
      .positional("words", {
        ...words,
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
        "fail-on-new": {
          type: "boolean",
          describe: "Exit with 1 if the newest commit shows a step for the worse",
        },
        json,
      }),
  examples: [
    ["loglab history show", "Also writes results/history.html"],
    ["loglab history show btree throughput", "One engine's rates"],
  ],
  async run(flags) {
    const { print, printJson } = await import("../present.ts");
    const { showHistory, trendsJson } = await import("../../experiments/history/history.ts");
    const { historyBlocks } = await import("../../../report/history/article.ts");
    const file = flags.file ?? DEFAULT_HISTORY;
    const { trends, article, page, problems } = await showHistory({
      file,
      words: flags.words ?? [],
      branch: flags.branch ?? null,
      out: flags.out ?? null,
      force: flags.force ?? false,
    });
    await warnOfProblems(file, problems);
    if (flags.json) printJson({ file: resolve(file), page, ...trendsJson(trends), problems });
    else print([...historyBlocks(article), { kind: "paragraph", text: `Trends: ${page}` }]);
    const hasNew = trends.changePoints.some(
      ({ isNew, direction }) => isNew && direction === "worse",
    );
    return flags.failOnNew && hasNew ? EXIT.finding : EXIT.done;
  },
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

async function warnOfProblems(path: string, problems: readonly Problem[]): Promise<void> {
  const { tell } = await import("../present.ts");
  const lines = problems
    .slice(0, MOST_PRINTED_PROBLEMS)
    .map(({ line, message }) => `${path}:${line}: ${message}.`);
  if (problems.length > lines.length)
    lines.push(`and ${problems.length - lines.length} more such lines.`);
  for (const line of lines) tell(`loglab: ${line}`);
}
