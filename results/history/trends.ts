// What a history shows: its series, and the commits at which they changed.

import { median } from "simple-statistics";
import { INSTRUCTIONS_LIMIT } from "../comparison/gating.ts";
import { ROLES } from "../comparison/metric-roles.ts";
import { FOLLOWED_METRICS, phaseLabel } from "../exports/followed.ts";
import { engineLabel, formatBytes } from "../format.ts";
import { OPERATIONS, type Quantity } from "../metrics.ts";
import type { Machine, Source } from "../run.ts";
import type { Entry, EntryResult } from "./entry.ts";
import { type Ancestry, type Revision, revisionsOf } from "./revisions.ts";
import { exactSteps, noisySteps, searchOf, SHORTEST_LEVEL, type Step } from "./steps.ts";

export const FEWEST_TIMINGS = 2 * SHORTEST_LEVEL;

const SOURCES = ["measured", "counted", "simulated"] as const;

export interface Series extends Quantity, Omit<EntryResult, "machine" | "phases"> {
  phase: string;
  source: Source;
  /** A measured series belongs to one kind of machine, and an exact one to one seed. */
  machine: string | null;
  seed: number | null;
  /** For each value, the place of its revision in the history. */
  places: number[];
  values: number[];
}

export interface ChangePoint {
  series: Series;
  step: Step;
  lastBefore: Revision;
  firstAfter: Revision;
  /** The ends of the range in which `firstAfter` may lie. Null where noise leaves no doubt. */
  range: [Revision, Revision] | null;
  /** The share by which the value rose; null if it rose from zero. */
  change: number | null;
  direction: "better" | "worse";
  /** What else changed between the two runs, such as `Node v20.19.0 to v20.20.0`. */
  alsoChanged: string[];
  /** Whether it took the newest commit to show it. */
  isNew: boolean;
}

export interface Trends {
  revisions: Revision[];
  /** The runs of other branches, in the order that they ran. */
  offLine: Entry[];
  series: Series[];
  /** The newest first; within a revision, the worse before the better and the larger first. */
  changePoints: ChangePoint[];
}

/** Keeps the series that have every one of `words` in their title or source. */
export function trendsOf(
  entries: readonly Entry[],
  words: readonly string[] = [],
  repository?: Ancestry,
): Trends {
  const revisions = revisionsOf(entries, repository);
  const shown = new Set(revisions.flatMap((revision) => revision.entries));
  const offLine = entries
    .filter((entry) => !shown.has(entry))
    .sort((left, right) => left.startedAt.localeCompare(right.startedAt));
  const all = seriesOf(revisions);
  // Of the whole history, so that choosing a few series does not change their steps.
  const search = searchOf(
    all.flatMap(({ source, values }) => (source === "measured" ? [values] : [])),
  );
  const series = all.filter((each) => {
    const text = `${seriesTitle(each)} ${each.source}`.toLowerCase();
    return words.every((word) => text.includes(word.toLowerCase()));
  });
  const changePoints = series.flatMap((each) => {
    const stepsIn = (values: number[]) =>
      each.source === "measured"
        ? noisySteps(
            values,
            search,
            each.metric === "instructions" ? INSTRUCTIONS_LIMIT : undefined,
          )
        : exactSteps(values);
    const steps = stepsIn(each.values);
    const isLatest = steps.length > 0 && each.places.at(-1) === revisions.length - 1;
    const known = isLatest ? stepsIn(each.values.slice(0, -1)) : steps;
    // Noise may move the edge of a known step a little.
    const isKnown = ({ earliest, latest }: Step) =>
      known.some((other) => other.earliest <= latest && earliest <= other.latest);
    return steps.map((step) => ({
      ...changePointOf(each, step, revisions),
      isNew: !isKnown(step),
    }));
  });
  const placeOf = ({ series, step }: ChangePoint) => series.places[step.index]!;
  const sizeOf = ({ change }: ChangePoint) => Math.abs(change ?? Number.MAX_VALUE);
  changePoints.sort(
    (left, right) =>
      placeOf(right) - placeOf(left) ||
      Number(right.direction === "worse") - Number(left.direction === "worse") ||
      sizeOf(right) - sizeOf(left),
  );
  return { revisions, offLine, series, changePoints };
}

