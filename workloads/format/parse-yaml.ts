import { Composer, isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, Parser } from "yaml";
import type { CST, ErrorCode, ParsedNode, YAMLMap } from "yaml";
import { LIMITS } from "../limits.ts";
import { countText, whyAmbiguousComma } from "../quantity-text.ts";
import { type Entry, errorAt, type Origin } from "./entry.ts";

type Locate = (offset: number, key: string | null) => Origin;
type Refuse = (offset: number, message: string) => never;
type ErrorSource = number | [number, number] | { offset: number };

const TOO_DEEP = `values are nested deeper than the limit of ${LIMITS.nesting} levels.`;
const TOO_MANY_LINES = `the file is over the limit of ${countText(LIMITS.fileLines)} lines.`;
const TOO_MANY_BLANKS = `this is over the limit of ${countText(LIMITS.blankLines)} blank lines in a row.`;
const LONG_KEY = `this key is longer than the limit of ${countText(LIMITS.valueLength)} characters.`;
const GIVEN_TWICE = 'this key is given twice. Remove one, or begin each item of a list with "- ".';

/** `records:5k` or `records = 5k`, which YAML takes for one word. */
const UNSPACED_PAIR = /^([a-z][\w-]{0,40})(?::| *= *)([\w.]{1,40})/i;

/** Reads YAML, and therefore JSON. */
export function parseFileText(
  text: string,
  fileName: string,
  mostTokens: number = LIMITS.fileTokens,
): Entry {
  const lineCounter = new LineCounter();
  const locate: Locate = (offset, key) => {
    const { line, col } = lineCounter.linePos(offset);
    return { kind: "file", place: `${fileName}:${line}:${col}`, key };
  };
  // No-break spaces come with text copied from a web page, and cannot be seen.
  return parse(text.replaceAll("\u00a0", " "), lineCounter, locate, mostTokens);
}

export function parseFlagText(text: string, origin: Origin): Entry {
  return parse(text, new LineCounter(), () => origin, LIMITS.fileTokens);
}

function parse(text: string, lineCounter: LineCounter, locate: Locate, mostTokens: number): Entry {
  const refuse: Refuse = (offset, message) => {
    throw errorAt(locate(offset, null), message);
  };
  countLines(text, lineCounter, refuse);
  const damageAt = ["\0", "\ufffd"].map((mark) => text.indexOf(mark)).find((at) => at >= 0);
  if (damageAt !== undefined)
    refuse(damageAt, "this is not readable text. Save the file as UTF-8.");
  const contents = compose(text, tokensOf(text, mostTokens, refuse), refuse);
  return new TreeBuilder(locate).build(contents, locate(contents?.range[0] ?? 0, null), 0);
}

function countLines(text: string, lineCounter: LineCounter, refuse: Refuse): void {
  let blankLines = 0;
  let offset = 0;
  for (const line of text.split("\n", LIMITS.fileLines + 1)) {
    lineCounter.addNewLine(offset);
    // At each comment, the parser looks back over the blank lines before it.
    blankLines = line.trim() === "" ? blankLines + 1 : 0;
    if (blankLines > LIMITS.blankLines) refuse(offset, TOO_MANY_BLANKS);
    if (lineCounter.lineStarts.length > LIMITS.fileLines) refuse(offset, TOO_MANY_LINES);
    offset += line.length + 1;
  }
}

/** As the library's `parseDocument`, which however reads to the end and keeps every error. */
function compose(text: string, tokens: Iterable<CST.Token>, refuse: Refuse): ParsedNode | null {
  let first: [offset: number, message: string] | undefined;
  // The composer catches what is thrown inside a collection, and reports that in turn.
  const onError = (source: ErrorSource, code: ErrorCode, message: string, isWarning = false) => {
    if (isWarning) return;
    const offset =
      typeof source === "number" ? source : "offset" in source ? source.offset : source[0];
    refuse(...(first ??= [offset, explain(code, message, text.slice(offset))]));
  };
  // Scalars stay text, so tags such as !!set need not be resolved, which takes quadratic time.
  const options = { uniqueKeys: false, schema: "core", resolveKnownTags: false };
  const composer = Object.assign(new Composer(options) as Pick<Composer, "next" | "end">, {
    onError,
  });
  let documents = 0;
  for (const token of tokens) {
    if (token.type === "error")
      onError(token, "UNEXPECTED_TOKEN", `${token.message}: ${JSON.stringify(token.source)}`);
    if (token.type === "document" && ++documents > 1) onError(token, "MULTIPLE_DOCS", "");
    Array.from(composer.next(token));
  }
  const [document] = composer.end(true, text.length);
  for (const { pos, code, message } of document?.errors ?? []) onError(pos, code, message);
  return document?.contents ?? null;
}

/** Stops at a limit, before the syntax tree has taken the time and the memory. */
function* tokensOf(text: string, mostTokens: number, refuse: Refuse): Generator<CST.Token> {
  const parser = new Parser();
  let tokens = 0;
  for (const lexeme of new Lexer().lex(text)) {
    const { offset } = parser;
    yield* parser.next(lexeme);
    // The stack also holds the document and a scalar. TreeBuilder applies the exact limit.
    if (parser.stack.length > 2 * LIMITS.nesting) refuse(offset, TOO_DEEP);
    if (parser.offset === offset || /^ +$/.test(lexeme)) continue;
    if (++tokens > mostTokens) {
      refuse(
        offset,
        `the file is over the limit of ${countText(mostTokens)} words, signs and line ends.`,
      );
    }
  }
  yield* parser.end();
}

