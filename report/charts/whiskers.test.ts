import { expect, it } from "vitest";
import { compare, runWith } from "../../results/comparison/runs.fixture.ts";
import { summarize } from "../../results/phase-summary.ts";
import { changesFigures } from "../comparison/changes-figure.ts";
import { styleEngines } from "../engine-style.ts";
import { inventEngine, inventRun } from "../run.fixture.ts";
import { barChart } from "./bars.ts";
import { figure } from "./figure.ts";
import { curveChart } from "./lines.ts";
import { overviewFigure } from "./overview.ts";
import { sceneOf } from "./scene.fixture.ts";
import { ARROWS, CUT_REMARK } from "./whiskers.ts";

const AXIS = { title: "things", base: 1000, format: String, formatWithUnit: String };
const [engine] = styleEngines([inventEngine("lsm")]);
const reading = (low, value, high) => ({
  value,
  interval: { low, high },
  trials: 2,
  source: "measured",
});
const figureOf = ({ body, remark }) =>
  figure({ title: "", subtitle: "", caption: remark }, [], [], body);

/** The values whose whiskers have an arrow at their low end, and those with one at their high end. */
async function arrowsIn(drawn, along, field = "value") {
  const symbols = (await sceneOf(drawn)).marks("symbol");
  return Object.values(ARROWS[along]).map((arrow) =>
    symbols.filter(({ shape }) => shape === arrow).map(({ datum }) => datum[field]),
  );
}

const barsOf = (...readings) =>
  figureOf(
    barChart(
      readings.map((each) => ({
        engine,
        notes: [],
        bars: [{ tag: "", reading: each, absence: "" }],
      })),
      AXIS,
    ),
  );

it("gives a bar's whisker an arrow at whichever end leaves the scale, and no cap there", async () => {
  const drawn = barsOf(reading(0.01, 3, 4), reading(90, 100, 110), reading(400, 500, 90_000));
  expect(await arrowsIn(drawn, "x")).toEqual([[3], [500]]);
  const caps = (await sceneOf(drawn)).marks("rect").map(({ datum }) => datum.end);
  expect(caps).toEqual([4, 90, 110, 400]);
  expect(drawn.caption).toBe(CUT_REMARK);
});

it("draws no arrow, and speaks of none, where every whisker is whole", async () => {
  const drawn = barsOf(reading(90, 100, 110), reading(40, 50, 60));
  expect([await arrowsIn(drawn, "x"), drawn.caption]).toEqual([[[], []], ""]);
});

it("marks both ends on a curve", async () => {
  const readings = [reading(1, 50, 55), reading(58, 60, 62), reading(65, 70, 900)];
  const points = readings.map((each, step) => ({ step, reading: each, notes: [] }));
  const across = {
    name: "batch",
    values: [1, 2, 3].map((value) => ({ label: String(value), value })),
  };
  const drawn = figureOf(curveChart([{ engine, points }], across, AXIS, [50, 70]));
  expect(await arrowsIn(drawn, "y")).toEqual([[50], [70]]);
});

it("marks the overview's", async () => {
  const engines = { steady: { rate: [100, 100.1] }, noisy: { rate: [50, 90] } };
  const run = inventRun([{ name: "scan", engines }], { repeat: 2 });
  const criterion = {
    summary: summarize(run)[0],
    operation: "scan",
    metric: "throughput",
    kind: "throughput",
  };
  const drawn = overviewFigure(
    [[{ operation: "Scan", device: "real", criterion }]],
    styleEngines(run.engines),
  );
  expect(await arrowsIn(drawn, "x", "engine")).toEqual([[], ["noisy"]]);
  expect(drawn.caption).toContain(CUT_REMARK);
});

it("marks a change's, on the side to which it runs", async () => {
  const side = { "measured append throughput": [99, 100, 101] };
  const [change] = compare(side, side).changes.filter(({ limit }) => limit !== null);
  const [drawn] = changesFigures(runWith({}), [{ ...change, interval: { low: -0.9, high: 0.01 } }]);
  expect(await arrowsIn(drawn, "x", "limit")).toEqual([[], [0.05]]);
});
