// The series that belong in one figure, and which of those a reader should see first.

import { FOLLOWED_METRICS } from "../../results/exports/followed.ts";
import { grouped } from "../../results/grouped.ts";
import type { Series } from "../../results/history/trends.ts";

export interface Topic {
  /** They differ only in engine. */
  series: Series[];
  /** The places of their first and last revisions. */
  span: [number, number];
}

/** Every phase has its chief metric before any has its second. The latest measured come first. */
export function topicsOf(all: readonly Series[]): Topic[] {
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
export function inTurns<Item>(lists: readonly (readonly Item[])[]): Item[] {
  return lists
    .flatMap((list) => list.map((item, turn) => ({ item, turn })))
    .sort((left, right) => left.turn - right.turn)
    .map(({ item }) => item);
}
