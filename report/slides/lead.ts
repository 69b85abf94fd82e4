// The finding of a slide that compares engines: which two to set against each other, how far apart
// they are on each device, and the title that says so. A lead is clear by the rule of the report.

import { formatRatio } from "../../results/format.ts";
import type { RunEngine } from "../../results/run.ts";
import { type Estimate, marginOn, verdictOf } from "../../results/statistics.ts";
import { formatInterval, formatWithUnit, type Measure, read } from "../measure.ts";
import { list } from "../prose.ts";
import { asSentence, LOG, onDevice, theName } from "./names.ts";
import type { Ratio } from "./shapes.ts";

/** However sure it is, a ratio below this is written as 1×. */
const LEAST_LEAD = 1.005;

/** One number, on each device that a slide shows. */
export interface Contest {
  measures: readonly Measure[];
  engines: readonly RunEngine[];
  isHigherBetter: boolean;
  /** Such as "appends", to follow "in". */
  topic: string;
  /** That `better` leads `worse` by `times`. */
  says: (better: string, times: string, worse: string) => string;
  /** Whether an engine's number may be compared at all. */
  takesPart?: (measure: Measure, engine: RunEngine) => boolean;
  /** Of the engines with a clear lead, the one that has most of this is the subject. */
  standing?: (engine: RunEngine) => number;
}

/** How many times better one engine did than another, on one device. */
export interface Gap extends Estimate {
  outcome: "ahead" | "behind" | "unclear";
}

export interface Lead {
  better: RunEngine;
  worse: RunEngine;
  /** One for each measure. Null where either engine has no number, or a zero. */
  gaps: (Gap | null)[];
}

/** Null unless two engines can be compared. Where no lead is clear, it is the widest gap. */
export function leadOf(contest: Contest): Lead | null {
  const { engines, measures, standing = () => 0 } = contest;
  const leads = engines
    .flatMap((better) =>
      engines.filter((worse) => worse !== better).map((worse) => ({ better, worse })),
    )
    .map((pair) => ({ ...pair, gaps: measures.map((measure) => gapOf(contest, measure, pair)) }))
    .filter(({ gaps }) => gaps.some((gap) => gap !== null && gap.value >= 1));
  // In order of weight. The lecture is about the log, and about designs before their variants.
  const merits = ({ better, worse, gaps }: Lead) => {
    const clearCount = gaps.filter((gap) => gap?.outcome === "ahead").length;
    return [
      Math.sign(clearCount),
      standing(better),
      Number(better.id === LOG || worse.id === LOG),
      clearCount,
      Number(worse.id === worse.design),
      gaps.reduce((product, gap) => product * (gap?.value ?? 1), 1),
    ];
  };
  const byMerit = (left: Lead, right: Lead) =>
    merits(right)
      .map((merit, at) => merit - merits(left)[at]!)
      .find(Boolean) ?? 0;
  return leads.sort(byMerit)[0] ?? null;
}

function gapOf(
  contest: Contest,
  measure: Measure,
  { better, worse }: Omit<Lead, "gaps">,
): Gap | null {
  const { summary, operation, metric } = measure;
  const [above, below] = contest.isHigherBetter ? [better, worse] : [worse, better];
  const [high, low] = [read(measure, above.id), read(measure, below.id)];
  const takesPart = [better, worse].every((one) => contest.takesPart?.(measure, one) ?? true);
  if (!takesPart || !high?.value || !low?.value) return null;
  // Of the numbers that the slide shows. The pairs of trials say how sure it is.
  const value = high.value / low.value;
  const isCounted = high.source === "counted" && low.source === "counted";
  const interval = isCounted
    ? { low: value, high: value }
    : (summary.ratio(above.id, below.id, operation, metric)?.interval ?? null);
  const margin = Math.max(LEAST_LEAD, isCounted ? 1 : marginOn(summary.workload.device));
  const isAhead =
    value > 1 && verdictOf(interval, { direction: "at-most", value: margin }) === "fails";
  const isBehind =
    value < 1 && verdictOf(interval, { direction: "at-least", value: 1 / margin }) === "fails";
  return {
    value,
    interval,
    trials: high.trials,
    outcome: isAhead ? "ahead" : isBehind ? "behind" : "unclear",
  };
}

