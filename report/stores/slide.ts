// A lookup as a 16:9 slide: a row for each step, in which the chosen entry opens into the next row.

import { FONT } from "../charts/text.ts";
import { colorOf } from "../engine-style.ts";
import { counted } from "../prose.ts";
import { type Html, html } from "../writers/markup.ts";
import {
  BORDER,
  type Box,
  type Cells,
  drawCells,
  fittedText,
  MUTED,
  PASSED_FILL,
  rectangle,
  tint,
} from "./cells.ts";
import {
  answerText,
  engineText,
  type ExplainedStep,
  type Explanation,
  type FileRead,
  payloadText,
  placeText,
  questionText,
  readsText,
  stepCaption,
  type StepEntries,
  wasCached,
} from "./explanation.ts";

const WIDTH = 1600;
const HEIGHT = 900;
const MARGIN = 44;
const INNER_WIDTH = WIDTH - 2 * MARGIN;
const STEPS = { top: 128, height: 668 };
const ANSWER: Box = { x: MARGIN, y: 800, width: INNER_WIDTH, height: 72 };
/** Of the type that explains other type. */
const SMALL = 0.84;
const COLUMNS = {
  title: { x: 102, width: 284 },
  cells: { x: 392, width: 716 },
  outcome: { x: 1126, width: 330 },
  reads: { x: WIDTH - MARGIN, width: 92 },
};
/** In pixels, with the space below. A row without cells needs less. */
const LEAST_HEIGHTS = { cells: 76, plain: 52 };
const MOST_STRETCH = 2.4;

interface Row {
  /** Such as "3", or "3–9" for a fold. */
  number: string;
  title: string;
  caption: string;
  outcome: string;
  entries: StepEntries | null;
  reads: readonly FileRead[];
  wasCached: boolean;
  height: number;
}

interface Span {
  firstNumber: number;
  steps: ExplainedStep[];
}

export function drawSlide(explanation: Explanation): string {
  const { steps } = explanation;
  const engine = engineText(explanation.engine);
  const color = colorOf(engine === "kafka" ? "segmented-log" : engine);
  const title = `${engine}: looking up ${questionText(explanation)}`;
  const left = { x: MARGIN, width: INNER_WIDTH };
  return html`<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="${FONT}" role="img">
<title>${title}</title>
${[
  rectangle({ x: 0, y: 0, width: WIDTH, height: HEIGHT }, "#ffffff", "none"),
  fittedText(title, { ...left, y: 50, size: 38, isBold: true }),
  fittedText(placeText(explanation), { ...left, width: 1060, y: 94, size: 22, color: MUTED }),
  drawLegend(explanation, color),
  drawRows(fitRows(steps, STEPS.height), color),
  drawAnswer(explanation, color),
]}</svg>
`.markup;
}

function drawLegend({ steps }: Explanation, color: string): Html {
  const roles = new Set(steps.flatMap((step) => step.entries?.shown.map(({ role }) => role) ?? []));
  const key = (x: number, width: number, label: string, fill: string, stroke: string) => [
    rectangle({ x, y: 84, width: 28, height: 20 }, fill, stroke, 2),
    fittedText(label, { x: x + 38, y: 94, width, size: 18, color: MUTED }),
  ];
  const { x } = COLUMNS.outcome;
  return html`${roles.has("chosen") && key(x, 80, "chosen", tint(color, 0.25), color)}${
    roles.has("passed") && key(x + 130, 240, "examined and passed over", PASSED_FILL, BORDER)
  }`;
}

function drawRows(rows: readonly Row[], color: string): Html {
  const links: Html[] = [];
  const markup: Html[] = [];
  let top = STEPS.top + (STEPS.height - rows.reduce((sum, row) => sum + row.height, 0)) / 2;
  let above: Cells | null = null;
  for (const row of rows) {
    const { entries } = row;
    const height = Math.min(entries === null ? 64 : 88, row.height * 0.66);
    const room = { ...COLUMNS.cells, y: top + (row.height - height) / 2, height };
    const size = Math.round(Math.min(21, height * (entries === null ? 0.52 : 0.36)));
    const cells =
      entries === null ? drawPlain(row, room, size) : drawCells(entries, room, size, color);
    if (above !== null) links.push(drawLink(above, cells.outline, color));
    const middle = room.y + height / 2;
    markup.push(cells.markup, drawTitle(row, middle, size, color), drawResult(row, middle, size));
    above = cells;
    top += row.height;
  }
  return html`${links}${markup}`;
}

/** A step without entries says what it found where the cells would be. */
function drawPlain({ outcome }: Row, room: Box, size: number): Cells {
  const text = fittedText(outcome, {
    x: room.x + room.width / 2,
    y: room.y + room.height / 2,
    width: room.width - 24,
    height: room.height - 2,
    size,
    anchor: "middle",
  });
  const markup = html`${rectangle(room, "#f6f7f9", BORDER, 1.5, 8)}${text}`;
  return { markup, outline: room, chosen: null };
}

/** A chosen entry widens into the structure that it stands for. Without one, an arrow leads on. */
function drawLink({ chosen, outline }: Cells, to: Box, color: string): Html {
  const bottom = outline.y + outline.height;
  const polygon = (corners: number[], fill: string, stroke: string) =>
    html`<polygon points="${corners.map(Math.round).join(" ")}" fill="${fill}" stroke="${stroke}"/>\n`;
  if (chosen === null) {
    const [x, y] = [to.x + to.width / 2, (bottom + to.y) / 2];
    return polygon([x - 10, y - 5, x + 10, y - 5, x, y + 6], BORDER, "none");
  }
  const corners = [
    chosen.x,
    bottom,
    chosen.x + chosen.width,
    bottom,
    to.x + to.width,
    to.y,
    to.x,
    to.y,
  ];
  return polygon(corners, tint(color, 0.13), tint(color, 0.55));
}

