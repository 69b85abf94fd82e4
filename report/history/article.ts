// A history as an article: what changed and where, then the trends. Its length has a bound,
// however many runs and series there are.

import { FOLLOWED_METRICS } from "../../results/exports/followed.ts";
import { formatShare } from "../../results/format.ts";
import { grouped } from "../../results/grouped.ts";
import type { Problem } from "../../results/history/entry.ts";
import { LARGE_STEP, SHORTEST_LEVEL, SMALLEST_STEP } from "../../results/history/steps.ts";
import type { ChangePoint, Series, Trends } from "../../results/history/trends.ts";
import type { Article, Block, Section } from "../article.ts";
import { styleEngines } from "../engine-style.ts";
import { formatWithUnit } from "../measure.ts";
import { capitalized, counted } from "../prose.ts";
import { type Line, trendFigure } from "./trend-figure.ts";
import { caveatsOf, doubtsOf, levelsText, overview, sizeText, Wording } from "./wording.ts";

const MOST_COMMITS = 20;
const MOST_ROWS = 8;
const MOST_LATEST = 12;
const MOST_CHANGE_FIGURES = 6;
const MOST_TREND_FIGURES = 18;
/** A smaller one would be a flat line. */
const SMALLEST_DRAWN_CHANGE = 0.01;
/** On each side of a change point. */
const POINTS_AROUND = 40;

const METHOD: Section = {
  id: "method",
  title: "How to read this",
  blocks: [
    {
      kind: "list",
      style: "method",
      items: [
        "Commits stand in the order that they were made. Several timings of one commit are one point, their median.",
        "Counted and simulated values are exact. Any change is a change point, unless the next commit undoes it.",
        `A measured value must move by over ${formatShare(SMALLEST_STEP)}, stay there for ${SHORTEST_LEVEL} commits, and stand clear of its own noise, allowing for the number of series and commits.`,
        `A step of over ${formatShare(LARGE_STEP)} in the newest commit is flagged at once, if it stands far clear of the noise. It may yet turn out to be a spike.`,
        "Noise blurs the edge of a step. Where other commits fit nearly as well, their range is given.",
        "Timings from different kinds of machine are never joined, nor are runs of a workload that has changed.",
      ],
    },
  ],
};

interface Context {
  trends: Trends;
  wording: Wording;
  lineOf: (series: Series) => Line;
}

/** `words` are those that chose the series. */
export function historyArticle(
  trends: Trends,
  problems: readonly Problem[],
  words: readonly string[],
): Article {
  const distinct = new Map(trends.series.map((series) => [series.engine, series]));
  const engines = styleEngines(
    Array.from(distinct.values(), ({ engine: id, design, naive }) => {
      return { id, design, naive, version: null, usesDisk: false, isBaseline: false, terms: [] };
    }),
  );
  const context: Context = {
    trends,
    wording: new Wording(trends),
    lineOf: (series) => ({ series, engine: engines.find(({ id }) => id === series.engine)! }),
  };
  const caveats = caveatsOf(trends);
  if (problems[0] !== undefined) {
    const { line, message } = problems[0];
    caveats.push(
      `The history has ${counted(problems.length, "unreadable line")}. Line ${line}: ${message}.`,
    );
  }
  return {
    title: words.length === 0 ? "History" : `History of ${words.join(" ")}`,
    date: trends.revisions.at(-1)!.date,
    opening: [{ kind: "paragraph", style: "muted", text: overview(trends) }],
    sections: [
      changesSection(context, caveats),
      latestSection(context),
      trendsSection(context),
      METHOD,
    ],
  };
}

/** What a terminal shows of the article: the parts that need no figure. */
export function historyBlocks({ opening, sections: [changes, latest] }: Article): Block[] {
  return [...opening, ...latest!.blocks, ...changes!.blocks];
}

function changesSection(context: Context, caveats: string[]): Section {
  const { commits, rest } = recentChanges(context.trends);
  const blocks: Block[] = caveats.length === 0 ? [] : [{ kind: "caveats", items: caveats }];
  if (commits.length === 0) blocks.push({ kind: "paragraph", text: "No lasting step was found." });
  const drawn = inTurns(commits.map(({ points }) => points))
    .filter(({ change }) => change === null || Math.abs(change) >= SMALLEST_DRAWN_CHANGE)
    .slice(0, MOST_CHANGE_FIGURES);
  if (drawn.length > 0)
    blocks.push({ kind: "figures", figures: drawn.map((point) => changeFigure(context, point)) });
  for (const { heading, points, omitted } of commits) {
    const entries = points.map((point) => ({
      term: `${capitalized(point.direction)}, ${sizeText(point)}${point.isNew ? ", new" : ""}`,
      paragraphs: [
        [
          { strong: context.wording.title(point.series) },
          `: ${levelsText(point)}`,
          { small: [point.series.source, ...doubtsOf(point)].join("; ") },
        ],
      ],
    }));
    blocks.push(
      { kind: "heading", text: heading },
      { kind: "entries", style: "facts", entries },
      ...note(omitted),
    );
  }
  return { id: "changes", title: "Change points", blocks: [...blocks, ...note(rest)] };
}

