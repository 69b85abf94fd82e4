// Prints the two tables of docs/reference/measurements.md. They are the same on every machine.

import type { Block } from "../../report/article.ts";
import { renderBlocks } from "../../report/writers/terminal.ts";
import { detectionRates, falseAlarmRate, type Noise, SERIES_COUNT } from "./rates.ts";

const HISTORIES = 400;
const SLOWDOWNS = 1000;
const LENGTHS = [10, 30, 100, 300];
const NOISES: [string, Noise][] = [
  ["independent", {}],
  ["2% spikes", { spikes: 0.02 }],
  ["correlation 0.3", { correlation: 0.3 }],
];
const COMMITS_BEFORE = 50;
const COMMITS_AFTER = [3, 5, 10, 20, 50];

const alarms = NOISES.map(([name, noise]) =>
  rowOf(
    name,
    LENGTHS.map((length) => falseAlarmRate(HISTORIES, length, noise)),
  ),
);
const catches = [0.1, 0.15, 0.2, 0.3, 0.5].map((share) => {
  const rates = COMMITS_AFTER.map((commitsAfter) =>
    detectionRates(SLOWDOWNS, { share, commitsBefore: COMMITS_BEFORE, commitsAfter }),
  );
  const { exact, inRange } = rates.at(-1)!;
  return rowOf(percent(share), [...rates.map(({ found }) => found), exact, inRange]);
});
const columns = [...COMMITS_AFTER.map(String), "exact commit", "in range"];
const blocks: Block[] = [
  {
    kind: "heading",
    text: `Histories of ${SERIES_COUNT} series with any false change point, of ${HISTORIES}`,
  },
  { kind: "table", corner: "commits", columns: LENGTHS.map(String), groups: [{ rows: alarms }] },
  {
    kind: "heading",
    text: `Slowdowns found after ${COMMITS_BEFORE} steady commits, of ${SLOWDOWNS}`,
  },
  { kind: "table", corner: "commits since", columns, groups: [{ rows: catches }] },
];
console.log(renderBlocks(blocks));

function rowOf(head: string, shares: number[]) {
  return { head, cells: shares.map((share) => ({ text: percent(share) })) };
}

function percent(share: number): string {
  return `${(share * 100).toFixed(0)}%`;
}
