// The top of the report: what ran, and what was found.

import { formatBytes } from "../../results/format.ts";
import type { Run } from "../../results/run.ts";
import type { StyledEngine } from "../engine-style.ts";
import type { Finding, WorkloadFindings } from "../findings.ts";
import { formatShare } from "../measure.ts";
import { capitalized, counted, list } from "../prose.ts";
import { LEAST_SIMULATED_LEAD } from "../verdicts/contest.ts";
import { engineName } from "./engine-name.ts";
import { type Html, html } from "./html.ts";

const MOST_NAMED_WORKLOADS = 3;

export function reportTitle({ workloads, engines, sweep }: Run): string {
  if (sweep !== null)
    return `${workloads[0]!.baseName} by ${list(sweep.axes.map(({ name }) => name))}`;
  const isShort = workloads.length > 0 && workloads.length <= MOST_NAMED_WORKLOADS;
  const what = isShort
    ? list(workloads.map(({ name }) => name))
    : counted(workloads.length, "workload");
  const contenders = engines.filter((engine) => !engine.isBaseline);
  return `${what} on ${counted(contenders.length || engines.length, "engine")}`;
}

export function header(run: Run, engines: readonly StyledEngine[]): Html {
  const { cpu, cores, memoryBytes, fileSystem } = run.machine;
  const machine = `${cpu}, ${counted(cores, "core")}, ${formatBytes(memoryBytes)}, ${fileSystem}`;
  const repeats = run.workloads.map(({ repeat }) => repeat);
  const [fewest, most] = [Math.min(...repeats), Math.max(0, ...repeats)];
  const trials = `${fewest < most ? `${fewest} to ` : ""}${counted(most, "trial")} ${run.status === "complete" ? "each" : "planned"}`;
  const key = engines.map(
    (engine) => html`<li>${engineName(engine)}${engine.isBaseline && " (baseline)"}</li>`,
  );
  return html`<header>
<p class="brand">loglab <span>how should a message log be stored?</span></p>
<h1>${reportTitle(run)}</h1>
<p class="muted">${run.startedAt.slice(0, 10)} · ${trials} · ${machine}</p>
<ul class="key">${key}</ul>
</header>`;
}

export function findingsSection(
  run: Run,
  found: WorkloadFindings[],
  engines: readonly StyledEngine[],
): Html {
  const blocks = found.map(
    ({ workload, caveats, results, terms }, index) => html`
${found.length > 1 && html`<h3><a href="#workload-${index + 1}">${workload.name}</a></h3>`}
${caveats.length > 0 && html`<div class="caveats">${caveats.map((text) => html`<p>${text}</p>`)}</div>`}
<dl class="findings">${results.map((result) => findingRow(result, engines))}</dl>
${terms.map((text) => html`<p class="note">${text}</p>`)}`,
  );
  const link = html`<a href="#warnings">${counted(run.warnings.length, "warning")}</a>`;
  return html`<section id="findings"><h2>What was found</h2>${blocks}
<p class="note">${winningRules(run).join(" ")}
${run.warnings.length > 0 && html`Before quoting a number, read the ${link}.`}</p>
</section>`;
}

function winningRules({ workloads }: Run): string[] {
  const rules = workloads.map(({ device }) =>
    device.simulation === null
      ? "An engine wins only if the 95% interval of its lead over every other excludes 1×. “No clear difference” means that these trials cannot tell; more may."
      : `A simulation has no noise, so there an engine wins if it leads every other by over ${formatShare(LEAST_SIMULATED_LEAD - 1)}.`,
  );
  return [...new Set(rules)];
}

function findingRow({ topic, text, winner }: Finding, engines: readonly StyledEngine[]): Html {
  const startsWithName = engines.some(({ label }) => text.startsWith(`${label} `));
  const sentence = startsWithName ? text : capitalized(text);
  const styled = engines.find(({ id }) => id === winner?.id);
  // The winner's name is set off where the sentence first gives it.
  const at = styled === undefined ? -1 : sentence.indexOf(`${styled.label} `);
  if (styled === undefined || at < 0) return html`<div><dt>${topic}</dt><dd>${sentence}</dd></div>`;
  const [before, after] = [sentence.slice(0, at), sentence.slice(at + styled.label.length)];
  return html`<div><dt>${topic}</dt><dd>${before}<b>${engineName(styled)}</b>${after}</dd></div>`;
}
