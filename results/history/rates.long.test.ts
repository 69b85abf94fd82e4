// The manual's two tables of how well steps are found. They are the same on every machine, and a
// failure shows the row that the manual should have.

import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { detectionRates, falseAlarmRate } from "./rates.fixture.ts";

const DOCS = new URL("../../docs/", import.meta.url);
const manual = readdirSync(DOCS, { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => readFileSync(new URL(name, DOCS), "utf8"))
  .join("\n");

/** The cells of the table that has these words in its corner, without the rows' heads. */
function tableAt(corner) {
  const [table] = manual.slice(manual.indexOf(`| ${corner}`)).split("\n\n");
  const rows = table.trim().split("\n").slice(2);
  return rows.map((row) => row.split(/\s*\|\s*/).slice(2, -1));
}

const percent = (share) => `${(share * 100).toFixed(0)}%`;

test("false change points are as frequent as the manual says", () => {
  const isLasting = ({ isProvisional }) => !isProvisional;
  const rows = [
    [{}],
    [{ correlation: 0.3 }],
    [{ spikes: 0.02 }],
    [{ spikes: 0.02 }, isLasting],
  ].map((row) => [10, 30, 100, 300].map((length) => percent(falseAlarmRate(400, length, ...row))));
  expect(tableAt("Histories with any false change point, of 400")).toEqual(rows);
});

test("slowdowns are found as often as the manual says", () => {
  const rows = [0.1, 0.15, 0.2, 0.3, 0.5].map((share) => {
    const rates = [3, 5, 10, 20, 50].map((commitsAfter) =>
      detectionRates(1000, { share, commitsBefore: 50, commitsAfter }),
    );
    const { exact, inRange } = rates.at(-1);
    return [...rates.map(({ found }) => found), exact, inRange].map(percent);
  });
  expect(tableAt("Slowdowns found, of 1,000")).toEqual(rows);
});
