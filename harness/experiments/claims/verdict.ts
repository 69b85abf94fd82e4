// From a number and a threshold to a verdict, and the sentence that says why.

import { formatAmount, formatFound, formatThreshold } from "../../../results/claim-text.ts";
import type { Amount, ClaimPart, Verdict } from "../../../results/claims.ts";
import type { PhaseMark } from "../../../results/run.ts";
import { SIMULATION_MARGIN, verdictOf } from "../../../results/statistics.ts";
import type { Note, Part } from "./claim.ts";
import type { Circumstances } from "./experiment.ts";
import type { Quantity } from "./quantity.ts";

const NOT_APPLICABLE = {
  real: "this is about processor time, which a simulated device leaves out.",
  simulated: "a real disk does not tell where its head goes; a simulated one does.",
  noBroker: "this part was not run. It needs a RabbitMQ, named with --amqp URL.",
  broker: "a real broker uses its own disk.",
  cluster: "a cluster's brokers are simulated, and so must their devices be.",
  littleIo: "nearly no I/O was needed, and a simulated device leaves out processor time.",
};

const SPOILERS: Partial<Record<PhaseMark, string>> = {
  "cold-unconfirmed": "the kernel did not confirm that the cache was cold",
  "cut-short": "time ran out before the work was done",
  "disk-budget": "the disk was about to fill",
};

/** Null if it applies. */
export function whyNotApplicable(
  { only, value }: Note,
  { isSimulated, hasBroker }: Circumstances,
): string | null {
  const wants = new Set(value.questions.map(({ experiment }) => experiment.wants));
  if (wants.has("broker") && !hasBroker) return NOT_APPLICABLE.noBroker;
  if (wants.has("broker") && isSimulated) return NOT_APPLICABLE.broker;
  if (wants.has("simulation") && !isSimulated) return NOT_APPLICABLE.cluster;
  if (isSimulated && (only === "real" || wants.has("processor"))) return NOT_APPLICABLE.real;
  if (!isSimulated && only === "simulated") return NOT_APPLICABLE.simulated;
  return value.observed.marks.includes("little-io") ? NOT_APPLICABLE.littleIo : null;
}

export function judgePart(part: Part, circumstances: Circumstances): ClaimPart {
  const { statement, measure, threshold, value } = part;
  const common = { statement, measure, threshold, unit: value.unit };
  const objection = whyNotApplicable(part, circumstances);
  if (objection !== null) {
    return {
      ...common,
      verdict: "not-applicable",
      found: null,
      result: objection,
      sentence: `${measure}: ${objection}`,
    };
  }
  const found = value.amount;
  const spoiler = value.observed.marks.map((mark) => SPOILERS[mark]).find(Boolean);
  const verdict =
    found === null || spoiler !== undefined ? "inconclusive" : verdictOf(rangeOf(found), threshold);
  const doubt = verdict === "inconclusive" && found !== null ? (spoiler ?? doubtOf(found)) : null;
  const result = resultOf(value, doubt);
  const sentence = `${measure}: ${result} The claim needs ${formatThreshold(threshold, value.unit)}.`;
  return { ...common, verdict, found, result, sentence };
}

/** A claim is as true as its weakest part. */
export function overallVerdict(parts: readonly ClaimPart[]): Verdict {
  const has = (verdict: Verdict) => parts.some((part) => part.verdict === verdict);
  return (["fails", "inconclusive", "holds"] as const).find(has) ?? "not-applicable";
}

export function resultOf(
  { amount, unit, observed, sides }: Quantity,
  doubt: string | null = null,
): string {
  if (amount === null) return `no data (${observed.absence ?? "no trial gave it"}).`;
  const [above, below] = (sides ?? []).map(
    (side) => side.amount && formatAmount(side.amount.value, side.unit),
  );
  // A ratio of percentiles is taken trial by trial, and so is not quite that of the merged ones.
  const isMerged = sides?.[0].observed.merged !== undefined && amount.trials > 1;
  const origin =
    above && below
      ? `, ${isMerged ? "and over all trials" : "from"} ${above} against ${below}`
      : "";
  return `${formatFound(amount, unit)}${origin}${doubt === null ? "" : `; ${doubt}`}.`;
}

function rangeOf({ value, interval, source }: Amount): Amount["interval"] {
  if (source === "measured") return interval;
  const margin = source === "simulated" ? SIMULATION_MARGIN : 1;
  return { low: (interval?.low ?? value) / margin, high: (interval?.high ?? value) * margin };
}

/** Null where the interval shows it. */
function doubtOf({ source, interval }: Amount): string | null {
  if (source === "simulated") return "that is too near the threshold for a model to decide";
  return interval === null ? "one trial gives no interval" : null;
}
