// What a run found, in sentences computed from its data. The terminal prints them too, so nothing
// here may load Vega.

import { engineLabel, formatCount, formatRatio, formatShare } from "../results/format.ts";
import { grouped } from "../results/grouped.ts";
import { type PhaseSummary, type Suite, suiteOf, summarize } from "../results/phase-summary.ts";
import type { Run, RunEngine, RunWorkload } from "../results/run.ts";
import { type Estimate, estimate, excludesOne, pairedRatios } from "../results/statistics.ts";
import { caveats, sweepCaveats, termsOf } from "./caveats.ts";
import { type Division, divisionsOf } from "./divisions.ts";
import {
  formatInterval,
  formatValue,
  formatWithUnit,
  isCacheRate,
  read,
  timeOf,
} from "./measure.ts";
import { anyOf, list } from "./prose.ts";
import {
  type Criterion,
  criteriaIn,
  durableOf,
  isDisqualified,
  isRate,
  isUnrankable,
  rank,
  leadingOperations,
  type Score,
  type Ranking,
} from "./ranking.ts";
import { sweepFindings, topicsOf } from "./sweep-topics.ts";

const EXPIRY_COSTS = [
  ["freed N", null, "bytes_freed"],
  ["wrote N", null, "bytes_written"],
  ["made N syncs", null, "sync_calls"],
  ["stalled for up to N", "retention", "stall"],
] as const;

export interface Finding {
  /** The phase, and the operation if several rank it. */
  topic: string;
  text: string;
  winner: RunEngine | null;
}

export interface WorkloadFindings extends Division {
  workload: RunWorkload;
  phases: PhaseSummary[];
  caveats: string[];
  results: Finding[];
  terms: string[];
}

/** Each workload has an entry for its embedded engines, and then one for its servers. */
export function findingsByWorkload(run: Run): WorkloadFindings[] {
  const divisions = divisionsOf(run).map(findingsIn);
  return divisions[0]!.flatMap((_, at) => divisions.map((found) => found[at]!));
}

/** A sweep's points are too many to tell one by one, so it has one entry. */
function findingsIn({ run, suffix }: Division): WorkloadFindings[] {
  if (run.sweep !== null) {
    const results = sweepFindings(run, topicsOf(run));
    return [
      {
        run,
        suffix,
        workload: run.workloads[0]!,
        phases: [],
        caveats: sweepCaveats(run),
        results,
        terms: termsOf(run.engines),
      },
    ];
  }
  const summaries = summarize(run);
  return run.workloads.map((workload) => {
    const phases = summaries.filter((summary) => summary.workload === workload);
    const ranked = run.engines.filter(
      ({ id, isBaseline }) => !isBaseline && phases.some(({ engines }) => engines.includes(id)),
    );
    const suite = suiteOf(workload);
    return {
      run,
      suffix,
      workload,
      phases,
      caveats: caveats(run, workload, phases),
      results: suite
        ? suiteFindings(suite, phases, run.engines)
        : phases.flatMap((summary) => phaseFindings(summary, run.engines)),
      terms: termsOf(ranked),
    };
  });
}

function phaseFindings(summary: PhaseSummary, engines: readonly RunEngine[]): Finding[] {
  const { name } = summary.phase;
  if (isUnrankable(summary)) {
    return found(name, "the engines began with different amounts of data, so none is ranked.");
  }
  const hasSeveral = leadingOperations(summary).length > 1;
  return criteriaIn(summary).flatMap((criterion) => {
    const topic = hasSeveral && criterion.operation ? `${name} (${criterion.operation})` : name;
    const ranking = rank(criterion, engines);
    return [
      ...found(topic, rankingSentence(criterion, ranking, engines), ranking?.winner),
      ...found(
        `${topic}, costs`,
        criterion.kind === "expiry" ? expiryCosts(summary, engines) : null,
      ),
      ...found(`${topic}, baselines`, ranking && baselineSentence(criterion, ranking, engines)),
    ];
  });
}

