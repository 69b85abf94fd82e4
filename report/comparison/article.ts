// A comparison as an article. A terminal and a comment on a pull request show the same verdict and
// tables, without the figure.

import type { Change, Comparison } from "../../results/comparison/comparison.ts";
import { type Metric, PERCENTILES } from "../../results/metrics.ts";
import type { Run } from "../../results/run.ts";
import type { Article, Block, Row, Table } from "../article.ts";
import { withCaptions } from "../charts/caption.ts";
import { counted } from "../prose.ts";
import { methodSection, repeatSection, warningsSection } from "../sections/closing.ts";
import { changesFigures } from "./changes-figure.ts";
import {
  byWorkload,
  changeName,
  failureSentence,
  figuresOf,
  functionsSentence,
  headline,
  tally,
} from "./wording.ts";

const COLUMNS = ["verdict", "base", "head", "change", "interval", "limit"];
/** Columns as wide as their text, since seven of a fixed width would not fit a page. */
const PAGE_TABLE = { style: "scoreboard" } as const;
/** For each of a comment's two parts, which keeps it under GitHub's 65,536 characters. */
const MOST_COMMENT_ROWS = 150;
/** Shown even where they are not gated. */
const MAIN_TIMINGS: readonly Metric[] = [
  "throughput",
  "throughput_durable",
  "sustainable_rate",
  "latency_p50",
  "latency_p99",
];
/** A row whose figures are further apart than this factor looks like a mistake. */
const MOST_UNEXPLAINED_GAP = 1.05;

const METHOD = [
  "A metric has regressed if its whole interval is beyond its limit, and has passed if its whole interval is within. Anything else is undecided. An exact count needs no interval.",
  "A timing that is not gated has a plain 95% interval. Those that are gated share a 5% risk of a false alarm.",
];
const PAIRED_METHOD =
  "A pair is a trial of each side, in two processes that take short turns at the same operations. A timing's change is the trimmed mean of the pairs' ratios. It is looked at after set numbers of pairs, and an alarm stands only if pairs in new processes confirm it. Writes and syncs are counted from system calls, and instructions by Valgrind, in passes that are not timed.";

export function comparisonArticle(run: Run, comparison: Comparison): Article {
  const workloads = [...new Set(run.workloads.map(({ baseName }) => baseName))].join(", ");
  const figures = withCaptions(changesFigures(run, comparison.changes), run, workloads);
  return {
    title: headline(comparison),
    date: run.startedAt,
    opening: verdictBlocks(comparison),
    sections: [
      {
        id: "changes",
        title: "Changes",
        blocks: [{ kind: "figures", figures }, ...changeBlocks(comparison)],
      },
      warningsSection(run),
      repeatSection(run),
      methodSection(comparison.pairs === null ? METHOD : [PAIRED_METHOD, ...METHOD]),
    ],
  };
}

export function comparisonComment(comparison: Comparison): Pick<Article, "title" | "opening"> {
  const opening = [...verdictBlocks(comparison), ...changeBlocks(comparison, MOST_COMMENT_ROWS)];
  return { title: headline(comparison), opening };
}

/** A terminal can fold nothing, and is read from its last line. */
export function comparisonBlocks(comparison: Comparison): Block[] {
  // A regression ends the trials, so the timings beside it have had no chance to be decided.
  const isCutShort = ({ verdict, isExact }: Change) =>
    comparison.verdict === "regressed" &&
    comparison.pairs === 1 &&
    !isExact &&
    verdict !== "regressed";
  const shown = comparison.changes.filter(
    (change) => isWorthShowing(change) && !isCutShort(change),
  );
  return [
    ...tables(shown, Infinity),
    ...noteBlocks(comparison),
    ...verdictBlocks(comparison),
    { kind: "heading", text: headline(comparison) },
  ];
}

