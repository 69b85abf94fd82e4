import { describe, expect, test } from "vitest";
import { estimate, excludesOne, pairedRatios, studentT, verdictOf } from "./statistics.ts";

describe("estimates", () => {
  test.each([
    [1, 12.706],
    [2, 4.303],
    [4, 2.776],
    [9, 2.262],
    [30, 2.042],
    [999, 1.962],
  ])("Student's t for %i degrees of freedom is %f", (degrees, value) => {
    expect(studentT(degrees)).toBeCloseTo(value, 3);
  });

  test("an estimate is a geometric mean with an interval worked by hand", () => {
    const { value, interval } = estimate([50, 100, 200]);
    expect(value).toBeCloseTo(100);
    expect(interval.high).toBeCloseTo(100 * 2 ** (4.3027 / Math.sqrt(3)), 1);
    expect(interval.low * interval.high).toBeCloseTo(10_000);
  });

  test("no trials give no estimate, and one gives no interval and no winner", () => {
    expect(estimate([])).toBeNull();
    expect(estimate([2])).toEqual({ value: 2, interval: null, trials: 1 });
    expect(excludesOne(estimate([2]))).toBe(false);
  });

  test("zeros give a finite estimate", () => {
    expect(estimate([0, 2, 4])).toMatchObject({ value: 2, interval: { low: 0 } });
  });
});

describe("paired ratios", () => {
  const byTrial = (values) =>
    new Map(Object.entries(values).map(([n, value]) => [Number(n), value]));

  test("pair trials by their number, so that a slow round cancels out", () => {
    const ratios = pairedRatios(
      byTrial({ 1: 20, 2: 2, 3: 200 }),
      new Map([
        [3, 100],
        [1, 10],
        [2, 1],
      ]),
    );
    expect(ratios).toEqual(byTrial({ 1: 2, 2: 2, 3: 2 }));
  });

  test("leave out a trial that only one side has", () => {
    const ratios = pairedRatios(byTrial({ 1: 6, 2: 6 }), byTrial({ 2: 3, 3: 3 }));
    expect(ratios).toEqual(byTrial({ 2: 2 }));
  });

  test("leave out a division by zero, and keep a ratio of zero", () => {
    const ratios = pairedRatios(byTrial({ 1: 5, 2: 0, 3: 0 }), byTrial({ 1: 0, 2: 0, 3: 5 }));
    expect(ratios).toEqual(byTrial({ 3: 0 }));
  });
});

describe("verdicts", () => {
  test.each([
    [3, 4, "holds", "fails"],
    [0.5, 1, "fails", "holds"],
    [1, 3, "inconclusive", "inconclusive"],
    [2, 3, "holds", "inconclusive"],
    [1, 2, "inconclusive", "holds"],
    [2, 2, "holds", "holds"],
  ])("from %f to %f, at least 2 %s and at most 2 %s", (low, high, atLeast, atMost) => {
    expect(verdictOf({ low, high }, { direction: "at-least", value: 2 })).toBe(atLeast);
    expect(verdictOf({ low, high }, { direction: "at-most", value: 2 })).toBe(atMost);
  });

  test("without an interval there is no verdict", () => {
    expect(verdictOf(null, { direction: "at-least", value: 0 })).toBe("inconclusive");
  });

  test.each([
    [1.01, 2, true],
    [0.5, 0.99, true],
    [1, 2, false],
    [0.5, 1, false],
    [1, 1, false],
  ])("an interval from %f to %f excludes 1: %s", (low, high, excludes) => {
    expect(excludesOne({ value: low, interval: { low, high }, trials: 5 })).toBe(excludes);
  });
});
