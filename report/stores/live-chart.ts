// A small chart of lines from zero, quick enough to be drawn again for every frame.

import { html } from "../writers/markup.ts";
import { fittedText } from "./cells.ts";
import { type Drawing, legend, line, type Palette, stacked } from "./drawing.ts";

export interface LiveChart {
  series: { name: string; color: string; points: [x: number, y: number][] }[];
  formatX: (x: number) => string;
  formatY: (y: number) => string;
  /** The x axis ends here, or else at the last point. */
  mostX?: number;
}

export const AXIS_WIDTH = 58;
const TOP = 8;
const AXIS_HEIGHT = 20;
const TICKS = [0, 0.5, 1];

export function drawLiveChart(
  chart: LiveChart,
  width: number,
  height: number,
  palette: Palette,
): Drawing {
  const { series, formatX, formatY } = chart;
  const points = series.flatMap((one) => one.points);
  const mostX = chart.mostX ?? Math.max(2, ...points.map(([x]) => x));
  const mostY = Math.max(2, ...points.map(([, y]) => y));
  const xAt = (x: number) => AXIS_WIDTH + ((width - AXIS_WIDTH) * x) / mostX;
  const yAt = (y: number) => TOP + (height - TOP - AXIS_HEIGHT) * (1 - y / mostY);
  const text = { size: 11, color: palette.muted, width: 110 };
  const axes = TICKS.map((share, place) => {
    const y = yAt(share * mostY);
    const anchor = (["start", "middle", "end"] as const)[place];
    return [
      line(
        [
          [AXIS_WIDTH, y],
          [width, y],
        ],
        palette.grid,
      ),
      fittedText(formatY(share * mostY), { ...text, x: AXIS_WIDTH - 6, y, anchor: "end" }),
      fittedText(formatX(share * mostX), { ...text, x: xAt(share * mostX), y: height - 8, anchor }),
    ];
  });
  // Each is thinner than the last, so that lines which coincide can all be seen.
  const lines = series.map(({ color, points: own }, place) =>
    line(
      own.map(([x, y]) => [xAt(x), yAt(y)]),
      color,
      1.8 + 0.5 * (series.length - 1 - place),
    ),
  );
  const plot = { width, height, markup: html`${axes}${lines}` };
  if (series.length === 1) return plot;
  const keys = series.map(({ name, color, points: own }): [string, string] => [
    `${name} ${formatY(own.at(-1)![1])}`,
    color,
  ]);
  return stacked([plot, legend(keys, width, palette)], 0);
}
