import { describe, expect, it } from "vitest";
import { RUNS_NAMED } from "../named.fixture.ts";
import { inventRun } from "../run.fixture.ts";
import { ratesOf } from "./append-slides.ts";
import { drawnDeck, slideOf } from "./deck.fixture.ts";
import { inSlideTheme } from "./slide.ts";

const LOG = "segmented-log";
const rates = (byEngine) =>
  Object.fromEntries(Object.entries(byEngine).map(([id, rate]) => [id, { rate }]));
const scans = (byEngine, repeat = 3) =>
  inventRun([{ name: "scan", engines: rates(byEngine) }], { repeat });
const steady = (rate) => [rate, rate, rate];

/** The real disk, and then a simulated device for each further set of rates. */
function onDevices(real, ...simulated) {
  const run = scans(real);
  for (const [at, byEngine] of simulated.entries()) {
    const name = ["hdd", "nvme"][at];
    const { workloads, trials } = scans(byEngine, 1);
    const device = { name, simulation: { summary: [], modelError: 0.2 } };
    run.workloads.push({ ...workloads[0], name, device });
    run.trials.push(...trials.map((trial) => ({ ...trial, workload: name, device: name })));
  }
  return run;
}

describe("a title", () => {
  const ahead = { [LOG]: steady(300), btree: steady(100) };

  it.each([
    ["The log scans 3× as fast as the B+tree", scans(ahead), ["3×"]],
    [
      "The B+tree scans 2× as fast as the log",
      scans({ [LOG]: steady(200), btree: steady(400), lsm: steady(100) }),
      ["2×"],
    ],
    [
      "No design is clearly ahead in scans",
      scans({ [LOG]: [100, 400, 200], btree: steady(100) }),
      ["2×"],
    ],
    [
      "One trial cannot tell which design is ahead in scans",
      scans({ [LOG]: [900], btree: [100] }, 1),
      ["9×"],
    ],
    [
      "In scans, the LSM tree comes to 100 records/s",
      scans({ lsm: steady(100), null: steady(900) }),
      [],
    ],
    ["The designs cannot be ranked in scans", scans({ [LOG]: steady(100), btree: steady(0) }), []],
    [
      "The log scans 3× as fast as the B+tree on the real disk, and 5× on simulated hdd",
      onDevices(ahead, { [LOG]: [500], btree: [100] }),
      ["3×", "5×"],
    ],
    [
      "The log scans 3× as fast as the B+tree on the real disk; on simulated hdd the gap is not clear",
      onDevices(ahead, { [LOG]: [110], btree: [100] }),
      ["3×", "1.1×"],
    ],
    [
      "The log scans 3× as fast as the B+tree on the real disk, but the lead turns on simulated hdd",
      onDevices(ahead, { [LOG]: [100], btree: [200] }),
      ["3×", "2×"],
    ],
    [
      "The log scans 3× to 5× as fast as the B+tree, on 2 of 3 devices",
      onDevices(ahead, { [LOG]: [500], btree: [100] }, { [LOG]: [100], btree: [100] }),
      ["3×", "5×", "1×"],
    ],
  ])("says: %s", async (title, run, ratios) => {
    expect(await slideOf(run, "scan")).toMatchObject({ title, ratios });
  });

  it("marks a ratio that is not clear on the figure too, and gives its interval in the notes", async () => {
    const { svg, notes } = await slideOf(
      scans({ [LOG]: [100, 400, 200], btree: steady(100) }),
      "scan",
    );
    expect(svg).toContain(">not clear<");
    expect(notes[0]).toMatch(/is 2× \(95% interval 0\.\d+× to 11\.2×\)\. These trials cannot tell/);
    expect((await slideOf(scans(ahead), "scan")).svg).not.toContain("not clear");
  });

  it("names no engine that fell behind its load", async () => {
    const engines = {
      [LOG]: { latencyMs: steady(2) },
      lsm: { latencyMs: steady(4) },
      btree: { latencyMs: steady(90), marks: ["saturated"] },
    };
    const run = inventRun(
      [{ name: "tail", operations: ["scan"], load: "fixed-rate", rate: 9, engines }],
      { repeat: 3 },
    );
    const { title, svg } = await slideOf(run, "tail");
    expect(title).toBe("The LSM tree has 2× the p99 scan latency of the log");
    expect(svg).toContain("(saturated)");
  });

  it.each([
    [[300, 300, 300], "The log wins all 3 tests"],
    [
      [300, 100, 50],
      "No design wins everywhere: the log and the B+tree each lead or tie in 2 of 3 tests",
    ],
    [[300, 300, 50], "No design wins everywhere: the log leads or ties in 2 of 3 tests"],
    [[100, 100, 100], "No design is clearly ahead in any of 3 tests"],
  ])("of the overview counts the phases, with the log at %j", async (own, title) => {
    const phases = ["append", "time-lookup", "scan"].map((name, at) => ({
      name,
      engines: rates({ [LOG]: steady(own[at]), btree: steady(100) }),
    }));
    expect((await slideOf(inventRun(phases, { repeat: 3 }), "overview")).title).toBe(title);
  });

  it.each([
    ["holds", "A claim"],
    ["fails", "Not true on simulated hdd: “A claim”"],
    ["inconclusive", "Not settled: “A claim”"],
  ])("of a claim that %s says so", async (verdict, title) => {
    const run = RUNS_NAMED.claims("hdd");
    const [finding] = run.claims.results[0].findings;
    finding.verdict = finding.parts[0].verdict = verdict;
    expect(await slideOf(run, "a-claim")).toMatchObject({ title, ratios: ["2×"] });
  });
});

