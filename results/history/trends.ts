// What a history shows: its series, and the commits at which they changed.

import { ROLES } from "../comparison/metric-roles.ts";
import type { Ancestry } from "./ancestry.ts";
import type { Entry } from "./entry.ts";
import { SHORTEST_LEVEL } from "./levels.ts";
import { type Revision, revisionsOf } from "./revisions.ts";
import { machineKind, type Series, seriesOf, seriesTitle } from "./series.ts";
import { exactSteps, noisySteps, type Step } from "./steps.ts";

export const FEWEST_TIMINGS = 2 * SHORTEST_LEVEL;

export interface ChangePoint {
  series: Series;
  step: Step;
  lastBefore: Revision;
  firstAfter: Revision;
  /** The ends of the range in which `firstAfter` may lie. Null where noise leaves no doubt. */
  range: [Revision, Revision] | null;
  /** The share by which the value rose; null if it rose from zero. */
  change: number | null;
  direction: "better" | "worse";
  /** What else changed between the two runs, such as `Node v20.19.0 to v20.20.0`. */
  alsoChanged: string[];
}

export interface Trends {
  revisions: Revision[];
  /** The runs of other branches, in the order that they ran. */
  offLine: Entry[];
  series: Series[];
  /** The newest first; within a revision, the worse before the better and the larger first. */
  changePoints: ChangePoint[];
}

/** Keeps the series that have every one of `words` in their title or source. */
export function trendsOf(
  entries: readonly Entry[],
  words: readonly string[] = [],
  repository?: Ancestry,
): Trends {
  const revisions = revisionsOf(entries, repository);
  const shown = new Set(revisions.flatMap((revision) => revision.entries));
  const offLine = entries
    .filter((entry) => !shown.has(entry))
    .sort((left, right) => left.startedAt.localeCompare(right.startedAt));
  const all = seriesOf(revisions);
  // Of the whole history, so that choosing a few series does not change their steps.
  const searched = all.filter(
    ({ source, values }) => source === "measured" && values.length >= FEWEST_TIMINGS,
  ).length;
  const series = all.filter((each) => {
    const text = `${seriesTitle(each)} ${each.source}`.toLowerCase();
    return words.every((word) => text.includes(word.toLowerCase()));
  });
  const changePoints = series.flatMap((each) => {
    const steps =
      each.source === "measured" ? noisySteps(each.values, searched) : exactSteps(each.values);
    return steps.map((step) => changePointOf(each, step, revisions));
  });
  const placeOf = ({ series, step }: ChangePoint) => series.places[step.index]!;
  const sizeOf = ({ change }: ChangePoint) => Math.abs(change ?? Number.MAX_VALUE);
  changePoints.sort(
    (left, right) =>
      placeOf(right) - placeOf(left) ||
      Number(right.direction === "worse") - Number(left.direction === "worse") ||
      sizeOf(right) - sizeOf(left),
  );
  return { revisions, offLine, series, changePoints };
}

function changePointOf(series: Series, step: Step, revisions: Revision[]): ChangePoint {
  const { index, earliest, latest, before, after } = step;
  const at = (point: number) => revisions[series.places[point]!]!;
  const [was, is] = [surroundings(at(index - 1), series), surroundings(at(index), series)];
  return {
    series,
    step,
    lastBefore: at(index - 1),
    firstAfter: at(index),
    range: earliest < latest ? [at(earliest), at(latest)] : null,
    change: before === 0 ? null : after / before - 1,
    direction:
      ROLES[series.metric].better === (after > before ? "higher" : "lower") ? "better" : "worse",
    alsoChanged: [...is]
      .filter(([name, version]) => was.get(name) !== version)
      .map(([name, version]) => `${name} ${was.get(name)} to ${version}`),
  };
}

/** The versions that may change within a series, and so may be the true cause of a step. */
function surroundings({ entries }: Revision, series: Series): Map<string, string> {
  const versions = new Map([["loglab", entries.at(-1)!.loglabVersion]]);
  if (series.machine === null) return versions;
  const { node, kernel } = entries
    .flatMap(({ machines }) => machines)
    .findLast((machine) => machineKind(machine) === series.machine)!;
  return versions.set("Node", node).set("kernel", kernel);
}
