// The path of one lookup through the log: a row for each step, in which the chosen entry opens into
// the next row. It shows less than `loglab explain` does, in type that a hall can read.

import { formatBytes, formatShare, formatWhole } from "../../results/format.ts";
import { INK, MUTED } from "../charts/theme.ts";
import { colorOf } from "../engine-style.ts";

import {
  entryRow,
  type ExplainedStep,
  type Explanation,
  readsText,
  type RowPart,
} from "../stores/explanation.ts";
import { type Html, html } from "../writers/markup.ts";
import { LOG } from "./names.ts";
import {
  area,
  block,
  type Box,
  inset,
  label,
  outline,
  ratioBadge,
  ratioWidth,
  rowsOf,
  SMALL_SIZE,
} from "./shapes.ts";
import type { Slide } from "./slide.ts";

/** A lookup by offset in a log that was made for the slide. */
export interface SampleLookup {
  explanation: Explanation;
  storeBytes: number;
}

const WIDTHS = { title: 290, cell: 216, gap: 48 };
const ROW_GAP = 62;
const KEY_HEIGHT = 100;

const DEEDS = new Map([
  ["segments", "pick one by its name"],
  ["offset-index", "binary search"],
  ["log", "scan a few batches"],
]);

export function lookupSlide({ explanation, storeBytes }: SampleLookup): Slide {
  const { steps, reads, question, partition } = explanation;
  const readBytes = reads.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  const records = formatWhole(partition!.endOffset - partition!.startOffset);
  const ratio = { text: formatShare(readBytes / storeBytes), isKey: true };
  const draw = (room: Box) => {
    const y = room.y + room.height - 34;
    const left = room.x + WIDTHS.title;
    const after = left + ratioWidth(ratio) + 20;
    return html`${[
      drawSteps(steps, inset(room, { top: 8, bottom: KEY_HEIGHT })),
      ratioBadge(ratio, [left, y]),
      label(
        `of the store's ${formatBytes(storeBytes)} was read`,
        [after, y],
        room.x + room.width - after,
      ),
    ]}`;
  };
  return {
    name: "lookup-path",
    title: `The log reads ${formatBytes(readBytes)} to find one record among ${records}`,
    subtitle: `A real lookup of offset ${formatWhole(question.target)} · in a small log made for this slide, apart from the run`,
    draw,
    notes: [
      ...steps.map(
        (step, at) => `Step ${at + 1}, ${step.title}: ${step.outcome} (${readsText(step.reads)}).`,
      ),
      `A run keeps no store, so loglab wrote this one while it drew the slides. The lookup is the first after opening it, and opening read ${formatBytes(explanation.opening.readBytes)}. “loglab explain” traces a lookup in any store.`,
    ],
  };
}

function drawSteps(steps: readonly ExplainedStep[], room: Box): Html {
  const color = colorOf(LOG);
  const widthOf = (part: RowPart) => (part === "gap" ? WIDTHS.gap : WIDTHS.cell);
  const rows = rowsOf(inset(room, { left: WIDTHS.title }), steps.length, ROW_GAP).map((box, at) => {
    const { entries } = steps[at]!;
    let { x } = box;
    const cells = (entries === null ? [] : entryRow(entries, box.width, widthOf)).map((part) => {
      const cell = { part, box: { ...box, x, width: widthOf(part) } };
      x += cell.box.width;
      return cell;
    });
    const chosen = cells.find(({ part }) => part !== "gap" && part.role === "chosen")?.box;
    return { box: { ...box, width: x - box.x }, cells, chosen };
  });
  return html`${rows.map(({ box, cells, chosen }, at) => {
    const { title, structure } = steps[at]!;
    const [middle, bottom] = [box.y + box.height / 2, box.y + box.height];
    const next = rows[at + 1]?.box;
    return [
      label(`${at + 1}. ${title}`, [room.x, middle - 18], WIDTHS.title - 16, { isBold: true }),
      label(DEEDS.get(structure) ?? "", [room.x, middle + 20], WIDTHS.title - 16, {
        size: SMALL_SIZE,
        color: MUTED,
      }),
      chosen !== undefined &&
        next !== undefined &&
        area(
          [
            [chosen.x, bottom],
            [chosen.x + chosen.width, bottom],
            [next.x + next.width, next.y],
            [next.x, next.y],
          ],
          color,
          0.16,
        ),
      cells.map((cell) => drawCell(cell.part, cell.box, color)),
      chosen !== undefined && outline(chosen, color),
    ];
  })}`;
}

function drawCell(part: RowPart, box: Box, color: string): Html {
  const [x, y, width] = [box.x + box.width / 2, box.y + box.height / 2, box.width - 12];
  const border = outline(box, MUTED, "none", 0);
  if (part === "gap")
    return html`${border}${label("…", [x, y], width, { anchor: "middle", color: MUTED })}`;
  const isBold = part.role === "chosen";
  const look = { anchor: "middle", size: SMALL_SIZE + 2 } as const;
  return html`${[
    part.role !== "neighbour" && block(box, isBold ? color : MUTED, isBold ? 0.3 : 0.14, 0),
    border,
    label(part.label, [x, y - 18], width, { ...look, isBold }),
    label(part.detail ?? "", [x, y + 20], width, {
      ...look,
      size: SMALL_SIZE,
      color: isBold ? INK : MUTED,
    }),
  ]}`;
}
