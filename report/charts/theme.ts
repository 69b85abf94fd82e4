// Figures are drawn in light colours, and each colour has a dark counterpart. So one drawing serves both
// themes: a page swaps the colours with CSS, and an export swaps them in the spec.

import { channelsOf, shaded } from "../engine-style.ts";

export const THEMES = ["light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

export const PAPER = "#ffffff";
export const INK = "#1c2128";
export const MUTED = "#59616c";
export const GRID = "#e6e9ed";
export const EMPTY = "#eceff2";
const BLACK = "#000000";

/** No engine's own, since all engines' maps share one scale. */
const HEAT = { light: "#1d3f72", dark: "#9ccbff" };
const HEAT_STEPS = 40;
/** Lifts the darkest shade of any engine clear of the dark paper, and keeps the shades in order. */
const ENGINE_LIFT = 0.36;

const DARK_COLORS = new Map([
  [PAPER, "#101418"],
  [INK, "#eef1f5"],
  [MUTED, "#a4adb9"],
  [GRID, "#2c333c"],
  [EMPTY, "#272d35"],
  [BLACK, BLACK],
  ...Array.from({ length: HEAT_STEPS + 1 }, (_, step): [string, string] => {
    const heat = step / HEAT_STEPS;
    return [heatColor(heat), shaded(HEAT.dark, -0.76 * (1 - heat))];
  }),
]);

/** From 0, close to the paper, to 1, far from it. */
export function heatColor(heat: number): string {
  return shaded(HEAT.light, 0.9 * (1 - Math.round(heat * HEAT_STEPS) / HEAT_STEPS));
}

export function inTheme(color: string, theme: Theme): string {
  return theme === "light" ? color : (DARK_COLORS.get(color) ?? shaded(color, ENGINE_LIFT));
}

/** Only properties that hold colours are touched, since a user's label may look like one. */
export function specInTheme<Spec>(spec: Spec, theme: Theme): Spec {
  const swap = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(swap);
    return typeof value === "string" && /^#[0-9a-f]{6}$/.test(value)
      ? inTheme(value, theme)
      : value;
  };
  return JSON.parse(JSON.stringify(spec), (key, value: unknown) =>
    /^(background|range|ink|stroke)$|color$/i.test(key) ? swap(value) : value,
  ) as Spec;
}

/** The colour of text on `fill` that reads best in its worse theme. */
export function inkOn(fill: string): string {
  const worst = (ink: string) =>
    Math.min(...THEMES.map((theme) => contrast(inTheme(ink, theme), inTheme(fill, theme))));
  return [INK, PAPER, BLACK].reduce((best, ink) => (worst(ink) > worst(best) ? ink : best));
}

/** As WCAG defines it, from 1 to 21. */
export function contrast(one: string, other: string): number {
  const ratio = (luminance(one) + 0.05) / (luminance(other) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

function luminance(color: string): number {
  const [red = 0, green = 0, blue = 0] = channelsOf(color).map((byte) =>
    byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}
