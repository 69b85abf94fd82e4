import { expect, test } from "vitest";
import { mergeShards } from "../../results/merge.ts";
import { toSvg } from "../charts/svg.ts";
import { styleEngines } from "../engine-style.ts";
import { findings } from "../findings.ts";
import { inventRun } from "../run.fixture.ts";
import { topicFigures } from "./section.ts";
import { outcomeAt, topicsOf } from "./topics.ts";

const RATES = {
  1: { btree: 1000, lsm: 3000 },
  10: { btree: 5000, lsm: 5000 },
  100: { btree: 40_000, lsm: 10_000 },
};

/** Each point is a shard of its own. */
function shard(index, changes = {}) {
  const runs = Object.entries(RATES).map(([batch, { btree, lsm }]) =>
    inventRun([{ name: "append", engines: { btree: { rate: btree }, lsm: { rate: lsm } } }], {
      name: `batch=${batch}`,
    }),
  );
  const batches = Object.keys(RATES).map(Number);
  const run = { ...runs[index - 1], ...changes };
  const { machine, commit, startedAt } = run;
  run.workloads = runs.map(({ workloads }, point) => ({
    ...workloads[0],
    parameters: { batch: batches[point] },
  }));
  const axes = [
    { name: "batch", values: batches.map((value) => ({ label: String(value), value })) },
  ];
  run.sweep = {
    axes,
    shardCount: 3,
    shardOfPoint: [1, 2, 3],
    shards: [{ index, machine, commit, startedAt }],
  };
  return { folder: `shard-${index}`, run };
}

const outcomes = (run) =>
  topicsOf(run)[0].points.map((point) => outcomeAt(point, run.engines).text);

test("the map names a winner only where there is one", async () => {
  const run = mergeShards([shard(3), shard(1), shard(2)]);
  expect(outcomes(run)).toEqual([
    expect.stringMatching(/^lsm, [23]/),
    "btree and lsm tie",
    expect.stringMatching(/^btree, [34]/),
  ]);
  const figures = topicFigures(topicsOf(run)[0], run.sweep.axes, styleEngines(run.engines));
  expect(figures.map(({ title }) => title)).toEqual([
    "Append throughput: which design wins where",
    "Append throughput",
    "Append throughput by batch",
  ]);
  const [map, heat, lines] = await Promise.all(figures.map(({ spec }) => toSvg(spec)));
  expect(map).toMatch(/>lsm<.*≈ lsm<.*>btree</s);
  expect(heat).toMatch(/>(39|40)(\.\d)?k</);
  expect(lines).toContain("batch, log scale");
});

test("a point that lacks an engine or a shard has no winner", () => {
  const first = shard(1);
  first.run.trials = first.run.trials.filter(({ engine }) => engine === "lsm");
  const run = mergeShards([first, shard(3)]);
  expect(outcomes(run).slice(0, 2)).toEqual(["incomplete", "no data"]);
  expect(run.status).toBe("interrupted");
  expect(findings(run)[0].sentences.join(" ")).toMatch(
    /Missing shards: 2\/3.*Unfinished shards: 1\/3/,
  );
});

test("a merge keeps each shard's machine, and warns when they differ", () => {
  const machine = { ...shard(1).run.machine, cpu: "Another CPU" };
  const run = mergeShards([shard(1), shard(2, { machine })]);
  expect(run.sweep.shards.map((each) => each.machine.cpu)).toEqual(["Invented CPU", "Another CPU"]);
  expect(run.warnings.map(({ kind }) => kind)).toContain("mixed-machines");
});

test("shards of different sweeps are refused, by their difference", () => {
  const other = shard(2);
  other.run.workloads[1] = {
    ...other.run.workloads[1],
    fingerprint: "g",
    resolved: { partitions: 4 },
  };
  expect(() => mergeShards([shard(1), other])).toThrow(
    /"batch=10"\.workload\.partitions: none and 4/,
  );
  expect(() => mergeShards([shard(1), shard(2, { seed: 8 })])).toThrow(/seed: 7 and 8/);
});