function changeFigure({ trends, wording, lineOf }: Context, changePoint: ChangePoint) {
  const { series, step, direction, firstAfter, lastBefore } = changePoint;
  // The dashed levels hold only as far as the neighbouring steps.
  const edges = trends.changePoints
    .filter((point) => point.series === series)
    .map(({ step }) => step.index);
  const first = Math.max(
    0,
    step.index - POINTS_AROUND,
    ...edges.filter((edge) => edge < step.index),
  );
  const end = Math.min(
    series.places.length,
    step.index + POINTS_AROUND,
    ...edges.filter((edge) => edge > step.index),
  );
  return trendFigure({
    lines: [lineOf(series)],
    revisions: trends.revisions,
    span: [series.places[first]!, series.places[end - 1]!],
    variant: wording.variant(series),
    caption: `${capitalized(direction)} at ${firstAfter.label}, after ${lastBefore.label}: ${levelsText(changePoint)} (${sizeText(changePoint)}).`,
    changePoint,
  });
}

function latestSection({ trends: { series, revisions }, wording }: Context): Section {
  const shown = topicsOf(series)
    .flatMap((topic) => topic.series)
    .slice(0, MOST_LATEST);
  const rows = shown.map((each) => {
    const value = formatWithUnit(each, each.values.at(-1)!);
    const cells = [value, each.source, revisions[each.places.at(-1)!]!.label];
    return { head: wording.title(each), cells: cells.map((text) => ({ text })) };
  });
  const corner =
    shown.length < series.length ? `${shown.length} of ${series.length} series` : "series";
  const columns = ["latest value", "source", "at"];
  const table: Block = { kind: "table", corner, columns, groups: [{ rows }] };
  return { id: "latest", title: "Latest values", blocks: [table] };
}

function trendsSection({ trends, wording, lineOf }: Context): Section {
  const { revisions } = trends;
  const topics = topicsOf(trends.series);
  const figures = topics.slice(0, MOST_TREND_FIGURES).map(({ series, span }) => {
    const variant = wording.variant(series[0]!);
    return trendFigure({ lines: series.map(lineOf), revisions, span, variant, caption: "" });
  });
  const next = topics[figures.length]?.series[0]!.metric;
  const rest =
    next === undefined
      ? null
      : `These are ${figures.length} of ${topics.length} figures. For others, name them: loglab history show ${next}`;
  const machines = wording.machines.length === 1 ? `Measured on ${wording.machines[0]}.` : null;
  return {
    id: "trends",
    title: "Trends",
    blocks: [{ kind: "figures", figures }, ...note(rest), ...note(machines)],
  };
}

function note(text: string | null): Block[] {
  return text === null ? [] : [{ kind: "paragraph", style: "note", text }];
}

interface CommitChanges {
  heading: string;
  points: ChangePoint[];
  /** A sentence on those that are left out, if any are. */
  omitted: string | null;
}

/**
 * Change points under the commits that made them. One commit may move a hundred counts, and a long
 * history has a thousand such commits, so a reader gets the newest and the largest.
 */
function recentChanges({ changePoints }: Trends) {
  // Series that skipped a commit have another commit before the step.
  const groups = [...grouped(changePoints, ({ firstAfter }) => firstAfter).values()].flatMap(
    (points) => [...grouped(points, ({ lastBefore }) => lastBefore).values()],
  );
  const commits = groups.slice(0, MOST_COMMITS).map((points): CommitChanges => {
    const { firstAfter, lastBefore } = points[0]!;
    const hidden = points.slice(MOST_ROWS);
    const worse = hidden.filter(({ direction }) => direction === "worse").length;
    return {
      heading: `At ${firstAfter.label} (${firstAfter.date.slice(0, 10)}), after ${lastBefore.label}${firstAfter.subject ? `: ${firstAfter.subject}` : ""}`,
      points: points.slice(0, MOST_ROWS),
      omitted: hidden.length === 0 ? null : `And ${hidden.length} more, ${worse} for the worse.`,
    };
  });
  const older = groups.slice(MOST_COMMITS).flat().length;
  const rest =
    older === 0
      ? null
      : `Left out: ${counted(older, "older change point")}. Name a series to see its own, or use --json for all.`;
  return { commits, rest };
}

/** The series that belong in one figure. */
interface Topic {
  /** They differ only in engine. */
  series: Series[];
  /** The places of their first and last revisions. */
  span: [number, number];
}

/** Every phase has its chief metric before any has its second. The latest measured come first. */
function topicsOf(all: readonly Series[]): Topic[] {
  const groups = grouped(all, ({ setup, phase, operation, metric, source, machine, seed }) =>
    JSON.stringify([setup, phase, operation, metric, source, machine, seed]),
  );
  const rankOf = ({ series }: Topic) => FOLLOWED_METRICS.indexOf(series[0]!.metric);
  const topics = Array.from(groups.values(), (series): Topic => {
    const first = Math.min(...series.map(({ places }) => places[0]!));
    const last = Math.max(...series.map(({ places }) => places.at(-1)!));
    return { series, span: [first, last] };
  }).sort((left, right) => right.span[1] - left.span[1] || rankOf(left) - rankOf(right));
  const byPhase = grouped(topics, ({ series }) =>
    JSON.stringify([series[0]!.setup, series[0]!.phase]),
  );
  return inTurns([...byPhase.values()]);
}

/** The first of each list, then the second of each, and so on. */
function inTurns<Item>(lists: readonly (readonly Item[])[]): Item[] {
  return lists
    .flatMap((list) => list.map((item, turn) => ({ item, turn })))
    .sort((left, right) => left.turn - right.turn)
    .map(({ item }) => item);
}
