import * as vega from "vega";
import { compile } from "vega-lite";
import { describe, expect, it } from "vitest";
import { summarize } from "../../results/phase-summary.ts";
import { styleEngines } from "../engine-style.ts";
import { inventRun, inventTour } from "../run.fixture.ts";
import { costFigures, phaseFigures } from "./phase-figures.ts";
import { PALE, PALE_REMARK, PHONE } from "./figure.ts";
import { sceneOf } from "./scene.fixture.ts";
import { toSvg } from "./svg.ts";
import { ARROWS } from "./whiskers.ts";

function figuresOf(run) {
  const [phases, engines] = [summarize(run), styleEngines(run.engines)];
  const working = phases.filter(({ phase }) => phase.name !== "reopen");
  return [...working.flatMap((one) => phaseFigures(one, engines)), ...costFigures(phases, engines)];
}

const appendRun = (engines, options?) => inventRun([{ name: "append", engines }], options);

const figureIn = (run, title) => figuresOf(run).find((figure) => figure.title === title);
const draw = (run, title) => sceneOf(figureIn(run, title));

const lengthOf = (bar) => Math.abs(bar.x - bar.x2);

describe("a comparison", () => {
  it("has one bar for an engine, however many trials, in proportion to its value", async () => {
    const { bars } = await draw(
      appendRun({ a: { rate: 300 }, b: { rate: 100 } }),
      "Append throughput",
    );
    expect(bars).toHaveLength(2);
    expect(lengthOf(bars[0]) / lengthOf(bars[1])).toBeCloseTo(3, 0);
  });

  it("draws dots, and no bars, on the log scale of engines 1000× apart", async () => {
    const run = appendRun({ a: { rate: 1e9 }, b: { rate: 3e7 }, c: { rate: 1e6 } });
    const { bars, marks, texts } = await draw(run, "Append throughput");
    const [a, b, c] = marks("symbol").filter(({ datum }) => datum.value > 0);
    expect(bars).toEqual([]);
    expect(texts).toContain("records/s, log scale");
    expect(Math.min(a.x - b.x, b.x - c.x)).toBeGreaterThan(50);
  });

  it("stays linear when a value is zero", async () => {
    const run = appendRun({ a: { rate: 1e9 }, b: { rate: 1e6 }, c: { rate: 0 } });
    const { bars } = await draw(run, "Append throughput");
    expect(bars.map((bar) => Math.sign(lengthOf(bar)))).toEqual([1, 1, 0]);
  });

  it("cuts off a far baseline and keeps its number", async () => {
    const run = appendRun({ a: { rate: 1e6 }, null: { rate: Array(5).fill(5e7) } });
    const { bars, texts } = await draw(run, "Append throughput");
    expect(lengthOf(bars[0])).toBeGreaterThan(200);
    expect(texts).toContain("50M");
  });

  it("makes pale the rate that only the page cache allows, and no other bar", async () => {
    const run = appendRun({ a: { rate: 900, durable: 300 }, b: { rate: 200, durable: 199 } });
    const opacitiesIn = async (title) => (await draw(run, title)).bars.map((bar) => bar.opacity);
    expect(await opacitiesIn("Append throughput")).toEqual([PALE, 1, 1, 1]);
    const memory = await draw(run, "Memory");
    const dots = memory.marks("symbol").filter(({ datum }) => datum.value > 0);
    expect(dots.map(({ opacity }) => opacity)).toEqual([1, 1, 1, 1]);
    expect(figureIn(run, "Append throughput").caption).toContain(PALE_REMARK);
    expect(figureIn(run, "Memory").caption).not.toContain(PALE_REMARK);
  });

  it("writes no data, and draws no bar, for an engine without trials", async () => {
    const run = appendRun({ a: { rate: 5 }, b: { rate: 5 } });
    run.trials = run.trials.filter(({ engine }) => engine === "a");
    const { bars, texts } = await draw(run, "Append throughput");
    expect(bars).toHaveLength(1);
    expect(texts).toContain("no data");
  });

  it("labels each number where counted and measured ones meet", async () => {
    const run = appendRun({ a: {}, b: {} });
    const ofB = run.trials.filter(({ engine }) => engine === "b");
    for (const one of ofB.flatMap(({ phases }) => phases[0].measurements)) one.source = "measured";
    const { texts } = await draw(run, "Write amplification");
    expect(texts).toEqual(expect.arrayContaining(["append (counted)", "append (measured)"]));
  });
});

describe("the percentile chart", () => {
  it("draws each line as far as its samples resolve, p99.9 included", async () => {
    const run = appendRun({ a: { samples: 1000 }, b: { samples: 100 } }, { repeat: 1 });
    const { marks, texts } = await draw(run, "Append latency");
    const ends = ["a", "b"].map((id) =>
      marks("line").findLast(({ datum }) => datum.engine.trim() === id),
    );
    expect(ends.map(({ datum }) => /p[\d.]+/.exec(datum.tip[1])[0])).toEqual(["p99.9", "p99"]);
    expect(texts.slice(0, 4)).toEqual(["50", "90", "99", "99.9"]);
  });

  it("is not flattened by a latency of zero", async () => {
    const run = appendRun({ a: { latencyMs: 0 }, b: { latencyMs: 1 } });
    const { marks } = await draw(run, "Append latency");
    const heights = marks("line").flatMap(({ datum, y }) => (datum.engine.trim() === "b" ? y : []));
    expect(heights[0] - heights.at(-1)).toBeGreaterThan(50);
  });
});