it.each([
  [0.001, "No design stalls: the slowest append takes 60 µs"],
  [1, "The B+tree stalls for up to 60 ms, 3× as long as the log"],
])("calls only a long wait a stall, at a scale of %d", async (latencyMs, title) => {
  const engines = {
    [LOG]: { latencyMs: steady(latencyMs) },
    btree: { latencyMs: steady(3 * latencyMs) },
  };
  const run = inventRun([{ name: "append", engines }], { repeat: 3 });
  for (const [{ measurements, latencies }] of run.trials.map(({ phases }) => phases)) {
    const value = latencies[0].latency.maxNanoseconds / 1000;
    measurements.push({ operation: "append", metric: "latency_max", value, source: "measured" });
  }
  expect((await slideOf(run, "stalls")).title).toBe(title);
});

it("draws a stall as a rate of zero, and leaves out a last sliver of time", () => {
  const operations = [{ operation: "append", completed: [50, null, 20, 9] }];
  const result = { elapsedMs: 31, timeline: { intervalMs: 10, operations } };
  expect(ratesOf(result, 10).map(({ rate }) => rate)).toEqual([5000, 0, 2000]);
  expect(ratesOf(result, 20).map(({ rate }) => rate)).toEqual([2500, 29_000 / 11]);
});

it("says on every slide that a run did not finish", async () => {
  const run = inventRun([{ name: "append", engines: rates({ lsm: 1, btree: 2 }) }]);
  const { slides } = await drawnDeck({ ...run, status: "interrupted" });
  expect(slides.length).toBeGreaterThan(1);
  for (const { svg } of slides) expect(svg).toContain("The run did not finish");
});

it("keeps twelve slides of a long run, and gives each of the rest a name of its own", async () => {
  const phases = Array.from({ length: 15 }, (_, at) => ({
    name: `Scan${"!".repeat(at)}`,
    operations: ["scan"],
    engines: rates({ lsm: 1, btree: 2 }),
  }));
  const { slides } = await drawnDeck(inventRun(phases, { repeat: 1 }));
  expect(slides.filter(({ isSpare }) => !isSpare)).toHaveLength(12);
  expect(new Set(slides.map(({ name }) => name)).size).toBe(15);
});

it.each([
  ["this is a sweep", RUNS_NAMED.sweep("demo")],
  ["this is a cluster's run", RUNS_NAMED.cluster("demo")],
  ["no results", { ...scans({ lsm: 1 }), trials: [] }],
  ["Pick some with --engine", scans(Object.fromEntries(Array.from("abcdefghi", (id) => [id, 1])))],
])("refuses a run with: %s", async (words, run) => {
  await expect(drawnDeck(run)).rejects.toThrow(words);
});

it.each(["run", "claims"])("keeps users' text as text in the slides of a %s", async (kind) => {
  const { slides } = await drawnDeck(RUNS_NAMED[kind]('<b>&\u0007 fill="#ffffff"'));
  for (const { name, svg } of slides) {
    expect(name).toMatch(/^[a-z0-9-]+$/);
    expect(svg).not.toMatch(/<b>|&(?!#\d+;)|NaN/);
    expect(svg).not.toContain("\u0007");
    expect(inSlideTheme(svg, "dark")).toContain("fill=&#34;#ffffff&#34;");
    expect(inSlideTheme(svg, "dark")).not.toContain('fill="#ffffff"');
  }
});
