// What `loglab history show --json` prints. The history file has every value.

import { commitText, type Revision } from "../../../results/history/revisions.ts";
import type { Series, Trends } from "../../../results/history/trends.ts";
import { unitOf } from "../../../results/metrics.ts";

export function trendsJson({ revisions, offLine, series, changePoints }: Trends) {
  return {
    runs: revisions.flatMap(({ entries }) => entries).length,
    otherBranches: offLine.map(({ commit, startedAt }) => ({
      commit: commit && commitText(commit),
      startedAt,
    })),
    changePoints: changePoints.map((point) => ({
      ...subjectOf(point.series),
      firstAfter: revisionJson(point.firstAfter),
      lastBefore: revisionJson(point.lastBefore),
      range: point.range?.map(revisionJson) ?? null,
      before: point.step.before,
      after: point.step.after,
      change: point.change,
      direction: point.direction,
      alsoChanged: point.alsoChanged,
    })),
    series: series.map((each) => ({
      ...subjectOf(each),
      points: each.values.length,
      latest: { ...revisionJson(revisions[each.places.at(-1)!]!), value: each.values.at(-1) },
    })),
    incomplete: revisions.flatMap(({ commit, entries }) =>
      entries
        .filter(({ shortfalls }) => shortfalls.length > 0)
        .map(({ startedAt, shortfalls }) => ({ commit, startedAt, shortfalls })),
    ),
  };
}

function subjectOf(series: Series) {
  const { workload, setup, engine, phase, operation, metric, source, machine, seed } = series;
  const unit = unitOf(metric, operation);
  return { workload, setup, engine, phase, operation, metric, unit, source, machine, seed };
}

function revisionJson({ commit, date }: Revision) {
  return { commit, date };
}
