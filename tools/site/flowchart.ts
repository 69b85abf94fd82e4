// Draws the manual's Mermaid flowcharts, which GitHub draws by itself. Mermaid would need megabytes of
// script for that. This knows only chains of boxes, and draws them downward, which fits a phone.

import { type Html, html } from "../../report/writers/markup.ts";
import { InputError } from "../../workloads/input-error.ts";

interface Box {
  label: string;
  /** Written as `name[(label)]`. */
  isStore: boolean;
  row: number;
}

interface Edge {
  from: Box;
  to: Box;
  isDotted: boolean;
}

const BOX = /^(\w+)(?:\[\(([^\]]+)\)\]|\[([^\]]+)\])?$/;
const BOX_HEIGHT = 32;
const ROW_HEIGHT = 58;
const GAP = 16;
const PADDING = 12;
/** Generous for the 14 px font, since the text cannot be measured here. */
const LETTER_WIDTH = 7.6;

/** Throws an `InputError`, which names `page`, for what it cannot draw. */
export function flowchartSvg(source: string, page: string): Html {
  const { boxes, edges } = parse(source, page);
  const widthOf = ({ label }: Box) => Math.round(label.length * LETTER_WIDTH) + 2 * PADDING;
  const spanOf = (some: Box[]) => some.reduce((total, box) => total + widthOf(box) + GAP, 0);
  const rowOf = ({ row }: Box) => boxes.filter((box) => box.row === row);
  const width = Math.max(...boxes.map((box) => spanOf(rowOf(box))));
  const height = topOf(boxes.reduce((a, b) => (b.row > a.row ? b : a))) + BOX_HEIGHT + 1;
  const middleOf = (box: Box) => {
    const row = rowOf(box);
    const before = spanOf(row.slice(0, row.indexOf(box)));
    return (width - spanOf(row) + spanOf([box])) / 2 + before;
  };

  const lines = edges.map(({ from, to, isDotted }) => {
    const [x, y] = [middleOf(to), topOf(to)];
    const [startY, bendY] = [topOf(from) + BOX_HEIGHT, y - 16];
    const curve = `M${middleOf(from)},${startY}C${middleOf(from)},${bendY + 6} ${x},${bendY - 6} ${x},${y - 5}V${y}`;
    if (isDotted) return html`<path d="${curve}" stroke-dasharray="3 3"/>`;
    return html`<path d="${curve}m-4,-6l4,6l4,-6"/>`;
  });
  const shapes = boxes.map((box) => {
    const [x, y] = [middleOf(box), topOf(box)];
    return html`<rect x="${x - widthOf(box) / 2}" y="${y}" width="${widthOf(box)}" height="${BOX_HEIGHT}" rx="${box.isStore ? BOX_HEIGHT / 2 : 5}"/><text x="${x}" y="${y + 21}">${box.label}</text>`;
  });
  const description = edges.map(({ from, to }) => `${from.label} to ${to.label}`).join("; ");
  return html`<svg class="flowchart" role="img" aria-label="${description}" width="${width}" viewBox="0 0 ${width} ${height}">${lines}${shapes}</svg>\n`;
}

function topOf({ row }: Box): number {
  return 1 + row * ROW_HEIGHT;
}

/** A box lies one row below the box that first leads to it. */
function parse(source: string, page: string): { boxes: Box[]; edges: Edge[] } {
  const refusal = (line: string) =>
    new InputError(
      `${page}: the site cannot draw "${line}". It knows flowcharts that only lead on, written with a --> b & c[label] -.- d[(label)].`,
    );
  const [kind = "", ...lines] = source.trim().split(/\s*\n\s*/);
  if (!/^(flowchart|graph) \w+$/.test(kind) || lines.length === 0) throw refusal(kind);
  const boxes = new Map<string, Box>();
  const edges: Edge[] = [];
  for (const line of lines) {
    let previous: Box[] = [];
    for (const step of line.split(/ (?=--> |-\.- )/)) {
      const row = Math.max(-1, ...previous.map((box) => box.row)) + 1;
      const current = step
        .replace(/^(-->|-\.-) /, "")
        .split(" & ")
        .map((text) => {
          const [, name, store, label] = BOX.exec(text) ?? [];
          if (name === undefined) throw refusal(line);
          const box = boxes.get(name) ?? { label: store ?? label ?? name, isStore: !!store, row };
          if (box.row < row) throw refusal(line);
          boxes.set(name, box);
          return box;
        });
      const isDotted = step.startsWith("-.-");
      edges.push(...previous.flatMap((from) => current.map((to) => ({ from, to, isDotted }))));
      previous = current;
    }
  }
  return { boxes: [...boxes.values()], edges };
}
