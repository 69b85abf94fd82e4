// One claim on one slide: its headline or its verdict, over one of its charts.

import { formatAmount, formatBare, verdictWords } from "../../results/claim-text.ts";
import type { Amount, ClaimChart, ClaimPart, ClaimResult } from "../../results/claims.ts";
import { formatRatio } from "../../results/format.ts";
import { grouped } from "../../results/grouped.ts";
import type { Run } from "../../results/run.ts";
import { fullCaption, withCaptions } from "../charts/caption.ts";
import { linearScale, scaleOver } from "../charts/scales.ts";
import { claimFigure, isCounted } from "../claims/figures.ts";
import { deviceName } from "../claims/section.ts";
import { colorOf, shaded, styleEngines } from "../engine-style.ts";
import { capitalized, list } from "../prose.ts";
import { type Html, html } from "../writers/markup.ts";
import { type Band, type Bar, type BarPanel, drawBars, hasWhiskers, inBands } from "./bars.ts";
import { drawCurves } from "./curves.ts";
import { nameOf } from "./names.ts";
import {
  type Box,
  columnsOf,
  inset,
  label,
  type Point,
  RATIO_HEIGHT,
  ratioBadge,
  ratioWidth,
} from "./shapes.ts";
import type { Slide } from "./slide.ts";

/** A chart as it came out on one device. */
interface View {
  device: string;
  chart: ClaimChart;
}

/** The part of a claim that its slide is about, as it came out on one device. */
interface Result extends ClaimPart {
  device: string;
  found: Amount;
}

/** For what is no design, such as two ways to write. */
const PLAIN_COLORS = ["#0072b2", "#d55e00", "#5f6670", "#44aa99", "#999933"];
const NAIVE_SHADE = -0.3;
/** Two bars are those that a part compares if their ratio is this close to its number. */
const MATCH = 0.005;
const MOST_VIEWS = 2;
const LEAST_STEP_SHARE = 0.18;

/** Null if the claim has no number or no chart. */
export function claimSlide(run: Run, claim: ClaimResult): Slide | null {
  const parts = partsOf(claim);
  const views = parts[0] === undefined ? [] : viewsOf(run, claim, parts[0]);
  if (views.length === 0) return null;
  const { chart } = views[0]!;
  const bands = chart.kind === "bars" ? bandsOf(run, views) : [];
  // Of parts that tell as much, one that the bars show is better than one that they do not.
  const [telling] = parts[0]!;
  const rivals = parts.filter(
    ([{ headline, verdict }]) => headline === telling.headline && verdict === telling.verdict,
  );
  const marked = rivals.find((results) => markRatios(bands, results));
  const key = marked?.[0] ?? telling;
  const remark = marked === undefined && emboldenPair(bands, key) ? ", in bold" : "";
  const drawChart = (room: Box) =>
    chart.kind === "bars" ? drawBars(bands, room) : drawLines(run, views, room);
  const unit = chart.steps[0]!.unit;
  const remarks = [
    /^(records|lookups)\/s$/.test(unit)
      ? `${chart.title}, in ${unit.replace("/s", " a second")}`
      : chart.title,
    (unit === "ratio" || unit === "count") && chart.valueTitle,
    isCounted(chart)
      ? "counted"
      : views.length === 1 && !isAcrossDevices(run, chart) && deviceName(run, views[0]!.device),
    bands.flatMap(({ panels }) => panels).length > 1 && "a scale for each panel",
    hasWhiskers(bands) && "whiskers are 95% intervals",
  ];
  return {
    name: claim.id,
    title: titleOf(run, claim, key),
    subtitle: remarks.filter(Boolean).join(" · "),
    draw: (room) =>
      marked
        ? drawChart(room)
        : html`${drawKey(run, key, remark, room)}${drawChart(inset(room, { top: RATIO_HEIGHT + 24 }))}`,
    notes: [
      ...claimNotes(run, claim),
      ...withCaptions(
        views.map((view) => claimFigure(view.chart, view.device, run)),
        run,
        claim.id,
      ).map(fullCaption),
    ],
  };
}

