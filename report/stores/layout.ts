// Draws the layout of a store, for the lab and for the manual. engines/inspect/layout.ts has the terms.

import type { Cell, Part, Room, Shelf, Strip, Tone } from "../../engines/inspect/layout.ts";
import { type Html, html } from "../writers/markup.ts";
import { type Box, fittedText } from "./cells.ts";
import { bar, type Drawing, heading, legend, line, type Palette, paragraphs } from "./drawing.ts";

const HEADING_HEIGHT = 20;
const LABEL_HEIGHT = 14;
const GAP = 4;
const PADDING = 4;
const STRIP_HEIGHTS = { run: 20, marks: 8, branches: 34 };
const LEAF_HEIGHT = 36;
const BRANCH_HEIGHT = 13;
const GRID = { columns: 32, rowHeight: 9 };
/** A part that is wider than this names its strips. */
const LABELLED_WIDTH = 140;
const STRIP_LABEL_WIDTH = 30;

export const TONE_NAMES: Record<Exclude<Tone, "free">, string> = {
  unsynced: "Only in memory, or not synced",
  cached: "In a file, and in the pool",
  stored: "In a file",
  index: "Index",
  expired: "Expired",
};

export interface LayoutDrawing extends Drawing {
  /** By the number in their `data-cell`. */
  cells: Cell[];
}

export function roomFor(width: number): Room {
  return {
    partsInRow: Math.min(6, Math.max(3, Math.floor(width / 150))),
    cellsInRow: Math.floor(width / 3.4),
  };
}

/** `litSteps` is how many steps of a lookup are shown. */
export function drawLayout(
  shelves: readonly Shelf[],
  width: number,
  palette: Palette,
  litSteps = Infinity,
): LayoutDrawing {
  const painter = new Painter(palette, litSteps);
  let y = 0;
  for (const shelf of shelves) y = painter.shelf(shelf, y, width);
  // The page fades it, as one group since that is cheaper. In a file it stays unseen.
  const flash =
    painter.changed.length > 0 && html`<g class="changed" opacity="0">${painter.changed}</g>`;
  return {
    width,
    height: y,
    markup: html`${painter.below}${flash}${painter.above}${[...painter.numbers.values()]}`,
    cells: painter.cells,
  };
}

/** Of the tones that the shelves have. */
export function layoutLegend(shelves: readonly Shelf[], width: number, palette: Palette): Drawing {
  const cells = shelves.flatMap(({ parts }) =>
    parts.flatMap(({ strips }) => strips.flatMap((strip) => strip.cells)),
  );
  const tones = (Object.keys(TONE_NAMES) as (keyof typeof TONE_NAMES)[]).filter((tone) =>
    cells.some((cell) => cell.tone === tone),
  );
  return legend(
    tones.map((tone) => [TONE_NAMES[tone], palette.tones[tone]]),
    width,
    palette,
  );
}

/** What the numbers in the picture stand for. */
export function stepList(
  steps: readonly { title: string; outcome: string }[],
  width: number,
  palette: Palette,
): Drawing {
  return paragraphs(
    steps.map(({ title, outcome }, place) => `${place + 1}. ${title}. ${outcome}.`),
    width,
    palette,
  );
}

function heightOf({ shape, cells }: Strip, above: Strip | undefined): number {
  if (shape === "grid") return Math.ceil(cells.length / GRID.columns) * GRID.rowHeight;
  return shape === "run" && above?.shape === "branches" ? LEAF_HEIGHT : STRIP_HEIGHTS[shape];
}

function heightOfPart({ label, strips }: Part): number {
  const inner = strips.reduce(
    (sum, strip, place) => sum + heightOf(strip, strips[place - 1]) + 1,
    0,
  );
  return 2 * PADDING + (label === "" ? 0 : LABEL_HEIGHT) + Math.max(inner, STRIP_HEIGHTS.run);
}

/** Where each cell of a run begins and ends, from 0 to 1. */
function spansOf(cells: readonly Cell[]): [number, number][] {
  const total = cells.reduce((sum, { weight }) => sum + weight, 0);
  let end = 0;
  return cells.map(({ weight }) => [end / total, (end += weight) / total]);
}

class Painter {
  readonly below: Html[] = [];
  readonly changed: Html[] = [];
  /** What must not be covered by a neighbour. */
  readonly above: Html[] = [];
  /** By step, on the last place where it looked. */
  readonly numbers = new Map<number, Html>();
  readonly cells: Cell[] = [];
  readonly #palette: Palette;
  readonly #litSteps: number;

  constructor(palette: Palette, litSteps: number) {
    this.#palette = palette;
    this.#litSteps = litSteps;
  }

