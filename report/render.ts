// A run as an article, and that article as a page.

import type { Run } from "../results/run.ts";
import type { Article } from "./article.ts";
import { claimsArticle, targetsTable } from "./claims/article.ts";
import { clusterArticle } from "./cluster/article.ts";
import { comparisonArticle } from "./comparison/article.ts";
import { styleEngines } from "./engine-style.ts";
import { findingsByWorkload } from "./findings.ts";
import { methodOf, methodSection, repeatSection, warningsSection } from "./sections/closing.ts";
import { findingsSection, header, reportTitle } from "./sections/opening.ts";
import { overviewSections } from "./sections/overview.ts";
import { workloadSection } from "./sections/workload.ts";
import { sweepSection } from "./sections/sweep.ts";

export function runArticle(run: Run): Article {
  const { claims } = run;
  // Targets have no prose or charts of their own, so they head the report of an ordinary run.
  if (claims?.results.some(({ kind }) => kind !== "target")) return claimsArticle(run, claims);
  if (run.cluster) return clusterArticle(run);
  if (run.comparison) return comparisonArticle(run, run.comparison);
  const engines = styleEngines(run.engines);
  const found = findingsByWorkload(run);
  const workloads = found.map((each, index) => {
    const own = engines.filter(({ id }) => each.run.engines.some((engine) => engine.id === id));
    return run.sweep ? sweepSection(each, index + 1, own) : workloadSection(each, index + 1, own);
  });
  return {
    title: reportTitle(run),
    date: run.startedAt,
    opening: header(run, engines),
    sections: [
      ...(claims ? [{ id: "targets", title: "Targets", blocks: [targetsTable(claims)] }] : []),
      ...(claims ? [] : overviewSections(run)),
      findingsSection(run, found, engines),
      ...workloads,
      warningsSection(run),
      repeatSection(run),
      methodSection(methodOf(run)),
    ],
  };
}

/** Only the page needs Vega, which is slow to load. */
export async function renderReport(run: Run): Promise<string> {
  const { renderPage } = await import("./writers/html.ts");
  return renderPage(runArticle(run));
}