export function claimNotes(
  run: Run,
  { title, experiment, findings, command }: ClaimResult,
): string[] {
  const tested = findings.filter(({ parts }) => parts.some(({ found }) => found !== null));
  const causes = findings
    .flatMap((finding) => finding.causes ?? [])
    .filter(({ isSupported }) => isSupported);
  return [
    `The claim: ${title}. ${experiment}`,
    ...tested.map(({ device, verdict, parts }) => {
      const sentences = parts.filter(({ found }) => found !== null).map(({ sentence }) => sentence);
      return `Verdict on ${deviceName(run, device)}: ${verdictWords(verdict)}. ${sentences.join(" ")}`;
    }),
    ...new Set(causes.map(({ explanation }) => `Why: ${explanation}`)),
    `To test it again: ${command}`,
  ];
}

/** Each part with its results. First come a headline, then what fails, then what decides the rest. */
function partsOf({ findings }: ClaimResult): [Result, ...Result[]][] {
  const holds = findings.some(({ verdict }) => verdict === "holds");
  const order = holds ? ["fails", "holds", "inconclusive"] : ["fails", "inconclusive", "holds"];
  const weightOf = ({ headline, verdict }: Result) =>
    headline === undefined ? order.indexOf(verdict) : -1;
  const all = findings
    .flatMap(({ device, parts }) =>
      parts.flatMap((part, at) =>
        part.found === null ? [] : { ...part, found: part.found, device, at },
      ),
    )
    .sort((left, right) => weightOf(left) - weightOf(right));
  return Array.from(grouped(all, ({ at }) => at).values(), ([first, ...rest]) => [first!, ...rest]);
}

function titleOf(run: Run, { title, findings }: ClaimResult, key: Result): string {
  if (key.headline !== undefined) return key.headline.replace(/\.$/, "") + whereFound(run, key);
  const places = (wanted: string) =>
    list(
      findings
        .filter(({ verdict }) => verdict === wanted)
        .map(({ device }) => deviceName(run, device)),
    );
  if (places("fails") !== "") return `Not true on ${places("fails")}: “${title}”`;
  if (places("holds") === "") return `Not settled: “${title}”`;
  return places("inconclusive") === "" ? title : `${title} (settled only on ${places("holds")})`;
}

/** A count is the same on every device. */
function whereFound(run: Run, { found, device }: Result): string {
  if (found.source === "counted") return "";
  return ` (${found.source === "projected" ? found.source : deviceName(run, device).replace(/^the /, "")})`;
}

/** The chart whose bars show the part, or else the first: on the key result's device and one more. */
function viewsOf(run: Run, { findings }: ClaimResult, results: [Result, ...Result[]]): View[] {
  const [key] = results;
  const all = findings
    .flatMap(({ device, charts }) => charts.map((chart) => ({ device, chart })))
    .filter(({ chart }) => chart.kind !== "scatter");
  const isOwn = ({ device }: View) => device === key.device;
  const charts = Array.from(grouped(all, ({ chart }) => chart.title).values(), (alike) => {
    // A count is the same on every device.
    if (alike.every(({ chart }) => isCounted(chart))) return alike.slice(0, 1);
    const shown = [...alike.filter(isOwn), ...alike.filter((view) => !isOwn(view))].slice(
      0,
      MOST_VIEWS,
    );
    return alike.filter((view) => shown.includes(view));
  });
  return (
    charts.find(
      (views) => views[0]!.chart.kind === "bars" && markRatios(bandsOf(run, views), results),
    ) ??
    // A failure must be shown where it happened.
    charts.find((views) => key.verdict !== "fails" || views.some(isOwn)) ??
    charts[0] ??
    []
  );
}

