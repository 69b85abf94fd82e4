import { expect, test } from "vitest";
import { refusal } from "./load.fixture.ts";
import {
  parseBandwidth,
  parseBytes,
  parseCount,
  parseDuration,
  parseMilliseconds,
  parseShare,
} from "./quantity-text.ts";

test.each([
  [0, 0],
  [1e6, 1e6],
  [" 42 ", 42],
  ["100k", 100_000],
  ["1.1K", 1100],
  ["2.5 M", 2_500_000],
  ["1_000_000", 1e6],
  ["1e6", 1e6],
  ["100.0", 100],
  ["9007199254740991", Number.MAX_SAFE_INTEGER],
])("the count %j is %d", (input, value) => {
  expect(parseCount(input)).toBe(value);
});

test.each([
  ["100", 100],
  ["100B", 100],
  ["64MiB", 64 * 2 ** 20],
  ["64 MB", 64e6],
  ["4kib", 4096],
  ["1k", 1000],
  ["1.1GiB", 1_181_116_006],
])("the size %j is %d bytes", (input, value) => {
  expect(parseBytes(input)).toBe(value);
});

test.each([
  [250, 250],
  ["0.5ms", 0.5],
  ["250us", 0.25],
  ["90s", 90_000],
  ["1.5 min", 90_000],
  ["5m", 300_000],
  ["2H", 7_200_000],
  ["7d", 604_800_000],
  ["1 week", 604_800_000],
])("the time %j is %d ms", (input, value) => {
  expect(parseMilliseconds(input)).toBe(value);
});

test.each([
  ["500 MB/s", 500e6],
  ["500MBps", 500e6],
  ["500Mbps", 62.5e6],
  ["2.5 Gbit/s", 312.5e6],
  ["1GiB / sec", 2 ** 30],
])("the bandwidth %j is %d bytes a second", (input, value) => {
  expect(parseBandwidth(input)).toBe(value);
});

test("a share is a percentage or a fraction", () => {
  expect(["7%", "0.250", "100 %", "0"].map(parseShare)).toEqual([0.07, 0.25, 1, 0]);
});

test.each([
  [parseCount, "1,5", "ambiguous"],
  [parseCount, "1,000", "ambiguous"],
  [parseCount, "1.000", "Write 1 or 1_000"],
  [parseCount, "1.5", "not a whole number"],
  [parseCount, "-3", "negative"],
  [parseCount, "", "not a count"],
  [parseCount, "NaN", "not a count"],
  [parseCount, "10KiB", "not a count"],
  [parseCount, "5constructor", "not a count"],
  [parseCount, "1e400", "too large"],
  [parseBytes, "1.5", "not a whole number"],
  [parseBytes, "5s", "not a size"],
  [parseBandwidth, "1Gb/s", "bits or bytes"],
  [parseBandwidth, "100 MBPS", "bits or bytes"],
  [parseMilliseconds, "1.125", "Write 1.1250 or 1_125"],
  [parseMilliseconds, "1M", "ambiguous"],
  [parseDuration, "5", "needs a unit"],
  [parseShare, "25", "over 100%"],
])("%o refuses %j", (parse, input, cause) => {
  expect(refusal(() => parse(input))).toContain(cause);
});
