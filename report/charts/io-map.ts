// Where on the disk each engine's requests went, and when: a line is sequential, a cloud is random.

import { formatBytes, formatCount, formatMilliseconds } from "../../results/format.ts";
import { type PhaseSummary, valueIn } from "../../results/phase-summary.ts";
import type { IoSample, PhaseResult } from "../../results/run.ts";
import type { StyledEngine } from "../engine-style.ts";
import { sourceLabel } from "../caveats.ts";
import { type Figure, figure, LABEL_SIZE, type Panel, PANEL_GAP, subjectOf } from "./figure.ts";
import { linearScale, position } from "./scales.ts";
import { GUTTER, verticalAxis } from "./lines.ts";
import { asLiteral, wrap } from "./text.ts";
import { INK, MUTED } from "./theme.ts";
import { TIP } from "./tips.ts";

/** A gap counts for no more than this share of what was used, or a far journal would flatten the rest. */
const WIDEST_GAP_SHARE = 0.1;
const PANEL_HEIGHT = 84;
const ROWS_ON_A_SLIDE = 2;
/** A baseline's own colour is grey, which here means a read. No design has this one. */
const BASELINE_WRITES = "#d55e00";

interface Trace {
  engine: StyledEngine;
  result: PhaseResult;
  io: IoSample;
}

/** Null on the real disk, and where nothing reached the device. */
export function ioMapFigure(
  summary: PhaseSummary,
  engines: readonly StyledEngine[],
): Figure | null {
  const traces = engines.flatMap((engine): Trace[] => {
    const result = summary.typicalResult(engine.id);
    return result?.io?.requests ? [{ engine, result, io: result.io }] : [];
  });
  if (traces.length === 0) return null;
  const isSampled = traces.some(({ io }) => io.atMs.length < io.requests);
  const hasJournal = traces.some(({ io }) => io.positionBytes.includes(0));
  const heading = {
    title: `${summary.phase.name}: disk position against time`,
    subtitle: `${sourceLabel([summary.workload.device.name], ["simulated"])} · each engine on its own scales`,
    caption: [
      "Each stroke is a request, from its first byte to its last: writes in colour, reads in grey.",
      "A line is sequential and a cloud is random. Large unused stretches of the disk are shortened.",
      hasJournal ? "The dots along the bottom are the file system's journal." : "",
      isSampled ? "Where there are many requests, a random sample stands for them." : "",
    ]
      .filter(Boolean)
      .join(" "),
  };
  const data = traces.flatMap(({ engine, io }) =>
    io.atMs.map((ms, index) => ({
      ...subjectOf(summary, engine.id, null),
      request: io.isWrite[index] ? "write" : "read",
      start_ms: ms,
      transfer_ms: io.transferMs[index]!,
      position_bytes: io.positionBytes[index]!,
      length_bytes: io.lengthBytes[index]!,
      source: "simulated",
    })),
  );
  const drawn = traces.map(({ engine }) => engine);
  return figure(heading, drawn, data, ({ width, isSlide }) => {
    const columns = isSlide ? Math.ceil(traces.length / ROWS_ON_A_SLIDE) : 1;
    const panelWidth = Math.floor((width + PANEL_GAP) / columns) - PANEL_GAP;
    const panels = traces.map((trace) => panel(trace, panelWidth));
    return { columns, concat: panels };
  });
}

function panel({ engine, result, io }: Trace, width: number): Panel {
  const starts = withShortGaps(io);
  const writeColor = engine.isBaseline ? BASELINE_WRITES : engine.color;
  const values = io.atMs.map((ms, index) => ({
    ms,
    endMs: ms + io.transferMs[index]!,
    from: starts[index]!,
    to: starts[index]! + io.lengthBytes[index]!,
    color: io.isWrite[index] ? writeColor : MUTED,
    tip: [
      engine.label,
      `A ${io.isWrite[index] ? "write" : "read"} of ${formatBytes(io.lengthBytes[index]!)}`,
      `At ${formatMilliseconds(ms)}, ${formatBytes(io.positionBytes[index]!)} into the disk`,
    ],
  }));
  const time = linearScale(Math.max(result.elapsedMs, ...values.map(({ endMs }) => endMs)) * 1.01);
  const place = linearScale(Math.max(...values.map(({ to }) => to)), 1024);
  const seeks = valueIn(result, null, "seeks") ?? 0;
  const counts = `${formatCount(io.requests)} requests, ${formatCount(seeks)} after a seek`;
  return {
    width: width - GUTTER,
    height: PANEL_HEIGHT,
    title: {
      text: wrap(`${engine.label}: ${counts}`, width, LABEL_SIZE).map(asLiteral),
      frame: "bounds",
      fontSize: LABEL_SIZE,
      fontWeight: "normal",
      color: INK,
      offset: 4,
    },
    data: { values },
    mark: { type: "rule", strokeWidth: 2.2, strokeCap: "round" },
    encoding: {
      x: position("ms", time, formatMilliseconds, null),
      y: verticalAxis(position("from", place, formatBytes, null)),
      x2: { field: "endMs" },
      y2: { field: "to" },
      color: { field: "color", type: "nominal", scale: null },
      tooltip: TIP,
    },
  };
}

/** Each request's position, from the lowest, once the few largest gaps have been closed up. */
export function withShortGaps({ positionBytes, lengthBytes }: IoSample): number[] {
  const order = positionBytes.map((_, index) => index);
  order.sort((left, right) => positionBytes[left]! - positionBytes[right]!);
  let reach = positionBytes[order[0]!]!;
  const gaps = order.map((index) => {
    const gapBytes = Math.max(0, positionBytes[index]! - reach);
    reach = Math.max(reach, positionBytes[index]! + lengthBytes[index]!);
    return gapBytes;
  });
  // The gaps within a cloud are many and alike, and so are taken for used space.
  const usual = gaps
    .toSorted((left, right) => left - right)
    .slice(0, Math.floor(gaps.length * 0.95));
  const usedBytes = [...usual, ...lengthBytes].reduce((total, bytes) => total + bytes, 0);
  const starts: number[] = [];
  let removedBytes = positionBytes[order[0]!]!;
  for (const [rank, index] of order.entries()) {
    removedBytes += Math.max(0, gaps[rank]! - Math.ceil(usedBytes * WIDEST_GAP_SHARE));
    starts[index] = positionBytes[index]! - removedBytes;
  }
  return starts;
}