it.each(["if", "constructor"])("draws an engine named %s", async (id) => {
  const { texts } = await draw(appendRun({ [id]: {} }), "Append over time");
  expect(texts).toContain(id);
});

describe("the chart over time", () => {
  const lineOf = async (run, engine, meaning) =>
    (await draw(run, "Append over time"))
      .marks("line")
      .filter(({ datum }) => datum.engine === engine && datum.tip[1].includes(meaning));
  const throughputOf = (run, engine) => lineOf(run, engine, "records/s");

  it("drops far to zero in a stall, even beside a far faster engine, and breaks no line", async () => {
    const engines = { a: { rate: [1000], durationMs: [450] }, b: { rate: [1e6] } };
    const run = appendRun(engines, { repeat: 1 });
    const [series] = run.trials[0].phases[0].timeline.operations;
    series.completed[2] = null;
    series.maxLatencyMicroseconds = [10, 10, null, 900, 10];
    const [rate, latency] = [await throughputOf(run, "a"), await lineOf(run, "a", "latency")];
    expect(rate.map(({ datum }) => datum.value)).toEqual([1000, 1000, 0, 1000, 1000]);
    expect(rate.at(-1).datum.ms).toBe(425);
    expect(rate[2].y - rate[1].y).toBeGreaterThan(30);
    expect(latency.map(({ datum }) => datum.value)).toEqual([10, 10, 900, 900, 10]);
    expect(latency[2].datum.tip[1]).toMatch(/^No sample/);
  });

  it("cuts off the burst after a stall with an arrow, and keeps its number", async () => {
    const run = appendRun({ a: { rate: [1000], durationMs: [10_000] } }, { repeat: 1 });
    const { completed } = run.trials[0].phases[0].timeline.operations[0];
    completed.fill(null, 10, 50)[50] = 4100;
    const rate = await throughputOf(run, "a");
    expect(rate[10].y - rate[9].y).toBeGreaterThan(20);
    expect([rate[50].y, rate[50].datum.tip[1]]).toEqual([0, "41k records/s"]);
    const symbols = (await draw(run, "Append over time")).marks("symbol");
    const arrows = symbols.filter(({ shape }) => shape === ARROWS.y.high);
    expect(arrows.map(({ datum }) => datum.ms)).toEqual([5050]);
  });

  it("keeps every stored interval, unless operations are too few to fill them", async () => {
    const lengthWith = async (samples) =>
      (await throughputOf(appendRun({ a: { durationMs: [40_000], samples } }, { repeat: 1 }), "a"))
        .length;
    expect([await lengthWith(2000), await lengthWith(150)]).toEqual([400, 50]);
  });

  it("puts all engines on the coarsest intervals, and folds a last sliver in", async () => {
    const run = appendRun({ a: { rate: [1000], durationMs: [601] }, b: {} }, { repeat: 1 });
    run.trials[1].phases[0].timeline.intervalMs = 200;
    const line = await throughputOf(run, "a");
    expect(line.map(({ datum }) => datum.ms)).toEqual([100, 300, 500.5]);
    expect(line.map(({ datum }) => datum.value)).toEqual([1000, 1000, 1000]);
  });

  it("marks events when they happened", async () => {
    const run = appendRun({ a: { durationMs: [700] } }, { repeat: 1 });
    const { marks } = await draw(run, "Append over time");
    const rolls = marks("rect").filter(({ datum }) => datum.event === "roll");
    expect(rolls.map(({ datum }) => datum.ms)).toEqual([250, 550]);
  });
});

describe("every figure", () => {
  const figures = figuresOf(inventTour()).map(({ title, draw }) => ({ title, spec: draw(PHONE) }));

  it("is a spec with a title and a caption, that compiles without a warning", () => {
    const warnings = [];
    const logger = vega.logger(vega.Warn, undefined, (_method, _level, args) =>
      warnings.push(args),
    );
    for (const { spec, title } of figures) {
      compile(JSON.parse(JSON.stringify(spec)), { logger });
      expect(spec.title.text.join(" ")).toBe(title);
      expect(spec.description).not.toBe("");
    }
    expect(warnings).toEqual([]);
  });

  it("fits a phone with its labels whole, and has no id to collide on a page", async () => {
    for (const { spec } of figures) {
      const svg = await toSvg(spec);
      expect(Number(/width="(\d+)"/.exec(svg)[1])).toBeLessThan(375);
      expect(svg).not.toMatch(/…|NaN|undefined| id="/);
      expect(svg).toContain("(naive: even splits)");
    }
  });
});
