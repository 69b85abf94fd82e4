// What `loglab history show` prints.

import { recentChanges } from "../../../report/history/changes.ts";
import { topicsOf } from "../../../report/history/topics.ts";
import {
  caveatsOf,
  doubtsOf,
  levelsText,
  overview,
  sizeText,
  Wording,
} from "../../../report/history/wording.ts";
import { formatWithUnit } from "../../../report/measure.ts";
import type { Trends } from "../../../results/history/trends.ts";
import { printable, table } from "../../../report/writers/terminal.ts";

const MOST_COMMITS = 10;
const MOST_ROWS = 8;
const MOST_LATEST = 12;

export function trendsText(trends: Trends): string {
  const wording = new Wording(trends);
  const { commits, rest } = recentChanges(trends, MOST_COMMITS, MOST_ROWS);
  const changes = commits.map(({ heading, points, omitted }) => {
    const rows = points.map((point) => [
      point.direction,
      sizeText(point),
      wording.title(point.series),
      levelsText(point),
      [point.series.source, ...doubtsOf(point)].join("; "),
    ]);
    return [printable(heading), table(rows, {}), ...(omitted ? [`  ${omitted}`] : [])].join("\n");
  });
  const caveats = caveatsOf(trends).map(printable).join("\n");
  return [printable(overview(trends)), latestText(trends, wording), ...changes, rest, caveats]
    .filter(Boolean)
    .join("\n\n");
}

function latestText({ series, revisions }: Trends, wording: Wording): string {
  const shown = topicsOf(series)
    .flatMap((topic) => topic.series)
    .slice(0, MOST_LATEST);
  const rows = shown.map((each) => [
    wording.title(each),
    formatWithUnit(each, each.values.at(-1)!),
    each.source,
    revisions[each.places.at(-1)!]!.label,
  ]);
  const which = shown.length < series.length ? `, of ${shown.length} series` : "";
  return `Latest values${which}\n${table(rows, {})}`;
}