function drawTitle({ number, title, caption }: Row, y: number, size: number, color: string): Html {
  // A segment's name is mostly zeros.
  const short = caption.replace(/^0{10,}(?=\d{4,}\.)/, "0…");
  const shift = short === "" ? 0 : size * 0.6;
  const badge = {
    x: MARGIN + 24,
    y,
    width: 44,
    isBold: true,
    anchor: "middle",
  } as const;
  return html`${[
    rectangle({ x: MARGIN, y: y - 17, width: 48, height: 34 }, tint(color, 0.25), "none", 0, 17),
    fittedText(number.length > 5 ? number.replace(/\d+$/, "") : number, {
      ...badge,
      size: number.length > 3 ? 14 : 19,
    }),
    fittedText(title, { ...COLUMNS.title, y: y - shift, size, isBold: true }),
    short !== "" &&
      fittedText(short, { ...COLUMNS.title, y: y + shift, size: size * SMALL, color: MUTED }),
  ]}`;
}

function drawResult(
  { outcome, entries, reads, wasCached, height }: Row,
  y: number,
  size: number,
): Html {
  const [count = "", bytes] = readsText(reads).split(", ");
  const cost = { ...COLUMNS.reads, anchor: "end" } as const;
  const small = { ...cost, size: size * SMALL, color: MUTED };
  const shift = size * 0.6;
  return html`${[
    entries !== null &&
      fittedText(outcome, { ...COLUMNS.outcome, y, height: height - 14, size: size - 1 }),
    bytes === undefined
      ? fittedText(wasCached ? "cached" : count, { ...small, y })
      : [
          fittedText(count, { ...cost, y: y - shift, size: size - 1, isBold: true }),
          fittedText(bytes, { ...small, y: y + shift }),
        ],
  ]}`;
}

function drawAnswer(explanation: Explanation, color: string): Html {
  const { answer, reads, steps } = explanation;
  const middle = ANSWER.y + ANSWER.height / 2;
  const left = { x: ANSWER.x + 22, width: 1060 };
  const cost = `${counted(steps.length, "step")}, ${readsText(reads)}`;
  return html`${[
    rectangle(ANSWER, tint(color, 0.13), color, 2, 10),
    answer === null
      ? fittedText(answerText(explanation), {
          ...left,
          y: middle,
          height: 62,
          size: 24,
          isBold: true,
        })
      : [
          fittedText(answerText(explanation), { ...left, y: middle - 13, size: 24, isBold: true }),
          fittedText(payloadText(answer), { ...left, y: middle + 16, size: 18, color: MUTED }),
        ],
    fittedText(cost, {
      x: WIDTH - MARGIN - 22,
      y: middle,
      width: 390,
      size: 24,
      isBold: true,
      anchor: "end",
    }),
  ]}`;
}

/**
 * Which steps get a row. However many there are, the type stays readable: steps that found nothing
 * are folded together first, and then those in the middle.
 */
export function fitRows(steps: readonly ExplainedStep[], height: number): Row[] {
  const spans: Span[] = steps.map((step, place) => ({ firstNumber: place + 1, steps: [step] }));
  const leastTotal = () => spans.reduce((sum, span) => sum + leastHeight(span), 0);
  while (leastTotal() > height) {
    const place = placeToFold(spans);
    const [next] = spans.splice(place + 1, 1);
    spans[place]!.steps.push(...next!.steps);
  }
  const stretch = Math.min(MOST_STRETCH, height / leastTotal());
  return spans.map((span) => ({ ...rowOf(span), height: leastHeight(span) * stretch }));
}

/** The span that takes in the one after it. The first and the last step keep their rows. */
function placeToFold(spans: readonly Span[]): number {
  const canFold = (place: number) => place > 0 && place < spans.length - 2;
  const misses = spans.findIndex(
    (span, place) => canFold(place) && !hasChoice(span) && !hasChoice(spans[place + 1]!),
  );
  if (misses >= 0) return misses;
  const middle = spans.findIndex((span) => span.steps.length > 1 && hasChoice(span));
  if (middle < 0) return (spans.length >> 1) - 1;
  // The fold grows towards the side that has more rows.
  return middle > spans.length - 1 - middle ? middle - 1 : middle;
}

function hasChoice({ steps }: Span): boolean {
  return steps.some((step) => step.entries?.shown.some((entry) => entry.role === "chosen"));
}

function entriesOf({ steps }: Span): StepEntries | null {
  const { entries } = steps[0]!;
  return steps.length === 1 && entries !== null && entries.shown.length > 0 ? entries : null;
}

function leastHeight(span: Span): number {
  return entriesOf(span) === null ? LEAST_HEIGHTS.plain : LEAST_HEIGHTS.cells;
}

function rowOf(span: Span): Omit<Row, "height"> {
  const { firstNumber, steps } = span;
  const common = {
    entries: entriesOf(span),
    wasCached: steps.every(wasCached),
    reads: steps.flatMap((step) => step.reads),
  };
  if (steps.length === 1) {
    const step = steps[0]!;
    const { title, outcome } = step;
    return { ...common, number: `${firstNumber}`, title, caption: stepCaption(step), outcome };
  }
  const counts = new Map<string, number>();
  for (const { structure } of steps) counts.set(structure, (counts.get(structure) ?? 0) + 1);
  const kinds = Array.from(counts, ([kind, count]) => `${count} × ${kind.replaceAll("-", " ")}`);
  return {
    ...common,
    number: `${firstNumber}–${firstNumber + steps.length - 1}`,
    title: `${steps.length} more steps`,
    caption: "",
    outcome: kinds.join(", "),
  };
}
