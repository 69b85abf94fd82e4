import { mean, sum } from "simple-statistics";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import type { PhaseResult, RunEngine } from "../../results/run.ts";

const TOLERATED_RATIO = 1.25;

/**
 * Where time or a search ends a phase, a faster engine ends with a larger store. Its index, memory
 * and reopen time then say nothing against it.
 */
export function storesDiffer(phases: PhaseSummary[], engines: readonly RunEngine[]): boolean {
  const appended = engines
    .filter(({ isBaseline }) => !isBaseline)
    .map(({ id }) => phases.map((summary) => summary.results(id).map(recordsAppended)))
    .map((byPhase) => byPhase.filter((trials) => trials.length > 0))
    .filter((byPhase) => byPhase.length > 0)
    .map((byPhase) => sum(byPhase.map((trials) => mean(trials))));
  return Math.max(...appended) > Math.min(...appended) * TOLERATED_RATIO;
}

function recordsAppended({ timeline }: PhaseResult): number {
  const series = timeline.operations.find(({ operation }) => operation === "append");
  return sum(series?.completed.map((count) => count ?? 0) ?? []);
}
