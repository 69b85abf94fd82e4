import type { Timeline } from "../../../results/run.ts";

type Series = (number | null)[];

/** Intervals only ever double, so each worker's divide the longest. */
export function mergeTimelines(timelines: readonly Timeline[]): Timeline {
  const intervalMs = Math.max(...timelines.map((timeline) => timeline.intervalMs));
  const combine = (pick: (timeline: Timeline) => Series | undefined, how: "sum" | "max") => {
    const merged: Series = [];
    for (const timeline of timelines) {
      for (const [index, value] of (pick(timeline) ?? []).entries()) {
        const place = Math.floor((index * timeline.intervalMs) / intervalMs);
        const known = merged[place] ?? null;
        if (known === null || value === null) merged[place] = known ?? value;
        else merged[place] = how === "sum" ? known + value : Math.max(known, value);
      }
    }
    return merged;
  };
  const operations = timelines.flatMap((each) => each.operations.map(({ operation }) => operation));
  const events = timelines.flatMap((each) => Object.keys(each.events));
  return {
    intervalMs,
    operations: [...new Set(operations)].map((operation) => {
      const own = (timeline: Timeline) =>
        timeline.operations.find((series) => series.operation === operation);
      const completed = combine((timeline) => own(timeline)?.completed, "sum");
      const weighted = combine((timeline) => weightedLatencies(own(timeline)), "sum");
      return {
        operation,
        completed,
        meanLatencyMicroseconds: weighted.map((total, place) =>
          total === null || !completed[place] ? null : total / completed[place],
        ),
        maxLatencyMicroseconds: combine((timeline) => own(timeline)?.maxLatencyMicroseconds, "max"),
      };
    }),
    events: Object.fromEntries(
      [...new Set(events)].map((event) => [
        event,
        combine((timeline) => timeline.events[event], "sum").map((count) => count ?? 0),
      ]),
    ),
    consumerLag: combine((timeline) => timeline.consumerLag, "sum"),
  };
}

function weightedLatencies(series: Timeline["operations"][number] | undefined): Series | undefined {
  return series?.meanLatencyMicroseconds.map((mean, index) =>
    mean === null ? null : mean * (series.completed[index] ?? 0),
  );
}
