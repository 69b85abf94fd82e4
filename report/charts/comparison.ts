// Engines side by side in one phase, as bars.

import type { StyledEngine } from "../engine-style.ts";
import { absence, axisOf, type Measure, read } from "../measure.ts";
import { MARK_LABELS, sourceLabel } from "../caveats.ts";
import { barChart } from "./bars.ts";
import { type Figure, figure, readingRow } from "./figure.ts";

export const HIGHER = "higher is better";
export const LOWER = "lower is better";

export interface Comparison {
  title: string;
  caption: string;
  axisTitle: string;
  direction: string;
  /** A bar in each row, all of one unit. `tag` tells them apart, after the number. */
  bars: {
    measure: Measure;
    tag: string;
    /** Only in the rows that have it. */
    isOptional?: boolean;
  }[];
}

/** Bars and charts for which no engine has data are left out. */
export function comparisonFigures(
  charts: Comparison[],
  engines: readonly StyledEngine[],
): Figure[] {
  const hasReading = ({ measure }: { measure: Measure }) =>
    engines.some(({ id }) => read(measure, id) !== null);
  return charts
    .map((chart) => ({ ...chart, bars: chart.bars.filter(hasReading) }))
    .filter(({ bars }) => bars.length > 0)
    .map((chart) => comparisonFigure(chart, engines));
}

function comparisonFigure(chart: Comparison, engines: readonly StyledEngine[]): Figure {
  const { measure } = chart.bars[0]!;
  const rows = engines.map((engine) => {
    const marks = new Set(chart.bars.flatMap((bar) => bar.measure.summary.marks(engine.id)));
    const bars = chart.bars.map(({ measure: own, tag, isOptional }) => {
      const reading = read(own, engine.id);
      return reading === null && isOptional
        ? null
        : { tag, reading, absence: absence(own, engine.id) };
    });
    return { engine, notes: [...marks].map((mark) => MARK_LABELS[mark]), bars };
  });
  const sources = rows.flatMap(({ bars }) => bars.flatMap((bar) => bar?.reading?.source ?? []));
  const { body, hasIntervals, remark } = barChart(rows, axisOf(measure, chart.axisTitle));
  const subtitle = [
    sourceLabel([measure.summary.workload.device.name], sources),
    chart.direction,
    hasIntervals && "95% intervals",
  ];
  const caption = `${chart.caption} ${remark}`.trim();
  const heading = { title: chart.title, subtitle: subtitle.filter(Boolean).join(" · "), caption };
  const data = rows.flatMap(({ engine, bars }) =>
    chart.bars.filter((_, index) => bars[index]).map((bar) => readingRow(bar.measure, engine.id)),
  );
  return figure(heading, engines, data, body);
}
