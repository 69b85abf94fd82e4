// One number against one parameter of a sweep, a line for each engine.

import type { SweepAxis } from "../../results/run.ts";
import { curveChart } from "../charts/curves.ts";
import { type Figure, figure } from "../charts/figure.ts";
import type { StyledEngine } from "../engine-style.ts";
import { axisOf, metricName, read } from "../measure.ts";
import { MARK_LABELS } from "../caveats.ts";
import { headingOf, readingsIn, type Slice } from "./slices.ts";
import type { Topic } from "./topics.ts";

/** Null where the slice has no data. The slices of one topic share their vertical scale. */
export function lineFigure(
  topic: Topic,
  slice: Slice,
  [axis, axisNumber]: [SweepAxis, number],
  engines: readonly StyledEngine[],
): Figure | null {
  const { measure } = slice.points[0]!;
  const all = topic.points.flatMap((point) =>
    engines.flatMap(({ id }) => read(point.measure, id)?.value ?? []),
  );
  const curves = engines.map((engine) => ({
    engine,
    points: slice.points.map((point) => ({
      step: point.place[axisNumber]!,
      reading: read(point.measure, engine.id),
      notes: point.measure.summary.marks(engine.id).map((mark) => MARK_LABELS[mark]),
    })),
  }));
  if (curves.every(({ points }) => points.every(({ reading }) => reading === null))) return null;
  const valueAxis = axisOf(measure, topic.unit ?? metricName(measure.metric));
  const { body, remark } = curveChart(curves, axis, valueAxis, all);
  const heading = headingOf(topic, slice, `${topic.title} by ${axis.name}`, remark);
  return figure(heading, engines, readingsIn(slice, engines), body);
}