/** `rest` is the text from the error on. */
function explain(code: ErrorCode, message: string, rest: string): string {
  const opening = rest.slice(0, 3);
  if (opening === "```") return "this line is Markdown, from around a copied file. Remove it.";
  if (/^\/[/*]/.test(opening)) return 'a comment begins with "#" here. Change it, or remove it.';
  const [, key, value] = UNSPACED_PAIR.exec(rest) ?? [];
  if (key !== undefined) {
    return `a key needs ": " after it, with the space, as in "${key}: ${value}".`;
  }
  switch (code) {
    case "MULTIPLE_DOCS":
      return "a second YAML document starts here. Keep one in a file.";
    case "TAB_AS_INDENT":
      return "this line is indented with a tab, which YAML forbids. Indent with spaces.";
    default:
      return (
        `this is not valid YAML or JSON (${message.slice(0, 200)}). ` +
        'Check the indentation and the brackets, and quote any text that holds ": ".'
      );
  }
}

class TreeBuilder {
  readonly #locate: Locate;
  readonly #anchors = new Map<string, { entry: Entry; values: number; characters: number }>();
  #values = 0;
  #characters = 0;

  constructor(locate: Locate) {
    this.#locate = locate;
  }

  build(node: ParsedNode | null, origin: Origin, depth: number): Entry {
    if (depth > LIMITS.nesting) throw errorAt(origin, TOO_DEEP);
    if (isAlias(node)) return this.#repeat(node.source, origin, depth);
    const [valuesBefore, charactersBefore] = [this.#values, this.#characters];
    this.#count(1, isScalar(node) ? node.source.length : 0, origin);
    const entry = { origin, value: this.#valueOf(node, origin, depth) };
    // Known only once it is complete, so an alias can never contain itself.
    if (node?.anchor) {
      const values = this.#values - valuesBefore;
      const characters = this.#characters - charactersBefore;
      this.#anchors.set(node.anchor, { entry, values, characters });
    }
    return entry;
  }

  #valueOf(node: ParsedNode | null, origin: Origin, depth: number): Entry["value"] {
    if (isScalar(node)) return node.value === null ? null : node.source;
    if (isMap(node)) return this.#mapOf(node, depth);
    if (!isSeq(node)) return null;
    const key = origin.kind === "file" ? origin.key : null;
    return node.items.map((item) => {
      const itemOrigin = item.range ? this.#locate(item.range[0], key) : origin;
      return this.build(item, itemOrigin, depth + 1);
    });
  }

  #mapOf(node: YAMLMap.Parsed, depth: number): Map<string, Entry> {
    const own = new Map<string, Entry>();
    const merged: [string, Entry][] = [];
    for (const [index, { key, value }] of node.items.entries()) {
      if (!isScalar(key)) throw errorAt(this.#locate(node.range[0], null), "a key must be a word.");
      if (key.source.length > LIMITS.valueLength)
        throw errorAt(this.#locate(key.range[0], null), LONG_KEY);
      const origin = this.#locate(key.range[0], key.source);
      this.#count(0, key.source.length, origin);
      if (own.has(key.source)) throw errorAt(origin, GIVEN_TWICE);
      const next = node.items[index + 1];
      const halves = next?.value === null ? numberCutByComma(value, next.key) : null;
      if (halves !== null) throw errorAt(origin, whyAmbiguousComma(halves));
      const child = this.build(value, origin, depth + 1);
      if (key.source === "<<") merged.push(...mergedPairs(child));
      else own.set(key.source, child);
    }
    return new Map([...merged, ...own]);
  }

  #repeat(anchor: string, origin: Origin, depth: number): Entry {
    const target = this.#anchors.get(anchor);
    if (target === undefined) {
      throw errorAt(origin, `the alias *${anchor} needs a complete &${anchor} above it.`);
    }
    this.#count(target.values, target.characters, origin);
    if (depth + levelsIn(target.entry) > LIMITS.nesting) throw errorAt(origin, TOO_DEEP);
    return { origin, value: target.entry.value };
  }

  #count(values: number, characters: number, origin: Origin): void {
    this.#values += values;
    this.#characters += characters;
    if (this.#values <= LIMITS.fileValues && this.#characters <= LIMITS.fileCharacters) return;
    const limit =
      this.#values > LIMITS.fileValues
        ? `${countText(LIMITS.fileValues)} values`
        : `${countText(LIMITS.fileCharacters)} characters`;
    throw errorAt(origin, `with aliases written out, there are more than ${limit}.`);
  }
}

/** Within braces, as in all JSON, `a: 1,5` is the value 1 and then a key 5 without a value. */
function numberCutByComma(value: ParsedNode | null, nextKey: ParsedNode): string | null {
  if (!isScalar(value) || !isScalar(nextKey) || nextKey.range[0] !== value.range[1] + 1)
    return null;
  const text = `${value.source},${nextKey.source}`;
  return /\d,\d/.test(text) ? text : null;
}

/** `<<` takes one map, or a list of them in which the first wins. */
function mergedPairs(entry: Entry): [string, Entry][] {
  const sources = Array.isArray(entry.value) ? entry.value.toReversed() : [entry];
  return sources.flatMap(({ value }) => {
    if (value instanceof Map) return [...value];
    throw errorAt(entry.origin, 'only "key: value" pairs can be merged.');
  });
}

function levelsIn({ value }: Entry): number {
  if (value === null || typeof value === "string") return 0;
  return [...value.values()].reduce((most, child) => Math.max(most, 1 + levelsIn(child)), 0);
}
