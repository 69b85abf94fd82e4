// A comparison in words and figures, the same in every format that people read.

import type { Change, Comparison, Failure } from "../../results/comparison/comparison.ts";
import { formatBytes, formatCount, formatMicroseconds, formatWhole } from "../../results/format.ts";
import { grouped } from "../../results/grouped.ts";
import { counted, list } from "../prose.ts";

const MOST_NAMED_IN_HEADLINE = 3;
/** The interval from two trials can reach twenty digits. */
const LARGEST_PERCENT = 10_000;

/** By a title, which names the engine too where there are several. */
export function byWorkload(changes: readonly Change[]): Map<string, Change[]> {
  return grouped(changes, ({ workload, engine }) =>
    engine === null ? workload : `${workload}, ${engine}`,
  );
}

export function figuresOf(change: Change) {
  const { base, head, interval, isExact, limit } = change;
  const range = interval && `${percent(interval.low)} to ${percent(interval.high)}`;
  return {
    base: amount(base, change),
    head: amount(head, change),
    moved: changeText(change),
    range: range ?? (change.metric === "instructions" ? "counted" : isExact ? "exact" : ""),
    limit: limit === null ? "" : `${Number((limit * 100).toPrecision(6))}%`,
  };
}

export function changeName(change: Change): string {
  return `${change.phase}: ${metricName(change)}`;
}

function metricName({ phase, operation, metric }: Change): string {
  return operation === null || operation === phase ? metric : `${operation} ${metric}`;
}

export function changeSentence(change: Change): string {
  const { base, head, moved, range, limit } = figuresOf(change);
  const details = [moved, range, `limit ${limit}`].filter(Boolean).join(", ");
  return `${metricName(change)} in ${change.phase} went from ${base} to ${head} (${details})`;
}

/** Null unless it is of instructions that regressed. */
export function functionsSentence({ phase, functions = [] }: Change): string | null {
  const named = functions.map(({ name, change }) => `${name} (${percent(change)})`);
  return named.length === 0 ? null : `The instructions of ${phase} grew most in ${list(named)}.`;
}

export function failureSentence({ side, workload, engine, reason }: Failure): string {
  return `The ${side}, ${engine}, failed on ${workload}: ${reason}`;
}

export function headline({ verdict, changes, unchecked = [] }: Comparison): string {
  const named = (wanted: Change["verdict"]) => {
    const names = [
      ...new Set(
        changes
          .filter(
            (each) => each.verdict === wanted && !(wanted === "undecided" && each.canOnlyAlarm),
          )
          .map((each) => each.metric),
      ),
    ];
    const others = names.length - MOST_NAMED_IN_HEADLINE;
    return (
      names.slice(0, MOST_NAMED_IN_HEADLINE).join(", ") + (others > 0 ? ` and ${others} more` : "")
    );
  };
  switch (verdict) {
    case "passed":
      return (
        (named("accepted")
          ? `No regression but the accepted ${named("accepted")}`
          : "No regression") + (unchecked.length > 0 ? ", in what could be checked" : "")
      );
    case "regressed":
      return `Regression in ${named("regressed")}`;
    case "wrong-answer":
      return "Wrong answer";
    case "unfinished":
      return "The comparison did not finish";
    case "inconclusive":
      if (named("undecided")) return `Inconclusive on ${named("undecided")}`;
      return `Inconclusive${unchecked.length > 0 ? ", since not everything could be checked" : ""}`;
  }
}

export function tally({ changes, pairs }: Comparison): string {
  const gated = changes.filter(({ limit }) => limit !== null);
  const exact = gated.filter(({ isExact }) => isExact);
  const unchanged = exact.filter(({ base, head }) => base === head).length;
  const source = pairs === null ? "" : `, from ${counted(pairs, "pair")} of trials`;
  const timings = counted(gated.length - exact.length, "timing");
  return `Gated: ${counted(exact.length, "exact count")} (${formatWhole(unchanged)} unchanged) and ${timings}${source}.`;
}

function changeText({ base, head, change }: Change): string {
  if (change !== null) return percent(change);
  return base === 0 && head !== null ? "from 0" : "";
}

/** However small an exact change is, it never reads as none. */
export function percent(share: number): string {
  const size = Math.abs(share * 100);
  if (size === 0) return "0%";
  if (size > LARGEST_PERCENT) return `over +${formatWhole(LARGEST_PERCENT)}%`;
  const digits = size < 0.05 ? size.toPrecision(1) : size.toFixed(1);
  return `${share < 0 ? "-" : "+"}${digits}%`;
}

function amount(value: number | null, { unit, isExact }: Change): string {
  if (value === null) return "no data";
  if (unit === "us" || unit === "ms")
    return formatMicroseconds(unit === "ms" ? value * 1000 : value);
  if (unit === "ratio") return `${Number(value.toPrecision(4))}×`;
  if (unit.endsWith("/s")) return `${formatCount(value)}/s`;
  if (isExact) return formatWhole(Math.round(value));
  return unit === "bytes" ? formatBytes(value) : formatCount(value);
}
