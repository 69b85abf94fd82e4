// A claim's numbers and verdicts in words, the same in the terminal and in the report.

import type { Amount, ClaimFinding, Threshold, Unit, Verdict } from "./claims.ts";
import {
  formatBandwidth,
  formatBytes,
  formatCount,
  formatMicroseconds,
  formatRatio,
  formatShare,
} from "./format.ts";

const LONG_TIMES = [
  [2 * 86_400_000, 86_400_000, "days"],
  [2 * 3_600_000, 3_600_000, "h"],
  [2 * 60_000, 60_000, "min"],
] as const;

/** A rate of records or lookups comes without its unit, which an axis or a sentence gives once. */
export function formatBare(value: number, unit: Unit): string {
  switch (unit) {
    case "ratio":
      return formatRatio(value);
    case "slope":
      return `size^${(Math.round(100 * value) / 100).toFixed(2)}`;
    case "share":
      return formatShare(value);
    case "bytes":
      return formatBytes(value);
    case "bytes/s":
      return formatBandwidth(value);
    case "us":
      return value > 0 && value < 1 ? `${formatCount(value * 1000)} ns` : formatMicroseconds(value);
    case "ms": {
      const long = LONG_TIMES.find(([fromMs]) => value >= fromMs);
      return long ? `${formatCount(value / long[1])} ${long[2]}` : formatBare(value * 1000, "us");
    }
    default:
      return formatCount(value);
  }
}

export function formatAmount(value: number, unit: Unit): string {
  const isRate = unit === "records/s" || unit === "lookups/s";
  return formatBare(value, unit) + (isRate ? ` ${unit}` : "");
}

/** "2.1× (95%: 1.8× to 2.4×)", or "2.1× (counted)". */
export function formatFound({ value, interval, source }: Amount, unit: Unit): string {
  const range =
    interval && `${formatBare(interval.low, unit)} to ${formatBare(interval.high, unit)}`;
  const isSpread = source === "measured" && interval !== null && interval.low < interval.high;
  return `${formatAmount(value, unit)} (${isSpread ? `95%: ${range}` : source})`;
}

export function formatThreshold({ direction, value }: Threshold, unit: Unit): string {
  return `${direction.replace("-", " ")} ${formatAmount(value, unit)}`;
}

export function verdictWords(verdict: Verdict): string {
  return verdict === "not-applicable" ? "not tested" : verdict;
}

/** The number of each part that has one. Those that stand in a claim's way say so. */
export function partLabels({ parts }: Pick<ClaimFinding, "parts">): string[] {
  const judged = parts.filter(({ found }) => found !== null);
  const isMixed = new Set(judged.map(({ verdict }) => verdict)).size > 1;
  return judged.map(({ label, found, unit, verdict }) => {
    const text = label ?? formatAmount(found!.value, unit);
    return isMixed && verdict !== "holds" ? `${text} (${verdict})` : text;
  });
}
