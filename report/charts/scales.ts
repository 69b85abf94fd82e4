// Scales with explicit domains and ticks, labelled as the rest of the report writes its numbers.

import { asLiteral } from "./text.ts";

export interface Scale {
  type: "linear" | "log";
  low: number;
  high: number;
  ticks: number[];
}

/** What the values along a scale are, and how they are written. */
export interface ValueAxis {
  title: string;
  /** 1024 for bytes. */
  base: number;
  format: (value: number) => string;
  formatWithUnit: (value: number) => string;
}

/** Beyond this ratio of largest to smallest, the smallest would vanish on a linear scale. */
const WIDEST_LINEAR_SPAN = 40;
const MOST_TICKS = 5;
/** An interval is cut off at this factor from its value, or two or three noisy trials would squash a chart. */
export const INTERVAL_REACH = 1.5;

/** One zero flattens a log scale, so values that include one stay linear. */
export function needsLog(values: readonly number[]): boolean {
  const smallest = Math.min(...values);
  return smallest > 0 && Math.max(...values) / smallest > WIDEST_LINEAR_SPAN;
}

/** From zero. With a `base` of 1024, ticks fall on whole KiB or MiB. */
export function linearScale(largest: number, base = 1000): Scale {
  const high = largest > 0 ? largest : 1;
  const unit = base ** Math.floor(Math.log(high) / Math.log(base));
  const magnitude = unit * 10 ** Math.floor(Math.log10(high / unit / MOST_TICKS));
  const step = [1, 2, 5, 10]
    .map((factor) => factor * magnitude)
    .find((candidate) => high / candidate < MOST_TICKS)!;
  const ticks = Array.from({ length: Math.floor(high / step) + 1 }, (_, index) => index * step);
  return { type: "linear", low: 0, high, ticks };
}

/** Over whole decades, of which only the positive values decide. */
export function logScale(values: readonly number[], base = 1000): Scale {
  const positive = values.filter((value) => value > 0);
  if (positive.length === 0) positive.push(1);
  const decade = (power: number) =>
    power < 0 ? 10 ** power : base ** Math.floor(power / 3) * 10 ** (power % 3);
  let first = Math.floor(Math.log10(Math.min(...positive)));
  if (decade(first) > Math.min(...positive)) first--;
  const high = Math.max(Math.max(...positive) * 1.25, decade(first + 1));
  const decades: number[] = [];
  for (let power = first; decade(power) <= high; power++) decades.push(decade(power));
  const stride = Math.ceil(decades.length / MOST_TICKS);
  const ticks = decades.filter((_, index) => index % stride === 0);
  return { type: "log", low: decade(first), high, ticks };
}

/** `headroom` times the largest value is the top of a linear scale. */
export function scaleOver(values: readonly number[], base: number, headroom: number): Scale {
  if (needsLog(values)) return logScale(values, base);
  return linearScale(Math.max(...values) * headroom, base);
}

/** A position channel whose title says if the scale is logarithmic. */
export function valuePosition(
  field: string,
  scale: Scale,
  { title, format }: Pick<ValueAxis, "title" | "format">,
) {
  return position(field, scale, format, scale.type === "log" ? `${title}, log scale` : title);
}

/** A position channel for `field`. The labels travel in the spec, which so needs no formatter. */
export function position(
  field: string,
  { type, low, high, ticks }: Scale,
  format: (value: number) => string,
  title: string | null,
) {
  const labels = ticks.map((tick) => [tick === 0 ? "0" : format(tick)]);
  return {
    field,
    type: "quantitative" as const,
    scale: { type, domain: [low, high], nice: false },
    axis: {
      values: ticks,
      labelExpr: labelExprOf(ticks, labels),
      title: title && asLiteral(title),
    },
  };
}

/** Gives each tick the lines of its label. */
export function labelExprOf(ticks: readonly number[], labels: readonly string[][]): string {
  const texts = labels.map((lines) => lines.map(asLiteral));
  return `${JSON.stringify(texts)}[indexof(${JSON.stringify(ticks)}, datum.value)]`;
}

/** A position channel whose field is already in pixels. */
export function pixels(field: string) {
  return { field, type: "quantitative" as const, scale: null };
}
