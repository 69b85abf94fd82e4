// What a sweep found, in sentences.

import { absentShards } from "../../results/merge.ts";
import type { Run } from "../../results/run.ts";
import { counted, list } from "../prose.ts";
import { simulationNote } from "../verdicts/caveats.ts";
import { outcomeAt, type Topic } from "./topics.ts";

/** What a reader must know before any number. */
export function sweepCaveats(run: Run): string[] {
  const { shardCount } = run.sweep!;
  const { missing, unfinished } = absentShards(run);
  const named = (shards: number[]) => list(shards.map((index) => `${index}/${shardCount}`));
  const stopped =
    shardCount === 1 ? "The sweep is unfinished." : `Unfinished shards: ${named(unfinished)}.`;
  const troubles = run.engines.flatMap(({ id }) =>
    (["failed", "unsupported"] as const).flatMap((status) => {
      const trials = run.trials.filter((trial) => trial.engine === id && trial.status === status);
      return trials.length === 0
        ? []
        : `${id} has ${counted(trials.length, `${status} trial`)}, first at ${trials[0]!.workload}.`;
    }),
  );
  return [
    ...new Set(run.workloads.flatMap(simulationNote)),
    ...(missing.length > 0
      ? [`Missing shards: ${named(missing)}. Their points have no data.`]
      : []),
    ...(unfinished.length > 0 ? [stopped] : []),
    ...troubles,
  ];
}

export function sweepFindings(run: Run, topics: readonly Topic[]) {
  return topics
    .filter(({ ranks }) => ranks)
    .map(({ title, points }) => {
      const counts = new Map<string, number>();
      for (const point of points) {
        const { winner, text } = outcomeAt(point, run.engines);
        const outcome = winner === null ? text : `${winner.id} wins`;
        counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
      }
      const parts = [...counts]
        .sort(([, left], [, right]) => right - left)
        .map(([outcome, count]) => `${outcome} at ${count}`);
      return {
        topic: title,
        text: `of ${counted(points.length, "point")}, ${list(parts)}.`,
        winner: null,
      };
    });
}
