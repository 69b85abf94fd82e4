// A workload's numbers: a column for each engine, and a group of rows for each phase.

import { METRIC_NAMES, type Metric } from "../../results/metrics.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import type { StyledEngine } from "../engine-style.ts";
import {
  absence,
  formatInterval,
  formatValue,
  hasData,
  type Measure,
  metricName,
  rateUnit,
  read,
} from "../measure.ts";
import { MARK_LABELS } from "../verdicts/caveats.ts";
import { contestsIn, leadingOperations } from "../verdicts/contest.ts";
import { engineName } from "./engine-name.ts";
import { type Html, html } from "./html.ts";

const KEY_METRICS: Metric[] = [
  "throughput",
  "throughput_durable",
  "throughput_with_pipe",
  "latency_p50",
  "latency_p99",
];

/** The numbers that rank the engines, and all the others folded away beneath them. */
export function numberTables(phases: PhaseSummary[], engines: readonly StyledEngine[]): Html {
  const measures = phases.map(measuresIn);
  const key = measures.map((group) => group.filter(isKey));
  const rest = measures.map((group) => group.filter((measure) => !isKey(measure)));
  return html`${table(key, engines)}
<details><summary>All other numbers</summary>${table(rest, engines)}</details>`;
}

function measuresIn(summary: PhaseSummary): Measure[] {
  return [...summary.operations, null]
    .flatMap((operation) => METRIC_NAMES.map((metric) => ({ summary, operation, metric })))
    .filter(({ operation, metric }) =>
      summary.engines.some((engine) => summary.source(engine, operation, metric) !== null),
    )
    .filter(hasData);
}

function isKey({ summary, operation, metric }: Measure): boolean {
  const ranks = contestsIn(summary).some(
    (contest) => contest.operation === operation && contest.metric === metric,
  );
  if (ranks || operation === null || operation === "open") return ranks;
  return leadingOperations(summary).includes(operation) && KEY_METRICS.includes(metric);
}

function table(groups: Measure[][], engines: readonly StyledEngine[]): Html {
  const heads = engines.map(
    (engine) => html`<th scope="col">${engineName(engine)}${engine.terms.map(small)}</th>`,
  );
  return html`<div class="scroll" tabindex="0"><table style="--engines: ${engines.length}">
<thead><tr><td></td>${heads}</tr></thead>
${groups.map((measures) => measures.length > 0 && rowGroup(measures, engines))}
</table></div>`;
}

function rowGroup(measures: Measure[], engines: readonly StyledEngine[]): Html {
  const { summary } = measures[0]!;
  const marks = engines.map(({ id }) => summary.marks(id).map((mark) => MARK_LABELS[mark]));
  const { name, load } = summary.phase;
  const note = load === "search" && small("each engine at its own rate");
  const cells = marks.map((labels) => html`<td>${labels.join(", ")}</td>`);
  return html`<tbody>
<tr class="phase"><th scope="rowgroup">${name}${note}</th>${cells}</tr>
${measures.map((measure) => row(measure, engines))}</tbody>`;
}

function row(measure: Measure, engines: readonly StyledEngine[]): Html {
  const { summary, operation, metric } = measure;
  const readings = engines.map(({ id }) => read(measure, id));
  const sources = [...new Set(readings.flatMap((reading) => reading?.source ?? []))];
  const format = (value: number) => formatValue(measure, value);
  const cells = readings.map((reading, index) => {
    if (reading === null)
      return html`<td class="none">${absence(measure, engines[index]!.id)}</td>`;
    const notes = [formatInterval(reading, format), sources.length > 1 ? reading.source : null];
    return html`<td>${format(reading.value)}${notes.map(small)}</td>`;
  });
  const subject = operation === null || operation === summary.phase.name ? "" : `${operation} `;
  const note = [rateUnit(measure), sources.join(" or ")].filter(Boolean).join(", ");
  return html`<tr><th scope="row">${subject}${metricName(metric)} <span>${note}</span></th>${cells}</tr>\n`;
}

function small(text: string | null): Html | null {
  return text === null ? null : html`<small>${text}</small>`;
}