  /** Returns where the next begins. */
  shelf(
    { title, note, isInMemory = false, columns, parts }: Shelf,
    top: number,
    width: number,
  ): number {
    const full = isInMemory ? `${title}, in memory` : title;
    this.below.push(heading(full, note, top + 9, width, this.#palette));
    const partWidth = (width - GAP * (columns - 1)) / columns;
    const height = Math.max(0, ...parts.map(heightOfPart));
    for (const [place, part] of parts.entries()) {
      const x = (place % columns) * (partWidth + GAP);
      const y = top + HEADING_HEIGHT + Math.floor(place / columns) * (height + GAP);
      this.#part(part, { x, y, width: partWidth, height }, isInMemory);
    }
    const rows = parts.length === 0 ? 0 : Math.ceil(parts.length / columns);
    return top + HEADING_HEIGHT + rows * (height + GAP) + GAP;
  }

  #part({ label, strips, state, step }: Part, box: Box, isInMemory: boolean): void {
    const { paper, ink, muted, border, color } = this.#palette;
    const stroke = { active: color, deleted: muted, folded: "none", plain: border }[
      state ?? "plain"
    ];
    const dashes = (isInMemory || state === "deleted") && html`stroke-dasharray="3 2"`;
    this.below.push(bar(box, paper, html`rx="3" stroke="${stroke}" ${dashes}`));
    const inner = { x: box.x + PADDING, width: box.width - 2 * PADDING };
    if (state === "deleted" || state === "folded") {
      const middle = {
        x: box.x + box.width / 2,
        y: box.y + box.height / 2,
        anchor: "middle",
      } as const;
      this.below.push(fittedText(label, { ...middle, width: box.width, size: 11, color: muted }));
      return;
    }
    this.#light(step, box);
    let y = box.y + PADDING;
    if (label !== "") {
      this.below.push(fittedText(label, { ...inner, y: y + 5, size: 10, color: ink }));
      y += LABEL_HEIGHT;
    }
    for (const [place, strip] of strips.entries()) {
      const height = heightOf(strip, strips[place - 1]);
      const indent =
        strip.label !== undefined && box.width > LABELLED_WIDTH ? STRIP_LABEL_WIDTH : 0;
      if (indent > 0) {
        this.below.push(
          fittedText(strip.label!, { ...inner, y: y + height / 2, size: 9, color: muted }),
        );
      }
      const width = (inner.width - indent) * (strip.share ?? 1);
      this.#strip(strip, { x: inner.x + indent, y, width, height }, strips[place + 1]);
      y += height + 1;
    }
  }

  #strip({ shape, cells }: Strip, box: Box, next: Strip | undefined): void {
    const spans = spansOf(cells);
    const xAt = (share: number) => box.x + share * box.width;
    for (const [place, cell] of cells.entries()) {
      const [from, to] = spans[place]!;
      if (shape === "run") {
        const width = (to - from) * box.width;
        this.#cell(cell, {
          ...box,
          x: xAt(from),
          width: Math.max(1, width - (width > 2.4 ? 0.9 : 0)),
        });
      } else if (shape === "marks") {
        this.#cell(
          { ...cell, fill: 1 },
          { ...box, x: xAt(cell.at!) - 1, width: 2, height: box.height - 1 },
        );
      } else if (shape === "grid") {
        const side = box.width / GRID.columns;
        const x = box.x + (place % GRID.columns) * side;
        const y = box.y + Math.floor(place / GRID.columns) * GRID.rowHeight;
        this.#cell(cell, { x, y, width: side - 1, height: GRID.rowHeight - 1 });
      } else {
        const [middle, width] = [xAt((from + to) / 2), Math.min(30, (to - from) * box.width - 1)];
        for (const child of spansOf(next!.cells).map(([start, end]) => (start + end) / 2)) {
          if (child < from || child >= to) continue;
          const ends = [
            [middle, box.y + BRANCH_HEIGHT],
            [xAt(child), box.y + box.height],
          ];
          this.below.push(line(ends, this.#palette.border, 0.5));
        }
        this.#cell(cell, { x: middle - width / 2, y: box.y, width, height: BRANCH_HEIGHT });
      }
    }
  }

  #cell(cell: Cell, box: Box): void {
    const { tones, ink, alarm, lit } = this.#palette;
    const { name, tone, fill = 1, step, isChanged, isDamaged, place } = cell;
    const color = this.#isLit(step) ? lit : tones[tone];
    const filled = { ...box, y: box.y + box.height * (1 - fill), height: box.height * fill };
    const click = "kind" in place && html`data-cell="${this.cells.push(cell) - 1}"`;
    this.below.push(
      html`<g ${click}><title>${name}</title>${fill < 1 && bar(box, tones.free)}${bar(filled, color)}</g>\n`,
    );
    if (isChanged) this.changed.push(bar(box, ink));
    if (isDamaged) {
      const wide = { ...box, x: box.x - 1, width: box.width + 2 };
      this.above.push(bar(wide, alarm, html`class="damaged" pointer-events="none"`));
    }
    this.#light(step, box);
  }

  #isLit(step: number | undefined): step is number {
    return step !== undefined && step < this.#litSteps;
  }

  /** An outline, and the step's number. */
  #light(step: number | undefined, box: Box): void {
    if (!this.#isLit(step)) return;
    const { ink, lit } = this.#palette;
    this.above.push(bar(box, "none", html`class="lit" stroke="${ink}" stroke-width="1.2"`));
    const isPart = box.height > LEAF_HEIGHT;
    // An index entry stands just before the batch that it leads to, so their numbers lean apart.
    const x = box.x + box.width + (isPart ? -9 : box.height < STRIP_HEIGHTS.marks ? -5 : 4);
    const y = isPart ? box.y + 4 : box.y + box.height + 6;
    const number = fittedText(String(step + 1), {
      x,
      y,
      width: 20,
      size: 10,
      isBold: true,
      anchor: "middle",
    });
    this.numbers.set(
      step,
      html`<g pointer-events="none"><circle cx="${x.toFixed(1)}" cy="${y}" r="7" fill="${lit}" stroke="${ink}"/>${number}</g>`,
    );
  }
}
