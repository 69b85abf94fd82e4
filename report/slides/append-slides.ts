// Three looks at one phase of appends: where the disk's head went, when each engine stood still, and
// how long the slowest calls took.

import { sum } from "simple-statistics";
import { formatCount, formatMicroseconds, formatMilliseconds } from "../../results/format.ts";
import type { LatencyHistogram } from "../../results/histogram.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import type { IoSample, PhaseResult } from "../../results/run.ts";
import { withShortGaps } from "../charts/io-map.ts";
import { linearScale, logScale, type Scale } from "../charts/scales.ts";
import { GRID, INK, MUTED } from "../charts/theme.ts";
import type { StyledEngine } from "../engine-style.ts";
import { type Measure, read } from "../measure.ts";
import { type Html, html } from "../writers/markup.ts";
import { type Field, finePrint } from "./contest-slides.ts";
import { AXIS_HEIGHT, drawAcross, drawCurves, shareOf } from "./curves.ts";
import { type Contest, isClear, type Lead, leadNotes, leadOf, ratioOf, titleOf } from "./lead.ts";
import { asSentence, nameOf, onDevice, theName } from "./names.ts";
import {
  area,
  type Box,
  bracket,
  bracketWidth,
  columnsOf,
  inset,
  label,
  line,
  outline,
  type Point,
  ratioBadge,
  ratioWidth,
  rowsOf,
  SMALL_SIZE,
  widest,
} from "./shapes.ts";
import type { Slide } from "./slide.ts";

const MOST_MAPS = 5;
/** A strip marks the first of these that its engine has, which is the likeliest cause of a stall. */
const EVENTS = ["compaction", "checkpoint", "flush", "roll"];
const SHORTEST_STALL_MICROSECONDS = 1000;
const MOST_NINES = 4;
const STEPS_PER_NINE = 8;

interface Trace {
  engine: StyledEngine;
  result: PhaseResult;
}

/** Null on the real disk, which does not tell where a file lies. */
export function diskMapSlide(field: Field, summary: PhaseSummary): Slide | null {
  const traces = tracesOf(field, summary).filter(({ result }) => result.io?.requests);
  if (traces.length === 0 || traces.length > MOST_MAPS) return null;
  // An engine that appended more would seem to seek more.
  if (summary.storesDiffer("live_bytes")) return null;
  const measure: Measure = { summary, operation: null, metric: "seeks" };
  const contest = contestOf(
    measure,
    traces,
    "seeks",
    (better, times, worse) => `While appending, ${worse} seeks ${times} as often as ${better}`,
  );

  const lead = leadOf(contest);
  // One for all engines, so that a quick one is seen to finish early. The final sync comes after the phase.
  const time = linearScale(
    Math.max(...traces.flatMap(({ result }) => [result.elapsedMs, result.io!.atMs.at(-1) ?? 0])),
  );
  const draw = (room: Box) =>
    html`${columnsOf(inset(room, { top: 100, bottom: 44 }), traces.length, 40).map((box, at) => {
      const { engine, result } = traces[at]!;
      const seeks = `${formatCount(read(measure, engine.id)?.value ?? 0)} seeks`;
      const ratio = lead?.worse === engine && ratioOf(lead.gaps[0]!);
      const isNamed = lead?.worse === engine || lead?.better === engine;
      const headWidth = box.width - (ratio ? ratioWidth(ratio) + 8 : 0);
      return [
        label(nameOf(engine), [box.x, box.y - 78], headWidth, { isBold: true }),
        label(seeks, [box.x, box.y - 34], headWidth, { color: isNamed ? INK : MUTED }),
        outline(box, GRID),
        drawRequests(
          result.io!,
          engine.color,
          time,
          inset(box, { left: 12, top: 12, right: 12, bottom: 12 }),
        ),
        drawAcross({ scale: time, format: timeText }, "", inset(box, { left: 12, right: 12 })),
        ratio && ratioBadge(ratio, [box.x + box.width - ratioWidth(ratio), box.y - 56]),
      ];
    })}`;
  return {
    name: "disk-map",
    title: titleOf(contest, lead),
    subtitle: `Position on the disk against time, ${onDevice(summary.workload.device)} · thin lines are moves of the head`,
    draw,
    notes: [
      "Each thick stroke is a request, from its first byte to its last: writes in colour, reads in grey. One rising line is sequential writing. The file system's journal lies along the bottom.",
      "Each engine has its own scale of position, in which large unused stretches of the disk are shortened. Where there are many requests, a random sample stands for them, and the head made more moves than are drawn.",
      ...leadNotes(contest, lead),
      ...summary.workload.summary.slice(0, 1).map((text) => `The workload has ${text}.`),
      ...finePrint(field, [measure]),
    ],
  };
}

