// Prints the two tables of docs/history.md. They are the same on every machine.

import { table } from "../../report/writers/terminal.ts";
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

const percent = (share: number) => `${(share * 100).toFixed(0)}%`;

console.log(`Histories of ${SERIES_COUNT} series with any false change point, of ${HISTORIES}`);
const alarms = NOISES.map(([name, noise]) => [
  name,
  ...LENGTHS.map((length) => percent(falseAlarmRate(HISTORIES, length, noise))),
]);
console.log(table([["commits", ...LENGTHS.map(String)], ...alarms], { numbersFrom: 1 }));

console.log(`\nSlowdowns found after ${COMMITS_BEFORE} steady commits, of ${SLOWDOWNS}`);
const catches = [0.1, 0.15, 0.2, 0.3, 0.5].map((share) => {
  const rates = COMMITS_AFTER.map((commitsAfter) =>
    detectionRates(SLOWDOWNS, { share, commitsBefore: COMMITS_BEFORE, commitsAfter }),
  );
  const { exact, inRange } = rates.at(-1)!;
  return [share, ...rates.map(({ found }) => found), exact, inRange].map(percent);
});
const head = ["commits since", ...COMMITS_AFTER.map(String), "exact commit", "in range"];
console.log(table([head, ...catches], { numbersFrom: 1 }));
