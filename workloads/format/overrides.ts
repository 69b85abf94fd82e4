// `--set key=value` edits the workload as if the file had said so.

import { z } from "zod";
import { didYouMean, findName } from "../suggest.ts";
import { type Entry, errorAt, findEntry, type Origin } from "./entry.ts";
import { childOf, expand, keysOf, type Schema, unwrap } from "./expand.ts";
import { parseFlagText } from "./parse-yaml.ts";

export interface Override {
  path: string[];
  entry: Entry;
}

export function parseOverride(text: string): Override {
  const origin: Origin = { kind: "flag", place: `--set ${text}` };
  const [, key = "", value = ""] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
  const path = key.split(".").map((step) => step.trim());
  const written = value.trim();
  if (path.includes("") || written === "") {
    throw errorAt(origin, "write it as key=value, as in --set records=10k.");
  }
  const entry = /^[[{"']/.test(written)
    ? parseFlagText(written, origin)
    : { origin, value: written };
  return { path, entry };
}

/** Changes an expanded tree in place, and leaves it expanded. */
export function applyOverrides(schema: Schema, root: Entry, overrides: readonly Override[]): void {
  for (const { path, entry } of overrides) assign(schema, root, path, entry);
  for (const { entry } of overrides) {
    if (!isRemoval(entry) && !mentions(root, entry.origin)) {
      throw errorAt(entry.origin, "changes nothing, because a later --set replaces it. Drop one.");
    }
  }
}

function isRemoval({ value }: Entry): boolean {
  return typeof value === "string" && value.toLowerCase() === "none";
}

function mentions({ origin, value }: Entry, wanted: Origin): boolean {
  if (origin === wanted) return true;
  if (value === null || typeof value === "string") return false;
  return [...value.values()].some((child) => mentions(child, wanted));
}

function assign(wrapped: Schema, parent: Entry, path: readonly string[], entry: Entry): void {
  const schema = unwrap(wrapped);
  const [step = "", ...rest] = path;
  const children = parent.value;
  if (schema instanceof z.ZodArray && Array.isArray(children)) {
    assignInList(schema.element, children, path, entry);
    return;
  }
  if (!(children instanceof Map)) {
    throw errorAt(entry.origin, `there is no key "${step}": what comes before it takes one value.`);
  }

  // Engine options have no fixed keys, and "none" may be the value of one.
  const isOpen = schema instanceof z.ZodRecord;
  const [key, childSchema] = isOpen
    ? [findName(step, [...children.keys()]) ?? step, schema.valueType]
    : childOf(schema as z.ZodObject, step, entry.origin);
  if (rest.length > 0) {
    const child = children.get(key) ?? emptyEntry(childSchema, entry.origin);
    children.set(key, child);
    assign(childSchema, child, rest, entry);
  } else if (isRemoval(entry) && !isOpen) {
    children.delete(key);
  } else {
    children.set(key, combine(childSchema, children.get(key), entry));
  }
}

/** An item goes by its name, which may be left out when it is the only one. */
function assignInList(item: Schema, items: Entry[], path: readonly string[], entry: Entry): void {
  const [step = "", ...rest] = path;
  const names = items.map(nameOf);
  const name = findName(step, names);
  const index = name === undefined ? -1 : names.indexOf(name);
  const named = items[index];
  if (named !== undefined) {
    if (rest.length > 0) assign(item, named, rest, entry);
    else if (isRemoval(entry)) items.splice(index, 1);
    else items[index] = combine(item, named, entry);
    return;
  }
  const isKey = findName(step, keysOf(item)) !== undefined;
  if (items.length === 0) items.push(emptyEntry(item, entry.origin));
  const [only] = items;
  if (only !== undefined && items.length === 1 && (isKey || rest.length === 0)) {
    assign(item, only, path, entry);
    return;
  }
  const known = names.filter((candidate) => candidate !== "");
  const hint = known.length === 0 ? "" : ` The names here are: ${known.join(", ")}.`;
  throw errorAt(entry.origin, `nothing is named "${step}".${didYouMean(step, known)}${hint}`);
}

function nameOf(item: Entry): string {
  const name = (findEntry(item, ["name"]) ?? findEntry(item, ["by"]))?.value;
  return typeof name === "string" ? name.trim() : "";
}

function emptyEntry(wrapped: Schema, origin: Origin): Entry {
  const schema = unwrap(wrapped);
  if (schema instanceof z.ZodArray) return { origin, value: [] };
  const hasKeys = schema instanceof z.ZodObject || schema instanceof z.ZodRecord;
  return { origin, value: hasKeys ? new Map() : null };
}

/** A short form changes only the keys that it stands for: `keys=100` keeps their distribution. */
function combine(schema: Schema, old: Entry | undefined, written: Entry): Entry {
  const entry = expand(schema, written);
  if (typeof written.value !== "string") return entry;
  if (!(old?.value instanceof Map && entry.value instanceof Map)) return entry;
  return { origin: entry.origin, value: new Map([...old.value, ...entry.value]) };
}