function drawRequests(io: IoSample, color: string, time: Scale, box: Box): Html {
  const starts = withShortGaps(io);
  const highest = Math.max(...starts.map((start, at) => start + io.lengthBytes[at]!));
  const place = (ms: number, bytes: number): Point => [
    box.x + box.width * Math.min(1, shareOf(time, ms)),
    box.y + box.height * (1 - bytes / highest),
  ];
  const strokes = io.atMs.map((ms, at) => [
    place(ms, starts[at]!),
    place(ms + io.transferMs[at]!, starts[at]! + io.lengthBytes[at]!),
  ]);

  return html`${line(strokes.flat(), color, 1.5, 0.45)}${strokes.map((stroke, at) =>
    line(stroke, io.isWrite[at] ? color : MUTED, 7),
  )}`;
}

/** Null unless the appends ran flat out, for long enough to draw a line. */
export function stallsSlide(field: Field, summary: PhaseSummary): Slide | null {
  const measure: Measure = { summary, operation: "append", metric: "latency_max" };
  const traces = tracesOf(field, summary).filter(({ engine }) => read(measure, engine.id) !== null);
  // A short trial stores finer steps, in which it would look rougher than the others.
  const stepMs = Math.max(...traces.map(({ result }) => result.timeline.intervalMs));
  const rates = traces.map(({ result }) => ratesOf(result, stepMs));
  if (summary.phase.load !== "flat-out" || !rates.some(({ length }) => length > 2)) return null;
  const longest = ({ id }: { id: string }) => formatMicroseconds(read(measure, id)!.value);
  const contest = contestOf(
    measure,
    traces,
    "the longest stall",
    (better, times, worse) => `${worse} stalls ${times} as long as ${better}`,
  );
  const lead = leadOf(contest);
  const ratio = lead && ratioOf(lead.gaps[0]!);
  const time = linearScale(Math.max(...traces.map(({ result }) => result.elapsedMs)));

  const draw = (room: Box) => {
    const namesWidth = Math.min(
      300,
      Math.max(
        180,
        widest(
          traces.map(({ engine }) => nameOf(engine)),
          30,
          true,
        ),
      ),
    );
    const ratioRoom = ratio ? bracketWidth(ratio) : 0;
    const plot = inset(room, {
      left: namesWidth + 20,
      top: 36,
      right: ratioRoom + 170,
      bottom: AXIS_HEIGHT - 36,
    });
    const strips = rowsOf(plot, traces.length, 42);
    const right = plot.x + plot.width + 28;
    const middleOf = ({ id }: { id: string }) => {
      const { y, height } = strips[traces.findIndex(({ engine }) => engine.id === id)]!;
      return y + height / 2;
    };
    return html`${[
      label("Longest stall", [right, room.y + 10], room.x + room.width - right, {
        color: MUTED,
        size: SMALL_SIZE,
      }),
      traces.map((trace, at) => [
        drawStrip(trace, rates[at]!, time, strips[at]!, namesWidth),
        label(longest(trace.engine), [right, middleOf(trace.engine)], 136, {
          isBold: trace.engine === lead?.better || trace.engine === lead?.worse,
        }),
      ]),
      drawAcross({ scale: time, format: timeText }, "", plot),
      lead &&
        ratio &&
        bracket(
          ratio,
          room.x + room.width - ratioRoom,
          middleOf(lead.better),
          middleOf(lead.worse),
        ),
    ]}`;
  };
  return {
    name: "stalls",
    title: stallsTitle(contest, lead),
    subtitle: `Appends a second against time, each from zero to its own peak · ${onDevice(summary.workload.device)}`,
    draw,
    notes: [
      "A stall is one append that has to wait. Where the line lies at zero, no append completed. A line ends when its engine has finished.",
      `Each line is the engine's trial of median length, in steps of ${formatMilliseconds(stepMs)}. A stall that is shorter than two steps may show only as a dip. The longest stall is that of all trials.`,
      ...leadNotes(contest, lead),
      ...finePrint(field, [measure]),
    ],
  };
}