export function isClear(lead: Lead | null): boolean {
  return lead?.gaps.some((gap) => gap?.outcome === "ahead") ?? false;
}

/** The larger number over the smaller, as it is written between the two. */
export function ratioOf({ value, outcome }: Gap): Ratio {
  const text = formatRatio(Math.max(value, 1 / value));
  return outcome === "unclear" ? { text, isKey: false, note: "not clear" } : { text, isKey: true };
}

/** With one device, the slide's subtitle names it. */
export function titleOf(contest: Contest, lead: Lead | null): string {
  if (lead === null) return withoutRival(contest);
  const { measures, topic, says } = contest;
  const places = lead.gaps.map((gap, at) => ({
    gap,
    on: onDevice(measures[at]!.summary.workload.device),
  }));
  const ahead = places.flatMap(({ gap, on }) => (gap?.outcome === "ahead" ? { ...gap, on } : []));
  const [first, second] = ahead;
  if (first === undefined) {
    const hasIntervals = lead.gaps.some((gap) => gap?.interval);
    return hasIntervals
      ? `No design is clearly ahead in ${topic}`
      : `One trial cannot tell which design is ahead in ${topic}`;
  }
  const sentence = (times: string) =>
    asSentence(says(theName(lead.better), times, theName(lead.worse)));
  if (places.length === 1) return sentence(formatRatio(first.value));
  if (places.length > 2 && second !== undefined) {
    const values = ahead.map(({ value }) => value);
    const ends = new Set([Math.min(...values), Math.max(...values)].map(formatRatio));
    const share = ahead.length === places.length ? "all" : `${ahead.length} of`;
    return `${sentence([...ends].join(" to "))}, on ${share} ${places.length} devices`;
  }
  const opening = `${sentence(formatRatio(first.value))} ${first.on}`;
  if (second !== undefined) return `${opening}, and ${formatRatio(second.value)} ${second.on}`;
  const others = places.filter(({ on }) => on !== first.on);
  const having = (outcome: Gap["outcome"]) =>
    others.filter(({ gap }) => gap?.outcome === outcome).map(({ on }) => on);
  if (having("behind").length > 0)
    return `${opening}, but the lead turns ${list(having("behind"))}`;
  if (having("unclear").length === 0) return opening;
  return `${opening}; ${others.length > 1 ? "elsewhere" : others[0]!.on} the gap is not clear`;
}

function withoutRival({ measures, engines, topic }: Contest): string {
  const readings = engines.flatMap((engine) =>
    measures.flatMap((measure) => {
      const reading = read(measure, engine.id);
      const on = measures.length > 1 ? ` ${onDevice(measure.summary.workload.device)}` : "";
      return reading === null ? [] : { engine, text: formatWithUnit(measure, reading.value) + on };
    }),
  );
  if (new Set(readings.map(({ engine }) => engine)).size !== 1)
    return `The designs cannot be ranked in ${topic}`;
  return `In ${topic}, ${theName(readings[0]!.engine)} comes to ${list(readings.map(({ text }) => text))}`;
}

/** How sure each ratio is. */
export function leadNotes({ measures }: Contest, lead: Lead | null): string[] {
  if (lead === null) return [];
  return lead.gaps.flatMap((gap, at) => {
    if (gap === null) return [];
    const { device } = measures[at]!.summary.workload;
    const interval = formatInterval(gap, formatRatio);

    const amount =
      formatRatio(gap.value) + (interval === null ? "" : ` (95% interval ${interval})`);
    const note = `The lead of ${theName(lead.better)} over ${theName(lead.worse)} ${onDevice(device)} is ${amount}.`;
    return gap.outcome === "unclear" ? `${note} ${doubtOf(gap)}` : note;
  });
}

function doubtOf({ value, interval }: Gap): string {
  if (interval === null) return "One trial gives no interval.";
  if (Math.max(value, 1 / value) <= LEAST_LEAD) return "That is a tie.";
  if (interval.low === interval.high) return "That is within the model's error.";
  return "These trials cannot tell the two apart; more may.";
}
