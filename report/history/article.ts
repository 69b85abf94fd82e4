// A history as an article: what changed and where, then the trends. Its length has a bound,
// however many runs and series there are.

import { formatShare } from "../../results/format.ts";
import { SHORTEST_LEVEL, SMALLEST_STEP } from "../../results/history/steps.ts";
import type { Problem } from "../../results/history/lines.ts";
import type { ChangePoint, Series, Trends } from "../../results/history/trends.ts";
import type { Article, Block, Section } from "../article/article.ts";
import { styleEngines } from "../engine-style.ts";
import { capitalized, counted } from "../prose.ts";
import { recentChanges } from "./changes.ts";
import { inTurns, topicsOf } from "./topics.ts";
import { type Line, trendFigure } from "./trend-figure.ts";
import { caveatsOf, doubtsOf, levelsText, overview, sizeText, Wording } from "./wording.ts";

const MOST_COMMITS = 20;
const MOST_ROWS = 8;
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
    sections: [changesSection(context, caveats), trendsSection(context), METHOD],
  };
}

function changesSection(context: Context, caveats: string[]): Section {
  const { commits, rest } = recentChanges(context.trends, MOST_COMMITS, MOST_ROWS);
  const blocks: Block[] = caveats.length === 0 ? [] : [{ kind: "caveats", items: caveats }];
  if (commits.length === 0) blocks.push({ kind: "paragraph", text: "No lasting step was found." });
  const drawn = inTurns(commits.map(({ points }) => points))
    .filter(({ change }) => change === null || Math.abs(change) >= SMALLEST_DRAWN_CHANGE)
    .slice(0, MOST_CHANGE_FIGURES);
  if (drawn.length > 0)
    blocks.push({ kind: "figures", exhibits: drawn.map((point) => changeFigure(context, point)) });
  for (const { heading, points, omitted } of commits) {
    const entries = points.map((point) => ({
      term: `${capitalized(point.direction)}, ${sizeText(point)}`,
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

function trendsSection({ trends, wording, lineOf }: Context): Section {
  const { revisions } = trends;
  const topics = topicsOf(trends.series);
  const exhibits = topics.slice(0, MOST_TREND_FIGURES).map(({ series, span }) => {
    const variant = wording.variant(series[0]!);
    return trendFigure({ lines: series.map(lineOf), revisions, span, variant, caption: "" });
  });
  const next = topics[exhibits.length]?.series[0]!.metric;
  const rest =
    next === undefined
      ? null
      : `These are ${exhibits.length} of ${topics.length} figures. For others, name them: loglab history show ${next}`;
  const machines = wording.machines.length === 1 ? `Measured on ${wording.machines[0]}.` : null;
  return {
    id: "trends",
    title: "Trends",
    blocks: [{ kind: "figures", exhibits }, ...note(rest), ...note(machines)],
  };
}

function note(text: string | null): Block[] {
  return text === null ? [] : [{ kind: "paragraph", style: "note", text }];
}
