import { median } from "simple-statistics";
import type { Machine } from "../../../../results/run.ts";
import { plural, shareText, timeText } from "../../../../workloads/quantity-text.ts";
import { printable, table } from "../../../../report/writers/terminal.ts";
import type { Format } from "../compare-flags.ts";
import { markdownTable, plain } from "../output/markdown.ts";
import { percent } from "../output/wording.ts";
import { countOf, type Score, smallestCaught, targetOf } from "../self-test-cases.ts";

const FORMAT_VERSION = 1;
const COLUMNS = ["planted", "target", "", "rounds", "alarms", "passed", "inconclusive"];

interface Circumstances {
  engine: string;
  workloads: string[];
  set: string[];
  budgetMs: number;
  limit: number;
  machine: Machine;
  isFinished: boolean;
}

/** `--format json` prints exactly this. */
export function selfTestResult(scores: readonly Score[], circumstances: Circumstances) {
  const cases = scores
    .filter(({ outcomes }) => outcomes.length > 0)
    .map((score) => ({
      name: score.name,
      target: targetOf(score)?.text ?? null,
      isMet: targetOf(score)?.isMet ?? null,
      rounds: score.outcomes.length,
      caught: countOf(score, "caught"),
      falseAlarms: countOf(score, "alarm"),
      passed: countOf(score, "passed"),
      inconclusive: countOf(score, "inconclusive"),
      medianChange: score.changes.length === 0 ? null : median(score.changes),
      medianSeconds: median(score.seconds),
      longestSeconds: Math.max(...score.seconds),
    }));
  const smallestSlowdownCaught = smallestCaught(scores);
  return { formatVersion: FORMAT_VERSION, ...circumstances, cases, smallestSlowdownCaught };
}

export function renderSelfTest(
  result: ReturnType<typeof selfTestResult>,
  format: Exclude<Format, "junit">,
): string {
  if (format === "json") return JSON.stringify(result, null, 2);
  const { engine, workloads, set, limit, budgetMs, machine, smallestSlowdownCaught } = result;
  const rows = [
    [...COLUMNS, "change seen", "median time", "longest"],
    ...result.cases.map((each) => [
      each.name,
      each.target ?? "",
      each.isMet === null ? "" : each.isMet ? "met" : "missed",
      ...[each.rounds, each.caught + each.falseAlarms, each.passed, each.inconclusive].map(String),
      each.medianChange === null ? "" : percent(each.medianChange),
      ...[each.medianSeconds, each.longestSeconds].map((seconds) => `${Math.round(seconds)} s`),
    ]),
  ];
  const opening =
    `For ${engine} on ${[...workloads, ...set].join(", ")}, with a limit of ${shareText(limit)} and a budget of ${timeText(budgetMs)}. ` +
    `${machine.cpu}, ${plural(machine.cores, "core")}, ${machine.fileSystem}, Node ${machine.node}.`;
  const closing = [
    smallestSlowdownCaught !== null &&
      `The smallest slowdown caught 9 times in 10: ${shareText(smallestSlowdownCaught)}.`,
    !result.isFinished && "It was stopped early; these are the rounds that had ended.",
  ].filter((line) => line !== false);
  const numbersFrom = COLUMNS.indexOf("rounds");
  const parts =
    format === "markdown"
      ? [plain(opening), markdownTable(rows, numbersFrom)]
      : [printable(opening), table(rows, { numbersFrom })];
  return [...parts, ...closing].join("\n\n");
}