function seriesOf(run: Run, { series }: ClaimChart) {
  const engines = series.map(
    ({ values }) => run.engines.find(({ id }) => id === values.find(Boolean)!.engine)!,
  );
  const isOneEngine = engines.length > 1 && new Set(engines).size === 1;
  // Copies, since an engine may stand in several series.
  return styleEngines(engines.map((engine) => ({ ...engine }))).map((engine, at) => ({
    name: nameOf({ ...engine, id: series[at]!.label ?? engine.design }),
    color: isOneEngine
      ? PLAIN_COLORS[at % PLAIN_COLORS.length]!
      : shaded(colorOf(engine.design), engine.naive.length > 0 ? NAIVE_SHADE : 0),
    shape: engine.shape,
    values: series[at]!.values.map((point) => point?.found ?? null),
  }));
}

/** A probe of the machine has a series for each device, and no design. */
function isAcrossDevices(run: Run, { kind, series, steps }: ClaimChart): boolean {
  const ids = new Set(
    series.flatMap(({ values }) => values.flatMap((point) => point?.engine ?? [])),
  );
  const isProbe = run.engines.every(({ id, isBaseline }) => isBaseline || !ids.has(id));
  return kind === "bars" && isProbe && steps.length > 1 && series.length > 1;
}

function bandsOf(run: Run, views: readonly View[]): Band[] {
  const { chart } = views[0]!;
  const barOf = (found: Amount | null | undefined, color: string): Bar =>
    found
      ? { found, color, text: formatBare(found.value, chart.steps[0]!.unit) }
      : { found: null, color, text: "no data" };
  if (isAcrossDevices(run, chart)) {
    const panels = seriesOf(run, chart).map(({ name, values }) => ({
      title: values.some((found) => found?.source === "simulated")
        ? `Simulated ${name}`
        : capitalized(name),
      bars: values.map((found, at) => barOf(found, PLAIN_COLORS[at % PLAIN_COLORS.length]!)),
    }));
    return inBands(
      chart.steps.map((step) => capitalized(step.label)),
      panels,
    );
  }
  const all = views.map((view) => seriesOf(run, view.chart));
  // A simulation may have drawn more engines, and a real disk more peers.
  const shared = all[0]!.filter(({ name }) =>
    all.every((own) => own.some((each) => each.name === name)),
  );
  const rows = shared.length > 0 ? shared : all[0]!;
  const names = rows.map(({ name }) => name);
  const bands = views.map((view, at) => ({
    title: views.length > 1 ? headOf(run, view) : "",
    names,
    panels: view.chart.steps.map((step, place) => ({
      title: capitalized(step.label),
      bars: rows.map(({ name, color }) =>
        barOf(all[at]!.find((each) => each.name === name)?.values[place], color),
      ),
    })),
  }));
  if (bands.some(({ panels }) => panels.length > 1)) return bands;
  return inBands(
    names,
    bands.map(({ title, panels }) => ({ ...panels[0]!, title })),
  );
}

/**
 * A run does not store which two bars a part compares, so they are found by their ratio. The other
 * panels get the ratio of the same two bars. Returns whether the key result found its bars.
 */
function markRatios(bands: readonly Band[], results: readonly Result[]): boolean {
  const panels = bands.flatMap((band) => band.panels);
  const ratioIn = ({ bars }: BarPanel, [above, below]: readonly [number, number]) =>
    (bars[above]?.found?.value ?? Number.NaN) / (bars[below]?.found?.value ?? Number.NaN);
  const pairs = panels.flatMap((panel) =>
    panel.bars.flatMap((_, above) =>
      panel.bars.flatMap((_, below) =>
        above === below ? [] : { panel, between: [above, below] as const },
      ),
    ),
  );
  const matches = results.map(({ unit, found }) => {
    const missBy = ({ panel, between }: (typeof pairs)[number]) =>
      Math.abs(ratioIn(panel, between) / found.value - 1);
    const near = pairs.filter((pair) => unit === "ratio" && missBy(pair) < MATCH);
    return near.sort((left, right) => missBy(left) - missBy(right))[0];
  });
  const between = matches[0]?.between;
  if (between === undefined) return false;
  for (const panel of panels) {
    const result = results.find(
      (_, at) => matches[at]?.panel === panel && String(matches[at].between) === String(between),
    );
    const value = result?.found.value ?? ratioIn(panel, between);
    if (Number.isFinite(value))
      panel.ratio = {
        ...(result ? badgeOf(result) : { text: formatRatio(value), isKey: false }),
        between,
      };
  }
  return true;
}

