// One workload: what it did, each phase in figures, what it cost, and its numbers.

import { formatCount } from "../../results/format.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import { REOPEN_PHASE } from "../../results/run.ts";
import { costFigures } from "../charts/cost-figures.ts";
import { phaseFigures } from "../charts/phase-figures.ts";
import type { StyledEngine } from "../engine-style.ts";
import type { WorkloadFindings } from "../findings.ts";
import { figureGroup } from "./figure-group.ts";
import { type Html, html } from "./html.ts";
import { numberTables } from "./table.ts";

export async function workloadSection(
  { workload, phases }: WorkloadFindings,
  number: number,
  engines: readonly StyledEngine[],
): Promise<Html> {
  const hasResults = phases.some((summary) => summary.engines.length > 0);
  const lines = (texts: string[]) => texts.map((text) => html`<li>${text}</li>`);
  const scaled = workload.scaled.map((line) => `Scaled by --duration: ${line}`);
  const { name: device, simulation } = workload.device;
  const simulated = simulation
    ? [`Simulated device ${device}:`, ...simulation.summary.map((line) => `    ${line}`)]
    : [];
  const nothing = html`<p class="none">No data: no trial of this workload finished.</p>`;
  return html`<section id="workload-${number}">
<h2><span>Workload</span> ${workload.name}</h2>
<p>${workload.description}</p>
<ul class="understood">${lines(workload.summary)}${lines(scaled)}${lines(simulated)}</ul>
${hasResults ? await results(phases, engines) : nothing}
</section>`;
}

async function results(phases: PhaseSummary[], engines: readonly StyledEngine[]): Promise<Html> {
  const groups = phases
    .filter(({ phase }) => phase.name !== REOPEN_PHASE)
    .map((summary) =>
      figureGroup(summary.phase.name, loadOf(summary), phaseFigures(summary, engines)),
    );
  groups.push(
    figureGroup("Costs", "amplification, memory and reopening", costFigures(phases, engines)),
  );
  return html`<p class="note hint">Point at a mark for its numbers.
Click an engine in a legend to single it out; shift-click adds another.</p>
${await Promise.all(groups)}
<h3>Numbers <span>with 95% intervals beneath</span></h3>
${numberTables(phases, engines)}`;
}

function loadOf({ phase: { load, rate, cache } }: PhaseSummary): string {
  const loads = {
    "flat-out": "flat out",
    "fixed-rate": rate === null ? "at a fixed rate" : `at ${formatCount(rate)} records/s`,
    search: "a search for the highest sustainable rate",
  };
  return cache === "as-is" ? loads[load] : `${loads[load]}, ${cache} cache`;
}
