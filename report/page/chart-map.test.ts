import { describe, expect, it } from "vitest";
import { nearest, neighbour } from "./chart-map.ts";

const line = (name, ...points) =>
  points.map(([x, y], index) => ({
    series: null,
    tip: [`${name}${index}`],
    box: [x, y, x, y],
    isJoined: index > 0,
  }));
const bar = (name, top) => ({
  series: null,
  tip: [name],
  box: [0, top, 200, top + 10],
  isJoined: false,
});

const LINES = [...line("a", [0, 0], [300, 0]), ...line("b", [0, 100], [140, 20], [300, 100])];
const tipAt = (probes, x, y) => nearest(probes, x, y)?.tip[0];

describe("the nearest value", () => {
  it("is on the nearest line, even where a point of another is closer", () => {
    expect([tipAt(LINES, 140, 5), tipAt(LINES, 160, 5), tipAt(LINES, 140, 15)]).toEqual([
      "a0",
      "a1",
      "b1",
    ]);
  });

  it("is none far from every line, or between the end of one and the start of the next", () => {
    const apart = [...line("a", [0, 0], [10, 0]), ...line("b", [290, 0], [300, 0])];
    expect([tipAt(LINES, 140, 100), tipAt(apart, 150, 0)]).toEqual([undefined, undefined]);
  });

  it("is found on a line that stays in one place", () => {
    expect(tipAt(line("a", [5, 5], [5, 5]), 6, 6)).toBe("a0");
  });

  it("is a bar's anywhere along it, but not a row away", () => {
    const bars = [bar("top", 0), bar("bottom", 60)];
    expect([tipAt(bars, 199, 12), tipAt(bars, 1, 61), tipAt(bars, 100, 35)]).toEqual([
      "top",
      "bottom",
      undefined,
    ]);
  });
});

it("steps along a line, across to the same place on the next, and stops at the ends", () => {
  const [a0, a1, b0, , b2] = LINES;
  expect(neighbour(LINES, null, "across", 1)).toBe(a0);
  expect(neighbour(LINES, a0, "along", 1)).toBe(a1);
  expect(neighbour(LINES, a1, "across", 1)).toBe(b2);
  expect(neighbour(LINES, b0, "across", -1)).toBe(a0);
  expect(neighbour(LINES, a0, "along", -1)).toBe(a0);
  expect(neighbour(LINES, b2, "across", 1)).toBe(b2);
});
