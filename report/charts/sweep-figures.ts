// A sweep's figures: lines along one parameter, and maps of what each engine achieves where and of
// which one wins. A chart has room for one or two axes, so a larger grid is drawn in slices.

import { grouped } from "../../results/grouped.ts";
import type { SweepAxis } from "../../results/run.ts";
import { markLabels } from "../caveats.ts";
import { type DataRow, type Figure, figure, type Heading, readingRow } from "./figure.ts";
import { curveChart } from "./lines.ts";
import { EMPTY, heatColor } from "./theme.ts";
import { type Side, type Tile, tilePanel } from "./tiles.ts";
import { intervalTip } from "./tips.ts";
import type { StyledEngine } from "../engine-style.ts";
import { absence, axisOf, formatValue, formatWithUnit, metricName, read } from "../measure.ts";
import { outcomeAt, type Point, sourcesAt, type Topic } from "../sweep-topics.ts";

/** Beyond these, a page is no longer read. The table and the CSV file have every point. */
const MOST_LINE_SLICES = 6;
const MOST_WINNER_SLICES = 12;
const MOST_HEAT_SLICES = 3;

const KEY_HEATS = [0, 0.25, 0.5, 0.75, 1];
const NO_ROWS: Side = { title: "", labels: [""] };

interface Slice {
  /** The values at which the other axes stand, such as "device=hdd". Empty if there are none. */
  label: string;
  points: Point[];
}

export function topicFigures(
  topic: Topic,
  axes: readonly SweepAxis[],
  engines: readonly StyledEngine[],
): Figure[] {
  const lines = axes.flatMap((axis, number) =>
    slicesOf(axes, topic, [number])
      .slice(0, topic.ranks && (number === 0 || axes.length === 2) ? MOST_LINE_SLICES : 1)
      .flatMap((slice) => lineFigure(topic, slice, [axis, number], engines) ?? []),
  );
  if (!topic.ranks) return lines;
  const planes = slicesOf(axes, topic, [0, 1]);
  const mapped = engines.length > 1 ? planes.slice(0, MOST_WINNER_SLICES) : [];
  return [
    ...mapped.map((slice) => winnerMap(topic, slice, axes, engines)),
    ...planes.slice(0, MOST_HEAT_SLICES).flatMap((slice) => heatMaps(topic, slice, axes, engines)),
    ...lines,
  ];
}

/** Whether the lines leave out some of the grid. */
export function isCutShort(topic: Topic, axes: readonly SweepAxis[]): boolean {
  return slicesOf(axes, topic, [0]).length > MOST_LINE_SLICES;
}

/** One for each combination of the axes that are not `free`, the first values first. */
function slicesOf(axes: readonly SweepAxis[], { points }: Topic, free: readonly number[]): Slice[] {
  const slices = grouped(points, ({ place }) =>
    axes
      .flatMap(({ name, values }, axis) =>
        free.includes(axis) ? [] : `${name}=${values[place[axis]!]!.label}`,
      )
      .join(", "),
  );
  return Array.from(slices, ([label, own]) => ({ label, points: own }));
}

function readingsIn({ points }: Slice, engines: readonly { id: string }[]): DataRow[] {
  return engines.flatMap(({ id }) => points.map(({ measure }) => readingRow(measure, id)));
}

function headingOf(topic: Topic, slice: Slice, title: string, caption: string): Heading {
  const direction = topic.isHigherBetter ? "higher is better" : "lower is better";
  return {
    title,
    variant: slice.label,
    subtitle: [slice.label, sourcesAt(slice.points), direction].filter(Boolean).join(" · "),
    caption,
  };
}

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
      notes: markLabels(point.measure.summary, engine.id),
    })),
  }));
  if (curves.every(({ points }) => points.every(({ reading }) => reading === null))) return null;
  const valueAxis = axisOf(measure, topic.unit ?? metricName(measure.metric));
  const { body, remark } = curveChart(curves, axis, valueAxis, all);
  const heading = headingOf(topic, slice, `${topic.title} by ${axis.name}`, remark);
  return figure(heading, engines, readingsIn(slice, engines), body);
}