/** Only rivals are compared with each other. All others are compared with themselves, by size. */
function suiteFindings(
  { areRivals }: Suite,
  sizes: readonly PhaseSummary[],
  engines: readonly RunEngine[],
): Finding[] {
  return [
    ...found("ranking", areRivals ? quickestSentence(sizes, engines) : null),
    ...engines.flatMap((engine) => found(engineLabel(engine), growthSentence(sizes, engine))),
  ];
}

function found(topic: string, text: string | null, winner: RunEngine | null = null): Finding[] {
  return text === null ? [] : [{ topic, text, winner }];
}

/** Null if there is nothing to say, as when only baselines ran. */
function rankingSentence(
  criterion: Criterion,
  ranking: Ranking | null,
  engines: readonly RunEngine[],
): string | null {
  const designs = engines.filter(({ isBaseline }) => !isBaseline);
  const someAreOut = designs.some((engine) => isDisqualified(criterion, engine));
  const duty = criterion.kind === "expiry" ? "gave back half of the expired bytes" : "kept up";
  if (ranking === null) {
    return someAreOut ? `no engine ${duty}, so ${subject(criterion)} ranks none.` : null;
  }
  const scope = someAreOut ? `of the engines that ${duty}, ` : "";
  const upset = durableUpset(criterion, ranking, engines);
  return `${scope}${outcome(criterion, ranking)}.${upset}${cacheRemark(criterion, designs)}`;
}

function cacheRemark(criterion: Criterion, designs: readonly RunEngine[]): string {
  const cached = designs.filter(({ id }) => isCacheRate(criterion, id)).map(engineLabel);
  if (cached.length === 0) return "";
  if (cached.length === designs.length) return " Only the page cache allows such a rate.";
  return ` Only the page cache allows the rate of ${list(cached)}.`;
}

/** What each engine freed, and what it paid for that. */
function expiryCosts(summary: PhaseSummary, engines: readonly RunEngine[]): string {
  const clauses = engines
    .filter(({ id, isBaseline }) => !isBaseline && summary.engines.includes(id))
    .map((engine) => {
      const parts = EXPIRY_COSTS.flatMap(([word, operation, metric]) => {
        const reading = summary.read(engine.id, operation, metric);
        return reading ? word.replace("N", formatValue({ operation, metric }, reading.value)) : [];
      });
      return `${engineLabel(engine)} ${list(parts) || "shows none"}`;
    });
  return `${clauses.join("; ")}.`;
}

/** How the engines stand to `raw-file` and `null`, in a phase that throughput ranks. */
function baselineSentence(
  criterion: Criterion,
  { leader }: Ranking,
  engines: readonly RunEngine[],
): string | null {
  if (criterion.kind !== "throughput") return null;
  const fastest = leader.engine;
  const ratio = (above: RunEngine, below: RunEngine, metric = criterion.metric) =>
    criterion.summary.ratio(above.id, below.id, criterion.operation, metric);
  const withData = engines.filter((engine) => read(criterion, engine.id) !== null);
  const [log = fastest, rawFile, ceiling] = ["segmented-log", "raw-file", "null"].map((design) =>
    withData.find((engine) => engine.design === design),
  );

  const clauses: string[] = [];
  const share = rawFile && ratio(log, rawFile);
  if (share) {
    const plain = `${formatShare(share.value)} of ${rawFile.id}${bracketed(share, formatShare)}`;
    const durable = ratio(log, rawFile, "throughput_durable");
    const beside = durable === null ? "" : `, and ${formatShare(durable.value)} durable`;
    clauses.push(`${engineLabel(log)} reached ${plain}${beside}`);
  }
  const headroom = ceiling && ratio(ceiling, fastest);
  if (headroom) {
    const amount = `${formatRatio(headroom.value)} the rate of ${engineLabel(fastest)}`;
    clauses.push(`the harness's own ceiling (${ceiling.id}) is ${amount}`);
  }
  return clauses.length === 0 ? null : `${clauses.join("; ")}.`;
}

