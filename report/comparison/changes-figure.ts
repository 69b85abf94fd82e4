// The gated changes against their limits: a row for each, with worse to the right.

import type { Change } from "../../results/comparison/comparison.ts";
import { ROLES } from "../../results/comparison/metric-roles.ts";
import { subjectOf } from "../../results/phase-summary.ts";
import type { Run } from "../../results/run.ts";
import { type Figure, figure, LABEL_SIZE } from "../charts/figure.ts";
import { linearScale, pixels, position } from "../charts/scales.ts";
import { wrap } from "../charts/text.ts";
import { GRID, INK, MUTED } from "../charts/theme.ts";
import { TIP } from "../charts/tips.ts";
import { arrowLayers, whiskerOf } from "../charts/whiskers.ts";
import { byWorkload, changeName, figuresOf, percent } from "./wording.ts";

const MOST_ROWS = 10;
const ROW_HEIGHT = 34;
/** Kept free of a row's name, for its verdict and its change. */
const VERDICT_WIDTH = 125;
/** The axis reaches at least this far to each side, so that no change at all has a scale too. */
const LEAST_REACH = 0.01;
/** Nor does a change stretch it further than this, or the limits could not be told from zero. */
const MOST_REACH = 0.3;
const REGRESSED = "#d55e00";

/** None if no gated metric has a change in percent. */
export function changesFigures(run: Run, changes: readonly Change[]): Figure[] {
  const gated = changes.filter(({ limit }) => limit !== null);
  // Regressions, then the few timings, then the many counts.
  const rank = ({ verdict, isExact }: Change) => (verdict === "regressed" ? 0 : isExact ? 2 : 1);
  const shown = gated
    .filter(({ change }) => change !== null)
    .sort(
      (left, right) => rank(left) - rank(right) || Math.abs(right.change!) - Math.abs(left.change!),
    )
    .slice(0, MOST_ROWS);
  if (shown.length === 0) return [];

  const farthest = shown.flatMap(({ change, limit }) => [
    Math.min(Math.abs(change!), MOST_REACH),
    limit!,
  ]);
  const { high: reach, ticks } = linearScale(1.5 * Math.max(LEAST_REACH, ...farthest));
  const tick = ticks.at(-1)!;
  const scale = { type: "linear" as const, low: -reach, high: reach, ticks: [-tick, 0, tick] };
  const x = position("worse", scale, percent, "worse by");
  const isOneWorkload = byWorkload(gated).size === 1;
  const rowsIn = (width: number) =>
    shown.map((each) => {
      const sign = ROLES[each.metric].better === "higher" ? -1 : 1;
      const worseBy = (change: number) => Math.min(reach, Math.max(-reach, sign * change));
      const place = isOneWorkload ? [] : [...byWorkload([each]).keys()];
      const name = [...place, changeName(each)].join(": ");
      const lines = wrap(name, width - VERDICT_WIDTH, LABEL_SIZE);
      const { base, head, moved, range, limit } = figuresOf(each);
      const ends = each.interval && [sign * each.interval.low, sign * each.interval.high];
      return {
        name: lines,
        verdict: `${moved}, ${each.verdict}`,
        worse: worseBy(each.change!),
        ...whiskerOf(ends && { low: Math.min(...ends), high: Math.max(...ends) }, -reach, reach),
        tip: [
          name,
          `${moved}, from ${base} to ${head}`,
          each.interval ? `Interval: ${range}` : `No interval${range && ` (${range})`}`,
          `Limit: ${limit}`,
        ],
        limit: each.limit,
        shape:
          Math.abs(each.change!) <= reach
            ? "circle"
            : sign * each.change! > 0
              ? "triangle-right"
              : "triangle-left",
        color: each.verdict === "regressed" ? REGRESSED : INK,
      };
    });

  const cut =
    shown.length < gated.length
      ? ` These are ${shown.length} of ${gated.length} gated metrics.`
      : "";
  const heading = {
    title: "Changes against their limits",
    subtitle: "from the base to the head · left is better",
    caption: `A dot is a change, a line its interval, and a bar its limit. An arrow marks what runs beyond the axis. A rate that falls lies to the right.${cut}`,
  };
  const data = shown.map(({ workload, engine, phase, operation, metric, interval, ...each }) => {
    const { parameters, ...subject } = subjectOf(run, workload);
    const { base, head, unit, change, limit, verdict } = each;
    const ends = { interval_low: interval?.low ?? null, interval_high: interval?.high ?? null };
    const named = { ...subject, engine, phase, operation, ...parameters, metric };
    return { ...named, base, head, unit, change, ...ends, limit, verdict };
  });
  return [
    figure(heading, [], data, ({ width }) => {
      let height = 0;
      const values = rowsIn(width).map((row) => {
        const top = height + LABEL_SIZE;
        height += ROW_HEIGHT + (row.name.length - 1) * LABEL_SIZE;
        return { ...row, top, y: height - 10 };
      });
      const [top, y] = [pixels("top"), pixels("y")];
      const color = { field: "color", type: "nominal", scale: null } as const;
      return {
        width: width - 8,
        height,
        data: { values },
        layer: [
          { mark: { type: "rule", color: GRID }, encoding: { y, tooltip: TIP } },
          {
            mark: { type: "text", x: 0, align: "left", lineHeight: LABEL_SIZE },
            encoding: { y: top, text: { field: "name" }, tooltip: TIP },
          },
          {
            mark: { type: "text", x: "width", align: "right", fontWeight: "bold" },
            encoding: { y: top, text: { field: "verdict" }, color },
          },
          {
            mark: { type: "tick", orient: "vertical", color: MUTED, size: 12, thickness: 2.5 },
            encoding: { x: { ...x, field: "limit" }, y },
          },
          {
            mark: { type: "rule", strokeWidth: 2 },
            encoding: { x: { ...x, field: "low" }, x2: { field: "high" }, y, color },
          },
          ...arrowLayers("x", { x, y, color }),
          {
            mark: { type: "point", size: 60 },
            encoding: { x, y, color, shape: { ...color, field: "shape" } },
          },
        ],
      };
    }),
  ];
}
