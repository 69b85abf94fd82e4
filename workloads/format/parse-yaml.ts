import { isAlias, isMap, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import type { ParsedNode, YAMLError, YAMLMap } from "yaml";
import { LIMITS } from "../limits.ts";
import { countText } from "../quantity-text.ts";
import { type Entry, errorAt, type Origin } from "./entry.ts";

type Locate = (offset: number, key: string | null) => Origin;

const TOO_DEEP = `values are nested deeper than the limit of ${LIMITS.nesting} levels.`;

/** Reads YAML, and therefore JSON. */
export function parseFileText(text: string, fileName: string): Entry {
  const lineCounter = new LineCounter();
  return parse(text, lineCounter, (offset, key) => {
    const { line, col } = lineCounter.linePos(offset);
    return { kind: "file", place: `${fileName}:${line}:${col}`, key };
  });
}

export function parseFlagText(text: string, origin: Origin): Entry {
  return parse(text, new LineCounter(), () => origin);
}

function parse(text: string, lineCounter: LineCounter, locate: Locate): Entry {
  const document = parseDocument(text, { lineCounter, prettyErrors: false, uniqueKeys: false });
  const [error] = document.errors;
  if (error !== undefined) throw errorAt(locate(error.pos[0], null), explain(error));
  const origin = locate(document.contents?.range[0] ?? 0, null);
  return new TreeBuilder(locate).build(document.contents, origin, 0);
}

function explain(error: YAMLError): string {
  switch (error.code) {
    case "MULTIPLE_DOCS":
      return "a second YAML document starts here. Keep one workload in a file.";
    case "TAB_AS_INDENT":
      return "this line is indented with a tab, which YAML forbids. Indent with spaces.";
    case "RESOURCE_EXHAUSTION":
      return TOO_DEEP;
    default:
      return (
        `this is not valid YAML or JSON (${error.message.slice(0, 200)}). ` +
        'Check the indentation and the brackets, and quote any text that holds ": ".'
      );
  }
}

class TreeBuilder {
  readonly #locate: Locate;
  readonly #anchors = new Map<string, { entry: Entry; values: number }>();
  #values = 0;

  constructor(locate: Locate) {
    this.#locate = locate;
  }

  build(node: ParsedNode | null, origin: Origin, depth: number): Entry {
    if (depth > LIMITS.nesting) throw errorAt(origin, TOO_DEEP);
    if (isAlias(node)) return this.#repeat(node.source, origin);
    const valuesBefore = this.#values;
    this.#count(1, origin);
    const entry = { origin, value: this.#valueOf(node, origin, depth) };
    // Known only once it is complete, so an alias can never contain itself.
    if (node?.anchor)
      this.#anchors.set(node.anchor, { entry, values: this.#values - valuesBefore });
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
    for (const { key, value } of node.items) {
      if (!isScalar(key)) throw errorAt(this.#locate(node.range[0], null), "a key must be a word.");
      const origin = this.#locate(key.range[0], key.source);
      if (own.has(key.source)) throw errorAt(origin, "this key is given twice. Remove one.");
      const child = this.build(value, origin, depth + 1);
      if (key.source === "<<" && child.value instanceof Map) merged.push(...child.value);
      else own.set(key.source, child);
    }
    return new Map([...merged, ...own]);
  }

  #repeat(anchor: string, origin: Origin): Entry {
    const target = this.#anchors.get(anchor);
    if (target === undefined) {
      throw errorAt(origin, `the alias *${anchor} needs a complete &${anchor} above it.`);
    }
    this.#count(target.values, origin);
    return { origin, value: target.entry.value };
  }

  #count(values: number, origin: Origin): void {
    this.#values += values;
    if (this.#values > LIMITS.fileValues) {
      const limit = countText(LIMITS.fileValues);
      throw errorAt(origin, `with aliases written out, there are more than ${limit} values.`);
    }
  }
}
