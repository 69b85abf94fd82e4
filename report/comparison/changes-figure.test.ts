import { expect, test } from "vitest";
import { compare, runWith } from "../../results/comparison/runs.fixture.ts";
import { PHONE } from "../charts/figure.ts";
import { toSvg } from "../charts/svg.ts";
import { changesFigures } from "./changes-figure.ts";

const sideWith = (rate, bytes) => ({
  "measured append throughput": [0.99, 1, 1.01].map((noise) => rate * noise),
  "counted bytes_written": bytes,
});

test("a rate that falls and a cost that rises both lie to the right, and a huge one hides no limit", async () => {
  const { changes } = compare(sideWith(100, 10), sideWith(80, 1000));
  const [figure] = changesFigures(runWith({}), changes);
  const spec = figure.draw(PHONE);
  expect(spec.data.values).toMatchObject([
    { verdict: "+9900.0%, regressed", worse: expect.closeTo(0.45), shape: "triangle-right" },
    { verdict: "-20.0%, regressed", worse: expect.closeTo(0.2), shape: "circle", limit: 0.05 },
  ]);
  expect(figure.data.map(({ change }) => change)).toEqual([99, expect.closeTo(-0.2)]);
  expect(await toSvg(spec)).not.toContain("NaN");
});

test("where nothing is gated, nothing is drawn", () => {
  expect(changesFigures(runWith({}), compare({}, {}).changes)).toEqual([]);
});