/** How an engine's time changed from a suite's smallest size to its largest. Null without data. */
function growthSentence(sizes: readonly PhaseSummary[], engine: RunEngine): string | null {
  const [smallest, largest] = [timeOf(sizes[0]!), timeOf(sizes.at(-1)!)];
  const [from, to] = [read(smallest, engine.id), read(largest, engine.id)];
  if (from === null || to === null) return null;
  const first = formatValue(smallest, from.value);
  if (sizes.length === 1) return `${first}${bracketed(from, (ms) => formatValue(smallest, ms))}.`;

  // Every trial has all sizes, so these are pairs.
  const [before, after] = [smallest, largest].map(({ summary, operation, metric }) =>
    summary.byTrial(engine.id, operation, metric),
  );
  const growth = estimate([...pairedRatios(after!, before!).values()])!;
  const change =
    growth.interval === null || excludesOne(growth)
      ? `${formatRatio(growth.value)} as long${bracketed(growth, formatRatio)}`
      : `no clear change${bracketed(growth, formatRatio)}`;
  const last = `${formatValue(largest, to.value)} at ${largest.summary.phase.name}`;
  return `${first} at ${smallest.summary.phase.name} and ${last}: ${change}.`;
}

/** Who was clearly quickest at which of a suite's sizes. Null where there is nobody to compare. */
function quickestSentence(
  sizes: readonly PhaseSummary[],
  engines: readonly RunEngine[],
): string | null {
  const outcomes = sizes.flatMap(criteriaIn).flatMap((criterion) => {
    const ranking = rank(criterion, engines);
    if (!ranking?.rivals.some(({ lead }) => lead?.interval)) return [];
    const text = ranking.winner
      ? `${engineLabel(ranking.winner)} was quickest`
      : `no clear difference between ${list(ranking.inFront.map(engineLabel))}`;
    return { text, size: criterion.summary.phase.name };
  });
  const clauses = Array.from(
    grouped(outcomes, ({ text }) => text),
    ([text, alike]) => `${text} at ${list(alike.map(({ size }) => size))}`,
  );
  return clauses.length === 0 ? null : `${clauses.join("; ")}.`;
}

function outcome(criterion: Criterion, ranking: Ranking): string {
  const { leader, rivals, unbeaten, winner, hasZero } = ranking;
  const name = nameOf(leader);
  if (rivals.length === 0) {
    return `${subject(criterion)} was ${amount(criterion, leader)} for ${name}`;
  }
  if (winner !== null) {
    return `${name} ${victory(criterion)} ${amount(criterion, leader)}${margins(criterion, rivals)}`;
  }
  if ([leader, ...rivals].every(({ value }) => value === 0)) {
    return `${subject(criterion)} was ${formatWithUnit(criterion, 0)} for every engine`;
  }
  const first = entry(criterion, leader, formatWithUnit);
  const brief = (rival: Score) => entry(criterion, rival, formatValue);
  if (hasZero || rivals.every(({ lead }) => !lead?.interval)) {
    const span = `from ${first} to ${brief(rivals.at(-1)!)}`;
    const cause = hasZero ? "a zero gives no ratio, and so" : "one trial names";
    return `${subject(criterion)} ran ${span}; ${cause} no winner`;
  }
  const tied = `${first} and ${anyOf(unbeaten.map(brief))}`;
  return `no clear difference in ${subject(criterion)} between ${tied}${alsoBeaten(ranking)}`;
}

function subject({ kind, operation, metric, summary }: Criterion): string {
  if (kind === "throughput") return "throughput";
  if (kind === "expiry") return "space freed a second";
  if (kind === "search") return "sustainable rate";
  if (kind === "drain") return "drain time";
  if (kind === "reopen") return "reopen time";
  const { rate } = summary.phase;
  const load = rate === null ? "" : ` at a load of ${formatCount(rate)} records/s`;
  return `${metric === "latency_p99" ? "p99" : "median"} ${operation} latency${load}`;
}

