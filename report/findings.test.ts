import { describe, expect, it } from "vitest";
import { inventRun, type PhaseSketch, findings } from "./run.fixture.ts";

const sentencesOf = (run) => findings(run)[0].sentences;
const said = (phase: PhaseSketch, options?) => sentencesOf(inventRun([phase], options));
const five = (value: number) => Array(5).fill(value);
const appends = (engines, options?) => said({ name: "append", engines }, options);

describe("flat out", () => {
  it("names the faster engine, with its lead over the next and the last", () => {
    const engines = { a: { rate: five(1e6) }, b: { rate: five(3e6) }, c: { rate: five(2e5) } };
    expect(appends(engines)).toEqual(["append: b was fastest at 3M records/s: 3× a and 15× c."]);
  });

  it("names another winner for other data, with the interval of its lead", () => {
    const [sentence] = appends({ a: { rate: 4e6 }, b: { rate: 2e6 } });
    expect(sentence).toMatch(/^append: a was fastest .* b \(95% interval 1\.\d+× to 2\.\d+×\)\.$/);
  });

  it("names no winner when the interval includes 1, however the means differ", () => {
    const a = { rate: [300, 90, 310, 80, 300] };
    expect(appends({ a, b: { rate: five(100) }, c: { rate: five(1) } })).toEqual([
      "append: no clear difference in throughput between a (182 records/s) and b (100); a clearly beat c.",
    ]);
  });

  it("sees a small lead through a drift that both engines share", () => {
    const drift = [100, 200, 150, 300, 120];
    const [sentence] = appends({ a: { rate: drift.map((x) => x * 1.05) }, b: { rate: drift } });
    expect(sentence).toContain("a was fastest");
  });

  it("wants a clear lead over every rival, not only the runner-up", () => {
    const erratic = { rate: [400, 10, 400, 10, 400] };
    const [sentence] = appends({ a: { rate: five(200) }, b: { rate: five(100) }, c: erratic });
    expect(sentence).toMatch(/no clear difference .* a \(200 records\/s\) and c /);
  });

  it("names no winner from one trial", () => {
    expect(appends({ a: { rate: [9e6] }, b: { rate: [1e3] } }, { repeat: 1 })).toEqual([
      "append: throughput ran from a (9M records/s) to b (1k); one trial names no winner.",
    ]);
  });

  it("does not blame the number of trials for zeros", () => {
    expect(appends({ a: { rate: 0 }, b: { rate: 0 } })).toEqual([
      "append: throughput was 0 records/s for every engine.",
    ]);
    expect(appends({ a: { rate: five(9) }, b: { rate: five(3) }, c: { rate: 0 } })).toEqual([
      "append: throughput ran from a (9 records/s) to c (0); a zero gives no ratio, and so no winner.",
    ]);
  });

  it("only states the number of a lone engine", () => {
    expect(appends({ a: { rate: five(5e5) } })).toEqual([
      "append: throughput was 500k records/s for a.",
    ]);
  });

  it("sets the durable rate beside the plain one, and says when it changes the winner", () => {
    const a = { rate: five(4e6), durable: five(1e6) };
    const against = (durable) => appends({ a, b: { rate: five(2e6), durable } })[0];
    expect(against(five(5e5))).toBe(
      "append: a was fastest at 4M records/s (1M durable): 2× b. Only the page cache allows such a rate.",
    );
    expect(against(five(1.9e6))).toContain("Counting the final sync, b wins at 1.9M records/s.");
    expect(against([9e5, 11e5, 9e5, 11e5, 1e6])).toContain("final sync, there is no clear");
  });

  it("names no durable winner if an engine in front has no durable rate", () => {
    const behind = {
      b: { rate: five(2e6), durable: five(1e6) },
      c: { rate: five(1e6), durable: five(1e5) },
    };
    const run = inventRun([{ name: "append", engines: { a: { rate: five(4e6) }, ...behind } }]);
    for (const { phases } of run.trials.filter(({ engine }) => engine === "a")) {
      phases[0].measurements = phases[0].measurements.filter(
        ({ metric }) => metric !== "throughput_durable",
      );
    }
    expect(sentencesOf(run)[0]).toBe(
      "append: a was fastest at 4M records/s: 2× b and 4× c. Only the page cache allows the rate of b and c.",
    );
  });

  it("says when the final sync splits a tie, though it names no winner", () => {
    const tie = (...durables) =>
      appends(
        Object.fromEntries(
          ["a", "b", "c"].map((id, index) => [
            id,
            { rate: five(4e6), durable: five(durables[index]) },
          ]),
        ),
      )[0];
    expect(tie(1e6, 2e6, 2e6)).toContain(
      "Counting the final sync, there is no clear difference between b and c; b clearly beat a.",
    );
    expect(tie(1e6, 1e6, 1e6)).not.toContain("final sync");
  });

  it("gives one sentence beside appends, and otherwise one for each operation", () => {
    const engines = { a: { rate: 20 }, b: { rate: 10 } };
    expect(said({ name: "mix", operations: ["append", "scan"], engines })).toHaveLength(1);
    expect(said({ name: "mix", operations: ["offset-lookup", "scan"], engines })).toEqual([
      expect.stringMatching(/^mix \(offset-lookup\): .* lookups\/s/),
      expect.stringMatching(/^mix \(scan\): .* records\/s/),
    ]);
  });

  it("measures against baselines, which never win", () => {
    const rates = { "segmented-log": 1e6, lsm: 2e6, "raw-file": 4e6, null: 1e8 };
    const engines = Object.entries(rates).map(([id, rate]) => [id, { rate: five(rate) }]);
    expect(appends(Object.fromEntries(engines))).toEqual([
      "append: lsm was fastest at 2M records/s: 2× segmented-log.",
      "append, baselines: segmented-log reached 25% of raw-file; the harness's own ceiling (null) is 50× the rate of lsm.",
    ]);
  });

  it("gives the durable share of raw-file too", () => {
    const lsm = { rate: five(100), durable: five(90) };
    const [, share] = appends({ lsm, "raw-file": { rate: five(400), durable: five(100) } });
    expect(share).toBe("append, baselines: lsm reached 25% of raw-file, and 90% durable.");
  });

  it("labels a naive form and states unequal terms", () => {
    const engines = { a: { rate: 20 }, "btree:splits=even": { rate: 10 } };
    const run = inventRun([{ name: "append", engines }]);
    run.engines[0].terms = ["no checksums"];
    expect(sentencesOf(run)).toEqual([
      expect.stringContaining("btree:splits=even (naive: even splits)"),
      "Terms of a: no checksums.",
    ]);
  });
});

