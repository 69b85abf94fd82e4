// A chart has room for one or two axes, so a larger grid is drawn in slices.

import { grouped } from "../../results/grouped.ts";
import type { SweepAxis } from "../../results/run.ts";
import { type DataRow, type Heading, readingRow } from "../charts/figure.ts";
import { type Point, sourcesAt, type Topic } from "./topics.ts";

export interface Slice {
  /** The values at which the other axes stand, such as "device=hdd". Empty if there are none. */
  label: string;
  points: Point[];
}

/** One for each combination of the axes that are not `free`, the first values first. */
export function slicesOf(
  axes: readonly SweepAxis[],
  { points }: Topic,
  free: readonly number[],
): Slice[] {
  const slices = grouped(points, ({ place }) =>
    axes
      .flatMap(({ name, values }, axis) =>
        free.includes(axis) ? [] : `${name}=${values[place[axis]!]!.label}`,
      )
      .join(", "),
  );
  return Array.from(slices, ([label, own]) => ({ label, points: own }));
}

export function readingsIn({ points }: Slice, engines: readonly { id: string }[]): DataRow[] {
  return engines.flatMap(({ id }) => points.map(({ measure }) => readingRow(measure, id)));
}

export function headingOf(topic: Topic, slice: Slice, title: string, caption: string): Heading {
  const direction = topic.isHigherBetter ? "higher is better" : "lower is better";
  return {
    title,
    variant: slice.label,
    subtitle: [slice.label, sourcesAt(slice.points), direction].filter(Boolean).join(" · "),
    caption,
  };
}