function changePointOf(
  series: Series,
  step: Step,
  revisions: Revision[],
): Omit<ChangePoint, "isNew"> {
  const { index, earliest, latest, before, after } = step;
  const at = (point: number) => revisions[series.places[point]!]!;
  const isBetter = ROLES[series.metric].better === (after > before ? "higher" : "lower");
  const [was, is] = [surroundings(at(index - 1), series), surroundings(at(index), series)];
  return {
    series,
    step,
    lastBefore: at(index - 1),
    firstAfter: at(index),
    range: earliest < latest ? [at(earliest), at(latest)] : null,
    change: before === 0 ? null : after / before - 1,
    direction: isBetter ? "better" : "worse",
    alsoChanged: [...is]
      .filter(([name, version]) => was.get(name) !== version)
      .map(([name, version]) => `${name} ${was.get(name)} to ${version}`),
  };
}

/** The versions that may change within a series, and so may be the true cause of a step. */
function surroundings({ entries }: Revision, series: Series): Map<string, string> {
  const versions = new Map([["loglab", entries.at(-1)!.loglabVersion]]);
  if (series.machine === null) return versions;
  const { node, kernel } = entries
    .flatMap(({ machines }) => machines)
    .findLast((machine) => machineKind(machine) === series.machine)!;
  return versions.set("Node", node).set("kernel", kernel);
}

/** Sorts a history's values into series: those that may be compared with each other. */
function seriesOf(revisions: readonly Revision[]): Series[] {
  const collection = new Collection();
  for (const [place, { entries }] of revisions.entries()) {
    for (const entry of entries)
      for (const result of entry.results) collection.add(place, entry, result);
  }
  return collection.all().map(withOneValueEach);
}

export function seriesTitle(series: Series): string {
  const engine = engineLabel({ id: series.engine, naive: series.naive });
  return [series.workload, engine, phaseLabel(series), series.metric].join(" / ");
}

/** Leaves out what differs between two runners of one pool, or from week to week. */
function machineKind({ cpu, cores, memoryBytes, kernel, fileSystem, node }: Machine): string {
  const memory = formatBytes(2 ** Math.round(Math.log2(memoryBytes)));
  const [system] = kernel.split(" ");
  const [major] = node.replace(/^v/, "").split(".");
  return `${cpu} × ${cores}, about ${memory}, ${system}, ${fileSystem}, Node ${major}`;
}

class Collection {
  /** In two levels, since a long history has a million values and a key for each is slow to make. */
  readonly #groups = new Map<string, Map<string, Series | null>>();
  readonly #kinds = new Map<Machine, string>();

  all(): Series[] {
    return [...this.#groups.values()].flatMap((group) =>
      [...group.values()].flatMap((one) => one ?? []),
    );
  }

  add(place: number, entry: Entry, result: EntryResult): void {
    const { workload, setup, engine, design, naive } = result;
    const kind = this.#kindOf(entry.machines[result.machine]!);
    for (const phase of result.phases) {
      for (const source of SOURCES) {
        const values = phase[source];
        if (values === undefined) continue;
        const [machine, seed] = source === "measured" ? [kind, null] : [null, entry.seed];
        const group = this.#group([setup, engine, phase.name, source, machine, seed]);
        for (const name in values) {
          if (!group.has(name)) {
            const quantity = quantityNamed(name);
            const subject = { workload, setup, engine, design, naive, phase: phase.name };
            const scope = { source, machine, seed };
            group.set(
              name,
              quantity && { ...subject, ...quantity, ...scope, places: [], values: [] },
            );
          }
          const series = group.get(name);
          if (!series) continue;
          series.workload = workload;
          series.places.push(place);
          series.values.push(values[name]!);
        }
      }
    }
  }

  #group(parts: unknown[]): Map<string, Series | null> {
    const key = JSON.stringify(parts);
    return this.#groups.get(key) ?? this.#groups.set(key, new Map()).get(key)!;
  }

  #kindOf(machine: Machine): string {
    return this.#kinds.get(machine) ?? this.#kinds.set(machine, machineKind(machine)).get(machine)!;
  }
}

/** Null for what only a later release follows. */
function quantityNamed(name: string): Quantity | null {
  const [last, first] = name.split(".").reverse();
  const metric = FOLLOWED_METRICS.find((each) => each === last);
  const operation = first === undefined ? null : OPERATIONS.find((each) => each === first);
  return metric === undefined || operation === undefined ? null : { operation, metric };
}

/** A step lies between two commits, so the runs of one commit make one point. */
function withOneValueEach(series: Series): Series {
  const places: number[] = [];
  const values: number[] = [];
  let start = 0;
  for (const [index, place] of series.places.entries()) {
    if (series.places[index + 1] === place) continue;
    const isPooled = series.source === "measured" && index > start;
    places.push(place);
    values.push(isPooled ? median(series.values.slice(start, index + 1)) : series.values[index]!);
    start = index + 1;
  }
  return { ...series, places, values };
}
