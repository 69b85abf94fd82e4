import { expect, test } from "vitest";
import { checkFlagsFit, parseLimits, readCompareFlags } from "./compare-flags.ts";

test("--fail-over takes a general limit and one for each metric", () => {
  expect(parseLimits([])).toEqual({ general: 0.05, named: {} });
  expect(parseLimits(["10%,Bytes-Written=0", "latency_p99=200%, throughput=OFF"])).toEqual({
    general: 0.1,
    named: { bytes_written: 0, latency_p99: 2, throughput: null },
  });
});

test.each([
  [{ failOver: ["5"] }, /not a percentage/],
  [{ failOver: ["-5%"] }, /negative/],
  [{ failOver: ["2,5%"] }, /ambiguous/],
  [{ failOver: ["5%", "6%"] }, /given twice/],
  [{ failOver: ["thruput=5%"] }, /no metric "thruput"/],
  [{ failOver: ["live_bytes=5%"] }, /cannot be gated/],
  [{ budget: "60" }, /needs a unit/],
  [{ format: "markdwon" }, /Did you mean "markdown"/],
  [{ format: "junit", json: true }, /contradict/],
])("%j is refused", (flags, message) => {
  expect(() => readCompareFlags(flags)).toThrow(message);
});

test("only the default workload is shortened", () => {
  expect(readCompareFlags({ set: ["batch=1"] }).set).toEqual(["records=200k", "batch=1"]);
  expect(readCompareFlags({ set: ["records=5"] }).set).toEqual(["records=5"]);
  expect(readCompareFlags({ workload: ["append"] }).set).toEqual([]);
});

test("a flag that would have no effect is refused", () => {
  expect(() => checkFlagsFit("two run folders", { dataDir: "x" })).toThrow(/--data-dir does not/);
  expect(() => checkFlagsFit("--git", { git: "a..b", base: "x" })).toThrow(/"x" does not/);
  expect(() => checkFlagsFit("--git", { git: "a..b", build: "make" })).not.toThrow();
});
