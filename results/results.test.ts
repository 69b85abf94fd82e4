import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { formatBytes, formatCount, formatMicroseconds } from "./format.ts";
import { LatencyHistogram } from "./histogram.ts";
import { summarize } from "./phase-summary.ts";
import { loadRun, saveRun } from "./run-folder.ts";
import { trialWarnings } from "./warnings.ts";

function histogramOf(...milliseconds) {
  const histogram = new LatencyHistogram();
  for (const value of milliseconds) histogram.record(value);
  return histogram.store();
}

/** A run of one engine, with a trial for each item. */
function runOf(trials, engine = "btree") {
  const phase = ({
    throughput = 100,
    harnessShare = 0.1,
    latencies = Array(100).fill(1),
    marks = [],
    counts = {},
  }) => ({
    name: "write",
    elapsedMs: 1,
    marks,
    measurements: [
      { operation: "append", metric: "throughput", value: throughput, source: "measured" },
      { operation: null, metric: "harness_share", value: harnessShare, source: "measured" },
      ...Object.entries(counts).map(([metric, value]) => ({
        operation: null,
        metric,
        value,
        source: "measured",
      })),
    ],
    latencies: [{ operation: "append", latency: histogramOf(...latencies), service: null }],
    timeline: { intervalMs: 1, operations: [], events: {}, consumerLag: [] },
    io: null,
    details: {},
  });
  return {
    formatVersion: 2,
    loglabVersion: "0",
    startedAt: "2020-01-01T00:00:00Z",
    status: "complete",
    command: "loglab run",
    commit: null,
    seed: 1,
    machine: { cpu: "", cores: 1, memoryBytes: 1, kernel: "", fileSystem: "", node: "" },
    engines: [
      {
        id: engine,
        design: "btree",
        version: null,
        usesDisk: true,
        isBaseline: false,
        naive: [],
        terms: [],
      },
    ],
    workloads: [
      {
        name: "test",
        baseName: "test",
        device: { name: "real", simulation: null },
        parameters: {},
        workers: 1,
        repeat: trials.length,
        description: "",
        fingerprint: "",
        summary: [],
        scaled: [],
        phases: [{ name: "write", load: "flat-out", rate: null, cache: "as-is", drains: false }],
        resolved: {},
        engineOptions: {},
      },
    ],
    sweep: null,
    trials: trials.map((trial, index) => ({
      workload: "test",
      engine,
      device: "real",
      number: index + 1,
      status: "ok",
      reason: null,
      phases: [phase(trial)],
    })),
    warnings: [],
  };
}

describe("latency", () => {
  test("percentiles come from merged trials, not from an average of theirs", () => {
    const slow = [...Array(90).fill(1), ...Array(10).fill(1000)];
    const latency = summarize(runOf([{}, {}, { latencies: slow }]))[0].latency("btree", "append");
    expect(latency.count).toBe(300);
    expect(latency.percentileMicroseconds(95) / 1000).toBeCloseTo(1, 2);
    expect(latency.percentileMicroseconds(99) / 1e6).toBeCloseTo(1, 2);
  });

  test("a short and a very long histogram merge in either order, with an exact maximum", () => {
    const parts = [histogramOf(0.001), histogramOf(3_600_000.123)];
    for (const merged of [
      LatencyHistogram.merge(parts),
      LatencyHistogram.merge(parts.toReversed()),
    ]) {
      expect(merged.percentileMicroseconds(50)).toBe(1);
      expect(merged.percentileMicroseconds(100)).toBe(3_600_000_123);
    }
  });

  test("NaN is refused", () => {
    expect(() => histogramOf(Number.NaN)).toThrow(/not a latency/);
  });
});

test.each([
  [[{}, {}], []],
  [[{}], ["single-trial"]],
  [[{ latencies: [1] }, { latencies: [1] }], ["few-samples"]],
  [[{ throughput: 60 }, { throughput: 100 }, { throughput: 140 }], ["noisy"]],
  [[{ harnessShare: 0.5 }, { harnessShare: 0.6 }], ["harness-bound"]],
  [[{}, {}, { counts: { records_repeated: 1, records_reordered: 0 } }], ["records-repeated"]],
  [[{}, { counts: { records_reordered: 2 } }], ["records-reordered"]],
  [[{}, { marks: ["cold-unconfirmed"] }], ["cold-unconfirmed"]],
])("warnings, case %#", (trials, kinds) => {
  const warnings = trialWarnings(runOf(trials));
  expect(warnings.map(({ kind }) => kind)).toEqual(kinds);
  for (const { advice } of warnings) expect(advice).not.toBe("");
});

describe("a run folder", () => {
  const folder = mkdtempSync(join(tmpdir(), "loglab-test-"));
  afterAll(() => rmSync(folder, { recursive: true }));

  test("reads back whole, and its table keeps users' text as text", () => {
    const run = runOf([{}], "=cmd,1");
    saveRun(folder, run);
    expect(loadRun(folder)).toEqual(run);
    expect(readdirSync(folder)).toEqual(["measurements.csv", "run.json"]);
    expect(readFileSync(join(folder, "measurements.csv"), "utf8").split("\n")).toEqual([
      "workload,engine,device,phase,operation,trial,metric,value,unit,source",
      `test,"'=cmd,1",real,write,append,1,throughput,100,records/s,measured`,
      `test,"'=cmd,1",real,write,,1,harness_share,0.1,ratio,measured`,
      "",
    ]);
  });

  test("with a damaged histogram is refused", () => {
    const run = runOf([{}]);
    run.trials[0].phases[0].latencies[0].latency.hdr = "HISTAAAA";
    saveRun(folder, run);
    expect(() => loadRun(folder)).toThrow(/damaged at "trials.0.phases.0.latencies.0.latency"/);
  });

  test.each([
    [{ engines: [] }, /"trials.0.engine": the run has no engine "btree"/],
    [{ workloads: [] }, /"trials.0.workload": the run has no workload "test"/],
    [{ startedAt: "yesterday" }, /damaged at "startedAt"/],
  ])("that was edited to %j is refused", (edit, message) => {
    writeFileSync(join(folder, "run.json"), JSON.stringify({ ...runOf([{}]), ...edit }));
    expect(() => loadRun(folder)).toThrow(message);
  });

  test.each([
    ['{"formatVersion": 3}', /run format 3.*upgrade loglab/],
    ['{"formatVersion": 1}', /damaged at "loglabVersion"/],
    ['{"format', /cannot read .*run.json/],
  ])("that holds %s is refused", (text, message) => {
    writeFileSync(join(folder, "run.json"), text);
    expect(() => loadRun(folder)).toThrow(message);
  });
});

test("numbers keep three digits, and round into the next unit", () => {
  expect([12, 1234, 999_960].map(formatCount)).toEqual(["12", "1.23k", "1M"]);
  expect([0, 1536, 2 ** 20].map(formatBytes)).toEqual(["0 B", "1.5 KiB", "1 MiB"]);
  expect([0.25, 1500, 3.6e9].map(formatMicroseconds)).toEqual(["0.25 µs", "1.5 ms", "3,600 s"]);
});
