import { readFileSync } from "node:fs";

/**
 * The worked examples of an engine's format.md, as hex by name. An example is a block that opens
 * with "```hex NAME". Each line holds pairs of hex digits, where `00*12` stands for twelve of them,
 * then two spaces and what they mean.
 */
export function hexExamples(page: string): Record<string, string> {
  const text = readFileSync(new URL(`./${page}/format.md`, import.meta.url), "utf8");
  const blocks = text.matchAll(/^```hex (.+)\n([^`]*)^```/gm);
  return Object.fromEntries(Array.from(blocks, ([, name, body]) => [name, hexOf(body)]));
}

function hexOf(body: string): string {
  const words = body.split("\n").flatMap((line) => line.split("  ")[0].split(" "));
  return words
    .map((word) => {
      const [digits, times = "1"] = word.split("*");
      return digits.repeat(Number(times));
    })
    .join("");
}
