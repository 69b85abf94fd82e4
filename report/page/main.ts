// The script of a report page. The page reads without it; with it, charts give their values, single
// out engines, and can be saved.

import type { FigureData } from "./chart-map.ts";
import { LiveChart } from "./live-chart.ts";
import { pictureOf } from "./picture.ts";
import { saveFile, savePng, saveSvg } from "./save.ts";

async function enliven(figure: HTMLElement): Promise<void> {
  const data = await unpack(figure.querySelector("script")!.textContent);
  const { fileName, caption, csv } = data;
  new LiveChart(figure.querySelector<HTMLElement>(".plot")!, data);
  const savers = {
    svg: () => saveSvg(fileName, pictureOf(figure, caption)),
    png: () => void savePng(fileName, pictureOf(figure, caption)),
    csv: () => saveFile(`${fileName}.csv`, new Blob([csv], { type: "text/csv" })),
  };
  for (const [format, save] of Object.entries(savers)) {
    figure.querySelector(`.save [value="${format}"]`)!.addEventListener("click", save);
  }
  figure.classList.add("ready");
}

async function unpack(base64: string): Promise<FigureData> {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(json).json()) as FigureData;
}

/** A link to something that is folded away would otherwise end at its closed lid. */
function unfoldTarget(): void {
  const target = document.getElementById(location.hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

document.documentElement.classList.add("live");
for (const figure of document.querySelectorAll("figure")) void enliven(figure);
addEventListener("hashchange", unfoldTarget);
unfoldTarget();
