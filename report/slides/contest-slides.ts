// Slides of bars that set a run's engines against each other: in one phase, in one count, or in all.

import { formatShare } from "../../results/format.ts";
import type { Metric, Operation } from "../../results/metrics.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import type { Run, RunEngine } from "../../results/run.ts";
import { causeOfLead } from "../causes.ts";
import { markLabels, termsOf } from "../caveats.ts";
import { cautionOf } from "../charts/caption.ts";
import { readingRow } from "../charts/figure.ts";
import type { StyledEngine } from "../engine-style.ts";
import {
  absence,
  formatValue,
  isCacheRate,
  type Measure,
  metricName,
  rateUnit,
  read,
} from "../measure.ts";
import { capitalized, list } from "../prose.ts";
import { type Criterion, isDisqualified, isRate, rank } from "../ranking.ts";
import { type Band, type BarPanel, drawBars, hasWhiskers, inBands, MOST_ROWS } from "./bars.ts";
import { type Contest, leadNotes, leadOf, ratioOf, titleOf } from "./lead.ts";
import { asSentence, deviceLabel, nameOf, theName } from "./names.ts";
import type { Slide } from "./slide.ts";

/** A run, and those of its engines that the slides show. */
export interface Field {
  run: Run;
  engines: readonly StyledEngine[];
}

/** What ranks the engines in one phase, on each device. */
export type Race = readonly Criterion[];

/** Each as a topic, and as what an engine does. */
const OPERATIONS: Partial<Record<Operation, [string, string]>> = {
  append: ["appends", "appends"],
  "offset-lookup": ["lookups by offset", "finds an offset"],
  "time-lookup": ["lookups by time", "finds a time"],
  scan: ["scans", "scans"],
  retention: ["retention", "frees expired space"],
};

const COUNTS = {
  write_amplification: {
    name: "write-amplification",
    topic: "bytes written",
    subtitle: "Bytes written to files for each byte appended",
    says: (better, times, worse) => `${worse} writes ${times} as many bytes as ${better}`,
    note: "A design that keeps a redo log or a write-ahead log writes each record there first, and again to its place. In a log, the first copy is the one that stays.",
  },
  index_bytes: {
    name: "index-size",
    topic: "index size",
    subtitle: "Size of the index, on disk or in memory",
    says: (better, times, worse) => `${worse} needs ${times} the index space of ${better}`,
    note: "These are the bytes that serve only to find records. A sparse index has an entry for every few KiB, and a hash table has one for every record.",
  },
} satisfies Partial<
  Record<Metric, Pick<Contest, "topic" | "says"> & Record<"name" | "subtitle" | "note", string>>
>;

const WHISKERS = "whiskers are 95% intervals";
const OVERVIEW = { fewestRaces: 3, mostRaces: 6 };

export function raceSlide(field: Field, race: Race): Slide {
  const { engines } = field;
  const [first] = race as [Criterion];
  const fronts = race.flatMap((criterion) => rank(criterion, engines)?.inFront ?? []);
  const contest: Contest = {
    ...wordingOf(first),
    measures: race,
    engines,
    isHigherBetter: isRate(first.kind),
    takesPart: (measure, engine) => !isDisqualified({ ...first, ...measure }, engine),
    // The log is no subject where another design beats it.
    standing: (engine) => fronts.filter((each) => each === engine).length,
  };
  const causes = race.flatMap((criterion) => {
    const cause = isRate(criterion.kind) ? causeOfLead(criterion, engines) : null;
    return cause === null ? [] : `${deviceLabel(criterion.summary.workload.device)}: ${cause}`;
  });
  const { phase, workload } = first.summary;
  const outline = workload.summary.filter((line) => line.startsWith(`${phase.name}: `));
  const notes = [...causes, ...outline.map((line) => `The phase ${line}.`)];
  return barSlide(field, contest, { name: phase.name, subtitle: measureText(first), notes });
}

