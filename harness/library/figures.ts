import { catalogue } from "../../report/article.ts";
import { fullCaption } from "../../report/charts/caption.ts";
import { PHONE } from "../../report/charts/figure.ts";
import { toSvg } from "../../report/charts/svg.ts";
import { runArticle } from "../../report/render.ts";
import type { Run } from "../../results/run.ts";
import type { Figure } from "./types.ts";

/** As on the report's page, where one drawing suits a phone and a desk. */
export function figuresOf(run: Run): Figure[] {
  return Array.from(catalogue(runArticle(run)), ([figure, name]) => ({
    name,
    title: figure.title,
    caption: fullCaption(figure),
    // XML has no way to write most control characters.
    toSvg: async () =>
      (await toSvg(figure.draw(PHONE))).replace(/[\p{Control}\uFFFE\uFFFF]/gu, " "),
  }));
}
