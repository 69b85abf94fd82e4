// One workload: what it did, each phase in figures, what it cost, and its numbers.

import { formatCount } from "../../results/format.ts";
import { type PhaseSummary, type Suite, suiteOf } from "../../results/phase-summary.ts";
import { REOPEN_PHASE } from "../../results/metrics.ts";
import type { Run, RunWorkload } from "../../results/run.ts";
import type { Block, Section } from "../article.ts";
import { withCaptions } from "../charts/caption.ts";
import { costFigures, suiteFigures } from "../charts/cost-figures.ts";
import type { Figure } from "../charts/figure.ts";
import { phaseFigures } from "../charts/phase-figures.ts";
import { type StyledEngine, styleEngines } from "../engine-style.ts";
import type { WorkloadFindings } from "../findings.ts";
import { numberTables, suiteTable } from "./table.ts";

export function workloadSection(
  run: Run,
  { workload, phases }: WorkloadFindings,
  number: number,
  engines: readonly StyledEngine[],
): Section {
  const hasResults = phases.some((summary) => summary.engines.length > 0);
  const nothing = "No data: no trial of this workload finished.";
  const blocks: Block[] = [
    { kind: "paragraph", text: workload.description },
    { kind: "list", style: "understood", items: workloadOutline(workload) },
  ];
  const suite = suiteOf(workload);
  if (!hasResults) blocks.push({ kind: "paragraph", style: "muted", text: nothing });
  else
    blocks.push(
      ...(suite ? suiteResults(run, suite, phases, engines) : results(run, phases, engines)),
    );
  const title = suite ? workload.name : [{ aside: "Workload" }, " ", workload.name];
  return { id: `workload-${number}`, title, blocks };
}

/** What loglab took the workload to mean. */
export function workloadOutline(workload: RunWorkload): string[] {
  const scaled = workload.scaled.map((line) => `Scaled by --duration: ${line}`);
  const { name: device, simulation } = workload.device;
  const simulated = simulation
    ? [`Simulated device ${device}:`, ...simulation.summary.map((line) => `    ${line}`)]
    : [];
  return [...workload.summary, ...scaled, ...simulated];
}

function suiteResults(
  run: Run,
  suite: Suite,
  sizes: PhaseSummary[],
  all: readonly StyledEngine[],
): Block[] {
  const { name, engineOptions } = sizes[0]!.workload;
  const own = all.filter(({ id }) => Object.hasOwn(engineOptions, id));
  // A whole run has more implementations than there are shapes and shades.
  const engines = suite.suite === "micro" ? styleEngines(own) : own;
  return [
    { kind: "figures", figures: withCaptions(suiteFigures(suite, sizes, engines), run, name) },
    {
      kind: "details",
      summary: "Numbers, all measured, with 95% intervals",
      blocks: [suiteTable(sizes, engines)],
    },
  ];
}

function results(run: Run, phases: PhaseSummary[], engines: readonly StyledEngine[]): Block[] {
  const group = (name: string, aside: string, figures: Figure[]): Block[] => [
    { kind: "heading", text: [name, " ", { aside }] },
    { kind: "figures", figures: withCaptions(figures, run, phases[0]!.workload.name) },
  ];
  const hint =
    "Point at a mark for its numbers. Click an engine in a legend to single it out; shift-click adds another.";
  return [
    { kind: "paragraph", style: "hint", text: hint },
    ...phases
      .filter(({ phase }) => phase.name !== REOPEN_PHASE)
      .flatMap((summary) =>
        group(summary.phase.name, loadOf(summary), phaseFigures(summary, engines)),
      ),
    ...group("Costs", "amplification, memory and reopening", costFigures(phases, engines)),
    { kind: "heading", text: ["Numbers ", { aside: "with 95% intervals" }] },
    ...numberTables(phases, engines),
  ];
}

function loadOf({ phase: { load, rate, cache } }: PhaseSummary): string {
  const loads = {
    "flat-out": "flat out",
    "fixed-rate": rate === null ? "at a fixed rate" : `at ${formatCount(rate)} records/s`,
    search: "a search for the highest sustainable rate",
  };
  return cache === "as-is" ? loads[load] : `${loads[load]}, ${cache} cache`;
}