/** Null if no engine has the count. It is taken from one device, since it is the same on all. */
export function countSlide(
  field: Field,
  summary: PhaseSummary,
  metric: keyof typeof COUNTS,
): Slide | null {
  const measure = { summary, operation: null, metric };
  const sources = new Set(field.engines.flatMap(({ id }) => read(measure, id)?.source ?? []));
  if (sources.size === 0) return null;
  const { name, subtitle, note, ...wording } = COUNTS[metric];
  const contest = {
    ...wording,
    measures: [measure],
    engines: field.engines,
    isHigherBetter: false,
  };
  const about = { name, subtitle: `${subtitle} · ${list([...sources])}`, notes: [note] };
  return barSlide(field, contest, about, () => "");
}

function barSlide(
  field: Field,
  contest: Contest,
  { name, subtitle, notes }: Pick<Slide, "name" | "subtitle" | "notes">,
  headOf = (measure: Measure) => placeOf(measure, field.engines),
): Slide {
  const { engines } = field;
  const lead = leadOf(contest);
  const rowOf = (engine: RunEngine) => engines.findIndex(({ id }) => id === engine.id);
  const panels = contest.measures.map((measure, at): BarPanel => {
    const bars = engines.map((engine) => {
      const found = read(measure, engine.id);
      const isOut = contest.takesPart?.(measure, engine) === false;
      const [mark = isOut ? "not ranked" : null] = markLabels(measure.summary, engine.id);
      const text = found === null ? absence(measure, engine.id) : formatValue(measure, found.value);
      return { found, text: mark === null ? text : `${text} (${mark})`, color: engine.color };
    });
    const gap = lead?.gaps[at];
    const ratio = lead &&
      gap && { ...ratioOf(gap), between: [rowOf(lead.better), rowOf(lead.worse)] as const };
    return { title: headOf(measure), bars, ...(ratio && { ratio }) };
  });
  const bands = inBands(engines.map(nameOf), panels);
  const remarks = [
    subtitle,
    panels.length > 1 && "a scale for each device",
    hasWhiskers(bands) && WHISKERS,
  ];
  return {
    name,
    title: titleOf(contest, lead),
    subtitle: remarks.filter(Boolean).join(" · "),
    draw: (room) => drawBars(bands, room),
    notes: [...leadNotes(contest, lead), ...notes, ...finePrint(field, contest.measures)],
  };
}

/** Of as many devices as fit. Null where there are too few races to sum up, or too many. */
export function overviewSlide(field: Field, all: readonly Race[]): Slide | null {
  const { engines } = field;
  const deviceCount = Math.max(0, ...all.map(({ length }) => length));
  const shownCount = Math.floor(MOST_ROWS / engines.length);
  const races = all
    .filter((race) => race.length === deviceCount && isRate(race[0]!.kind))
    .map((race) => race.slice(0, shownCount));
  const fits = races.length >= OVERVIEW.fewestRaces && races.length <= OVERVIEW.mostRaces;
  if (!fits || engines.length < 2) return null;
  const bands = races[0]!.map(
    ({ summary }, device): Band => ({
      title: deviceLabel(summary.workload.device),
      names: engines.map(nameOf),
      panels: races.map((race) => sharesPanel(race[device]!, engines)),
    }),
  );
  return {
    name: "overview",
    title: overviewTitle(races.flat(), engines),
    subtitle:
      "Speed as a share of the fastest · bold: the fastest, and those that the run cannot tell from it",
    draw: (room) => drawBars(bands, room),
    notes: [
      "Appends and retention include deferred work and a final sync.",
      "A design is clearly behind if the whole 95% interval of the gap says so, or in a simulation if the gap exceeds the model's error. With few or noisy trials, a wide gap may still count as a tie.",
      ...finePrint(field, races.flat()),
    ],
  };
}

