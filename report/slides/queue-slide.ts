// Log against queue: what is left for a second consumer, once the first has acknowledged everything.

import { formatShare, formatWhole } from "../../results/format.ts";
import { MUTED, PAPER } from "../charts/theme.ts";
import { colorOf } from "../engine-style.ts";
import { type Html, html } from "../writers/markup.ts";
import { LOG } from "./names.ts";
import {
  block,
  type Box,
  columnsOf,
  inset,
  label,
  line,
  outline,
  ratioBadge,
  rowsOf,
  SMALL_SIZE,
} from "./shapes.ts";
import type { Slide } from "./slide.ts";

/** The messages that two consumers got from one system, one after the other. */
export interface Replay {
  /** As it stands within a sentence. */
  system: string;
  first: number;
  second: number;
}

const ENVELOPES = 5;
const WIDTHS = { name: 330, ratio: 190 };
const TALLEST_ROW = 200;

/** `source` says where the counts come from. */
export function queueSlide(replays: readonly Replay[], source: string, notes: string[]): Slide {
  const shareOf = ({ first, second }: Replay) => second / first;
  const sorted = replays.toSorted((left, right) => shareOf(left) - shareOf(right));
  const [least, most] = [sorted[0]!, sorted.at(-1)!];
  const opening = `A second consumer gets ${formatShare(shareOf(most))} of the messages from ${most.system}`;
  const draw = (room: Box) => {
    const height = Math.min(room.height - 70, TALLEST_ROW * replays.length);
    const table = { ...room, y: room.y + 70 + (room.height - 70 - height) / 3, height };
    const halves = (box: Box) =>
      columnsOf(inset(box, { left: WIDTHS.name, right: WIDTHS.ratio }), 2, 56);
    const heads = ["First consumer", "Second consumer, later"];
    return html`${[
      halves(table).map(({ x, y, width }, at) =>
        label(heads[at]!, [x, y - 24], width, { isBold: true }),
      ),
      rowsOf(table, replays.length, 0).map((row, at) => {
        const replay = replays[at]!;
        const [middle, [left, right]] = [row.y + row.height / 2, halves(row)];
        const name = replay.system.replace(
          /^(an?|our) /,
          (word) => word[0]!.toUpperCase() + word.slice(1),
        );
        const ratio = {
          text: formatShare(shareOf(replay)),
          isKey: replay === least || replay === most,
        };
        return [
          label(name, [row.x, middle - 14], WIDTHS.name - 30, {
            size: 36,
            isBold: true,
            height: row.height,
          }),
          drawMessages(replay.first, 1, left!),
          drawMessages(replay.second, shareOf(replay), right!),
          ratioBadge(ratio, [right!.x + right!.width + 36, middle - 14]),
        ];
      }),
    ]}`;
  };
  return {
    name: "log-against-queue",
    title:
      shareOf(least) < shareOf(most)
        ? `${opening}, and ${formatShare(shareOf(least))} from ${least.system}`
        : opening,
    subtitle: `The first reads and acknowledges everything · ${source}`,
    draw,
    notes: [
      "A queue keeps a message only while somebody owes it an acknowledgement. In a log, a consumer is only a position, so anyone can rewind until the records expire.",
      ...notes,
    ],
  };
}

/** Envelopes, of which those that did not come are empty outlines. */
function drawMessages(count: number, share: number, box: Box): Html {
  const height = Math.min(56, box.height * 0.4);
  const y = box.y + box.height / 2 - 14 - height / 2;
  const envelopes = columnsOf({ ...box, y, height }, ENVELOPES, 12).map((place, at) => {
    if (at >= Math.round(share * ENVELOPES)) return outline(place, MUTED, "7 7");
    const { x, width } = place;
    const flap = line(
      [
        [x + 7, y + 8],
        [x + width / 2, y + height * 0.58],
        [x + width - 7, y + 8],
      ],
      PAPER,
      3,
    );
    return html`${block(place, colorOf(LOG))}${flap}`;
  });
  const look = { size: SMALL_SIZE, color: MUTED };
  return html`${envelopes}${label(`${formatWhole(count)} messages`, [box.x, y + height + 24], box.width, look)}`;
}
