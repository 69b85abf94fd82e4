// Holds claims against a run's trials, and gives what is stored and reported.

import type { ClaimChart, ClaimFinding, ClaimResult, Claims } from "../../../results/claims.ts";
import type { Run } from "../../../results/run.ts";
import { Answers } from "./answers.ts";
import type { Chart, Claim } from "./claim.ts";
import { Evidence } from "./evidence.ts";
import type { Quantity } from "./quantity.ts";
import { judgePart, overallVerdict, resultOf, whyNotApplicable } from "./verdict.ts";

interface Hearing extends Omit<Claims, "results"> {
  claims: readonly { claim: Claim; command: string }[];
}

export function judgeClaims(run: Run, { claims, devices, isQuick, hasBroker }: Hearing): Claims {
  const answers = new Answers(run);
  const results = claims.map(({ claim, command }): ClaimResult => {
    const { id, kind = "claim", title, statement, experiment, reason } = claim;
    const findings = devices.map(({ name, isSimulated }) =>
      findingOf(
        claim,
        new Evidence({ isQuick, isSimulated, hasBroker }, answers.on(name)),
        name,
        answers,
      ),
    );
    return { id, kind, title, statement, experiment, reason, command, findings };
  });
  return { isQuick, hasBroker, devices, results };
}

/** Whether a chart is drawn for this kind of device. */
export function isShownOn({ only }: Chart, isSimulated: boolean): boolean {
  return only === undefined || (only === "simulated") === isSimulated;
}

function findingOf(claim: Claim, found: Evidence, device: string, answers: Answers): ClaimFinding {
  const { isSimulated } = found;
  const { parts, notes = [], charts } = claim.examine(found);
  const workloads = new Set<string>();
  /** Null unless every trial behind the value was planned. */
  const workloadOf = ({ questions }: Quantity) => {
    const names = questions.map((arm) => answers.workloadOf(arm, device));
    if (!names.every((name) => name !== null)) return null;
    for (const name of names) workloads.add(name);
    return names[0]!;
  };
  const applying = [...parts, ...notes].filter((each) => whyNotApplicable(each, found) === null);
  for (const { value } of applying) workloadOf(value);
  const judged = parts.map((part) => judgePart(part, found));
  const drawn = charts
    .filter((chart) => isShownOn(chart, isSimulated))
    .map((chart) => chartOf(chart, workloadOf))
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

function chartOf(chart: Chart, workloadOf: (value: Quantity) => string | null): ClaimChart {
  const { kind, title, caption = "", better = null, valueTitle = "", stepTitle = "" } = chart;
  const steps = (chart.steps ?? [""]).map((step, index) => ({
    ...(typeof step === "string" ? { label: step, at: index } : step),
    unit: chart.series.map(({ values }) => values[index]).find(Boolean)?.unit ?? "count",
  }));
  const series = chart.series.map(({ label = null, values }) => ({
    label,
    values: values.map((value) => {
      const workload = value && workloadOf(value);
      if (!workload) return null;
      const { engine, phase, ...first } = value.questions[0]!;
      const metric = value.questions.length === 1 && "metric" in first ? first.metric : null;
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
