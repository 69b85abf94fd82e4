// The files that a deck becomes: one page, a numbered picture of each slide, and the notes.

import type { Theme } from "../charts/theme.ts";
import { renderDeck } from "../slides/page.ts";
import { type Deck, drawSlideAt, inSlideTheme } from "../slides/slide.ts";
import { renderMarkdown } from "../writers/markdown.ts";
import type { ExportFile } from "./files.ts";

export const DECK_FOLDER = "slides";

/** Without `rasterize` there are no pictures. */
export async function deckFiles(
  deck: Deck,
  themes: readonly Theme[],
  rasterize: ((svg: string) => Promise<Buffer>) | null,
): Promise<ExportFile[]> {
  const pictures = deck.slides.map((_, at) => drawSlideAt(deck, at));
  const page = renderDeck(deck, pictures, !themes.includes("light"));
  const files: ExportFile[] = [{ path: "slides.html", format: "slides", content: page }];
  if (deck.slides.some(({ notes }) => notes.length > 0))
    files.push({ path: `${DECK_FOLDER}/notes.md`, format: "md", content: notesOf(deck) });
  if (rasterize === null) return files;
  for (const [at, { name, title, notes }] of deck.slides.entries()) {
    for (const theme of themes) {
      files.push({
        path: `${DECK_FOLDER}/${String(at + 1).padStart(2, "0")}-${name}${theme === "dark" ? ".dark" : ""}.png`,
        format: "png",
        content: await rasterize(inSlideTheme(pictures[at]!, theme)),
        figure: { name, title, caption: notes.join(" ") },
        theme,
      });
    }
  }
  return files;
}

/** Whether a file of an earlier deck would stand among `files` under a wrong number. Another theme's may stay. */
export function isOfOtherDeck(path: string, files: readonly { path: string }[]): boolean {
  const plain = (each: string) => each.replace(".dark.", ".");
  return (
    path.startsWith(`${DECK_FOLDER}/`) && !files.some((file) => plain(file.path) === plain(path))
  );
}

function notesOf({ title, date, slides }: Deck): string {
  const sections = slides.map((slide, at) => ({
    id: slide.name,
    title: `Slide ${at + 1}: ${slide.title}`,
    blocks: slide.notes.map((text) => ({ kind: "paragraph" as const, text })),
  }));
  return renderMarkdown({ title, date, opening: [], sections }, () => ({ image: "", data: "" }));
}
