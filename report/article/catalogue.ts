// The one list of an article's figures, under the names that their files get.

import type { Article, Block } from "./article.ts";
import type { Exhibit } from "./exhibit.ts";

/** Of each of a name's three parts. File systems allow 255 bytes in all. */
const LONGEST_PART = 64;

/** In reading order. A name depends on the figure's words alone, unless an earlier one has taken it. */
export function catalogue({ opening, sections }: Article): Map<Exhibit, string> {
  const blocks = [...opening, ...sections.flatMap((section) => section.blocks)];
  const taken = new Set<string>();
  return new Map(
    blocks.flatMap(exhibitsIn).map((exhibit) => {
      const wanted = nameOf(exhibit);
      let name = wanted;
      for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`;
      taken.add(name);
      return [exhibit, name];
    }),
  );
}

function exhibitsIn(block: Block): Exhibit[] {
  if (block.kind === "details") return block.blocks.flatMap(exhibitsIn);
  return block.kind === "figures" ? block.exhibits : [];
}

function nameOf({ subject, title, variant = "" }: Exhibit): string {
  const [first, second] = [slug(subject), slug(title)];
  const isRepeated = second.startsWith(`${first}-`);
  return [isRepeated ? "" : first, second, slug(variant)].filter(Boolean).join("-") || "figure";
}

/** Safe in a path, a URL and a shell, and on a file system that ignores case. */
function slug(text: string): string {
  const plain = text
    .normalize("NFKD")
    .replace(/\p{Mark}/gu, "")
    .toLowerCase();
  return plain
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, LONGEST_PART)
    .replace(/^-|-$/g, "");
}
