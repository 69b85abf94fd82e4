// One broker's messages, and which of them each group has yet to get.

import { formatBytes } from "../../results/format.ts";
import { counted } from "../prose.ts";
import { html } from "../writers/markup.ts";
import { fittedText } from "./cells.ts";
import { bar, type Drawing, heading, legend, type Palette, stacked } from "./drawing.ts";

export interface BrokerState {
  kind: "offsets" | "queue";
  startOffset: number;
  endOffset: number;
  /** Written in order to remember who has had what. */
  stateBytes: number;
  groups: { name: string; waiting: { from: number; to: number }[]; received: number }[];
}

const FEWEST_COLUMNS = 12;
const CELL_HEIGHT = 26;

export function drawDelivery(broker: BrokerState, width: number, palette: Palette): Drawing {
  const { kind, startOffset, endOffset, stateBytes, groups } = broker;
  const { tones, ink, paper, muted, border } = palette;
  const side = width / Math.max(FEWEST_COLUMNS, endOffset);
  const row = (title: string, note: string, fillOf: (offset: number) => string): Drawing => {
    const cells = Array.from({ length: endOffset }, (_, offset) => {
      const isGone = offset < startOffset;
      const box = { x: offset * side + 0.5, y: 20, width: side - 2, height: CELL_HEIGHT };
      const fill = fillOf(offset);
      const color = isGone ? muted : fill === tones.expired ? ink : paper;
      const middle = {
        x: box.x + box.width / 2,
        y: 20 + CELL_HEIGHT / 2,
        anchor: "middle",
      } as const;
      return [
        isGone
          ? bar(box, "none", html`rx="3" stroke="${border}" stroke-dasharray="3 2"`)
          : bar(box, fill, html`rx="3"`),
        side >= 16 &&
          fittedText(isGone ? "×" : String(offset), { ...middle, width: side, size: 11, color }),
      ];
    });
    return {
      width,
      height: 24 + CELL_HEIGHT,
      markup: html`${heading(title, note, 9, width, palette)}${cells}`,
    };
  };
  const groupRows = groups.map(({ name, waiting, received }) => {
    const entries = waiting.reduce((sum, { from, to }) => sum + to - from, 0);
    const state =
      kind === "offsets"
        ? `offset ${waiting[0]?.from ?? endOffset}`
        : `${entries} ${entries === 1 ? "entry" : "entries"}`;
    const isWaiting = (offset: number) =>
      waiting.some(({ from, to }) => offset >= from && offset < to);
    return row(`Group ${name}: ${state}`, `has got ${counted(received, "message")}`, (offset) =>
      isWaiting(offset) ? tones.stored : tones.expired,
    );
  });
  const keys: [string, string][] = [
    ["Stored", tones.index],
    ["Waiting", tones.stored],
    ["Acknowledged", tones.expired],
  ];
  const cost = heading("Written for the groups' state", formatBytes(stateBytes), 9, width, palette);
  return stacked([
    row("Messages", `${endOffset - startOffset} stored, ${startOffset} deleted`, () => tones.index),
    ...groupRows,
    { width, height: 18, markup: cost },
    legend(keys, width, palette),
  ]);
}
