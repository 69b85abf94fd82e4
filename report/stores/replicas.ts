// A cluster at one moment, with each replica's log; and its course over time.

import { formatCount, formatWhole } from "../../results/format.ts";
import { type Health, spansOf } from "../../results/cluster.ts";
import { html } from "../writers/markup.ts";
import { fittedText } from "./cells.ts";
import { bar, type Drawing, heading, legend, line, type Palette, stacked } from "./drawing.ts";
import { AXIS_WIDTH, drawLiveChart } from "./live-chart.ts";

export interface ClusterState {
  atMs: number;
  isUp: boolean[];
  partitions: {
    leader: number | null;
    inSync: readonly number[];
    /** In the order of its replicas. */
    endOffsets: number[];
    acknowledged: number;
  }[];
}

const HEADER_HEIGHT = 28;
const ROW_HEIGHT = 46;
const GAP = 6;

/** `mostRecords` is what a full bar stands for. */
export function drawReplicas(
  { isUp, partitions }: ClusterState,
  placement: readonly (readonly number[])[],
  mostRecords: number,
  width: number,
  palette: Palette,
): Drawing {
  const { tones, ink, muted, paper, border, alarm } = palette;
  const columnWidth = (width - GAP * (isUp.length - 1)) / isUp.length;
  const height = HEADER_HEIGHT + partitions.length * ROW_HEIGHT + GAP;
  const columns = isUp.map((isRunning, broker) => {
    const left = broker * (columnWidth + GAP);
    const text = { x: left + GAP, width: columnWidth - 2 * GAP };
    const replicas = partitions.map(({ leader, inSync, endOffsets }, number) => {
      const endOffset = endOffsets[placement[number]!.indexOf(broker)];
      if (endOffset === undefined) return false;
      const y = HEADER_HEIGHT + number * ROW_HEIGHT;
      const role = leader === broker ? "leader" : inSync.includes(broker) ? "in sync" : "behind";
      const fill = { leader: tones.cached, "in sync": tones.stored, behind: tones.expired }[role];
      const whole = { ...text, y: y + 15, height: 10 };
      return [
        fittedText(`P${number} ${role}`, {
          ...text,
          y: y + 7,
          size: 11,
          color: ink,
          isBold: role === "leader",
        }),
        bar(whole, tones.free),
        bar(
          { ...whole, width: (text.width * endOffset) / mostRecords },
          isRunning ? fill : tones.expired,
        ),
        fittedText(formatWhole(endOffset), { ...text, y: y + 33, size: 10, color: muted }),
      ];
    });
    const frame = html`rx="4" stroke="${isRunning ? border : alarm}" ${!isRunning && html`stroke-dasharray="4 3"`}`;
    const name = isRunning ? `Broker ${broker}` : `${broker} is down`;
    return [
      bar({ x: left, y: 0, width: columnWidth, height }, paper, frame),
      fittedText(name, { ...text, y: 14, size: 12, color: isRunning ? ink : alarm, isBold: true }),
      replicas,
    ];
  });
  return { width, height, markup: html`${columns}` };
}

const RATE_SNAPSHOTS = 4;
const HEALTH_ROW = 14;

export function drawCourse(
  snapshots: readonly ClusterState[],
  health: readonly Health[],
  { atMs, endMs }: { atMs: number; endMs: number },
  width: number,
  palette: Palette,
): Drawing {
  const { tones, color, alarm, ink, muted } = palette;
  const total = ({ partitions }: ClusterState) =>
    partitions.reduce((sum, one) => sum + one.acknowledged, 0);
  const points = snapshots.slice(RATE_SNAPSHOTS).flatMap((now, place): [number, number][] => {
    const before = snapshots[place]!;
    return now.atMs > endMs
      ? []
      : [[now.atMs, (1000 * (total(now) - total(before))) / (now.atMs - before.atMs)]];
  });
  const axes = {
    formatX: (ms: number) => `${formatCount(ms / 1000)} s`,
    formatY: formatCount,
    mostX: endMs,
  };
  const chart = drawLiveChart(
    { series: [{ name: "", color, points }], ...axes },
    width,
    130,
    palette,
  );
  const xAt = (ms: number) => AXIS_WIDTH + ((width - AXIS_WIDTH) * ms) / endMs;
  const fills = { "in-sync": tones.stored, "catching-up": tones.expired, down: alarm };
  const brokers = health[0]!.brokers.map((_, id) => [
    fittedText(`Broker ${id}`, {
      x: 0,
      y: id * HEALTH_ROW + 6,
      width: AXIS_WIDTH,
      size: 11,
      color: muted,
    }),
    spansOf(health, endMs).map((span) => {
      const box = { x: xAt(span.atMs), width: xAt(span.untilMs) - xAt(span.atMs) };
      return bar({ ...box, y: id * HEALTH_ROW, height: HEALTH_ROW - 3 }, fills[span.brokers[id]!]);
    }),
  ]);
  const plots = stacked([
    { width, height: 18, markup: heading("Acknowledged a second", "", 9, width, palette) },
    chart,
    { width, height: brokers.length * HEALTH_ROW, markup: html`${brokers}` },
  ]);
  const cursor = line(
    [
      [xAt(atMs), 24],
      [xAt(atMs), plots.height],
    ],
    ink,
    1.5,
  );
  const keys: [string, string][] = [
    ["In sync", fills["in-sync"]],
    ["Catching up", fills["catching-up"]],
    ["Down", fills.down],
  ];
  return stacked([
    { ...plots, markup: html`${plots.markup}${cursor}` },
    legend(keys, width, palette),
  ]);
}