function stallsTitle(contest: Contest, lead: Lead | null): string {
  const longest = ({ id }: { id: string }) => read(contest.measures[0]!, id)!.value;
  const worst = Math.max(...contest.engines.map(longest));
  if (worst < SHORTEST_STALL_MICROSECONDS)
    return `No design stalls: the slowest append takes ${formatMicroseconds(worst)}`;
  if (lead === null || !isClear(lead)) return titleOf(contest, lead);
  const times = `${ratioOf(lead.gaps[0]!).text} as long as ${theName(lead.better)}`;
  return asSentence(
    `${theName(lead.worse)} stalls for up to ${formatMicroseconds(longest(lead.worse))}, ${times}`,
  );
}

/** An interval in which nothing completed has a rate of zero. */
export function ratesOf(
  { timeline: { intervalMs, operations }, elapsedMs }: PhaseResult,
  stepMs: number,
) {
  const completed = operations.find(({ operation }) => operation === "append")?.completed ?? [];
  const stored = Math.max(1, Math.round(stepMs / intervalMs));
  const lengthMs = stored * intervalMs;
  return Array.from({ length: Math.ceil(completed.length / stored) }).flatMap((_, at) => {
    const [fromMs, toMs] = [at * lengthMs, Math.min(elapsedMs, (at + 1) * lengthMs)];
    // A rate over a sliver of time is noise.
    if (toMs - fromMs < lengthMs / 2) return [];
    const counts = completed.slice(at * stored, (at + 1) * stored).map((count) => count ?? 0);
    return { fromMs, toMs, rate: (1000 * sum(counts)) / (toMs - fromMs) };
  });
}

function drawStrip(
  { engine, result }: Trace,
  rates: ReturnType<typeof ratesOf>,
  time: Scale,
  box: Box,
  namesWidth: number,
): Html {
  const bottom = box.y + box.height;
  const fastest = Math.max(1, ...rates.map(({ rate }) => rate));
  const xOf = (ms: number) => box.x + box.width * Math.min(1, shareOf(time, ms));
  const path = rates.flatMap(({ fromMs, toMs, rate }) =>
    [fromMs, toMs].map((ms): Point => [xOf(ms), bottom - (box.height * rate) / fastest]),
  );
  const { events, intervalMs } = result.timeline;
  const event = EVENTS.find((name) => events[name]?.some(Boolean));
  const marker = (x: number, y: number) =>
    area(
      [
        [x - 9, y - 8],
        [x + 9, y - 8],
        [x, y + 8],
      ],
      engine.color,
    );
  const [left, middle] = [box.x - namesWidth - 20, box.y + box.height / 2];
  const hasKey = event !== undefined && box.height > 70;
  const nameHeight = hasKey ? Math.min(84, box.height - 34) : box.height;
  return html`${[
    label(nameOf(engine), [left, hasKey ? middle - 19 : middle], namesWidth, {
      isBold: true,
      height: nameHeight,
    }),
    line(
      [
        [box.x, bottom],
        [box.x + box.width, bottom],
      ],
      GRID,
      3,
    ),
    area([[box.x, bottom], ...path, [path.at(-1)?.[0] ?? box.x, bottom]], engine.color, 0.22),
    line(path, engine.color, 3),
    hasKey && [
      marker(left + 9, middle + nameHeight / 2 - 4),
      label(event, [left + 28, middle + nameHeight / 2 - 4], namesWidth - 28, {
        size: SMALL_SIZE,
        color: MUTED,
      }),
      events[event]!.map(
        (count, at) => count > 0 && marker(xOf((at + 0.5) * intervalMs), box.y - 12),
      ),
    ],
  ]}`;
}