/** For a ratio whose two bars stand in different panels. Returns whether there are such. */
function emboldenPair(bands: readonly Band[], { unit, found, headline }: Result): boolean {
  if (unit !== "ratio" || headline === undefined) return false;
  const bars = bands
    .flatMap(({ panels }) => panels.flatMap((panel) => panel.bars))
    .filter((bar) => bar.found);
  const pair = bars
    .flatMap((above) => bars.map((below) => [above, below] as const))
    .find(
      ([above, below]) =>
        Math.abs(above.found!.value / below.found!.value / found.value - 1) < MATCH,
    );
  for (const bar of pair ?? []) bar.isBold = true;
  return pair !== undefined;
}

function badgeOf({ found, unit, verdict }: Result) {
  const text = formatAmount(found.value, unit);
  return verdict === "inconclusive"
    ? { text, isKey: false, note: "not settled" }
    : { text, isKey: true };
}

/** Above the chart, for a number that is not the ratio of two of its bars. */
function drawKey(run: Run, key: Result, remark: string, room: Box): Html {
  const { note, ...ratio } = badgeOf(key);
  const [x, y] = [room.x + ratioWidth(ratio) + 20, room.y + RATIO_HEIGHT / 2];
  const text = `${key.statement}: ${note ?? verdictWords(key.verdict)}${whereFound(run, key)}`;
  return html`${ratioBadge(ratio, [room.x, y])}${label(key.headline === undefined ? text : key.measure + remark, [x, y], room.x + room.width - x)}`;
}

function drawLines(run: Run, views: readonly View[], room: Box): Html {
  return html`${columnsOf(room, views.length, 40).map((box, at) => {
    const { steps, stepTitle } = views[at]!.chart;
    const { unit } = steps[0]!;
    const places = placesOf(steps, views.length === 1);
    const format = (value: number) => formatBare(value, unit);
    const curves = seriesOf(run, views[at]!.chart).flatMap(({ values, name, ...look }) => {
      const points = values.flatMap((found, step): Point[] =>
        found ? [[places[step]!, found.value]] : [],
      );
      return points.length === 0
        ? []
        : { ...look, name: `${name}: ${format(points.at(-1)![1])}`, points };
    });
    const values = curves.flatMap(({ points }) => points.map(([, value]) => value));
    const base = unit === "bytes" ? 1024 : 1000;
    // On a log scale, a line that is a thousand times another looks much like it.
    const scale =
      curves.length > 1
        ? linearScale(Math.max(...values) * 1.05, base)
        : scaleOver(values, base, 1.05);
    const across = {
      scale: {
        type: "linear" as const,
        low: -0.04,
        high: 1,
        ticks: places,
      },
      format: (place: number) => steps[places.indexOf(place)]!.label,
      title: stepTitle,
    };
    const head = views.length > 1 ? 48 : 0;
    return [
      head > 0 && label(headOf(run, views[at]!), [box.x, box.y + 14], box.width, { isBold: true }),
      drawCurves({ curves, across, up: { scale, format } }, inset(box, { top: head })),
    ];
  })}`;
}

/** From 0 to 1. To scale where the labels have room, so that steady growth is a straight line. */
function placesOf(steps: ClaimChart["steps"], isWide: boolean): number[] {
  const scaled = steps.map(({ at }) => at / steps.at(-1)!.at);
  const hasRoom = scaled.every((place, at) => place - (scaled[at - 1] ?? -1) >= LEAST_STEP_SHARE);
  return isWide && hasRoom ? scaled : steps.map((_, at) => at / Math.max(1, steps.length - 1));
}

function headOf(run: Run, { device }: View): string {
  return capitalized(deviceName(run, device).replace(/^the /, ""));
}
