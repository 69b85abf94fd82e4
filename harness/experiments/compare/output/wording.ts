// A comparison in words and figures, the same in every format that people read.

import type { Change, Comparison, Failure } from "../../../../results/comparison/comparison.ts";
import { formatBytes, formatCount, formatMicroseconds } from "../../../../results/format.ts";
import { type Metric, PERCENTILES } from "../../../../results/metrics.ts";
import { countText, plural, shareText } from "../../../../workloads/quantity-text.ts";

export const COLUMNS = [
  "phase",
  "metric",
  "verdict",
  "base",
  "head",
  "change",
  "interval",
  "limit",
];
export const FIRST_NUMBER_COLUMN = COLUMNS.indexOf("base");

/** Shown even where they are not gated. */
const MAIN_TIMINGS: readonly Metric[] = [
  "throughput",
  "throughput_durable",
  "sustainable_rate",
  "latency_p50",
  "latency_p99",
];
const MOST_NAMED_IN_HEADLINE = 3;
/** The interval from two trials can reach twenty digits. */
const LARGEST_PERCENT = 10_000;
/** A row whose figures are further apart than this factor looks like a mistake. */
const MOST_UNEXPLAINED_GAP = 1.05;

interface Section {
  title: string;
  changes: Change[];
}

export function sectionsOf(changes: readonly Change[]): Section[] {
  const sections = new Map<string, Section>();
  for (const change of changes) {
    const title = [change.workload, change.engine].filter((part) => part !== null).join(", ");
    if (!sections.has(title)) sections.set(title, { title, changes: [] });
    sections.get(title)!.changes.push(change);
  }
  return [...sections.values()];
}

/** What a reader needs of the several hundred: the timings that matter, and counts that changed. */
export function isWorthShowing(change: Change): boolean {
  const { isExact, limit, operation, metric, base, head } = change;
  if (isExact) return base !== head && (limit !== null || !isMinorTiming(change));
  if (limit !== null) return true;
  if (operation === null) return metric === "bytes_written" && Boolean(base || head);
  return operation === "open" ? metric === "duration" : MAIN_TIMINGS.includes(metric);
}

/** The comparison's own notes, and any that the rows of its table need. */
export function notesUnderTable({ changes, notes }: Comparison): string[] {
  if (!changes.some((change) => isWorthShowing(change) && seemsAtOdds(change))) return notes;
  return [
    ...notes,
    "A percentile's base and head are those of all calls together, and its change is that of a typical trial. They differ here because it varied from trial to trial.",
  ];
}

function seemsAtOdds({ metric, base, head, change }: Change): boolean {
  if (!(metric in PERCENTILES) || !base || !head || change === null) return false;
  return Math.abs(Math.log(head / base) - Math.log1p(change)) > Math.log(MOST_UNEXPLAINED_GAP);
}

function isMinorTiming({ operation, metric, unit }: Change): boolean {
  return operation === null ? unit === "ms" : !MAIN_TIMINGS.includes(metric);
}

export function cellsOf(change: Change): string[] {
  const { phase, verdict, base, head, interval, isExact, limit } = change;
  const range = interval && `${percent(interval.low)} to ${percent(interval.high)}`;
  return [
    phase,
    metricName(change),
    verdict === "not-gated" ? "" : verdict,
    amount(base, change),
    amount(head, change),
    changeText(change),
    range ?? (isExact ? "exact" : ""),
    limit === null ? "" : shareText(limit),
  ];
}

export function metricName({ phase, operation, metric }: Change): string {
  return operation === null || operation === phase ? metric : `${operation} ${metric}`;
}

export function changeSentence(change: Change): string {
  const [, , , base, head, moved, range, limit] = cellsOf(change);
  const details = [moved, range, `limit ${limit}`].filter(Boolean).join(", ");
  return `${metricName(change)} in ${change.phase} went from ${base} to ${head} (${details})`;
}

export function failureSentence({ side, workload, engine, reason }: Failure): string {
  return `The ${side}, ${engine}, failed on ${workload}: ${reason}`;
}

export function headline({ verdict, changes }: Comparison): string {
  const named = (wanted: Change["verdict"]) => {
    const names = [
      ...new Set(changes.filter((each) => each.verdict === wanted).map((each) => each.metric)),
    ];
    const others = names.length - MOST_NAMED_IN_HEADLINE;
    return (
      names.slice(0, MOST_NAMED_IN_HEADLINE).join(", ") + (others > 0 ? ` and ${others} more` : "")
    );
  };
  switch (verdict) {
    case "passed":
      return "No regression";
    case "regressed":
      return `Regression in ${named("regressed")}`;
    case "wrong-answer":
      return "Wrong answer";
    case "unfinished":
      return "The comparison did not finish";
    case "inconclusive":
      return `Inconclusive${named("undecided") && ` on ${named("undecided")}`}`;
  }
}

export function tally({ changes, pairs }: Comparison): string {
  const gated = changes.filter(({ limit }) => limit !== null);
  const exact = gated.filter(({ isExact }) => isExact);
  const unchanged = exact.filter(({ base, head }) => base === head).length;
  const source = pairs === null ? "" : `, from ${plural(pairs, "pair")} of processes`;
  const timings = plural(gated.length - exact.length, "timing");
  return `Gated: ${plural(exact.length, "exact count")} (${countText(unchanged)} unchanged) and ${timings}${source}.`;
}

function changeText({ base, head, change }: Change): string {
  if (change !== null) return percent(change);
  return base === 0 && head !== null ? "from 0" : "";
}

/** However small an exact change is, it never reads as none. */
export function percent(share: number): string {
  const size = Math.abs(share * 100);
  if (size === 0) return "0%";
  if (size > LARGEST_PERCENT) return `over +${countText(LARGEST_PERCENT)}%`;
  const digits = size < 0.05 ? size.toPrecision(1) : size.toFixed(1);
  return `${share < 0 ? "-" : "+"}${digits}%`;
}

function amount(value: number | null, { unit, isExact }: Change): string {
  if (value === null) return "no data";
  if (unit === "us" || unit === "ms")
    return formatMicroseconds(unit === "ms" ? value * 1000 : value);
  if (unit === "ratio") return `${Number(value.toPrecision(4))}×`;
  if (unit.endsWith("/s")) return `${formatCount(value)}/s`;
  if (isExact) return countText(value);
  return unit === "bytes" ? formatBytes(value) : formatCount(value);
}