/** Over the first axis, and the second if there is one. */
function winnerMap(
  topic: Topic,
  slice: Slice,
  axes: readonly SweepAxis[],
  engines: readonly StyledEngine[],
): Figure {
  const tiles = slice.points.map((point): Tile => {
    const { winner, tied, lead, text } = outcomeAt(point, engines);
    const style = engines.find(({ id }) => id === winner?.id);
    const pair = (name: (id: string) => string) =>
      tied.map(({ id }, index) => (index > 0 ? "≈ " : "") + name(id));
    const wordings = style
      ? [[style.label, lead], [style.id, lead], [shortName(style.id), lead], [lead]]
      : tied.length > 0
        ? [pair((id) => id), pair(shortName), ["tie"]]
        : wordingsOf(text);
    return { ...placeOf(point), color: style?.color ?? EMPTY, wordings, tip: [topic.title, text] };
  });
  const caption =
    "A tile has its winner's colour, and the lead over the runner-up. In a grey one, no engine clearly beat all others.";
  const heading = headingOf(topic, slice, `${topic.title}: which design wins where`, caption);
  const data = slice.points.flatMap((point) => {
    const outcome = outcomeAt(point, engines).text;
    return engines.map(({ id }) => ({ ...readingRow(point.measure, id), outcome }));
  });
  const rows = axes[1] ? sideOf(axes[1]) : NO_ROWS;
  const key = engines.map(({ color, label }) => ({ color, label }));
  return figure(heading, engines, data, (room) =>
    tilePanel(tiles, sideOf(axes[0]!), rows, key, room),
  );
}

/** A map for each engine over two axes, or over a single axis one map with a row for each engine. */
function heatMaps(
  topic: Topic,
  slice: Slice,
  axes: readonly SweepAxis[],
  engines: readonly StyledEngine[],
): Figure[] {
  const values = topic.points.flatMap(({ measure }) =>
    engines.flatMap(({ id }) => read(measure, id)?.value || []),
  );
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const key = (most > least ? KEY_HEATS : []).map((heat) => ({
    color: heatColor(heat),
    label: formatValue(slice.points[0]!.measure, least * (most / least) ** heat),
  }));
  const tileOf = (point: Point, engine: StyledEngine): Tile => {
    const { measure } = point;
    const reading = read(measure, engine.id);
    if (reading === null) {
      const why = absence(measure, engine.id);
      return {
        ...placeOf(point),
        color: EMPTY,
        wordings: wordingsOf(why),
        tip: [engine.label, why],
      };
    }
    const heat = Math.max(0, Math.log(reading.value / least) / Math.log(most / least)) || 0;
    const marks = markLabels(measure.summary, engine.id);
    const amount = formatValue(measure, reading.value);
    return {
      ...placeOf(point),
      color: heatColor(heat),
      wordings: [[amount, ...marks.slice(0, 1)], [marks.length > 0 ? `${amount}!` : amount]],
      tip: [
        [engine.label, ...marks].join(" · "),
        formatWithUnit(measure, reading.value),
        intervalTip(reading, (value) => formatValue(measure, value)),
      ],
    };
  };
  const caption = `${topic.unit ? `In ${topic.unit}. ` : ""}A stronger blue is more, on one log scale for all engines.`;
  if (axes[1] === undefined) {
    const tiles = engines.flatMap((engine, row) =>
      slice.points.map((point) => ({ ...tileOf(point, engine), row })),
    );
    const rows = { title: "", labels: engines.map(({ label }) => label) };
    return [
      figure(
        headingOf(topic, slice, topic.title, caption),
        engines,
        readingsIn(slice, engines),
        (room) => tilePanel(tiles, sideOf(axes[0]!), rows, key, room),
      ),
    ];
  }
  return engines.map((engine) => {
    const tiles = slice.points.map((point) => tileOf(point, engine));
    const heading = headingOf(topic, slice, `${topic.title} of ${engine.label}`, caption);
    return figure(heading, [engine], readingsIn(slice, [engine]), (room) =>
      tilePanel(tiles, sideOf(axes[0]!), sideOf(axes[1]!), key, room),
    );
  });
}

/** On one line, on two, or not at all. */
function wordingsOf(text: string): string[][] {
  return [[text], text.split(/ (?=\w+$)/), ["–"]];
}

/** The part of an id that tells it from its neighbours. */
function shortName(id: string): string {
  return id.replace("segmented-log", "log").replace("hash-index", "hash").split(":").at(-1)!;
}

function placeOf({ place: [column = 0, row = 0] }: Point) {
  return { column, row };
}

function sideOf({ name, values }: SweepAxis): Side {
  return { title: name, labels: values.map(({ label }) => label) };
}
