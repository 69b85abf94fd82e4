// What `loglab sweep` prints: its size before it starts, and a table for each result after.

import { formatValue, read } from "../../report/measure.ts";
import {
  outcomeAt,
  pointLabels,
  sourcesAt,
  type Topic,
  topicsOf,
} from "../../report/sweep/topics.ts";
import { engineLabel } from "../../results/format.ts";
import type { Run } from "../../results/run.ts";
import { counted } from "../../report/prose.ts";
import type { Slot } from "../experiments/schedule.ts";
import { printable, table } from "../../report/writers/terminal.ts";

const MOST_ROWS = 60;

export function describeSweepPlan(run: Run, slots: readonly Slot[], notices: string[]): string {
  const { axes, shardCount, shardOfPoint, shards } = run.sweep!;
  const { baseName, summary } = run.workloads[0]!;
  const { index } = shards[0]!;
  const ownPoints = shardOfPoint.filter((shard) => shard === index).length;
  const lines = [
    ...notices.map((notice) => `Warning: ${notice}`),
    `Sweep of ${baseName}, at its first point:`,
    ...summary.map((line) => `  ${line}`),
    ...axes.map(
      ({ name, values }) => `Varying ${name}: ${values.map(({ label }) => label).join(", ")}`,
    ),
    `${counted(run.workloads.length, "point")} on ${run.engines.map(({ id }) => id).join(", ")}`,
    ...(shardCount > 1 ? [`Shard ${index}/${shardCount} has ${counted(ownPoints, "point")}`] : []),
    ...(run.trials.length > 0
      ? [`Resuming after ${counted(run.trials.length, "finished trial")}`]
      : []),
    `${counted(slots.length, "trial")} to run`,
    "",
  ];
  return lines.map(printable).join("\n");
}

export function sweepPlanJson({ workloads }: Run, slots: readonly Slot[]) {
  return { points: workloads.length, trials: slots.length };
}

export function sweepTables(run: Run): string[] {
  return topicsOf(run)
    .filter(({ ranks }) => ranks)
    .map((topic) => {
      const name = [topic.title, topic.unit].filter(Boolean).join(", ");
      return `${printable(`${name} (${sourcesAt(topic.points)})`)}\n${topicTable(run, topic)}`;
    });
}

function topicTable(run: Run, topic: Topic): string {
  const points = topic.points.filter(({ measure }) => measure.summary.engines.length > 0);
  const rows = points.slice(0, MOST_ROWS).map((point) => [
    ...pointLabels(run, point),
    ...run.engines.map(({ id }) => {
      const reading = read(point.measure, id);
      const marks = point.measure.summary.marks(id).map((mark) => ` [${mark}]`);
      return reading === null ? "-" : formatValue(point.measure, reading.value) + marks.join("");
    }),
    outcomeAt(point, run.engines).text,
  ]);
  const heading = [
    ...run.sweep!.axes.map(({ name }) => name),
    ...run.engines.map(engineLabel),
    "winner",
  ];
  const more =
    points.length > MOST_ROWS
      ? `\n  and ${points.length - MOST_ROWS} more points in the report`
      : "";
  return table([heading, ...rows], { numbersFrom: 0 }) + more;
}