function victory(criterion: Criterion): string {
  if (criterion.kind === "throughput") return "was fastest at";
  if (criterion.kind === "expiry") return "gave space back fastest, at";
  if (criterion.kind === "search") return "sustained the highest rate,";
  if (criterion.kind === "drain") return "drained the backlog first, in";
  if (criterion.kind === "reopen") return "reopened fastest, in";
  return `had the lowest ${subject(criterion)},`;
}

/** "2M records/s (1M durable)". */
function amount(criterion: Criterion, { engine, value }: Score): string {
  const durable = durableRate(criterion, engine);
  return formatWithUnit(criterion, value) + (durable === null ? "" : ` (${durable})`);
}

/** "lsm (2M, 1M durable)". */
function entry(criterion: Criterion, { engine, value }: Score, format: typeof formatValue): string {
  const numbers = [format(criterion, value), durableRate(criterion, engine)];
  return `${engineLabel(engine)} (${numbers.filter((number) => number !== null).join(", ")})`;
}

/** It stands beside the plain rate wherever there is one. */
function durableRate(criterion: Criterion, engine: RunEngine): string | null {
  const durable = criterion.kind === "throughput" ? read(durableOf(criterion), engine.id) : null;
  return durable && `${formatValue(criterion, durable.value)} durable`;
}

/** The lead over the runner-up, with its interval, and over the last. */
function margins({ kind }: Criterion, rivals: Ranking["rivals"]): string {
  const named = rivals.filter((_, index) => index === 0 || index === rivals.length - 1);
  const parts = named.map(({ engine, lead }, index) => {
    const [name, times] = [engineLabel(engine), formatRatio(lead!.value)];
    if (index > 0) return isRate(kind) ? `${times} ${name}` : `${name} ${times}`;
    const margin = isRate(kind) ? `${times} ${name}` : `${name} took ${times} as long`;
    return margin + bracketed(lead!, formatRatio);
  });
  return (isRate(kind) ? ": " : "; ") + list(parts);
}

function durableUpset(criterion: Criterion, plain: Ranking, engines: readonly RunEngine[]): string {
  const durable = criterion.kind === "throughput" ? rank(durableOf(criterion), engines) : null;
  if (durable === null || !overturns(durable, plain)) return "";
  // A server that cannot be asked to sync has not lost that race.
  if (plain.inFront.some(({ id }) => read(durableOf(criterion), id) === null)) return "";
  const { leader, unbeaten, winner } = durable;
  if (winner !== null) {
    const rate = formatWithUnit(criterion, leader.value);
    return ` Counting the final sync, ${engineLabel(winner)} wins at ${rate}.`;
  }
  const tied = `${nameOf(leader)} and ${anyOf(unbeaten.map(nameOf))}`;
  return ` Counting the final sync, there is no clear difference between ${tied}${alsoBeaten(durable)}.`;
}

/** Another winner, or none; or a tie that some of its engines drop out of. */
function overturns(durable: Ranking, plain: Ranking): boolean {
  if (durable.winner !== plain.winner) return true;
  return beatenIn(durable).some(({ engine }) => plain.inFront.includes(engine));
}

function beatenIn({ rivals, unbeaten }: Ranking): Score[] {
  return rivals.filter((rival) => !unbeaten.includes(rival));
}

/** The end of a sentence about a tie. */
function alsoBeaten(ranking: Ranking): string {
  const names = beatenIn(ranking).map(nameOf);
  return names.length === 0 ? "" : `; ${nameOf(ranking.leader)} clearly beat ${list(names)}`;
}

function nameOf({ engine }: Score): string {
  return engineLabel(engine);
}

function bracketed(estimate: Estimate, format: (value: number) => string): string {
  const interval = formatInterval(estimate, format);
  return interval === null ? "" : ` (95% interval ${interval})`;
}