function sharesPanel(criterion: Criterion, engines: readonly StyledEngine[]): BarPanel {
  const ranking = rank(criterion, engines);
  const bars = engines.map((engine) => {
    const { color, id } = engine;
    const reading = read(criterion, id);
    if (reading === null) return { found: null, text: absence(criterion, id), color };
    if (!ranking?.leader.value || isDisqualified(criterion, engine))
      return { found: null, text: "not ranked", color };
    const value = reading.value / ranking.leader.value;
    const text = value < 0.01 ? formatShare(value) : `${Math.round(100 * value)}%`;
    return {
      found: { value, interval: null },
      text,
      color,
      isBold: ranking.inFront.includes(engine),
    };
  });
  return { title: capitalized(criterion.summary.phase.name.replace(/-(?=lookup$)/, " ")), bars };
}

function overviewTitle(criteria: readonly Criterion[], engines: readonly RunEngine[]): string {
  const rankings = criteria.flatMap((criterion) => rank(criterion, engines) ?? []);
  const tests = `${criteria.length} tests`;
  if (rankings.every(({ rivals, unbeaten }) => unbeaten.length === rivals.length))
    return `No design is clearly ahead in any of ${tests}`;
  const winner = engines.find((engine) => rankings.every((ranking) => ranking.winner === engine));
  if (winner && rankings.length === criteria.length)
    return asSentence(`${theName(winner)} wins all ${tests}`);
  const counts = engines.map(
    (engine) => rankings.filter(({ inFront }) => inFront.includes(engine)).length,
  );
  const most = Math.max(...counts);
  const best = engines.filter((_, at) => counts[at] === most).map(theName);
  const verb = best.length === 1 ? "leads or ties" : "each lead or tie";
  return `No design wins everywhere: ${list(best)} ${verb} in ${most === criteria.length ? "all" : `${most} of`} ${tests}`;
}

/** The warnings and the unequal terms that bear on some numbers. */
export function finePrint({ run, engines }: Field, measures: readonly Measure[]): string[] {
  const rows = measures.flatMap((measure) => engines.map(({ id }) => readingRow(measure, id)));
  return [cautionOf(rows, run), ...termsOf([...engines])].filter(Boolean);
}

function placeOf(measure: Measure, engines: readonly RunEngine[]): string {
  const isCached = engines.some(({ id }) => isCacheRate(measure, id));
  return deviceLabel(measure.summary.workload.device) + (isCached ? ", page cache" : "");
}

function wordingOf({
  kind,
  operation,
  metric,
  summary,
}: Criterion): Pick<Contest, "topic" | "says"> {
  const faster =
    (does: string): Contest["says"] =>
    (better, times, worse) =>
      `${better} ${does} ${times} as fast as ${worse}`;
  if (kind === "search") {
    return {
      topic: "sustainable rate",
      says: (better, times, worse) => `${better} sustains ${times} the rate of ${worse}`,
    };
  }
  if (kind === "drain") return { topic: "draining a backlog", says: faster("drains a backlog") };
  if (kind === "reopen") return { topic: "reopening", says: faster("reopens") };
  if (kind === "latency") {
    const topic = metricName(metric).replace("latency", `${operation} latency`);
    return {
      topic,
      says: (better, times, worse) => `${worse} has ${times} the ${topic} of ${better}`,
    };
  }
  const [topic, does] = (operation && OPERATIONS[operation]) ?? [
    summary.phase.name,
    `runs ${summary.phase.name}`,
  ];
  return { topic, says: faster(does) };
}

function measureText(criterion: Criterion): string {
  const { kind, metric, operation, summary } = criterion;
  if (kind === "reopen") return "Time to reopen the store";
  const unit = kind === "expiry" ? null : rateUnit(criterion)?.replace("/s", " a second");
  const what = unit ?? `${metricName(metric)}${isRate(kind) ? "" : ", lower is better"}`;
  const text = metric === "throughput_durable" ? `${what}, with a final sync` : what;
  return summary.phase.name === operation ? capitalized(text) : `${summary.phase.name}: ${text}`;
}
