// One number against one parameter, a line for each engine.

import { unitOf } from "../../results/metrics.ts";
import type { SweepAxis } from "../../results/run.ts";
import { type Figure, figure, LABEL_SIZE, type Room } from "../charts/figure.ts";
import { linearScale, logScale, needsLog, position } from "../charts/scales.ts";
import {
  plotWidth,
  seriesChannels,
  seriesLayers,
  seriesName,
  verticalAxis,
} from "../charts/series.ts";
import { wrap } from "../charts/text.ts";
import type { StyledEngine } from "../engine-style.ts";
import { formatValue, formatWithUnit, metricName, read } from "../measure.ts";
import { MARK_LABELS } from "../verdicts/caveats.ts";
import { headingOf, readingsIn, type Slice } from "./slices.ts";
import type { Topic } from "./topics.ts";

/** The interval of two or three noisy trials would squash the lines. */
const INTERVAL_REACH = 1.5;
const LOG_SPAN = 8;
/** Keeps the outermost marks and labels inside the plot. */
const MARGIN_SHARE = 0.08;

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
  const base = unitOf(measure.metric, measure.operation) === "bytes" ? 1024 : 1000;
  const scale = needsLog(all) ? logScale(all, base) : linearScale(Math.max(...all) * 1.15, base);
  const { places, channelIn } = horizontal(axis);
  const values = engines.flatMap((engine) =>
    slice.points.map((point) => {
      const reading = read(point.measure, engine.id);
      const end = (bound: number | undefined) =>
        reading && bound !== undefined
          ? Math.min(
              Math.max(bound, scale.low, reading.value / INTERVAL_REACH),
              scale.high,
              reading.value * INTERVAL_REACH,
            )
          : null;
      const marks = point.measure.summary.marks(engine.id).map((mark) => MARK_LABELS[mark]);
      return {
        engine: seriesName(engine),
        at: places[point.place[axisNumber]!]!,
        value: reading?.value ?? null,
        low: end(reading?.interval?.low),
        high: end(reading?.interval?.high),
        isMarked: true,
        amount:
          reading && [formatWithUnit(measure, reading.value), reading.source, ...marks].join(", "),
      };
    }),
  );
  if (values.every(({ value }) => value === null)) return null;

  const title =
    (topic.unit ?? metricName(measure.metric)) + (scale.type === "log" ? ", log scale" : "");
  const y = verticalAxis(position("value", scale, (value) => formatValue(measure, value), title));
  const hasIntervals = values.some(({ low, high }) => low !== high);
  const caption = hasIntervals
    ? `Whiskers are 95% intervals, cut off beyond ${INTERVAL_REACH}× the value.`
    : "";
  const heading = headingOf(topic, slice, `${topic.title} by ${axis.name}`, caption);
  return figure(heading, engines, readingsIn(slice, engines), (room) => {
    const { color, opacity } = seriesChannels(engines, room);
    return {
      width: plotWidth(room),
      height: room.isSlide ? 160 : 170,
      data: { values },
      encoding: { x: channelIn(room), y },
      layer: [
        {
          mark: "rule",
          encoding: { y: { ...y, field: "low" }, y2: { field: "high" }, color, opacity },
        },
        ...seriesLayers(
          engines,
          [{ field: "engine" }, { field: "amount", title: "value" }],
          true,
          room,
        ),
      ],
    };
  });
}

/** Numbers lie on a true scale, and anything else at even steps. */
function horizontal({ name, values }: SweepAxis) {
  const numbers = values.map(({ value }) => value).filter((value) => typeof value === "number");
  const isNumeric = numbers.length === values.length;
  const isLog = isNumeric && numbers[0]! > 0 && numbers.at(-1)! / numbers[0]! >= LOG_SPAN;
  const places = isNumeric
    ? numbers.map((value) => (isLog ? Math.log10(value) : value))
    : values.map((_, index) => index);
  const margin =
    (places.at(-1)! - places[0]!) * (isNumeric ? MARGIN_SHARE : 0.5 / (values.length - 1)) || 1;
  const scale = {
    type: "linear" as const,
    low: places[0]! - margin,
    high: places.at(-1)! + margin,
    ticks: places,
  };
  const channel = position("at", scale, String, isLog ? `${name}, log scale` : name);
  const channelIn = (room: Room) => {
    const width = Math.max(plotWidth(room) / values.length - 6, 48);
    const labels = values.map(({ label }) => wrap(label, width, LABEL_SIZE));
    const labelExpr = `${JSON.stringify(labels)}[indexof(${JSON.stringify(places)}, datum.value)]`;
    const axis = { ...channel.axis, labelExpr, labelFlush: false };
    return { ...channel, scale: { ...channel.scale, zero: false }, axis };
  };
  return { places, channelIn };
}
