// For a comment on a pull request, or a job's summary: the verdict and its causes, with the rest folded.

import type { Change, Comparison } from "../../../../results/comparison/comparison.ts";
import { plural } from "../../../../workloads/quantity-text.ts";
import { escapeText } from "../../../../results/format.ts";
import {
  COLUMNS,
  cellsOf,
  FIRST_NUMBER_COLUMN,
  failureSentence,
  headline,
  isWorthShowing,
  notesUnderTable,
  sectionsOf,
  tally,
} from "./wording.ts";

/** For each of the two parts, which keeps a comment under GitHub's 65,536 characters. */
const MOST_ROWS = 150;
/** An underscore inside a word means nothing, and keeps the source readable. Bare URLs become links. */
const MARKUP = /[\\`*[\]<>&|#~$]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi;
/** GitHub finds mentions, issues and mail addresses after it has decoded entities, so these are parted. */
const REFERENCE = /@|(?:&#35;|\bGH-)(?=\d)/gi;
const ZERO_WIDTH_SPACE = "&#8203;";

export function markdown(comparison: Comparison): string {
  const { base, head, changes, failures } = comparison;
  const notes = notesUnderTable(comparison);
  const shown = changes.filter(isWorthShowing);
  const isLeading = ({ verdict, isExact }: Change) =>
    verdict === "regressed" || (verdict !== "not-gated" && !isExact);
  const others = shown.filter((change) => !isLeading(change));
  const parts = [
    `### loglab: ${plain(headline(comparison))}`,
    `From ${plain(base)} to ${plain(head)}. ${tally(comparison)}`,
    failures.map((failure) => `- ${plain(failureSentence(failure))}`).join("\n"),
    ...tables(shown.filter(isLeading)),
    ...(others.length === 0
      ? []
      : [
          `<details><summary>${plural(others.length, "other metric")}</summary>`,
          ...tables(others),
          "</details>",
        ]),
    notes.map((note) => `- Note: ${plain(note)}`).join("\n"),
  ];
  return parts.filter(Boolean).join("\n\n");
}

/** Takes cells that are safe already. */
export function markdownTable(rows: string[][], firstNumberColumn: number): string {
  const [header = [], ...body] = rows;
  const rule = header.map((_, column) => (column < firstNumberColumn ? "---" : "---:"));
  return [header, rule, ...body].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** For users' names and errors, anywhere but at the start of a line. */
export function plain(text: string): string {
  return escapeText(text)
    .replace(MARKUP, (character) => `&#${character.charCodeAt(0)};`)
    .replace(REFERENCE, `$&${ZERO_WIDTH_SPACE}`);
}

function tables(changes: Change[]): string[] {
  const row = (change: Change) =>
    cellsOf(change).map((cell, column) =>
      COLUMNS[column] === "verdict" && cell === "regressed" ? `**${cell}**` : plain(cell),
    );
  const rank = ({ verdict }: Change) => (verdict === "regressed" ? 0 : 1);
  const worstFirst = changes.toSorted((left, right) => rank(left) - rank(right));
  const left = changes.length - MOST_ROWS;
  return [
    ...sectionsOf(worstFirst.slice(0, MOST_ROWS)).flatMap((section) => [
      `#### ${plain(section.title)}`,
      markdownTable([COLUMNS, ...section.changes.map(row)], FIRST_NUMBER_COLUMN),
    ]),
    left > 0 ? `${plural(left, "more row")} can be had with \`--format json\`.` : "",
  ];
}
