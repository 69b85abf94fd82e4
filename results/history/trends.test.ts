import { describe, expect, it } from "vitest";
import { entryAt, entryFor, hour, runAt } from "./history.fixture.ts";
import { revisionsOf } from "./revisions.ts";
import { trendsOf } from "./trends.ts";

const commitsOf = (entries) => revisionsOf(entries).map(({ commit }) => commit);

/** The lengths of the series, by source, after `change` has had the second of two runs. */
function lengthsAfter(change) {
  const later = runAt(2);
  change(later);
  const { series } = trendsOf([entryAt(1), entryFor(later)]);
  const of = (kind) =>
    series.filter(({ source }) => source === kind).map(({ values }) => values.length);
  return { measured: of("measured"), counted: of("counted") };
}

describe("change points", () => {
  const entries = Array.from({ length: 16 }, (_, number) =>
    entryAt(number, {
      throughput: (number === 3 ? 300 : number < 9 ? 1000 : 750) + (number % 3) * 10,
      syncs: number < 15 ? 10 : 9,
    }),
  );

  it("name both commits, the direction and the size, whatever order the runs came in", () => {
    const { changePoints } = trendsOf(entries.toReversed());
    expect(changePoints).toMatchObject([
      { firstAfter: { commit: "c15" }, lastBefore: { commit: "c14" }, direction: "better" },
      { firstAfter: { commit: "c9" }, lastBefore: { commit: "c8" }, direction: "worse" },
    ]);
    expect(changePoints[0].change).toBeCloseTo(-0.1);
    expect(changePoints[1].change).toBeCloseTo(-0.25, 1);
  });

  it("are those of the series that words choose", () => {
    const { changePoints } = trendsOf(entries, ["BTREE", "counted"]);
    expect(changePoints.map(({ series }) => series.metric)).toEqual(["sync_calls"]);
  });

  it("say what else changed at that commit", () => {
    const upgraded = entries.map((entry, number) =>
      number < 9 ? entry : { ...entry, machines: [{ ...entry.machines[0], node: "20.20.0" }] },
    );
    expect(trendsOf(upgraded).changePoints[1].alsoChanged).toEqual(["Node 20.19.0 to 20.20.0"]);
  });
});

describe("a series", () => {
  it("joins counts from two machines, but not timings", () => {
    expect(lengthsAfter(({ machine }) => (machine.cpu = "Other"))).toEqual({
      measured: [1, 1],
      counted: [2],
    });
  });

  it("joins runners of one pool, and a workload that was only renamed", () => {
    const lengths = lengthsAfter(({ machine, workloads }) => {
      machine.memoryBytes -= 4096;
      machine.kernel = "Linux 6.2";
      workloads[0].baseName = "renamed";
    });
    expect(lengths).toEqual({ measured: [2], counted: [2] });
  });

  it("joins timings from two seeds, but not counts", () => {
    expect(lengthsAfter((run) => run.seed++)).toEqual({ measured: [2], counted: [1, 1] });
  });

  it.each([
    ["fingerprint", "other"],
    ["parameters", { pageBytes: 4096 }],
    ["device", { name: "real", simulation: { profile: {}, memoryBytes: 1 } }],
  ])("ends where the workload's %s changes", (key, value) => {
    expect(lengthsAfter(({ workloads }) => (workloads[0][key] = value))).toEqual({
      measured: [1, 1],
      counted: [1, 1],
    });
  });

  it("has the machine of its own shard", () => {
    const run = runAt(1);
    const shards = ["One", "Two"].map((cpu, place) => ({
      index: place + 1,
      machine: { ...run.machine, cpu },
    }));
    const sweep = { axes: [], shardCount: 2, shardOfPoint: [2], shards };
    expect(trendsOf([entryFor({ ...run, sweep })]).series[0].machine).toMatch(/^Two/);
  });

  it("has one point for all the runs of a commit", () => {
    const entries = [900, 5000, 1000].map((throughput, number) =>
      entryFor(runAt(number, { throughput }), { name: "same" }),
    );
    expect(trendsOf(entries).series[0].values).toEqual([1000]);
  });
});

describe("revisions", () => {
  it("follow the commits, not the runs, even within one second", () => {
    const entries = [
      entryFor(runAt(5), { committedAt: hour(2), ancestors: 8 }),
      entryFor(runAt(6), { committedAt: hour(2), ancestors: 7 }),
      entryFor(runAt(7), { committedAt: hour(1), ancestors: null }),
    ];
    expect(commitsOf(entries)).toEqual(["c7", "c6", "c5"]);
  });

  /** Each is a name and its parents. They are dated, and were run, in the order given. */
  const graph = (...rows) =>
    rows.map(([name, ...parents], at) =>
      entryFor(runAt(100 + at), { name, parents, committedAt: hour(at) }),
    );

  it("follow their counts of ancestors, where dates run against those", () => {
    const entries = [0, 2, 1, 4].map((date, at) =>
      entryFor(runAt(10 + at, { syncs: at < 2 ? 380 : 60 }), {
        committedAt: hour(date),
        ancestors: at,
      }),
    );
    expect(trendsOf(entries).changePoints).toMatchObject([
      { firstAfter: { commit: "c12" }, lastBefore: { commit: "c11" } },
    ]);
  });

  it("follow their parents, and their dates only across a gap", () => {
    const entries = graph(["f", "e"], ["b", "a"], ["a", "gap"], ["e", "other gap"]);
    expect(commitsOf(entries)).toEqual(["a", "b", "e", "f"]);
  });

  it("are of one branch, which is the longest if no repository chooses", () => {
    const { revisions, offLine } = trendsOf(graph(["a"], ["b", "a"], ["topic", "a"], ["c", "b"]));
    expect(revisions.map(({ commit }) => commit)).toEqual(["a", "b", "c"]);
    expect(offLine).toMatchObject([{ commit: { name: "topic" } }]);
  });

  it.each([
    ["the first parent of a merge", "merge", false, [], ["a", "b", "merge"]],
    [
      "a merged branch, if the first parent has no run",
      "merge",
      false,
      ["b"],
      ["a", "x", "y", "merge"],
    ],
    ["on past a tip that is behind", "b", false, [], ["a", "b", "merge"]],
    ["to a tip that was named, and no further", "y", true, [], ["a", "x", "y"]],
  ])("follow %s", (_, tip, endsAtTip, unmeasured, line) => {
    const rows = [["a"], ["x", "a"], ["b", "a"], ["y", "x"], ["merge", "b", "y"]];
    const parents = new Map(rows.map(([name, ...own]) => [name, own]));
    const entries = graph(...rows, ["squashed", "gone"]).filter(
      ({ commit }) => !unmeasured.includes(commit.name),
    );
    const revisions = revisionsOf(entries, { parents, tip, endsAtTip });
    expect(revisions.map(({ commit }) => commit)).toEqual(line);
  });

  it("keep apart each run that had changes or no commit", () => {
    const dirty = (number) => entryFor(runAt(number), { name: "c3", isDirty: true });
    const unnamed = (number) => entryFor({ ...runAt(number), commit: null });
    const entries = [unnamed(4), unnamed(0), dirty(1), dirty(2), entryAt(3)];
    expect(commitsOf(entries)).toEqual([null, "c3", "c3-dirty", "c3-dirty", null]);
  });
});
