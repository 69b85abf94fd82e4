// Holds claims against a run's trials: from each number and threshold to a verdict, the sentence that
// says why, and the data of the charts. This is what a run stores and its report shows.

import { formatAmount, formatFound, formatThreshold } from "../../../results/claim-text.ts";
import type {
  Amount,
  ClaimCause,
  ClaimChart,
  ClaimFinding,
  ClaimPart,
  ClaimResult,
  Claims,
  Unit,
  Verdict,
} from "../../../results/claims.ts";
import { summarize } from "../../../results/phase-summary.ts";
import type { PhaseMark, Run } from "../../../results/run.ts";
import { marginOn, verdictOf } from "../../../results/statistics.ts";
import type { Cause, Chart, Claim, Note, Part } from "./claim.ts";
import { type Evidence, evidenceOf, observerOf, workloadOf } from "./evidence.ts";
import { isShrunk, serverOf, type Setting, settingOf } from "./benchmark.ts";
import type { Quantity } from "./quantity.ts";
import { CLAIMS } from "./registry.ts";

/** A quick run's stores are so small that a number decides only if it is this far from its threshold. */
const QUICK_MARGIN = 2;
/** A cause stands if its control turns the verdict, or takes away this share of a ratio's logarithm. */
const LEAST_SHARE_GONE = 2 / 3;

const NOT_APPLICABLE = {
  real: "only a real machine can show this.",
  simulated: "only a simulated device can show this.",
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
  { devices, isQuick, hasBroker, scale = 1, servers = [] }: Omit<Claims, "results">,
): Claims {
  const summaries = summarize(run);
  const evidence = devices.map(({ name, isSimulated, isSpinning = false }) => {
    const { cores } = run.machine;
    const setting = settingOf({
      isQuick,
      scale,
      servers,
      hasBroker,
      cores,
      isSimulated,
      isSpinning,
    });
    const device = run.workloads.find((workload) => workload.device.name === name)?.device;
    return evidenceOf(setting, observerOf(run, summaries, name), device && marginOn(device));
  });
  const results = claims.map((claim): ClaimResult => {
    const { id, kind = "claim", title, experiment, command } = claim;
    const findings = devices.map(({ name }, at) => findingOf(run, claim, evidence[at]!, name));
    return { id, kind, title, statement: `${title}.`, experiment, command, findings };
  });
  return { isQuick, hasBroker, scale, servers, devices, results };
}

/**
 * A run that was killed has trials that its verdicts have not seen. A claim that we do not know stays as
 * stored, and so do those of format 1, whose experiments were others.
 */
