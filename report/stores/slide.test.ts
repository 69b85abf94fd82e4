import { expect, test } from "vitest";
import { textWidth } from "../charts/text.ts";
import { awkwardLookup } from "./slide.fixture.ts";
import { drawSlide, fitRows } from "./slide.ts";

const TEXT =
  /<text x="(\d+)" y="(\d+)" font-size="(\d+)" font-weight="(\w+)" text-anchor="(\w+)"[^>]*>([^<]*)</g;

function textBoxes(svg) {
  return Array.from(svg.matchAll(TEXT), ([, x, y, size, weight, anchor, markup]) => {
    const text = markup.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
    const width = textWidth(text, +size, weight === "bold");
    const left = x - width * { start: 0, middle: 0.5, end: 1 }[anchor];
    return {
      text,
      size: +size,
      left,
      right: left + width,
      top: y - 0.75 * size,
      bottom: +y + 0.2 * size,
    };
  });
}

const overlap = (one, other) =>
  one.left < other.right &&
  other.left < one.right &&
  one.top < other.bottom &&
  other.top < one.bottom;

test.for([0, 1, 4, 9, 12, 150])(
  "with %i steps, no text is tiny, off the slide or over other text",
  (count) => {
    const svg = drawSlide(awkwardLookup(count));
    const boxes = textBoxes(svg);
    expect(boxes.length).toBe(svg.split("<text").length - 1);
    const faults = boxes.filter(
      (box, place) =>
        box.size < 11 ||
        box.left < 0 ||
        box.right > 1600 ||
        box.bottom > 900 ||
        boxes.slice(0, place).some((other) => overlap(box, other)),
    );
    expect(faults).toEqual([]);
    expect(svg).not.toMatch(/[^\P{Cc}\n]|W<|NaN/u);
  },
);

test("folding keeps every step and read accounted for, and the first and last on their own", () => {
  for (let count = 2; count < 40; count++) {
    const { steps, reads } = awkwardLookup(count);
    const rows = fitRows(steps, 668);
    const ranges = rows.map(({ number }) => number.split("–").map(Number));
    expect(ranges.map(([first]) => first)).toEqual([
      1,
      ...ranges.slice(0, -1).map((range) => range.at(-1) + 1),
    ]);
    expect([ranges[0], ranges.at(-1)]).toEqual([[1], [count]]);
    expect(rows.flatMap((row) => row.reads).length).toBe(reads.length);
    expect(rows.reduce((sum, row) => sum + row.height, 0)).toBeLessThan(668.01);
  }
});
