import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inventAwkwardRun, inventRun } from "../../report/run.fixture.ts";
import { saveRun } from "../../results/run-folder.ts";
import { withTrialWarnings } from "../../results/warnings.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { openRun, runClaims, runWorkload } from "./api.ts";
import { claimsRequest, workloadRequest } from "./request.ts";

const twoEngines = (sketch = {}) =>
  inventRun([
    { name: "append", engines: { btree: { rate: 1000, ...sketch }, lsm: { rate: 2000 } } },
  ]);

function stored(run) {
  const folder = scratchFolder();
  saveRun(folder, run);
  return folder;
}

test("options become a request, and no workload can pass for a flag", () => {
  const options = {
    engines: ["btree:pageBytes=8KiB", "exec:./mine --fast"],
    set: { records: "1k", valueBytes: { min: 1, max: 2 }, batch: undefined },
    vary: { batch: [1, 10] },
    seed: 0,
    repeat: undefined,
    dataDir: "--json",
  };
  expect(workloadRequest("--help", options)).toMatchObject({
    vary: ["batch=1,10"],
    options: {
      workloads: ["./--help"],
      engines: ["btree:pageBytes=8KiB", "exec:./mine --fast"],
      set: ["records=1k", 'valueBytes={"min":1,"max":2}'],
      seed: "0",
      repeat: null,
      dataDir: "--json",
    },
  });
  expect(claimsRequest([], { quick: true }).isQuick).toBe(true);
  expect(claimsRequest([], {}).isQuick).toBe(false);
});

const circular = {};
Object.assign(circular, { phases: circular });

