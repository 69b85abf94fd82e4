// Why an engine leads a phase, as far as the counts of that phase can say.

import { engineLabel, formatBytes, formatCount, formatRatio } from "../results/format.ts";
import type { Metric } from "../results/metrics.ts";
import type { PhaseSummary } from "../results/phase-summary.ts";
import type { RunEngine } from "../results/run.ts";
import { anyOf, list } from "./prose.ts";
import { type Criterion, isDisqualified, rank, type Ranking } from "./ranking.ts";

/** A count that differs by less explains nothing. */
const TELLING_RATIO = 1.2;
/** A device that was busy for less of a phase did not set its pace. */
const BUSY_SHARE = 0.5;
const MOST_RIVALS = 3;

interface Count {
  metric: Metric;
  /** Follows the amount. */
  noun: string;
  format: (value: number) => string;
}

const BYTES_WRITTEN: Count = { metric: "bytes_written", noun: "written", format: formatBytes };
const BYTES_READ: Count = { metric: "bytes_read", noun: "read", format: formatBytes };
const READS: Count = { metric: "read_calls", noun: "file reads", format: formatCount };
const SYNCS: Count = { metric: "sync_calls", noun: "syncs", format: formatCount };
const SEEKS: Count = { metric: "seeks", noun: "seeks", format: formatCount };
const FETCHED: Count = { metric: "device_bytes_read", noun: "from the disk", format: formatBytes };

/** Who leads, and by which counts. Null where fewer than two engines have the number. */
export function causeOfLead(criterion: Criterion, engines: readonly RunEngine[]): string | null {
  const ranking = rank(criterion, engines);
  const unranked = engines.filter((each) => !each.isBaseline && isDisqualified(criterion, each));
  const sentences = [
    ...(ranking && ranking.rivals.length > 0 ? leadSentences(criterion, ranking) : []),
    ...(unranked.length > 0 ? [`Too little space came back to rank ${names(unranked)}.`] : []),
  ];
  return sentences.join(" ") || null;
}

function leadSentences(criterion: Criterion, { leader, rivals, unbeaten }: Ranking): string[] {
  const beaten = rivals.filter((rival) => !unbeaten.includes(rival));
  if (beaten.length === 0) return [`No design leads clearly${countRanges(criterion)}.`];
  const name = engineLabel(leader.engine);
  const ties = anyOf(unbeaten.map(({ engine }) => engineLabel(engine)));
  const leads = beaten
    .slice(0, MOST_RIVALS)
    .map(
      ({ engine, value }) =>
        `It is ${formatRatio(leader.value / value)} as fast as ${engineLabel(engine)}` +
        `${reasonFor(criterion, leader.engine.id, engine.id)}.`,
    );
  return [
    ties ? `${name} is first, but not clearly ahead of ${ties}.` : `${name} leads.`,
    ...leads,
  ];
}

function reasonFor(criterion: Criterion, leader: string, rival: string): string {
  const { counts, each, amountOf } = countsOf(criterion);
  const known = counts
    .map((count) => ({ ...count, own: amountOf(leader, count), other: amountOf(rival, count) }))
    .filter(({ own, other }) => Number.isFinite(own + other));
  const fewer = known
    .filter(({ own, other }) => other > TELLING_RATIO * own)
    .map(({ format, noun, own, other }) => `${format(own)} ${noun} against ${format(other)}`);
  if (fewer.length > 0) return `: ${list(fewer)}${each}`;
  if (known.length === 0) return "";
  return waitsForDevice(criterion.summary, rival)
    ? ", which no count explains: the other's bytes lie less conveniently on the disk"
    : ", with no less I/O, so the gap is processor time";
}

function countRanges(criterion: Criterion): string {
  const { counts, each, amountOf } = countsOf(criterion);
  const ranges = counts.flatMap((count) => {
    const amounts = criterion.summary.engines
      .map((id) => amountOf(id, count))
      .filter(Number.isFinite);
    if (amounts.length === 0) return [];
    const ends = new Set([Math.min(...amounts), Math.max(...amounts)].map(count.format));
    return `${[...ends].join(" to ")} ${count.noun}`;
  });
  return ranges.length > 0 ? `, with ${list(ranges)}${each}` : "";
}

/** Reads are counted for each lookup or million records, since a faster engine repeats them more. */
function countsOf({ summary, operation }: Criterion) {
  const isWrite = operation === "append" || operation === "retention";
  const isOnDevice = summary.engines.some((engine) => waitsForDevice(summary, engine));
  const reads = isOnDevice ? [SEEKS, FETCHED] : [BYTES_READ, READS];
  const counts = isWrite ? [BYTES_WRITTEN, SYNCS, SEEKS] : reads;
  const per = operation === "scan" ? 1e6 : 1;
  const amountOf = (engine: string, { metric }: Count) => {
    const total = totalOf(summary, engine, metric);
    if (isWrite) return total;
    const rate = summary.estimate(engine, operation, "throughput")?.value ?? Number.NaN;
    return (per * total) / ((rate * totalOf(summary, engine, "duration")) / 1000);
  };
  const each = isWrite ? "" : `, for each ${per === 1 ? "lookup" : "million records"}`;
  return { counts, each, amountOf };
}

/** Only a simulated device tells. */
function waitsForDevice(summary: PhaseSummary, engine: string): boolean {
  return (
    totalOf(summary, engine, "device_time") > BUSY_SHARE * totalOf(summary, engine, "duration")
  );
}

function totalOf(summary: PhaseSummary, engine: string, metric: Metric): number {
  return summary.estimate(engine, null, metric)?.value ?? Number.NaN;
}

function names(engines: readonly RunEngine[]): string {
  return list(engines.map(engineLabel));
}
