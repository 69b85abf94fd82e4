// What a sweep found, in sentences.

import { grouped } from "../../results/grouped.ts";
import { absentShards } from "../../results/merge.ts";
import type { Run, SweepAxis } from "../../results/run.ts";
import { counted, list } from "../prose.ts";
import { simulationNote } from "../caveats.ts";
import { outcomeAt, type Point, type Topic } from "./topics.ts";

const MOST_NAMED_VALUES = 4;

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
    ...simulationNote(run.workloads),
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
      const groups = grouped(points, (point) => {
        const { winner, text } = outcomeAt(point, run.engines);
        return winner === null ? text : `${winner.id} wins`;
      });
      const parts = [...groups]
        .sort(([, left], [, right]) => right.length - left.length)
        .map(([outcome, own]) => `${outcome} at ${own.length}${regionOf(own, run.sweep!.axes)}`);
      return {
        topic: title,
        text: `of ${counted(points.length, "point")}, ${parts.join("; ")}.`,
        winner: null,
      };
    });
}

/** Such as " (batch=1, 10)". Empty unless the points fill a block of the grid that is quickly told. */
function regionOf(points: readonly Point[], axes: readonly SweepAxis[]): string {
  const sides = axes.map(({ name, values }, axis) => {
    const taken = values.filter((_, index) => points.some(({ place }) => place[axis] === index));
    return {
      name,
      labels: taken.map(({ label }) => label),
      isWhole: taken.length === values.length,
    };
  });
  const isBlock = sides.reduce((size, { labels }) => size * labels.length, 1) === points.length;
  const bounds = sides.filter(({ isWhole }) => !isWhole);
  const isBrief = bounds.every(({ labels }) => labels.length <= MOST_NAMED_VALUES);
  if (!isBlock || !isBrief || bounds.length === 0) return "";
  return ` (${bounds.map(({ name, labels }) => `${name}=${labels.join(", ")}`).join(" with ")})`;
}
