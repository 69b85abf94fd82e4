import { describe, expect, test } from "vitest";
import { whyIncomparable } from "./compare-runs.ts";
import { changeIn, compare, runWith } from "./runs.fixture.ts";

const BYTES = "counted bytes_written";
const RATE = "measured append throughput";
const steady = (value) => [value, value * 1.002, value * 0.998];

describe("counts", () => {
  test.each([
    [BYTES, 100, 105, "passed"],
    [BYTES, 100, 106, "regressed"],
    [BYTES, 100, 90, "improved"],
    [BYTES, 0, 1, "regressed"],
    [BYTES, 0, 0, "passed"],
    ["counted sync_calls", 2000, 2001, "regressed"],
    ["counted sync_calls", 0, 1, "regressed"],
    ["simulated device_time", 100, 106, "regressed"],
    ["simulated append throughput", 100, 94, "regressed"],
    ["simulated append throughput", 100, 120, "improved"],
    ["counted splits", 10, 20, "not-gated"],
  ])("%s from %d to %d is %s, from one trial", (key, base, head, verdict) => {
    const [one, other] = [base, head].map((value) => runWith({ [key]: value }, { trials: 1 }));
    const change = changeIn(compare(one, other), key.split(" ").at(-1));
    expect(change).toMatchObject({ verdict, base, head, isExact: true });
  });

  test("a limit that names a metric replaces the general one, and only there", () => {
    const base = { [BYTES]: 100, "counted sync_calls": 100 };
    const head = { [BYTES]: 101, "counted sync_calls": 101 };
    expect(compare(base, head, {}, 0.5).verdict).toBe("regressed");
    expect(compare(base, head, { sync_calls: 0.02 }).verdict).toBe("passed");
    expect(compare(base, head, { sync_calls: null, bytes_written: 0 }).verdict).toBe("regressed");
  });

  test("an event that never happened counts as 0", () => {
    const comparison = compare({}, { "counted splits": 3 }, { splits: 0.05 });
    expect(changeIn(comparison, "splits")).toMatchObject({ base: 0, verdict: "regressed" });
  });

  test.each([
    ["a real clock had a say in", "measured", [100, 100, 100], /not exact/],
    ["a virtual clock had a say in", "simulated", [100, 100, 100], /not exact/],
    ["did not repeat", "counted", [100, 101, 100], /varied/],
  ])("those that %s are not gated", (_, source, values, note) => {
    const side = (factor) => ({
      "counted live_bytes": null,
      [`${source} live_bytes`]: 1,
      [`${source} bytes_written`]: values.map((value) => value * factor),
    });
    const comparison = compare(side(1), side(2));
    expect(changeIn(comparison, "bytes_written").verdict).toBe("not-gated");
    expect(comparison.notes.join()).toMatch(note);
    expect(comparison.verdict).toBe("inconclusive");
  });

  test.each([
    ["log", "log", "inconclusive"],
    ["./old.ts", "./new.ts", "inconclusive"],
    ["exec:./old", "exec:new", "inconclusive"],
    ["lsm", "lmdb", "passed"],
    ["./old.ts", "exec:./new", "passed"],
  ])("if %s has a count that %s lacks, the comparison is %s", (base, head, verdict) => {
    const rate = { [RATE]: steady(100) };
    const counting = runWith({ ...rate, [BYTES]: 100 }, { engines: [base] });
    expect(compare(counting, runWith(rate, { engines: [head] })).verdict).toBe(verdict);
  });
});

