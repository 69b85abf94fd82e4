// A claim's stored charts as figures.

import { formatAmount, formatBare } from "../../results/claim-text.ts";
import type { ClaimChart, Unit } from "../../results/claims.ts";
import { engineLabel } from "../../results/format.ts";
import { summarize } from "../../results/phase-summary.ts";
import type { Run } from "../../results/run.ts";
import { barChart } from "../charts/bars.ts";
import { curveChart, scatterChart } from "../charts/lines.ts";
import { type DataRow, type Figure, figure } from "../charts/figure.ts";
import type { ValueAxis } from "../charts/scales.ts";
import { colorOf, type StyledEngine, shaded, styleEngines } from "../engine-style.ts";
import { isCacheRate } from "../measure.ts";
import { list } from "../prose.ts";
import { leadingOperations } from "../ranking.ts";

/** The look of the first series that is no design, the second, and so on. */
const PLAIN_LOOKS = ["#0072b2", "#d55e00", "#5f6670", "#44aa99", "#999933"];

const NAIVE_SHADE = -0.45;

type Point = ReturnType<typeof pointsOf>[number];

function pointsOf({ series }: ClaimChart) {
  return series.flatMap(({ values }) => values.filter((point) => point !== null));
}

/** Counts, and what is projected from them, are the same on every device. */
export function isCounted(chart: ClaimChart): boolean {
  return pointsOf(chart).every(
    ({ found }) => found === null || found.source === "counted" || found.source === "projected",
  );
}

export function claimFigure(chart: ClaimChart, device: string, run: Run): Figure {
  const engines = seriesStyles(chart, run);
  const { body, remark } = DRAW[chart.kind](chart, engines, run);
  const found = pointsOf(chart).flatMap((point) => point.found ?? []);
  const hasIntervals = found.some(
    ({ interval }) => interval !== null && interval.low < interval.high,
  );
  const isSimulated = run.claims!.devices.some((each) => each.name === device && each.isSimulated);
  const sources = list([...new Set(found.map(({ source }) => source))]);
  const origin = isSimulated ? `simulated ${device}` : `${sources} on the real disk`;
  const subtitle = [
    isCounted(chart) ? sources : origin,
    chart.better && `${chart.better} is better`,
    chart.kind === "bars" && hasIntervals && "95% intervals",
  ];
  const heading = {
    title: chart.title,
    ...(!isCounted(chart) && { variant: device }),
    subtitle: subtitle.filter(Boolean).join(" · "),
    caption: `${chart.caption} ${remark}`.trim(),
  };
  const shown = new Set(pointsOf(chart).map(({ engine }) => engine));
  // Variants of a design often have its terms, which are then given once.
  const withTerms = styleEngines(run.engines.filter(({ id }) => shown.has(id))).filter(
    ({ terms }, index, all) =>
      all.findIndex((other) => String(other.terms) === String(terms)) === index,
  );
  return figure(heading, withTerms, dataOf(chart, engines, run), body);
}

type Draw = (
  chart: ClaimChart,
  engines: StyledEngine[],
  run: Run,
) => Pick<ReturnType<typeof barChart>, "body" | "remark">;

const DRAW: Record<ClaimChart["kind"], Draw> = {
  bars({ series, steps, valueTitle }, engines, run) {
    const rows = series.map(({ values }, index) => ({
      engine: engines[index]!,
      notes: [],
      bars: values.map(
        (point, step) =>
          point && {
            tag: steps[step]!.label,
            reading: point.found,
            absence: "no data",
            isCacheRate: isCached(point, run),
          },
      ),
    }));
    return barChart(rows, axisFor(steps[0]!.unit, valueTitle));
  },
  lines(chart, engines) {
    const { series, steps, valueTitle, stepTitle } = chart;
    const curves = series.map(({ values }, index) => ({
      engine: engines[index]!,
      points: values.flatMap((point, step) =>
        point ? { step, reading: point.found, notes: [] } : [],
      ),
    }));
    const across = {
      name: stepTitle,
      values: steps.map(({ label, at }) => ({ label, value: at })),
    };
    const all = pointsOf(chart).flatMap(({ found }) => found?.value ?? []);
    return curveChart(curves, across, axisFor(steps[0]!.unit, valueTitle), all);
  },
  scatter({ series, steps }, engines) {
    const dots = series.flatMap(({ values: [x, y] }, index) =>
      x?.found && y?.found ? { engine: engines[index]!, x: x.found, y: y.found } : [],
    );
    const [x, y] = steps.map(({ unit, label }) => axisFor(unit, `${label}, ${unit}`));
    return scatterChart(dots, x!, y!);
  },
};

function isCached({ workload: name, engine, phase, metric }: Point, run: Run): boolean {
  if (metric !== "throughput") return false;
  const workloads = run.workloads.filter((workload) => workload.name === name);
  const summary = summarize({ ...run, workloads }).find((each) => each.phase.name === phase);
  if (summary === undefined) return false;
  return leadingOperations(summary).some((operation) =>
    isCacheRate({ summary, operation, metric }, engine),
  );
}

function axisFor(unit: Unit, title: string): ValueAxis {
  return {
    title: title || unit,
    base: unit === "bytes" ? 1024 : 1000,
    format: (value) => formatBare(value, unit),
    formatWithUnit: (value) => formatAmount(value, unit),
  };
}

/** A series looks like its design, unless colour is needed to tell conditions apart. */
function seriesStyles({ series, kind }: ClaimChart, run: Run): StyledEngine[] {
  const engines = series.map(
    ({ values }) => run.engines.find(({ id }) => id === values.find(Boolean)!.engine)!,
  );
  // Copies, since an engine may stand in several series.
  const styled = styleEngines(engines.map((engine) => ({ ...engine }))).map((engine, index) => {
    const { label } = series[index]!;
    const isBaseline = engine.isBaseline && label === null;
    const named = {
      ...engine,
      isBaseline,
      label: engineLabel({ ...engine, id: label ?? engine.design }),
    };
    // Only its symbol tells one line from another, but bars of one engine can share theirs.
    return kind === "bars" ? { ...named, shape: styleEngines([engine])[0]!.shape } : named;
  });
  const isOneEngine = engines.length > 1 && engines.every((engine) => engine === engines[0]);
  return styled.map((engine, index) => {
    if (kind === "bars" ? engines.every(({ isBaseline }) => isBaseline) : isOneEngine)
      return { ...engine, color: PLAIN_LOOKS[index % PLAIN_LOOKS.length]! };
    if (kind !== "bars" && engine.naive.length === 0) return engine;
    // A bar has its name beside it, so only a naive form needs another shade.
    return {
      ...engine,
      color: shaded(colorOf(engine.design), engine.naive.length > 0 ? NAIVE_SHADE : 0),
    };
  });
}

function dataOf({ series, steps }: ClaimChart, engines: StyledEngine[], run: Run): DataRow[] {
  return series.flatMap(({ values }, index) =>
    values.flatMap((point, step) => {
      if (point === null) return [];
      const { engine, phase, metric, found } = point;
      const { baseName, device } = run.workloads.find(({ name }) => name === point.workload)!;
      return {
        series: engines[index]!.label,
        step: steps[step]!.label,
        value: found?.value ?? null,
        unit: steps[step]!.unit,
        source: found?.source ?? null,
        interval_low: found?.interval?.low ?? null,
        interval_high: found?.interval?.high ?? null,
        trials: found?.trials ?? null,
        ...{ workload: baseName, engine, device: device.name, phase, metric },
      };
    }),
  );
}
