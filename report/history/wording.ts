// A history in words: the names of its series, the sizes of its steps, and what to doubt.

import { grouped } from "../../results/grouped.ts";
import { labelOf } from "../../results/history/revisions.ts";
import {
  type ChangePoint,
  FEWEST_TIMINGS,
  type Series,
  seriesTitle,
  type Trends,
} from "../../results/history/trends.ts";
import { formatValue, rateUnit } from "../measure.ts";
import { counted } from "../prose.ts";

const MOST_SHORTFALLS = 3;
const SHORT_SETUP_LENGTH = 6;

const percent = new Intl.NumberFormat("en-US", {
  style: "percent",
  signDisplay: "always",
  maximumSignificantDigits: 3,
});

export class Wording {
  /** Numbered in the order that they first appear. */
  readonly machines: string[];
  readonly #ofWorkload: Map<string, { hasSetups: boolean; hasSeeds: boolean }>;

  constructor({ series }: Trends) {
    const byAge = series.toSorted((left, right) => left.places[0]! - right.places[0]!);
    this.machines = [...new Set(byAge.flatMap(({ machine }) => machine ?? []))];
    this.#ofWorkload = new Map(
      Array.from(
        grouped(series, ({ workload }) => workload),
        ([workload, own]) => [
          workload,
          {
            hasSetups: new Set(own.map(({ setup }) => setup)).size > 1,
            hasSeeds: new Set(own.flatMap(({ seed }) => seed ?? [])).size > 1,
          },
        ],
      ),
    );
  }

  /** What tells a series from others of the same title. Usually nothing. */
  variant({ workload, setup, machine, seed }: Series): string[] {
    const { hasSetups, hasSeeds } = this.#ofWorkload.get(workload)!;
    const hasMachines = this.machines.length > 1;
    return [
      ...(hasSetups ? [`setup ${setup.slice(0, SHORT_SETUP_LENGTH)}`] : []),
      ...(hasMachines && machine !== null ? [`machine ${this.machines.indexOf(machine) + 1}`] : []),
      ...(hasSeeds && seed !== null ? [`seed ${seed}`] : []),
    ];
  }

  title(series: Series): string {
    const variant = this.variant(series).join(", ");
    return seriesTitle(series) + (variant && ` (${variant})`);
  }
}

export function sizeText({ change }: ChangePoint): string {
  if (change === null) return "from 0";
  // Rounding must not make it seem that nothing is left.
  return percent.format(change === -1 ? change : Math.max(change, -0.999));
}

/** An exact value may change by less than three digits show. */
export function levelsText({ series, step }: ChangePoint): string {
  const [before, after] = [step.before, step.after].map((value) => formatValue(series, value));
  const levels = before === after ? `about ${after}` : `${before} to ${after}`;
  return [levels, rateUnit(series)].filter(Boolean).join(" ");
}

/** Why the commit that is named may not be the cause. */
export function doubtsOf({ range, alsoChanged, step }: ChangePoint): string[] {
  return [
    ...(step.isProvisional ? ["too new to be told from a spike"] : []),
    ...(range === null ? [] : [`could be any of ${range[0].label} to ${range[1].label}`]),
    ...alsoChanged.map((change) => `also ${change}`),
  ];
}

export function overview({ revisions, series, changePoints }: Trends): string {
  const runs = revisions.flatMap(({ entries }) => entries);
  const commits = new Set(runs.flatMap(({ commit }) => commit?.name ?? []));
  const days = revisions.map(({ date }) => date.slice(0, 10)).sort();
  const [first, last] = [days[0], days.at(-1)];
  const worse = changePoints.filter(({ direction }) => direction === "worse").length;
  const changes =
    changePoints.length === 0
      ? "no change points"
      : `${counted(changePoints.length, "change point")}, ${worse} for the worse`;
  return (
    counted(runs.length, "run") +
    (commits.size === 0 ? ", " : ` of ${counted(commits.size, "commit")}, `) +
    `${first === last ? `on ${first}` : `from ${first} to ${last}`}: ${series.length} series, ${changes}.`
  );
}

export function caveatsOf(trends: Trends): string[] {
  const runs = trends.revisions.flatMap(({ label, entries }) =>
    entries.map((entry) => ({ label, ...entry })),
  );
  const short = trends.series.filter(
    ({ source, values }) => source === "measured" && values.length < FEWEST_TIMINGS,
  );
  const dirty = runs.filter(({ commit }) => commit?.isDirty);
  const unnamed = runs.filter(({ commit }) => commit === null);
  const incomplete = runs.filter(({ shortfalls }) => shortfalls.length > 0).reverse();
  const older = incomplete.slice(MOST_SHORTFALLS);
  const { machines } = new Wording(trends);
  const ifAny = ({ length }: unknown[], noun: string, rest: string) =>
    length === 0 ? [] : [`${counted(length, noun)} ${rest}`];
  const other = trends.offLine.at(-1);
  return [
    ...(other === undefined
      ? []
      : [
          `Left out: ${counted(trends.offLine.length, "run")} of other branches, or of commits that this clone lacks. For the latest, use --branch ${labelOf(other).replace(/-dirty$/, "")}.`,
        ]),
    ...(short.length === 0
      ? []
      : [
          `Not yet searched for steps: ${short.length} measured series with under ${FEWEST_TIMINGS} commits.`,
        ]),
    ...ifAny(dirty, "run", "had uncommitted changes, and each such run is a point of its own."),
    ...ifAny(unnamed, "run", "had no commit, and each such run is placed by when it ran."),
    ...incomplete
      .slice(0, MOST_SHORTFALLS)
      .map(({ label, shortfalls }) => `${label}: ${shortfalls.join(" ")}`),
    ...ifAny(older, "older run", "also ended early or had failed trials."),
    ...(machines.length > 1
      ? machines.map((machine, index) => `Machine ${index + 1} has timings of its own: ${machine}.`)
      : []),
  ];
}