describe("timings", () => {
  test.each([
    [steady(80), "regressed"],
    [steady(97), "passed"],
    [steady(130), "passed"],
    [[60, 100, 140], "inconclusive"],
  ])("a throughput from 100 to %j is %s", (head, verdict) => {
    const comparison = compare({ [RATE]: steady(100) }, { [RATE]: head });
    const { change, interval } = changeIn(comparison, "throughput");
    expect(comparison.verdict).toBe(verdict);
    expect(interval.low).toBeLessThan(change);
    expect(interval.high).toBeGreaterThan(change);
  });

  test("a latency is gated only if it is named, and more is worse", () => {
    const side = (latency) => ({ [BYTES]: 1, "measured append latency_p99": steady(latency) });
    expect(compare(side(10), side(20)).verdict).toBe("passed");
    expect(compare(side(10), side(20), { latency_p99: 0.5 }).verdict).toBe("regressed");
    expect(compare(side(20), side(10), { latency_p99: 0.5 }).verdict).toBe("passed");
  });

  test("a pass at a fixed rate says that throughput shows little there", () => {
    const run = runWith({ [RATE]: 100, "measured append latency_p50": 10 });
    expect(compare(run, run).notes).toEqual([]);
    run.workloads[0].phases[0].load = "fixed-rate";
    expect(compare(run, run).notes).toEqual([expect.stringContaining("rate of load is fixed")]);
    expect(compare(run, run, { latency_p50: 0.2 }).notes).toEqual([]);
  });

  test("a side whose batches were decoded is named", () => {
    const [plain, decoded] = [1, 1].map(() => runWith({ [BYTES]: 1 }));
    for (const { phases } of decoded.trials) phases[0].marks.push("decoded");
    expect(compare(plain, decoded).notes).toEqual([
      expect.stringMatching(/^append: encoded batches were decoded for head,/),
    ]);
    expect(compare(decoded, decoded).notes.join()).toContain("decoded for base and head");
  });

  test("one trial cannot tell, unless it is the same trial", () => {
    const [one, other] = [1, 1].map(() => runWith({ [RATE]: 100 }, { trials: 1 }));
    expect(compare(one, other).verdict).toBe("inconclusive");
    expect(compare(one, one).verdict).toBe("passed");
  });

  test("from another machine are shown but not judged, and its counts still are", () => {
    const base = runWith({ [RATE]: steady(100), [BYTES]: 100 });
    const machine = { ...base.machine, cpu: "B" };
    const head = (bytes) => runWith({ [RATE]: steady(50), [BYTES]: bytes }, { machine });
    const comparison = compare(base, head(100));
    expect(comparison.verdict).toBe("passed");
    expect(changeIn(comparison, "throughput").change).toBeCloseTo(-0.5);
    expect(comparison.notes.join()).toContain("cpu: A and B");
    expect(compare(base, head(110)).verdict).toBe("regressed");
    expect(compare(base, head(100), { throughput: 0.05 }).verdict).toBe("inconclusive");
  });

  test("the time to open is gated in a run that does nothing else", () => {
    const side = (timeMs) => ({ "measured open duration": steady(timeMs) });
    const rate = { [RATE]: steady(100) };
    expect(compare(side(10), side(12)).verdict).toBe("regressed");
    expect(compare({ ...rate, ...side(10) }, { ...rate, ...side(12) }).verdict).toBe("passed");
  });
});

describe("runs", () => {
  const figures = { [BYTES]: 100 };

  test("have their engines matched by name, without the baselines", () => {
    const base = runWith(figures, { engines: ["a", "b", "c", "null"] });
    const comparison = compare(base, runWith(figures, { engines: ["null", "b", "a"] }));
    expect(new Set(comparison.changes.map(({ engine }) => engine))).toEqual(new Set(["a", "b"]));
    expect(comparison.notes).toEqual(["Only before has c, so it is left out."]);
  });

  test("with a wrong answer fail, and with a crash or no trial cannot pass", () => {
    const failed = (isFinding) => {
      const run = runWith(figures);
      Object.assign(run.trials[1], { status: "failed", reason: "why", isFinding, phases: [] });
      return run;
    };
    expect(compare(figures, failed(true)).verdict).toBe("wrong-answer");
    expect(compare(figures, failed(false)).verdict).toBe("inconclusive");
    expect(compare(figures, runWith(figures, { trials: 0 })).verdict).toBe("inconclusive");
  });

  test.each([
    [(run) => (run.seed = 2), "seed: 1 and 2"],
    [(run) => (run.workloads[0].device.name = "hdd"), 'append: device.name: "real" and "hdd"'],
    [
      (run) => Object.assign(run.workloads[0], { fingerprint: "g", resolved: { batch: 1 } }),
      "append: workload.batch: 100 and 1",
    ],
    [
      (run) => run.workloads.push({ ...run.workloads[0], name: "scan" }),
      'workloads: "append" and "append, scan"',
    ],
    [(run) => (run.engines = [{ id: "x" }, { id: "y" }]), 'engines: "log" and "x, y"'],
    [(run) => Object.assign(run.workloads[0], { name: "renamed", repeat: 9 }), null],
  ])("of other work are refused by naming the difference: %#", (change, difference) => {
    const head = runWith(figures);
    change(head);
    expect(whyIncomparable(runWith(figures), head)).toBe(difference);
  });
});
