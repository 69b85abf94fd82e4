// Vega draws many things wrong without an error, so these tests look at what it drew.

import * as vega from "vega";
import { compile } from "vega-lite";
import { describe, expect, it } from "vitest";
import { summarize } from "../../results/phase-summary.ts";
import { styleEngines } from "../engine-style.ts";
import { inventRun, inventTour } from "../run.fixture.ts";
import { costFigures, phaseFigures } from "./phase-figures.ts";
import { PHONE } from "./figure.ts";
import { toSvg } from "./svg.ts";

function figuresOf(run) {
  const [phases, engines] = [summarize(run), styleEngines(run.engines)];
  const working = phases.filter(({ phase }) => phase.name !== "reopen");
  return [...working.flatMap((one) => phaseFigures(one, engines)), ...costFigures(phases, engines)];
}

const appendRun = (engines, options?) => inventRun([{ name: "append", engines }], options);

async function draw(run, title) {
  const spec = figuresOf(run)
    .find((figure) => figure.title === title)
    .draw(PHONE);
  const view = await new vega.View(vega.parse(compile(spec).spec)).runAsync();
  const itemsOf = (mark) =>
    mark.items.flatMap((item) => (mark.marktype === "group" ? item.items.flatMap(itemsOf) : item));
  const items = itemsOf(view.scenegraph().root);
  const marks = (type) =>
    items.filter(({ mark }) => mark.role === "mark" && mark.marktype === type);
  return {
    marks,
    bars: marks("rule").filter((item) => item.strokeWidth > 5),
    texts: items.flatMap((item) => item.text ?? []),
  };
}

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
    expect(ends.map(({ datum }) => datum.percentile)).toEqual(["99.9%", "99%"]);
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
  const throughputOf = async (run, engine) =>
    (await draw(run, "Append over time"))
      .marks("line")
      .filter(
        ({ datum, mark }) => datum.engine.trim() === engine && mark.name.startsWith("concat_0"),
      );

  it("leaves a gap for an interval with no data, and scales the shorter last one", async () => {
    const run = appendRun({ a: { rate: [1000], durationMs: [450] } }, { repeat: 1 });
    run.trials[0].phases[0].timeline.operations[0].completed[2] = null;
    const line = await throughputOf(run, "a");
    expect(line.map(({ defined }) => defined)).toEqual([true, true, false, true, true]);
    expect(line.at(-1).datum).toMatchObject({ ms: 425, value: 1000 });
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
    const rolls = marks("symbol").filter(({ datum }) => datum.event === "roll");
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
