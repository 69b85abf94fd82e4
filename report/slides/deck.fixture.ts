import { join } from "node:path";
import { SAMPLES } from "../../harness/experiments/slide-samples.ts";
import { loadRun } from "../../results/run-folder.ts";
import { deckOf } from "./deck.ts";
import { drawSlideAt } from "./slide.ts";

let lookup, replays;
/** The real ones, made once. */
const samples = {
  lookup: () => (lookup ??= SAMPLES.lookup()),
  replays: () => (replays ??= SAMPLES.replays()),
};

export const referenceFolder = (name) => join(import.meta.dirname, "../../results/reference", name);
export const referenceRun = (name) => loadRun(referenceFolder(name));

/** The deck, with each slide's picture and the ratios that are written on it. */
export async function drawnDeck(run) {
  const deck = await deckOf(run, samples);
  const slides = deck.slides.map((slide, at) => {
    const svg = drawSlideAt(deck, at);
    const ratios = Array.from(
      svg.matchAll(/<g class="ratio">[^]*?>([^<>]+)<\/text>/g),
      ([, text]) => text,
    );
    return { ...slide, svg, ratios };
  });
  return { ...deck, slides };
}

export async function slideOf(run, name) {
  return (await drawnDeck(run)).slides.find((slide) => slide.name === name);
}
