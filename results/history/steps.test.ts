import { describe, expect, it } from "vitest";
import { detectionRates, falseAlarmRate } from "./rates.fixture.ts";
import { exactSteps, noisySteps } from "./steps.ts";

/** Pairs of a height and a length, with a wobble of 3%. */
const timings = (...levels) =>
  levels
    .flatMap(([height, length]) => Array(length).fill(height))
    .map((height, index) => height * (1 + 0.03 * Math.sin(index * 2.4)));
const SEARCH = { seriesCount: 48, correlation: 0 };
const lasting = (values) => noisySteps(values, SEARCH).filter((step) => !step.isProvisional);
const edges = (values) => lasting(values).map(({ index }) => index);

describe("steps in timings", () => {
  it("are the lasting step, and not the spike", () => {
    const steps = noisySteps(timings([100, 5], [40, 1], [100, 6], [80, 8]), SEARCH);
    expect(steps).toMatchObject([{ index: 12, earliest: 12, latest: 12 }]);
    expect(steps[0].after / steps[0].before).toBeCloseTo(0.8, 1);
  });

  it("are never a spike, wherever it is", () => {
    for (const width of [1, 2])
      for (let at = 0; at <= 20 - width; at++)
        expect(edges(timings([100, at], [10, width], [100, 20 - width - at]))).toEqual([]);
  });

  it("are not moved by a spike just before them", () => {
    expect(edges(timings([100, 10], [20, 1], [100, 1], [70, 10]))).toEqual([12]);
  });

  it("show on the third commit, and go if the fifth is back", () => {
    expect(edges(timings([100, 20], [70, 3]))).toEqual([20]);
    expect(edges(timings([100, 20], [70, 4], [100, 10]))).toEqual([]);
  });

  it("are found in a staircase, and round a short dip in a long series", () => {
    expect(edges(timings([100, 10], [80, 10], [60, 10]))).toEqual([10, 20]);
    expect(edges(timings([100, 1500], [80, 6], [100, 1500]))).toEqual([1500, 1506]);
  });

  it("leave out one of under 5%, however certain", () => {
    expect(edges(timings([100, 300], [96, 300]))).toEqual([]);
  });

  it("are flagged in the newest commit only if they are large", () => {
    expect(noisySteps(timings([100, 20], [60, 1]), SEARCH)).toMatchObject([
      { index: 20, isProvisional: true },
    ]);
    expect(noisySteps(timings([100, 20], [60, 2]), SEARCH)).toMatchObject([
      { index: 20, isProvisional: true },
    ]);
    expect(noisySteps(timings([100, 20], [85, 1]), SEARCH)).toEqual([]);
    expect(noisySteps(timings([100, 20], [60, 1], [100, 1]), SEARCH)).toEqual([]);
  });

  it("are false in at most 5% of histories whose neighbours are alike", () => {
    expect(falseAlarmRate(100, 30, { correlation: 0.3 })).toBeLessThanOrEqual(0.05);
  });

  it("cope with zeros and with a value that never moves", () => {
    expect(edges(Array(20).fill(0))).toEqual([]);
    expect(edges(Array(20).fill(7))).toEqual([]);
    expect(noisySteps(timings([0, 10], [50, 10]), SEARCH)).toMatchObject([
      { index: 10, before: 0 },
    ]);
  });

  it("are seldom false, and are found, in noise of 10% to 14%", () => {
    expect(falseAlarmRate(30, 40)).toBeLessThanOrEqual(0.1);
    const rates = detectionRates(100, { share: 0.2, commitsBefore: 50, commitsAfter: 20 });
    expect(rates.found).toBeGreaterThan(0.9);
    expect(rates.inRange).toBeGreaterThan(0.9);
  });
});

describe("steps in exact values", () => {
  it("are any change, at once", () => {
    expect(exactSteps([5, 5, 6, 7])).toMatchObject([
      { index: 2, before: 5, after: 6 },
      { index: 3, before: 6, after: 7 },
    ]);
  });

  it("are not one that the next commit undoes", () => {
    expect(exactSteps([5, 9, 5, 5, 6, 6]).map(({ index }) => index)).toEqual([4]);
  });
});
