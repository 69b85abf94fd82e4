// The grid seen from above: how much each engine achieves where, and which one wins.

import type { SweepAxis } from "../../results/run.ts";
import { type Figure, figure, readingRow } from "../charts/figure.ts";
import { EMPTY, heatColor } from "../charts/theme.ts";
import type { StyledEngine } from "../engine-style.ts";
import { absence, formatValue, formatWithUnit, read } from "../measure.ts";
import { MARK_LABELS } from "../caveats.ts";
import { headingOf, readingsIn, type Slice } from "./slices.ts";
import { type Side, type Tile, tilePanel } from "../charts/tiles.ts";
import { outcomeAt, type Point, type Topic } from "./topics.ts";

const KEY_HEATS = [0, 0.25, 0.5, 0.75, 1];
const NO_ROWS: Side = { title: "", labels: [""] };

/** Over the first axis, and the second if there is one. */
export function winnerMap(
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
    return { ...placeOf(point), color: style?.color ?? EMPTY, wordings, tooltip: text };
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
export function heatMaps(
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
      return { ...placeOf(point), color: EMPTY, wordings: wordingsOf(why), tooltip: why };
    }
    const heat = Math.max(0, Math.log(reading.value / least) / Math.log(most / least)) || 0;
    const marks = measure.summary.marks(engine.id).map((mark) => MARK_LABELS[mark]);
    const amount = formatValue(measure, reading.value);
    return {
      ...placeOf(point),
      color: heatColor(heat),
      wordings: [[amount, ...marks.slice(0, 1)], [marks.length > 0 ? `${amount}!` : amount]],
      tooltip: [formatWithUnit(measure, reading.value), reading.source, ...marks].join(", "),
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
