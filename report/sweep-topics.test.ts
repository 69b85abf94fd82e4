import { expect, test } from "vitest";
import { mergeShards } from "../results/merge.ts";
import { PHONE } from "./charts/figure.ts";
import { toSvg } from "./charts/svg.ts";
import { styleEngines } from "./engine-style.ts";
import { inventRun, findings } from "./run.fixture.ts";
import { topicFigures } from "./charts/sweep-figures.ts";
import { outcomeAt, topicsOf } from "./sweep-topics.ts";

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

/** One phase for each value of `size`, as the points of a whole sweep. */
function sweepOf(phases, repeat = 5) {
  const runs = phases.map((phase, size) => inventRun([phase], { name: `size=${size}`, repeat }));
  const values = phases.map((_, value) => ({ label: String(value), value }));
  return {
    ...runs[0],
    workloads: runs.map(({ workloads }, size) => ({ ...workloads[0], parameters: { size } })),
    trials: runs.flatMap(({ trials }) => trials),
    sweep: {
      axes: [{ name: "size", values }],
      shardCount: 1,
      shardOfPoint: phases.map(() => 1),
      shards: [{ index: 1 }],
    },
  };
}

const race = (btree, lsm) => ({
  name: "append",
  engines: { btree: { rate: btree }, lsm: { rate: lsm } },
});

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
  const [map, heat, lines] = await Promise.all(figures.map(({ draw }) => toSvg(draw(PHONE))));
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

test("the findings say where each design wins", () => {
  const run = sweepOf([race(1, 3), race(1, 2), race(1, 1), race(4, 1)]);
  expect(findings(run)[0].sentences).toEqual([
    "Append throughput: of 4 points, lsm wins at 2 (size=0, 1); btree and lsm tie at 1 (size=2); btree wins at 1 (size=3).",
  ]);
});

test("where some points are too short for p99, the median ranks them all", () => {
  const tail = (samples) => ({
    name: "append",
    load: "fixed-rate",
    engines: { btree: { samples, latencyMs: 1 }, lsm: { samples, latencyMs: 3 } },
  });
  const run = sweepOf([tail(10), tail(400)]);
  const [median, p99] = topicsOf(run).map(({ points }) =>
    points.map((point) => outcomeAt(point, run.engines).text.split(",")[0]),
  );
  expect(median).toEqual(["btree", "btree"]);
  expect(p99).toEqual(["too few samples", "btree"]);
});

test("a chart names the sources of its own slice, and the findings name all devices once", () => {
  const run = sweepOf([race(1, 2), race(1, 2), race(1, 2)]);
  for (const [point, name] of ["real", "hdd", "nvme"].entries()) {
    const workload = run.workloads[point];
    workload.parameters.batch = 1;
    if (name === "real") continue;
    workload.device = { name, simulation: { summary: [] } };
    for (const { phases } of run.trials.filter((trial) => trial.workload === workload.name)) {
      for (const measurement of phases[0].measurements) measurement.source = "simulated";
    }
  }
  run.sweep.axes.unshift({ name: "batch", values: [{ label: "1", value: 1 }] });
  const subtitles = topicFigures(topicsOf(run)[0], run.sweep.axes, styleEngines(run.engines))
    .filter(({ title }) => title.endsWith("by batch"))
    .map(({ draw }) => draw(PHONE).title.subtitle.join(" ").split(" · ")[1]);
  expect(subtitles).toEqual(["measured", "simulated hdd", "simulated nvme"]);
  expect(findings(run)[0].sentences[0]).toMatch(/^Simulated on hdd and nvme: /);
});

test("one measured trial is no tie", () => {
  expect(outcomes(sweepOf([race(1, 4)], 1))).toEqual(["too few trials"]);
});

test("zeros are not ranked, however many trials there are", () => {
  expect(outcomes(sweepOf([race(0, 0), race(4, 0)]))).toEqual(["not ranked", "not ranked"]);
});

const mapsOf = (run) => {
  const figures = topicFigures(topicsOf(run)[0], run.sweep.axes, styleEngines(run.engines));
  return Promise.all(figures.slice(0, 2).map(({ draw }) => toSvg(draw(PHONE))));
};

test("tiles too narrow for words have a key to their colours", async () => {
  const races = Array.from({ length: 24 }, (_, size) => race(size < 12 ? 100 : 9000, 1000));
  const [winners, heat] = await mapsOf(sweepOf(races, 3));
  expect(winners).toMatch(/>btree<.*>lsm</s);
  expect(heat).toMatch(/>(9\d|10\d)(\.\d)?<.*>[89](\.\d+)?k</s);
});

test("one long label leaves every wide column its own", async () => {
  const run = sweepOf([race(1, 2), race(1, 2), race(1, 2), race(1, 2)]);
  run.sweep.axes[0].values[0].label = "a-value-with-a-very-long-name";
  run.sweep.axes[0].values[1].label = "second";
  for (const svg of await mapsOf(run)) expect(svg).toContain(">second<");
});

test("of more shards than points, one that has none is not missed", () => {
  const parts = [1, 2, 3].map((index) => shard(index));
  for (const { run } of parts) run.sweep.shardCount = 5;
  expect(mergeShards(parts).status).toBe("complete");
});

test("a merge of shards with a failed trial has failed", () => {
  const parts = [1, 2, 3].map((index) => shard(index));
  Object.assign(parts[1].run.trials[0], { status: "failed", reason: "it threw", phases: [] });
  expect(mergeShards(parts).status).toBe("failed");
});

test("a tile too narrow for words adds little to the page", async () => {
  const sizeOf = async (count) => {
    const run = sweepOf(Array(count).fill(race(1000, 3000)), 2);
    const [topic] = topicsOf(run);
    const [map] = topicFigures(topic, run.sweep.axes, styleEngines(run.engines));
    const spec = map.draw(PHONE);
    return JSON.stringify(spec).length + (await toSvg(spec)).length;
  };
  const bytesEach = ((await sizeOf(80)) - (await sizeOf(40))) / 40;
  expect(bytesEach).toBeLessThan(400);
});
