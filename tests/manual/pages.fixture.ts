// The manual's pages, and the examples that stand in them.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export const PAGES = [
  "README.md",
  "notebooks/README.md",
  ...["segmented-log", "hash-index", "btree", "lsm"].map((name) => `engines/${name}/format.md`),
  ...readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`)
    .sort(),
];

const FENCE = /^ *```(\w*).*\n([^]*?)^ *```$/gm;
const SHELL_LANGUAGES = ["sh", "bash", "shell"];
/** In other blocks: a transcript's prompt, a failure's advice, or a step of a CI job. */
const QUOTED_COMMAND = /^\s*(?:\$|Repeat:|(?:- )?run:) (.+)$/gm;
const INLINE_COMMAND = /^(\w+=\S+ )*(loglab|npm|npx|node|git|apt|brew|pip|jupyter|deno) /;
/** What a store's `loglab.store` file holds. */
const STORE_IDENTITY = /^loglab (segmented-log|hash-index|btree|lsm) \d+$/;

export function readPage(page) {
  return readFileSync(join(ROOT, page), "utf8");
}

export function blocksOf(page) {
  return Array.from(readPage(page).matchAll(FENCE), ([, language, text]) => ({ language, text }));
}

export function proseOf(page) {
  return readPage(page).replace(FENCE, "");
}

/** Those in blocks come first, in order, since the prose around them may speak of their files. */
export function commandsOf(page) {
  const inBlocks = blocksOf(page).flatMap(({ language, text }) =>
    SHELL_LANGUAGES.includes(language)
      ? text.replaceAll("\\\n", " ").split("\n")
      : Array.from(text.matchAll(QUOTED_COMMAND), ([, line]) => line),
  );
  const inline = Array.from(proseOf(page).matchAll(/`([^`]+)`/g), ([, code]) => code)
    .map((code) => code.replaceAll("\\|", "|"))
    .filter((code) => INLINE_COMMAND.test(code) && !STORE_IDENTITY.test(code));
  return [
    ...inBlocks.flatMap((line) => commandsIn(line, false)),
    ...inline.flatMap((line) => commandsIn(line, true)),
  ];
}

export function commandsIn(line, isInline) {
  const [code, comment = ""] = line.split(/(?:^|\s)#\s/);
  // A line of flags alone shows how to write them.
  const whole = code.startsWith("--") ? `loglab run append ${code}` : code;
  return whole
    .split(" && ")
    .map((command) => wordsOf(command).join(" "))
    .filter((text) => text !== "")
    .map((text) => ({ text, comment, isInline }));
}

/** Quotes stay, so that the words can be joined again for a shell. */
export function wordsOf(text) {
  return text.match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g) ?? [];
}

/** A command line around its call of loglab, or null if it has none. */
export function loglabCall(text) {
  const call =
    /^((?:\w+=\S+ )*(?:npx --no -- |parallel (?:-\S+ )*)?loglab)( .*?)??( (?:\d?>|\||:::).*)?$/.exec(
      text,
    );
  return call && { before: call[1], words: wordsOf(call[2] ?? ""), after: call[3] ?? "" };
}

/** A block that imports nothing goes on from the one before it. */
export function programsOf(page) {
  const programs = [];
  for (const { language, text } of blocksOf(page)) {
    if (language !== "js" && language !== "ts") continue;
    if (programs.length === 0 || /^import /m.test(text)) programs.push({ language, text });
    else programs.at(-1).text += text;
  }
  return programs;
}
