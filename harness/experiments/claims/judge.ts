// Holds claims against a run's trials: from each number and threshold to a verdict, the sentence that
// says why, and the data of the charts. This is what a run stores and its report shows.

import { formatAmount, formatFound, formatThreshold } from "../../../results/claim-text.ts";
import type {
  Amount,
  ClaimChart,
  ClaimFinding,
  ClaimPart,
  ClaimResult,
  Claims,
  Verdict,
} from "../../../results/claims.ts";
import type { PhaseMark, Run } from "../../../results/run.ts";
import { SIMULATION_MARGIN, verdictOf } from "../../../results/statistics.ts";
import type { Chart, Claim, Note, Part } from "./claim.ts";
import { type Evidence, evidenceOf, observerOf, workloadOf } from "./evidence.ts";
import { type Setting, settingOf } from "./benchmark.ts";
import type { Quantity } from "./quantity.ts";
import { CLAIMS } from "./registry.ts";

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

/** Each claim comes with the command that repeats it alone. */
export function judgeClaims(
  run: Run,
  claims: readonly (Claim & { command: string })[],
  { devices, isQuick, hasBroker }: Omit<Claims, "results">,
): Claims {
  const evidence = devices.map(({ name, isSimulated }) =>
    evidenceOf(settingOf({ isQuick, isSimulated, hasBroker }), observerOf(run, name)),
  );
  const results = claims.map((claim): ClaimResult => {
    const { id, kind = "claim", title, statement, experiment, reason, command } = claim;
    const findings = devices.map(({ name }, at) => findingOf(run, claim, evidence[at]!, name));
    return { id, kind, title, statement, experiment, reason, command, findings };
  });
  return { isQuick, hasBroker, devices, results };
}

/** A run that was killed has trials that its verdicts have not seen. A claim that we do not know stays as stored. */
export function withVerdictsRenewed(run: Run): Run {
  const { claims } = run;
  if (claims === undefined || run.status !== "running") return run;
  const known = claims.results.flatMap(({ id, command }) =>
    CLAIMS.filter((claim) => claim.id === id).map((claim) => ({ ...claim, command })),
  );
  const renewed = judgeClaims(run, known, claims).results;
  const results = claims.results.map((old) => renewed.find(({ id }) => id === old.id) ?? old);
  return { ...run, claims: { ...claims, results } };
}

function findingOf(run: Run, claim: Claim, found: Evidence, device: string): ClaimFinding {
  const { isSimulated } = found;
  const { parts, notes = [], charts } = claim.examine(found);
  const workloads = new Set<string>();
  /** Null unless every trial behind the value was planned. */
  const workloadBehind = ({ queries }: Quantity) => {
    const names = queries.map((arm) => workloadOf(run, arm, device));
    if (!names.every((name) => name !== null)) return null;
    for (const name of names) workloads.add(name);
    return names[0]!;
  };
  const applying = [...parts, ...notes].filter((each) => whyNotApplicable(each, found) === null);
  for (const { value } of applying) workloadBehind(value);
  const judged = parts.map((part) => judgePart(part, found));
  const drawn = charts
    .filter((chart) => isShownOn(chart, isSimulated))
    .map((chart) => chartOf(chart, workloadBehind))
    .filter(({ series }) => series.some(({ values }) => values.some((value) => value?.found)));
  return {
    device,
    verdict: overallVerdict(judged),
    parts: judged,
    notes: notes
      .filter((note) => applying.includes(note) && note.value.amount)
      .map(({ measure, value }) => ({ measure, result: resultOf(value) })),
    charts: drawn,
    workloads: [...workloads],
  };
}

/** Whether a chart is drawn for this kind of device. */
export function isShownOn({ only }: Chart, isSimulated: boolean): boolean {
  return only === undefined || (only === "simulated") === isSimulated;
}

function chartOf(chart: Chart, workloadBehind: (value: Quantity) => string | null): ClaimChart {
  const { kind, title, caption = "", better = null, valueTitle = "", stepTitle = "" } = chart;
  const steps = (chart.steps ?? [""]).map((step, index) => ({
    ...(typeof step === "string" ? { label: step, at: index } : step),
    unit: chart.series.map(({ values }) => values[index]).find(Boolean)?.unit ?? "count",
  }));
  const series = chart.series.map(({ label = null, values }) => ({
    label,
    values: values.map((value) => {
      const workload = value && workloadBehind(value);
      if (!workload) return null;
      const { engine, phase, ...first } = value.queries[0]!;
      const metric = value.queries.length === 1 && "metric" in first ? first.metric : null;
      // Without I/O, a simulated time is only the fixed cost that the model gives every operation.
      const found = value.observed.marks.includes("little-io") ? null : value.amount;
      return { workload, engine, phase, metric, found };
    }),
  }));
  const wasRun = (_: unknown, step: number) => series.some(({ values }) => values[step]);
  const ran = series
    .filter(({ values }) => values.some(Boolean))
    .map(({ label, values }) => ({ label, values: values.filter(wasRun) }));
  return {
    kind,
    title,
    caption,
    better,
    valueTitle,
    stepTitle,
    steps: steps.filter(wasRun),
    series: ran,
  };
}

/** Null if it applies. */
export function whyNotApplicable(
  { only, value }: Note,
  { isSimulated, hasBroker }: Setting,
): string | null {
  const wants = new Set(value.queries.map(({ benchmark }) => benchmark.wants));
  if (wants.has("broker") && !hasBroker) return NOT_APPLICABLE.noBroker;
  if (wants.has("broker") && isSimulated) return NOT_APPLICABLE.broker;
  if (wants.has("simulation") && !isSimulated) return NOT_APPLICABLE.cluster;
  if (isSimulated && (only === "real" || wants.has("processor"))) return NOT_APPLICABLE.real;
  if (!isSimulated && only === "simulated") return NOT_APPLICABLE.simulated;
  return value.observed.marks.includes("little-io") ? NOT_APPLICABLE.littleIo : null;
}

export function judgePart(part: Part, setting: Setting): ClaimPart {
  const { statement, measure, threshold, value } = part;
  const common = { statement, measure, threshold, unit: value.unit };
  const objection = whyNotApplicable(part, setting);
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

function resultOf(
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
