// A sweep's results by topic: one number, such as append throughput, at every point of the grid, and
// who wins where.

import { formatRatio } from "../results/format.ts";
import { grouped } from "../results/grouped.ts";
import { type Metric, REOPEN_PHASE } from "../results/metrics.ts";
import { type PhaseSummary, summarize } from "../results/phase-summary.ts";
import type { Run, RunEngine, SweepAxis } from "../results/run.ts";
import { sourceLabel } from "./caveats.ts";
import { absence, hasData, type Measure, metricName, rateUnit, read, titled } from "./measure.ts";
import { counted } from "./prose.ts";
import { type Criterion, criteriaIn, durableOf, isRate, isUnrankable, rank } from "./ranking.ts";

/** What a design pays, by the kind of work that makes it pay. */
const COSTS: [Metric, (summary: PhaseSummary) => boolean][] = [
  ["write_amplification", ({ operations }) => operations.includes("append")],
  ["index_bytes", ({ operations }) => operations.includes("append")],
  ["read_amplification", ({ operations }) => !operations.includes("append")],
];

const MOST_NAMED_TIES = 2;
const MOST_NAMED_VALUES = 4;

export interface Point {
  /** The index of its value on each axis. */
  place: number[];
  measure: Measure;
  /** Null where this number does not rank the engines. */
  criterion: Criterion | null;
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

interface Outcome {
  winner: RunEngine | null;
  /** Without a winner, the engines that share the lead. */
  tied: RunEngine[];
  /** The winner's lead over the runner-up. */
  lead: string;
  text: string;
}

/** The number that a topic follows, whatever the point. */
type TopicMeasure = Omit<Measure, "summary"> & { kind: Criterion["kind"] | "cost" };

export function topicsOf(run: Run): Topic[] {
  const all = summarize(run).filter(({ phase }) => phase.name !== REOPEN_PHASE);
  const phaseNames = [...new Set(all.map(({ phase }) => phase.name))];
  return phaseNames.flatMap((name) => {
    const summaries = all.filter(({ phase }) => phase.name === name);
    const measures = new Map(
      summaries.flatMap(topicMeasuresIn).map((measure) => [keyOf(measure), measure]),
    );
    return [...measures.values()]
      .map((measure) => topicOf(run, measure, summaries))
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
  { criterion, measure, isIncomplete }: Point,
  engines: readonly RunEngine[],
): Outcome {
  const none = (text: string) => ({ winner: null, tied: [], lead: "", text });
  if (!hasData(measure)) return none(absence(measure, measure.summary.engines[0] ?? ""));
  if (isIncomplete) return none("incomplete");
  const ranking = criterion && !isUnrankable(criterion.summary) ? rank(criterion, engines) : null;
  if (!ranking || ranking.rivals.length === 0 || ranking.hasZero) return none("not ranked");
  if (ranking.unbeaten.some(({ lead }) => !lead?.interval)) return none("too few trials");
  if (ranking.winner === null) {
    const tied = ranking.inFront;
    if (tied.length > MOST_NAMED_TIES) return none("no clear winner");
    return { ...none(`${tied.map(({ id }) => id).join(" and ")} tie`), tied };
  }
  const lead = formatRatio(ranking.rivals[0]!.lead!.value);
  return { winner: ranking.winner, tied: [], lead, text: `${ranking.winner.id}, ${lead}` };
}

function topicMeasuresIn(summary: PhaseSummary): TopicMeasure[] {
  const costs = COSTS.filter(([, applies]) => applies(summary)).map(
    ([metric]) => ({ kind: "cost", summary, operation: null, metric }) as const,
  );
  return [...withDurableRates(summary), ...costs.filter(hasData)];
}

/** The durable rate always stands beside the plain one. */
function withDurableRates(summary: PhaseSummary): Criterion[] {
  return criteriaIn(summary).flatMap((criterion) => {
    const durable = durableOf(criterion);
    return criterion.kind === "throughput" && hasData(durable) ? [criterion, durable] : [criterion];
  });
}

/** A point with the samples for p99 has those for the median, which its neighbours may need. */
function criterionFor(wanted: TopicMeasure, summary: PhaseSummary): Criterion | null {
  const criteria = withDurableRates(summary).flatMap((criterion): Criterion[] =>
    criterion.metric === "latency_p99"
      ? [criterion, { ...criterion, metric: "latency_p50" }]
      : [criterion],
  );
  return criteria.find((criterion) => keyOf(criterion) === keyOf(wanted)) ?? null;
}

function keyOf({ kind, operation, metric }: TopicMeasure): string {
  return `${kind} ${operation} ${metric}`;
}

function topicOf(run: Run, wanted: TopicMeasure, summaries: PhaseSummary[]): Topic {
  const { kind, operation, metric } = wanted;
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
      ({ id }) =>
        !summary.engines.includes(id) &&
        summary.whyUnsupported(id) === null &&
        !excused.has(`${summary.workload.name}\n${id}`),
    ),
    criterion: criterionFor(wanted, summary),
  }));
  return {
    title: titled(summaries[0]!, operation, kind === "drain" ? "drain time" : metricName(metric)),
    unit: rateUnit(points[0]!.measure),
    isHigherBetter: kind !== "cost" && isRate(kind),
    ranks: kind !== "cost",
    points,
  };
}

/** A sentence for each topic that ranks the engines. */
export function sweepFindings(run: Run, topics: readonly Topic[]) {
  return topics
    .filter(({ ranks }) => ranks)
    .map(({ title, points }) => {
      const groups = grouped(points, (point) => {
        const { winner, text } = outcomeAt(point, run.engines);
        return winner === null ? text : `${winner.id} wins`;
      });
      const parts = [...groups]
        .sort(([, left], [, right]) => right.length - left.length)
        .map(([outcome, own]) => `${outcome} at ${own.length}${regionOf(own, run.sweep!.axes)}`);
      return {
        topic: title,
        text: `of ${counted(points.length, "point")}, ${parts.join("; ")}.`,
        winner: null,
      };
    });
}

/** Such as " (batch=1, 10)". Empty unless the points fill a block of the grid that is quickly told. */
function regionOf(points: readonly Point[], axes: readonly SweepAxis[]): string {
  const sides = axes.map(({ name, values }, axis) => {
    const taken = values.filter((_, index) => points.some(({ place }) => place[axis] === index));
    return {
      name,
      labels: taken.map(({ label }) => label),
      isWhole: taken.length === values.length,
    };
  });
  const isBlock = sides.reduce((size, { labels }) => size * labels.length, 1) === points.length;
  const bounds = sides.filter(({ isWhole }) => !isWhole);
  const isBrief = bounds.every(({ labels }) => labels.length <= MOST_NAMED_VALUES);
  if (!isBlock || !isBrief || bounds.length === 0) return "";
  return ` (${bounds.map(({ name, labels }) => `${name}=${labels.join(", ")}`).join(" with ")})`;
}