/** Of the first of the devices on which a lead is clear. Null without the samples for a p99. */
export function latencySlide(field: Field, summaries: readonly PhaseSummary[]): Slide | null {
  const options = summaries.flatMap((summary) => {
    const measure: Measure = { summary, operation: "append", metric: "latency_p99" };
    const traces = tracesOf(field, summary).filter(({ engine }) => read(measure, engine.id)?.value);
    const contest = contestOf(
      measure,
      traces,
      "p99 latency",
      (better, times, worse) =>
        `At the 99th percentile, an append to ${worse} takes ${times} as long as one to ${better}`,
    );
    // In a search, each engine ran at its own rate.
    return traces.length === 0 || summary.phase.load === "search"
      ? []
      : { measure, traces, contest, lead: leadOf(contest) };
  });
  const chosen = options.find(({ lead }) => isClear(lead)) ?? options[0];
  if (chosen === undefined) return null;
  const { measure, traces, contest, lead } = chosen;
  const { summary } = measure;
  const curves = traces.map(({ engine }) => ({
    ...engine,
    name: nameOf(engine),
    points: percentilesOf(summary.latency(engine.id, "append")!),
  }));
  const points = curves.flatMap((curve) => curve.points);
  const high = Math.max(...points.map(([nines]) => nines));
  const ticks = [Math.log10(2), ...Array.from({ length: Math.floor(high) }, (_, at) => at + 1)];
  const across = {
    scale: { type: "linear", low: ticks[0]! - 0.08, high, ticks } satisfies Scale,
    format: (nines: number) => `${percentAt(nines)}%`,
    title: "share of the appends that were quicker",
  };
  const up = {
    scale: logScale(points.map(([, microseconds]) => microseconds)),
    format: formatMicroseconds,
  };
  const valueOf = ({ id }: { id: string }) => read(measure, id)!.value;
  const gap = lead && {
    ...ratioOf(lead.gaps[0]!),
    at: 2,
    between: [valueOf(lead.better), valueOf(lead.worse)] as const,
  };
  return {
    name: "latency",
    title: titleOf(contest, lead),
    subtitle: `Time to append one batch, on a logarithmic scale · ${onDevice(summary.workload.device)}`,
    draw: (room) => drawCurves({ curves, across, up, ...(gap && { gap }) }, room),
    notes: [
      `The 99th percentiles are ${traces.map(({ engine }) => `${formatMicroseconds(valueOf(engine))} (${nameOf(engine)})`).join(", ")}. All trials are merged, and a line ends where its samples run out.`,
      ...leadNotes(contest, lead),
      ...finePrint(field, [measure]),
    ],
  };
}

/** By the number of nines, so that 90%, 99% and 99.9% stand equally far apart. */
function percentilesOf(histogram: LatencyHistogram): Point[] {
  const steps = Array.from(
    { length: MOST_NINES * STEPS_PER_NINE - 2 },
    (_, at) => (at + 3) / STEPS_PER_NINE,
  );
  return [Math.log10(2), ...steps]
    .filter((nines) => histogram.resolves(percentAt(nines)))
    .map((nines): Point => [nines, histogram.percentileMicroseconds(percentAt(nines))])
    .filter(([, microseconds]) => microseconds > 0);
}

function percentAt(nines: number): number {
  return Number((100 - 100 * 10 ** -nines).toFixed(MOST_NINES));
}

function tracesOf({ engines }: Field, summary: PhaseSummary): Trace[] {
  return engines.flatMap((engine) => {
    const result = summary.typicalResult(engine.id);
    return result === null ? [] : { engine, result };
  });
}

function contestOf(
  measure: Measure,
  traces: readonly Trace[],
  topic: string,
  says: Contest["says"],
): Contest {
  return {
    measures: [measure],
    engines: traces.map(({ engine }) => engine),
    isHigherBetter: false,
    topic,
    says,
  };
}

function timeText(ms: number): string {
  return ms === 0 ? "0" : formatMilliseconds(ms);
}