function verdictBlocks(comparison: Comparison): Block[] {
  const { base, head, failures, changes, unchecked = [] } = comparison;
  return [
    { kind: "paragraph", text: `From ${base} to ${head}. ${tally(comparison)}` },
    ...caveats([
      ...failures.map(failureSentence),
      ...changes.flatMap((change) => functionsSentence(change) ?? []),
      ...unchecked.map((sentence) => `Not checked: ${sentence}`),
    ]),
  ];
}

/** What decided the verdict, then the rest folded, then the notes. */
function changeBlocks(comparison: Comparison, mostRows = Infinity): Block[] {
  const shown = comparison.changes.filter(isWorthShowing);
  const isUndecided = comparison.verdict !== "regressed";
  const isLeading = ({ verdict, canOnlyAlarm }: Change) =>
    verdict === "regressed" ||
    verdict === "accepted" ||
    (verdict === "undecided" && isUndecided && !canOnlyAlarm);
  const others = shown.filter((change) => !isLeading(change));
  const blocks = tables(shown.filter(isLeading), mostRows, PAGE_TABLE);
  if (others.length > 0) {
    const summary = counted(others.length, "other metric");
    blocks.push({ kind: "details", summary, blocks: tables(others, mostRows, PAGE_TABLE) });
  }
  return [...blocks, ...noteBlocks(comparison)];
}

function noteBlocks({ changes, notes }: Comparison): Block[] {
  const explanations = changes.filter(isWorthShowing).some(seemsAtOdds)
    ? [
        "A percentile's base and head are those of all calls together, and its change is that of a typical trial. They differ here because it varied from trial to trial.",
      ]
    : [];
  return caveats([...notes, ...explanations].map((note) => `Note: ${note}`));
}

function tables(changes: Change[], mostRows: number, look: Pick<Table, "style"> = {}): Block[] {
  const rank = ({ verdict }: Change) => (verdict === "regressed" ? 0 : 1);
  const kept = changes.toSorted((left, right) => rank(left) - rank(right)).slice(0, mostRows);
  const blocks = [...byWorkload(kept)].flatMap(([title, own]): Block[] => [
    { kind: "heading", text: title },
    {
      kind: "table",
      ...look,
      corner: "metric",
      columns: COLUMNS,
      groups: [{ rows: own.map(rowOf) }],
    },
  ]);
  if (kept.length === changes.length) return blocks;
  const text = `${counted(changes.length - kept.length, "more row")} can be had with --format json.`;
  return [...blocks, { kind: "paragraph", text }];
}

function rowOf(change: Change): Row {
  const { base, head, moved, range, limit } = figuresOf(change);
  const word = change.verdict === "not-gated" ? "" : change.verdict;
  const verdict = word === "regressed" ? ({ strong: word, verdict: "fails" } as const) : word;
  const cells = [verdict, base, head, moved, range, limit].map((text) => ({ text }));
  return { head: changeName(change), cells };
}

function caveats(items: string[]): Block[] {
  return items.length === 0 ? [] : [{ kind: "caveats", items }];
}

/** What a reader needs of the several hundred: the timings that matter, and counts that changed. */
function isWorthShowing(change: Change): boolean {
  const { isExact, limit, operation, metric, base, head } = change;
  if (isExact) return base !== head && (limit !== null || !isMinorTiming(change));
  if (limit !== null) return true;
  if (operation === null) return metric === "bytes_written" && Boolean(base || head);
  return operation === "open" ? metric === "duration" : MAIN_TIMINGS.includes(metric);
}

function isMinorTiming({ operation, metric, unit }: Change): boolean {
  return operation === null ? unit === "ms" : !MAIN_TIMINGS.includes(metric);
}

function seemsAtOdds({ metric, base, head, change }: Change): boolean {
  if (!(metric in PERCENTILES) || !base || !head || change === null) return false;
  return Math.abs(Math.log(head / base) - Math.log1p(change)) > Math.log(MOST_UNEXPLAINED_GAP);
}
