// A contest's verdict in words.

import { engineLabel, formatCount, formatRatio } from "../../results/format.ts";
import type { RunEngine } from "../../results/run.ts";
import type { Estimate } from "../../results/statistics.ts";
import { formatInterval, formatShare, formatValue, formatWithUnit, read } from "../measure.ts";
import { list } from "../prose.ts";
import { type Contest, isDisqualified, judge, type Standing, type Verdict } from "./contest.ts";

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
  const ratio = (above: RunEngine, below: RunEngine) =>
    contest.summary.ratio(above.id, below.id, contest.operation, contest.metric);
  const withData = engines.filter((engine) => read(contest, engine.id) !== null);
  const [log = fastest, rawFile, ceiling] = ["segmented-log", "raw-file", "null"].map((design) =>
    withData.find((engine) => engine.design === design),
  );

  const clauses: string[] = [];
  const share = rawFile && ratio(log, rawFile);
  if (share) {
    const amount = `${formatShare(share.value)} of ${rawFile.id}`;
    clauses.push(`${engineLabel(log)} reached ${amount}${bracketed(share, formatShare)}`);
  }
  const headroom = ceiling && ratio(ceiling, fastest);
  if (headroom) {
    const amount = `${formatRatio(headroom.value)} the rate of ${engineLabel(fastest)}`;
    clauses.push(`the harness's own ceiling (${ceiling.id}) is ${amount}`);
  }
  return clauses.length === 0 ? null : `${clauses.join("; ")}.`;
}

function outcome(contest: Contest, { leader, rivals, unbeaten, winner }: Verdict): string {
  const name = engineLabel(leader.engine);
  if (rivals.length === 0) {
    return `${subject(contest)} was ${amount(contest, leader)} for ${name}`;
  }
  if (winner !== null) {
    return `${name} ${victory(contest)} ${amount(contest, leader)}${margins(contest, rivals)}`;
  }
  const each = (standings: Standing[]) =>
    list(standings.map((one) => `${engineLabel(one.engine)} at ${amount(contest, one)}`));
  if (rivals.every(({ lead }) => !lead?.interval)) {
    const span = each([leader, rivals.at(-1)!]);
    return `one trial names no winner; ${subject(contest)} lay between ${span}`;
  }
  const beaten = rivals.filter((rival) => !unbeaten.includes(rival));
  const trailing = list(beaten.map(({ engine }) => engineLabel(engine)));
  const rest = beaten.length === 0 ? "" : `; ${trailing} trailed ${name}`;
  return `no clear difference in ${subject(contest)} between ${each([leader, ...unbeaten])}${rest}`;
}

function subject({ kind, operation, metric, summary }: Contest): string {
  if (kind === "throughput") return "throughput";
  if (kind === "search") return "sustainable rate";
  if (kind === "drain") return "drain time";
  if (kind === "reopen") return "reopen time";
  const { rate } = summary.phase;
  const load = rate === null ? "" : ` under ${formatCount(rate)} records/s`;
  return `${metric === "latency_p99" ? "p99" : "median"} ${operation} latency${load}`;
}

function victory(contest: Contest): string {
  if (contest.kind === "throughput") return "was fastest at";
  if (contest.kind === "search") return "sustained the highest rate,";
  if (contest.kind === "drain") return "drained the backlog first, in";
  if (contest.kind === "reopen") return "reopened fastest, in";
  return `had the lowest ${subject(contest)},`;
}

/** The durable rate always stands beside the plain one. */
function amount(contest: Contest, { engine, value }: Standing): string {
  const plain = formatWithUnit(contest, value);
  const durable = contest.kind === "throughput" ? read(durableOf(contest), engine.id) : null;
  return durable === null ? plain : `${plain} (${formatValue(contest, durable.value)} durable)`;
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
  if (durable === null || durable.winner === plain.winner) return "";
  const { leader, unbeaten, winner } = durable;
  if (winner !== null) {
    const rate = formatWithUnit(contest, leader.value);
    return ` Counting the final sync, ${engineLabel(winner)} wins at ${rate}.`;
  }
  const tied = list([leader, ...unbeaten].map(({ engine }) => engineLabel(engine)));
  return ` Counting the final sync, there is no clear difference between ${tied}.`;
}

function durableOf(contest: Contest): Contest {
  return { ...contest, metric: "throughput_durable" };
}

function bracketed(estimate: Estimate, format: (value: number) => string): string {
  const interval = formatInterval(estimate, format);
  return interval === null ? "" : ` (95% interval ${interval})`;
}
