import { expect, it } from "vitest";
import { loadRun } from "../../results/run-folder.ts";
import { PALE } from "../charts/figure.ts";
import { sceneOf } from "../charts/scene.fixture.ts";
import { contrast, PAPER } from "../charts/theme.ts";
import { colorOf, styleEngines } from "../engine-style.ts";
import { claimFigure } from "./figures.ts";

const run = loadRun("results/reference/claims");

function draw(id, title) {
  const { device, charts } = run.claims.results.find((claim) => claim.id === id).findings.at(-1);
  return sceneOf(
    claimFigure(
      charts.find((chart) => chart.title.startsWith(title)),
      device,
      run,
    ),
  );
}

it("makes pale the unsynced rate that the disk did not carry, and no naive form", async () => {
  const opacitiesIn = async (id, title) =>
    (await draw(id, title)).bars.map(({ opacity }) => opacity);
  expect((await opacitiesIn("partitions-scale", "Sustained")).slice(-2)).toEqual([PALE, 1]);
  const { bars } = await draw("index-tradeoff", "Durable appends");
  const naive = bars.find(({ datum }) => datum.engine.includes("no index"));
  expect(naive.opacity).toBe(1);
  expect(contrast(naive.stroke, PAPER)).toBeGreaterThan(contrast(colorOf("segmented-log"), PAPER));
});

it("gives a variant the same symbol among bars, among lines and in its run", async () => {
  const { shape } = styleEngines(run.engines).find(({ id }) => id === "segmented-log:index=false");
  for (const title of ["Durable appends", "Bytes read"]) {
    const symbols = (await draw("index-tradeoff", title)).marks("symbol");
    expect(symbols.find(({ datum }) => datum.engine.includes("no index")).shape).toBe(shape);
  }
});
