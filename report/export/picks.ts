// A part of a report: some of its engines, or some of its figures.

import type { ClaimChart } from "../../results/claims.ts";
import type { Run } from "../../results/run.ts";
import type { Article, Block } from "../article.ts";
import type { CaptionedFigure } from "../charts/caption.ts";
import { withOnly } from "../divisions.ts";

/** Rankings are made anew among these engines. A claim keeps its verdict, and only its charts change. */
export function withEngines(run: Run, ids: readonly string[]): Run {
  const isPicked = (id: string) => ids.includes(id);
  const { claims } = run;
  if (claims?.results.some(({ kind }) => kind !== "target")) {
    const narrowed = (chart: ClaimChart) => {
      const series = chart.series.filter(({ values }) =>
        values.every((point) => point === null || isPicked(point.engine)),
      );
      // Whoever picks several engines wants them compared, and one that has lost its rivals shows nothing.
      const isAlone = ids.length > 1 && series.length === 1 && chart.series.length > 1;
      const hasData = series.some(({ values }) => values.some((point) => point?.found));
      return hasData && !isAlone ? { ...chart, series } : [];
    };
    const results = claims.results.map((claim) => ({
      ...claim,
      findings: claim.findings.map((finding) => ({
        ...finding,
        charts: finding.charts.flatMap(narrowed),
      })),
    }));
    return { ...run, claims: { ...claims, results } };
  }
  const warnings = run.warnings
    .filter(({ engines }) => engines.length === 0 || engines.some(isPicked))
    .map((warning) => ({ ...warning, engines: warning.engines.filter(isPicked) }));
  return {
    ...withOnly(
      run,
      run.engines.filter(({ id }) => isPicked(id)),
    ),
    warnings,
  };
}

/** With each figure's replacement in its place. One that has none goes, and so does a heading left bare. */
export function withFigures(
  article: Article,
  replacements: ReadonlyMap<CaptionedFigure, CaptionedFigure>,
): Article {
  const replaced = (blocks: readonly Block[]): Block[] => {
    const kept = blocks.map((block): Block | null => {
      if (block.kind === "details") return { ...block, blocks: replaced(block.blocks) };
      if (block.kind !== "figures" || block.figures.length === 0) return block;
      const figures = block.figures.flatMap((figure) => replacements.get(figure) ?? []);
      return figures.length === 0 ? null : { ...block, figures };
    });
    const isBare = (at: number) =>
      kept[at + 1] === null && (kept.slice(at + 1).find(Boolean)?.kind ?? "heading") === "heading";
    return kept.flatMap((block, at) =>
      block === null || (block.kind === "heading" && isBare(at)) ? [] : block,
    );
  };
  const sections = article.sections.map((section) => ({
    ...section,
    blocks: replaced(section.blocks),
  }));
  return { ...article, opening: replaced(article.opening), sections };
}

export function withoutCaption(figure: CaptionedFigure): CaptionedFigure {
  return { ...figure, caption: "", terms: [], caution: "", origin: "" };
}
