// A contest's verdict in words.

import { engineLabel, formatCount, formatRatio, formatShare } from "../results/format.ts";
import { type PhaseSummary, valueIn } from "../results/phase-summary.ts";
import type { RunEngine } from "../results/run.ts";
import { type Estimate, estimate, excludesOne } from "../results/statistics.ts";
import { formatInterval, formatValue, formatWithUnit, read, timeOf } from "./measure.ts";
import { anyOf, list } from "./prose.ts";
import {
  type Contest,
  contestsIn,
  isDisqualified,
  judge,
  type Standing,
  type Verdict,
} from "./ranking.ts";

/** Null if there is nothing to say, as when only baselines ran. */
export function verdictSentence(contest: Contest, engines: readonly RunEngine[]): string | null {
  const verdict = judge(contest, engines);
  const someFellBehind = engines.some(
    (engine) => !engine.isBaseline && isDisqualified(contest, engine),
  );
  if (verdict === null) {
    return someFellBehind ? `no engine kept up, so ${subject(contest)} ranks none.` : null;
  }
  const scope = someFellBehind ? "of the engines that kept up, " : "";
  return `${scope}${outcome(contest, verdict)}.${durableUpset(contest, verdict, engines)}`;
}

/** How the engines stand to `raw-file` and `null`, in a phase that throughput ranks. */
export function baselineSentence(contest: Contest, engines: readonly RunEngine[]): string | null {
  const fastest = judge(contest, engines)?.leader.engine;
  if (contest.kind !== "throughput" || fastest === undefined) return null;
  const ratio = (above: RunEngine, below: RunEngine, metric = contest.metric) =>
    contest.summary.ratio(above.id, below.id, contest.operation, metric);
  const withData = engines.filter((engine) => read(contest, engine.id) !== null);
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
export function growthSentence(sizes: readonly PhaseSummary[], engine: RunEngine): string | null {
  const [smallest, largest] = [timeOf(sizes[0]!), timeOf(sizes.at(-1)!)];
  const [from, to] = [read(smallest, engine.id), read(largest, engine.id)];
  if (from === null || to === null) return null;
  const first = formatValue(smallest, from.value);
  if (sizes.length === 1) return `${first}${bracketed(from, (ms) => formatValue(smallest, ms))}.`;

  // Every trial has all sizes, so these are pairs.
  const [before, after] = [smallest, largest].map(({ summary, operation, metric }) =>
    summary.results(engine.id).map((result) => valueIn(result, operation, metric)!),
  );
  const growth = estimate(after!.map((ms, trial) => ms / before![trial]!))!;
  const change =
    growth.interval === null || excludesOne(growth)
      ? `${formatRatio(growth.value)} as long${bracketed(growth, formatRatio)}`
      : `no clear change${bracketed(growth, formatRatio)}`;
  const last = `${formatValue(largest, to.value)} at ${largest.summary.phase.name}`;
  return `${first} at ${smallest.summary.phase.name} and ${last}: ${change}.`;
}

/** Who was clearly quickest at which of a suite's sizes. Null where there is nobody to compare. */
export function quickestSentence(
  sizes: readonly PhaseSummary[],
  engines: readonly RunEngine[],
): string | null {
  const sizesByOutcome = new Map<string, string[]>();
  for (const contest of sizes.flatMap(contestsIn)) {
    const verdict = judge(contest, engines);
    if (!verdict?.rivals.some(({ lead }) => lead?.interval)) continue;
    const { leader, unbeaten, winner } = verdict;
    const tied = engines.filter((one) =>
      [leader, ...unbeaten].some(({ engine }) => engine === one),
    );
    const outcome = winner
      ? `${engineLabel(winner)} was quickest`
      : `no clear difference between ${list(tied.map(engineLabel))}`;
    sizesByOutcome.set(outcome, [
      ...(sizesByOutcome.get(outcome) ?? []),
      contest.summary.phase.name,
    ]);
  }
  const clauses = Array.from(sizesByOutcome, ([outcome, names]) => `${outcome} at ${list(names)}`);
  return clauses.length === 0 ? null : `${clauses.join("; ")}.`;
}

function outcome(contest: Contest, verdict: Verdict): string {
  const { leader, rivals, unbeaten, winner, hasZero } = verdict;
  const name = nameOf(leader);
  if (rivals.length === 0) {
    return `${subject(contest)} was ${amount(contest, leader)} for ${name}`;
  }
  if (winner !== null) {
    return `${name} ${victory(contest)} ${amount(contest, leader)}${margins(contest, rivals)}`;
  }
  if ([leader, ...rivals].every(({ value }) => value === 0)) {
    return `${subject(contest)} was ${formatWithUnit(contest, 0)} for every engine`;
  }
  const first = entry(contest, leader, formatWithUnit);
  const brief = (rival: Standing) => entry(contest, rival, formatValue);
  if (hasZero || rivals.every(({ lead }) => !lead?.interval)) {
    const span = `from ${first} to ${brief(rivals.at(-1)!)}`;
    const cause = hasZero ? "a zero gives no ratio, and so" : "one trial names";
    return `${subject(contest)} ran ${span}; ${cause} no winner`;
  }
  const tied = `${first} and ${anyOf(unbeaten.map(brief))}`;
  return `no clear difference in ${subject(contest)} between ${tied}${alsoBeaten(verdict)}`;
}

function subject({ kind, operation, metric, summary }: Contest): string {
  if (kind === "throughput") return "throughput";
  if (kind === "search") return "sustainable rate";
  if (kind === "drain") return "drain time";
  if (kind === "reopen") return "reopen time";
  const { rate } = summary.phase;
  const load = rate === null ? "" : ` at a load of ${formatCount(rate)} records/s`;
  return `${metric === "latency_p99" ? "p99" : "median"} ${operation} latency${load}`;
}

function victory(contest: Contest): string {
  if (contest.kind === "throughput") return "was fastest at";
  if (contest.kind === "search") return "sustained the highest rate,";
  if (contest.kind === "drain") return "drained the backlog first, in";
  if (contest.kind === "reopen") return "reopened fastest, in";
  return `had the lowest ${subject(contest)},`;
}

/** "2M records/s (1M durable)". */
function amount(contest: Contest, { engine, value }: Standing): string {
  const durable = durableRate(contest, engine);
  return formatWithUnit(contest, value) + (durable === null ? "" : ` (${durable})`);
}

/** "lsm (2M, 1M durable)". */
function entry(contest: Contest, { engine, value }: Standing, format: typeof formatValue): string {
  const numbers = [format(contest, value), durableRate(contest, engine)];
  return `${engineLabel(engine)} (${numbers.filter((number) => number !== null).join(", ")})`;
}

/** It stands beside the plain rate wherever there is one. */
function durableRate(contest: Contest, engine: RunEngine): string | null {
  const durable = contest.kind === "throughput" ? read(durableOf(contest), engine.id) : null;
  return durable && `${formatValue(contest, durable.value)} durable`;
}

/** The lead over the runner-up, with its interval, and over the last. */
function margins({ kind }: Contest, rivals: Verdict["rivals"]): string {
  const isRate = kind === "throughput" || kind === "search";
  const named = rivals.filter((_, index) => index === 0 || index === rivals.length - 1);
  const parts = named.map(({ engine, lead }, index) => {
    const [name, times] = [engineLabel(engine), formatRatio(lead!.value)];
    if (index > 0) return isRate ? `${times} ${name}` : `${name} ${times}`;
    const margin = isRate ? `${times} ${name}` : `${name} took ${times} as long`;
    return margin + bracketed(lead!, formatRatio);
  });
  return (isRate ? ": " : "; ") + list(parts);
}

function durableUpset(contest: Contest, plain: Verdict, engines: readonly RunEngine[]): string {
  const durable = contest.kind === "throughput" ? judge(durableOf(contest), engines) : null;
  if (durable === null || !overturns(durable, plain)) return "";
  const { leader, unbeaten, winner } = durable;
  if (winner !== null) {
    const rate = formatWithUnit(contest, leader.value);
    return ` Counting the final sync, ${engineLabel(winner)} wins at ${rate}.`;
  }
  const tied = `${nameOf(leader)} and ${anyOf(unbeaten.map(nameOf))}`;
  return ` Counting the final sync, there is no clear difference between ${tied}${alsoBeaten(durable)}.`;
}

/** Another winner, or none; or a tie that some of its engines drop out of. */
function overturns(durable: Verdict, plain: Verdict): boolean {
  if (durable.winner !== plain.winner) return true;
  const inFront = [plain.leader, ...plain.unbeaten].map(({ engine }) => engine);
  return beatenIn(durable).some(({ engine }) => inFront.includes(engine));
}

function beatenIn({ rivals, unbeaten }: Verdict): Standing[] {
  return rivals.filter((rival) => !unbeaten.includes(rival));
}

/** The end of a sentence about a tie. */
function alsoBeaten(verdict: Verdict): string {
  const names = beatenIn(verdict).map(nameOf);
  return names.length === 0 ? "" : `; ${nameOf(verdict.leader)} clearly beat ${list(names)}`;
}

function nameOf({ engine }: Standing): string {
  return engineLabel(engine);
}

function durableOf(contest: Contest): Contest {
  return { ...contest, metric: "throughput_durable" };
}

function bracketed(estimate: Estimate, format: (value: number) => string): string {
  const interval = formatInterval(estimate, format);
  return interval === null ? "" : ` (95% interval ${interval})`;
}