describe("at a fixed rate", () => {
  const tail = { name: "tail", load: "fixed-rate", rate: 5e4, operations: ["append"] };

  it("ranks by latency, whatever the throughput", () => {
    const engines = { a: { rate: 6e4, latencyMs: 8 }, b: { rate: 5e4, latencyMs: 1 } };
    expect(said({ ...tail, engines })).toEqual([
      expect.stringMatching(/^tail: b had the lowest p99 append latency .*; a took [78]/),
    ]);
  });

  it("ranks by the median when a trial has too few samples for p99", () => {
    const engines = { a: { latencyMs: 8, samples: 30 }, b: { latencyMs: 1 } };
    expect(said({ ...tail, engines })[0]).toContain("lowest median append latency");
  });

  it("states saturation first, and lets no saturated engine win", () => {
    const a = { latencyMs: 0.1, marks: ["saturated"] };
    expect(said({ ...tail, engines: { a, b: { latencyMs: 1 }, c: { latencyMs: 5 } } })).toEqual([
      "tail: a could not keep up with 50k records/s (saturated).",
      expect.stringContaining("of the engines that kept up, b had the lowest"),
    ]);
    expect(said({ ...tail, engines: { a, b: a } })[1]).toContain("no engine kept up");
  });

  it("ranks a backlog by its drain time, among those that drained it", () => {
    const engines = {
      a: { durationMs: five(3000) },
      b: { durationMs: five(1000) },
      c: { durationMs: five(500), marks: ["backlog-not-drained"] },
    };
    const [caveat, drain] = said({ ...tail, drains: true, engines });
    expect(caveat).toBe("tail: c did not drain the backlog by the deadline.");
    expect(drain).toContain("b drained the backlog first, in 1 s; a took 3× as long.");
  });
});

it("ranks a search by the sustainable rate, and not by latency", () => {
  const a = { sustainable: five(9e5), latencyMs: 9 };
  const b = { sustainable: five(3e5), latencyMs: 1 };
  expect(said({ name: "find", load: "search", operations: ["append"], engines: { a, b } })).toEqual(
    ["find: a sustained the highest rate, 900k records/s: 3× b."],
  );
});

it.each([
  ["reopen", { operations: ["open"] }],
  ["scan", {}],
  ["drain", { load: "fixed-rate", operations: ["append", "scan"], drains: true }],
])("ranks %s only if the engines began it holding as much", (name, phase) => {
  const holding = (liveBytes) => {
    const a = { rate: five(100), durationMs: five(30), liveBytes };
    const b = { rate: five(300), durationMs: five(10), liveBytes: 1000 };
    return said({ name, ...phase, engines: { a, b } });
  };
  expect(holding(1100)[0]).toMatch(new RegExp(`^${name}: b .*3×`));
  expect(holding(2000)).toEqual([
    `${name}: the engines began with different amounts of data, so none is ranked.`,
  ]);
});

describe("a run that went wrong", () => {
  const threeEngines = () =>
    inventRun([{ name: "append", engines: { a: { rate: 9 }, b: { rate: 3 }, c: { rate: 1 } } }]);

  it("opens with failed and unsupported engines", () => {
    const run = threeEngines();
    const [a, b] = run.trials;
    Object.assign(a, { status: "failed", reason: "wrong offset\n  at somewhere", phases: [] });
    Object.assign(b, { status: "unsupported", reason: "no time index.", phases: [] });
    expect(sentencesOf(run).slice(0, 2)).toEqual([
      "a failed 1 of 5 trials: wrong offset.",
      "b does not support this workload: no time index.",
    ]);
  });

  it("opens with an interruption, and names no winner from the one round that finished", () => {
    const run = threeEngines();
    expect(sentencesOf({ ...run, status: "interrupted", trials: run.trials.slice(0, 4) })).toEqual([
      "The run was interrupted: 4 of 15 trials finished.",
      expect.stringContaining("names no winner"),
    ]);
  });

  it("counts only the engines that a workload was to run on", () => {
    const run = { ...threeEngines(), status: "interrupted", trials: [] };
    delete run.workloads[0].engineOptions.c;
    expect(sentencesOf(run)).toEqual(["The run was interrupted: 0 of 10 trials finished."]);
  });

  it("says so when nothing finished", () => {
    expect(sentencesOf({ ...threeEngines(), trials: [] })).toEqual(["No trial finished."]);
  });
});
