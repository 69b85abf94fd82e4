// What the committed reference run consists of.

import { gzipSync } from "node:zlib";
import { deviceHeading } from "../../report/claims/article.ts";
import { exportFiles } from "../../report/export/files.ts";
import { runArticle } from "../../report/render.ts";
import { markdownTable } from "../../report/writers/markdown.ts";
import { verdictText } from "../../results/claim-text.ts";
import type { Run } from "../../results/run.ts";

export const REFERENCE = "results/reference";
export const MEASUREMENTS = "docs/reference/measurements.md";

const HEADLINE = "index-tradeoff-writes-against-reads-real";
const SCOREBOARD = /(?<=<!-- scoreboard -->\n)[^]*(?=<!-- end of scoreboard -->)/;

/** By path. The claims come with their article, so that it can be read where it lies. */
export async function referenceFiles(
  claims: Run,
  tour: Run,
): Promise<Map<string, string | Buffer>> {
  const exported = await exportFiles(runArticle(claims), ["md"], ["light", "dark"]);
  const headline = exported.filter(
    ({ figure, format }) => figure?.name === HEADLINE && format === "svg",
  );
  if (headline.length === 0) throw new Error(`the claims have no figure named ${HEADLINE}`);
  return new Map<string, string | Buffer>([
    ["claims/run.json.gz", gzipSync(JSON.stringify(claims))],
    ["tour/run.json", JSON.stringify(tour)],
    ...exported
      .filter(({ theme }) => theme !== "dark")
      .map(({ path, content }) => [`claims/${path}`, content] as const),
    ...headline.map(({ theme, content }) => [`headline.${theme}.svg`, content] as const),
  ]);
}

export function withScoreboard(page: string, { claims }: Run): string {
  if (claims === undefined || !SCOREBOARD.test(page)) {
    throw new Error("there is no scoreboard to rewrite");
  }
  const rows = claims.results
    .filter(({ kind }) => kind === "claim")
    .map(({ title, findings }) => ({
      head: title,
      cells: findings.map((finding) => ({ text: verdictText(finding) })),
    }));
  const columns = claims.devices.map(deviceHeading);
  const table = markdownTable({
    kind: "table",
    style: "scoreboard",
    corner: "Claim",
    columns,
    groups: [{ rows }],
  });
  return page.replace(SCOREBOARD, () => `${table}\n`);
}
