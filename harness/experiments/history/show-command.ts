import { dirname, resolve } from "node:path";
import { historyArticle } from "../../../report/history/article.ts";
import { renderPage } from "../../../report/writers/html/page.ts";
import { seriesTitle, trendsOf } from "../../../results/history/trends.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { EXIT } from "../../cli/exit-codes.ts";
import { type Flag, single } from "../../cli/flag-values.ts";
import { printable } from "../../../report/writers/terminal.ts";
import { writeOutputs } from "../export/write-outputs.ts";
import { ancestryOf } from "./git.ts";
import { DEFAULT_HISTORY, readHistoryIfAny } from "./history-file.ts";
import { trendsJson } from "./trends-json.ts";
import { trendsText } from "./trends-text.ts";

/** Ends a trend page, so that the next one knows what it may replace. */
const SIGNATURE = "<!-- Written by loglab history show, which replaces it. -->";

interface ShowFlags {
  words?: string[] | undefined;
  file?: Flag;
  branch?: Flag;
  out?: Flag;
  force?: boolean | undefined;
  json?: boolean | undefined;
}

export async function showCommand(flags: ShowFlags): Promise<number> {
  const path = single("--file", flags.file) ?? DEFAULT_HISTORY;
  const page = resolve(single("--out", flags.out) ?? `${path.replace(/\.jsonl$/i, "")}.html`);
  const words = flags.words ?? [];
  const { entries, problems } = readHistoryIfAny(path);
  if (entries.length === 0) {
    throw new InputError(
      `There are no runs in ${path}. Add one with "loglab history add RUN", or name another history with --file.`,
    );
  }
  const branch = single("--branch", flags.branch);
  const trends = trendsOf(entries, words, ancestryOf(entries, branch, [".", dirname(path)]));
  if (trends.revisions.length === 0)
    throw new InputError(printable(`No run in ${path} is on ${branch ?? "one line of commits"}.`));
  if (trends.series.length === 0) {
    const [example] = trendsOf(entries.slice(-1)).series.map(seriesTitle);
    const hint = example === undefined ? "" : ` One is called "${example}".`;
    throw new InputError(printable(`No series in ${path} matches "${words.join(" ")}".${hint}`));
  }

  const text = `${await renderPage(historyArticle(trends, problems, words))}${SIGNATURE}\n`;
  writeOutputs([{ path: page, text }], {
    force: flags.force ?? false,
    inputs: [path],
    isOurs: (found) => found.trimEnd().endsWith(SIGNATURE),
  });
  if (flags.json)
    console.log(
      JSON.stringify({ file: resolve(path), page, ...trendsJson(trends), problems }, null, 2),
    );
  else console.log(`${trendsText(trends)}\n\nTrends: ${printable(page)}`);
  return EXIT.done;
}
