// A sweep's results by subject: one number, such as append throughput, at every point of the grid.

import { formatRatio } from "../../results/format.ts";
import { type Metric, REOPEN_PHASE } from "../../results/metrics.ts";
import { type PhaseSummary, summarize } from "../../results/phase-summary.ts";
import type { Run, RunEngine } from "../../results/run.ts";
import { absence, hasData, type Measure, metricName, rateUnit, read } from "../measure.ts";
import { capitalized } from "../prose.ts";
import { sourceLabel } from "../caveats.ts";
import { type Contest, contestsIn, isUnrankable, judge } from "../ranking.ts";

/** What a design pays, by the kind of work that makes it pay. */
const COSTS: [Metric, (summary: PhaseSummary) => boolean][] = [
  ["write_amplification", ({ operations }) => operations.includes("append")],
  ["index_bytes", ({ operations }) => operations.includes("append")],
  ["read_amplification", ({ operations }) => !operations.includes("append")],
];

const MOST_NAMED_TIES = 2;

export interface Point {
  /** The index of its value on each axis. */
  place: number[];
  measure: Measure;
  /** Null where this number does not rank the engines. */
  contest: Contest | null;
  /** An engine that could have run here has no result, so a win over the rest would prove nothing. */
  isIncomplete: boolean;
}

export interface Topic {
  title: string;
  /** Such as "records/s". Null where each value is written with its own. */
  unit: string | null;
  isHigherBetter: boolean;
  /** False for a cost, which is drawn but names no winner. */
  ranks: boolean;
  points: Point[];
}

export interface Outcome {
  winner: RunEngine | null;
  /** Without a winner, the engines that share the lead. */
  tied: RunEngine[];
  /** The winner's lead over the runner-up. */
  lead: string;
  text: string;
}

type Subject = Omit<Measure, "summary"> & { kind: Contest["kind"] | "cost" };

export function topicsOf(run: Run): Topic[] {
  const all = summarize(run).filter(({ phase }) => phase.name !== REOPEN_PHASE);
  const phaseNames = [...new Set(all.map(({ phase }) => phase.name))];
  return phaseNames.flatMap((name) => {
    const summaries = all.filter(({ phase }) => phase.name === name);
    const subjects = new Map(
      summaries.flatMap(subjectsIn).map((subject) => [keyOf(subject), subject]),
    );
    return [...subjects.values()]
      .map((subject) => topicOf(run, subject, summaries))
      .sort((left, right) => Number(right.ranks) - Number(left.ranks));
  });
}

export function pointLabels({ sweep }: Run, { place }: Point): string[] {
  return sweep!.axes.map(({ values }, axis) => values[place[axis]!]!.label);
}

/** Where the numbers at some points come from, such as "measured". */
export function sourcesAt(points: readonly Point[]): string {
  const measures = points.map(({ measure }) => measure).filter(hasData);
  const sources = measures.flatMap((measure) =>
    measure.summary.engines.flatMap((id) => read(measure, id)?.source ?? []),
  );
  const devices = measures.flatMap(({ summary }) =>
    summary.isSimulated ? summary.workload.device.name : [],
  );
  return sourceLabel(devices, sources);
}

/** A winner is named by the same rule as in a plain run. */
export function outcomeAt(
  { contest, measure, isIncomplete }: Point,
  engines: readonly RunEngine[],
): Outcome {
  const none = (text: string) => ({ winner: null, tied: [], lead: "", text });
  if (!hasData(measure)) return none(absence(measure, measure.summary.engines[0] ?? ""));
  if (isIncomplete) return none("incomplete");
  const verdict = contest && !isUnrankable(contest.summary) ? judge(contest, engines) : null;
  if (!verdict || verdict.rivals.length === 0 || verdict.hasZero) return none("not ranked");
  if (verdict.unbeaten.some(({ lead }) => !lead?.interval)) return none("too few trials");
  if (verdict.winner === null) {
    const tied = engines.filter((engine) =>
      [verdict.leader, ...verdict.unbeaten].some((each) => each.engine === engine),
    );
    if (tied.length > MOST_NAMED_TIES) return none("no clear winner");
    return { ...none(`${tied.map(({ id }) => id).join(" and ")} tie`), tied };
  }
  const lead = formatRatio(verdict.rivals[0]!.lead!.value);
  return { winner: verdict.winner, tied: [], lead, text: `${verdict.winner.id}, ${lead}` };
}

function subjectsIn(summary: PhaseSummary): Subject[] {
  const costs = COSTS.filter(([, applies]) => applies(summary)).map(
    ([metric]) => ({ kind: "cost", summary, operation: null, metric }) as const,
  );
  return [...rankingsIn(summary), ...costs.filter(hasData)];
}

/** The durable rate always stands beside the plain one. */
function rankingsIn(summary: PhaseSummary): Contest[] {
  return contestsIn(summary).flatMap((contest) => {
    const durable: Contest = { ...contest, metric: "throughput_durable" };
    return contest.kind === "throughput" && hasData(durable) ? [contest, durable] : [contest];
  });
}

/** A point with the samples for p99 has those for the median, which its neighbours may need. */
function contestFor(subject: Subject, summary: PhaseSummary): Contest | null {
  const contests = rankingsIn(summary).flatMap((contest): Contest[] =>
    contest.metric === "latency_p99" ? [contest, { ...contest, metric: "latency_p50" }] : [contest],
  );
  return contests.find((contest) => keyOf(contest) === keyOf(subject)) ?? null;
}

function keyOf({ kind, operation, metric }: Subject): string {
  return `${kind} ${operation} ${metric}`;
}

function topicOf(run: Run, subject: Subject, summaries: PhaseSummary[]): Topic {
  const { kind, operation, metric } = subject;
  const excused = new Set(
    run.trials
      .filter(({ status }) => status === "unsupported")
      .map(({ workload, engine }) => `${workload}\n${engine}`),
  );
  const points = summaries.map((summary) => ({
    place: run.sweep!.axes.map(({ name, values }) =>
      values.findIndex(({ value }) => value === summary.workload.parameters[name]),
    ),
    measure: { summary, operation, metric },
    isIncomplete: run.engines.some(
      ({ id }) => !summary.engines.includes(id) && !excused.has(`${summary.workload.name}\n${id}`),
    ),
    contest: contestFor(subject, summary),
  }));
  const { name } = summaries[0]!.phase;
  const what = [operation, kind === "drain" ? "drain time" : metricName(metric)]
    .filter(Boolean)
    .join(" ");
  return {
    title: name === operation ? capitalized(what) : `${name}: ${what}`,
    unit: rateUnit(points[0]!.measure),
    isHigherBetter: kind === "throughput" || kind === "search",
    ranks: kind !== "cost",
    points,
  };
}