export function withVerdictsRenewed(run: Run): Run {
  const { claims } = run;
  if (claims?.scale === undefined || run.status !== "running") return run;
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
    causes: parts.flatMap((part, at) =>
      controlsOf(part, found)
        .filter(({ when = "holds" }) => when === judged[at]!.verdict)
        .map((cause) => judgeCause(cause, part)),
    ),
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
      return { workload, engine, phase, metric, found: value.amount };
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

/** Null if it applies, and can be tested. */
export function whyNotApplicable(note: Omit<Note, "measure">, setting: Setting): string | null {
  const server = missingServer(note.value, setting);
  const remedy = setting.isQuick ? "a quick run starts no server" : `run "loglab setup ${server}"`;
  return whyNotHere(note, setting) ?? (server && `it needs ${server}; ${remedy}.`);
}

function whyNotHere({ only, unless, value }: Omit<Note, "measure">, { isSimulated }: Setting) {
  const wants = new Set(value.queries.map(({ benchmark }) => benchmark.wants));
  const needsMachine = only === "real" || wants.has("machine") || value.queries.some(serverOf);
  if (isSimulated && needsMachine) return NOT_APPLICABLE.real;
  if (!isSimulated && (only === "simulated" || wants.has("simulation")))
    return NOT_APPLICABLE.simulated;
  return unless || null;
}

function missingServer({ queries }: Quantity, { servers }: Setting): string | null {
  return queries.map(serverOf).find((name) => name !== null && !servers.includes(name)) ?? null;
}

/** The causes whose controls can run here. */
export function controlsOf({ causes = [] }: Part, setting: Setting): Cause[] {
  return causes.filter(
    (cause) => whyNotApplicable({ ...cause, value: cause.control }, setting) === null,
  );
}

export function judgePart(part: Part, evidence: Evidence): ClaimPart {
  const { statement, measure, threshold, value, label = "N", headline } = part;
  const common = { statement, measure, threshold, unit: value.unit };
  const objection = whyNotApplicable(part, evidence);
  if (objection !== null) {
    return {
      ...common,
      verdict: "not-applicable",
      found: null,
      result: objection,
      sentence: `${measure}: ${objection}`,
      ...(whyNotHere(part, evidence) === null && { isUntested: true }),
    };
  }
  const found = value.amount;
  const spoiler = value.observed.marks.map((mark) => SPOILERS[mark]).find(Boolean);
  const isSmall = value.queries.some(({ benchmark }) => isShrunk(benchmark, evidence));
  const margin =
    (found?.source === "simulated" ? evidence.margin : 1) * (isSmall ? QUICK_MARGIN : 1);
  const verdict =
    found === null || spoiler !== undefined
      ? "inconclusive"
      : verdictOf(rangeOf(found, value.unit, margin), threshold);
  const doubt = verdict === "inconclusive" && found ? (spoiler ?? doubtOf(found, isSmall)) : null;
  const result = resultOf(value, doubt);
  const sentence = `${measure}: ${result} The claim needs ${formatThreshold(threshold, value.unit)}.`;
  const filled = (text: string) => text.replace(/\bN\b/, formatAmount(found!.value, value.unit));
  return {
    ...{ ...common, verdict, found, result, sentence },
    ...(found && { label: filled(label) }),
    ...(headline !== undefined && verdict === "holds" && { headline: filled(headline) }),
  };
}

export function judgeCause(
  { when, words, explanation, without, control }: Cause,
  { value, threshold }: Part,
): ClaimCause {
  const explains = when ?? "holds";
  const [effect, left] = [value.amount!, control.amount];
  if (left === null) {
    return {
      explains,
      words,
      explanation,
      control: `${without}: ${resultOf(control)}`,
      isSupported: false,
    };
  }
  const sideOf = (at: number) => verdictOf({ low: at, high: at }, threshold);
  const turns = sideOf(left.value) !== sideOf(effect.value);
  const isGain =
    value.unit === "ratio" && threshold.direction === "at-least" && threshold.value > 1;
  const isMostlyGone =
    isGain &&
    sideOf(effect.value) === "holds" &&
    Math.log(left.value) <= (1 - LEAST_SHARE_GONE) * Math.log(effect.value);
  const [before, after] = [rangeOf(effect, value.unit, 1), rangeOf(left, control.unit, 1)];
  const differs = !!before && !!after && (before.high < after.low || before.low > after.high);
  const change = `${formatAmount(effect.value, value.unit)} becomes ${formatFound(left, control.unit)}`;
  const isSupported = (turns || isMostlyGone) && differs;
  return { explains, words, explanation, control: `${without}, ${change}.`, isSupported };
}

/** A claim is as true as its weakest part, and does not hold while one is untested. */
export function overallVerdict(parts: readonly ClaimPart[]): Verdict {
  const has = (verdict: Verdict) => parts.some((part) => part.verdict === verdict);
  const verdict = (["fails", "inconclusive", "holds"] as const).find(has) ?? "not-applicable";
  return verdict === "holds" && parts.some(({ isUntested }) => isUntested)
    ? "not-applicable"
    : verdict;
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

/** Where the truth may lie: within the interval of the trials, widened by a factor. */
function rangeOf(
  { value, interval, source }: Amount,
  unit: Unit,
  margin: number,
): Amount["interval"] {
  if (source === "measured" && interval === null) return null;
  const { low, high } = interval ?? { low: value, high: value };
  // The error is taken to build up over a tenfold size.
  if (unit === "slope") return { low: low - Math.log10(margin), high: high + Math.log10(margin) };
  return { low: low / margin, high: high * margin };
}

/** Null where the interval shows it. */
function doubtOf({ source, interval }: Amount, isSmall: boolean): string | null {
  if (source === "measured" && interval === null) return "one trial gives no interval";
  if (isSmall) return "a quick run's stores are too small to decide that";
  return source === "simulated" ? "that is within the model's error of the threshold" : null;
}