test.each([
  [() => runWorkload("append", { engine: ["lsm"] }), /no option "engine".*"engines"/],
  [() => runWorkload("append", { engines: "lsm" }), /engines must be a list/],
  [() => runWorkload("append", { engines: [] }), /engines must be a list of one or more/],
  [() => runWorkload("append", { set: ["records=1"] }), /set must be a plain object/],
  [() => runWorkload("append", { set: new Map() }), /set must be a plain object/],
  [() => runWorkload("append", { vary: { batch: ["1,000"] } }), /vary.batch .* without commas/],
  [() => runWorkload("append", { seed: null }), /seed must be text or a number/],
  [() => runWorkload("append", { out: "" }), /out is empty/],
  [() => runWorkload("append", { signal: new AbortController() }), /must be an AbortSignal/],
  [() => runWorkload("append", null), /options must be a plain object/],
  [() => runWorkload(undefined), /workload must be a preset's name/],
  [() => runWorkload(["append", "scan"]), /workload must be a preset's name/],
  [() => runWorkload(circular), /workload must be plain data/],
  [() => runClaims("mmap"), /ids must be a list/],
  [() => runClaims([], { vary: {} }), /no option "vary"/],
  [() => openRun(scratchFolder()), /is not a run folder/],
  [() => openRun(undefined), /folder must be a path/],
])("bad input %# is refused before anything runs", async (call, message) => {
  await expect(call()).rejects.toMatchObject({
    name: "RunError",
    code: "INVALID",
    folder: null,
    message: expect.stringMatching(message),
  });
});

test("a signal that has already fired starts nothing", async () => {
  const signal = AbortSignal.abort(new Error("too late"));
  await expect(runWorkload("append", { signal })).rejects.toThrow("too late");
});

test("a run from a later release is refused by name", async () => {
  const folder = join(scratchFolder(), "run");
  mkdirSync(folder);
  writeFileSync(join(folder, "run.json"), '{"formatVersion": 99}');
  await expect(openRun(folder)).rejects.toThrow(/format 99.*upgrade loglab/);
});

test("a reading combines the trials, and has the public fields alone", async () => {
  const folder = stored(twoEngines({ rate: [100, 400, 200, 200, 200] }));
  const run = await openRun(folder);
  expect(run).toMatchObject({ folder, isComplete: true, verdicts: [] });
  const reading = run.readings.find(
    (each) => each.engine === "btree" && each.metric === "throughput",
  );
  expect(reading).toEqual({
    workload: "demo",
    parameters: {},
    engine: "btree",
    device: "real",
    phase: "append",
    operation: "append",
    metric: "throughput",
    value: expect.closeTo(200),
    unit: "records/s",
    interval: { low: expect.closeTo(108.8, 0), high: expect.closeTo(367.6, 0) },
    source: "measured",
  });
});

test.each(["few-samples", "failed"])(
  "a %s warning names its workload, point and device as the readings do",
  async (kind) => {
    const run = twoEngines({ samples: 5 });
    const name = "demo batch=10 on real";
    Object.assign(run.workloads[0], { name, parameters: { batch: 10 } });
    for (const trial of run.trials) trial.workload = name;
    Object.assign(run.trials[0], { status: "failed", reason: "it threw", phases: [] });
    const { readings, warnings } = await openRun(stored(withTrialWarnings(run)));
    const place = { workload: "demo", parameters: { batch: 10 }, device: "real" };
    expect(readings[0]).toMatchObject(place);
    expect(warnings.find((warning) => warning.kind === kind)).toMatchObject(place);
  },
);

test("a percentile with too few samples has no reading", async () => {
  const { readings } = await openRun(stored(twoEngines({ samples: 5 })));
  const having = (wanted) =>
    readings.filter(({ metric }) => metric === wanted).map(({ engine }) => engine);
  expect(having("latency_p50")).toEqual(["btree", "lsm"]);
  expect(having("latency_p99")).toEqual(["lsm"]);
});

test.each([
  ["unsupported", true],
  ["failed", false],
])("an engine whose trials were %s has one warning and no readings", async (status, isComplete) => {
  const run = twoEngines();
  for (const trial of run.trials.filter(({ engine }) => engine === "lsm"))
    Object.assign(trial, { status, reason: "it cannot", phases: [] });
  const opened = await openRun(stored(run));
  expect(opened.isComplete).toBe(isComplete);
  expect(opened.warnings).toMatchObject([{ kind: status, message: "it cannot", engines: ["lsm"] }]);
  expect(new Set(opened.readings.map(({ engine }) => engine))).toEqual(new Set(["btree"]));
});

test("a claim has a verdict for each device", async () => {
  const finding = (device, verdict) => ({
    device,
    verdict,
    parts: [
      {
        statement: "A part",
        measure: "",
        result: "",
        verdict,
        sentence: `On ${device}.`,
        unit: "ratio",
        threshold: { direction: "at-least", value: 2 },
        found: null,
      },
    ],
    notes: [],
    charts: [],
    workloads: [],
  });
  const words = { title: "", statement: "It is so", experiment: "", reason: "", command: "" };
  const findings = [finding("real", "fails"), finding("hdd", "holds")];
  const devices = findings.map(({ device }) => ({ name: device, isSimulated: device === "hdd" }));
  const claims = {
    isQuick: true,
    hasBroker: false,
    devices,
    results: [{ id: "so", kind: "claim", ...words, findings }],
  };
  const { verdicts } = await openRun(stored({ ...twoEngines(), claims }));
  expect(verdicts).toEqual(
    findings.map(({ device, verdict }) => ({
      id: "so",
      device,
      statement: "It is so",
      verdict,
      parts: [{ statement: "A part", verdict, sentence: `On ${device}.` }],
    })),
  );
});

test("a figure stands alone, and keeps names as text", async () => {
  const run = await openRun(stored(inventAwkwardRun()));
  const [first, second] = await run.figures();
  expect(first.name).not.toBe(second.name);
  expect(first.caption).toMatch(/Machine: .* Seed: 7\.$/);
  const svg = await first.toSvg();
  expect(svg).toMatch(/^<svg xmlns=.*&lt;b&gt;/s);
  expect(svg).not.toMatch(/<b>|\p{Control}/u);
});
