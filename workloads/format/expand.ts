// Brings what was written into the one form that a schema reads: keys in their own spelling, short
// forms written out, and a list wherever one item may stand for a list.

import { z } from "zod";
import { didYouMean, findName } from "../suggest.ts";
import { type Entry, errorAt, type Origin, originOf, plainValue } from "./entry.ts";
import { truthOf } from "./fields.ts";

export type Schema = z.core.$ZodType;

interface ShortForm {
  /** The scalar is the value of each of these. */
  keys: readonly string[];
  /** Whether `true` asks for the section with every default. */
  orTrue: boolean;
}

export const shortForms = z.registry<ShortForm>();

/** Lets one scalar stand for a whole section. */
export function withShortForm<Section extends z.ZodObject>(
  section: Section,
  keys: readonly string[],
  { orTrue = false } = {},
): Section {
  shortForms.add<Schema>(section, { keys, orTrue });
  return section;
}

export function unwrap(schema: Schema): Schema {
  const isWrapped = schema instanceof z.ZodOptional || schema instanceof z.ZodNonOptional;
  return isWrapped ? unwrap(schema.unwrap()) : schema;
}

/** The keys of a section, or of each item in a list of sections. */
export function keysOf(wrapped: Schema): string[] {
  const schema = unwrap(wrapped);
  if (schema instanceof z.ZodArray) return keysOf(schema.element);
  return schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
}

/** The proper spelling and the schema of a section's key. An unknown key is an error. */
export function childOf(section: z.ZodObject, written: string, origin: Origin): [string, Schema] {
  const children = Object.entries<Schema>(section.shape);
  const keys = keysOf(section);
  const key = findName(written, keys);
  const child = children.find(([name]) => name === key);
  if (child !== undefined) return child;

  const parent = children.find(([, schema]) => findName(written, keysOf(schema)));
  const hint =
    parent === undefined ? didYouMean(written, keys) : ` It can go under "${parent[0]}".`;
  throw errorAt(origin, `unknown key "${written}".${hint} The keys here are: ${keys.join(", ")}.`);
}

/** Returns a copy that shares nothing, so changing what an alias repeats changes it in one place. */
export function expand(wrapped: Schema, entry: Entry): Entry {
  const schema = unwrap(wrapped);
  const { origin, value } = entry;
  if (value === null) throw errorAt(origin, "has no value. Give it one, or remove the key.");
  if (schema instanceof z.ZodArray) {
    const items = Array.isArray(value) ? value : [entry];
    return { origin, value: items.map((item) => expand(schema.element, item)) };
  }
  if (schema instanceof z.ZodObject) return { origin, value: expandSection(schema, entry) };
  if (schema instanceof z.ZodRecord) return { origin, value: expandRecord(schema, entry) };
  if (typeof value !== "string") throw errorAt(origin, "takes one value, not a list or more keys.");
  return { origin, value };
}

function expandSection(section: z.ZodObject, { origin, value }: Entry): Map<string, Entry> {
  const shortForm = shortForms.get(section);
  if (typeof value === "string" && shortForm !== undefined) {
    if (shortForm.orTrue && truthOf(value.trim()) === true) return new Map();
    return new Map(shortForm.keys.map((key) => [key, { origin, value }]));
  }
  if (!(value instanceof Map)) {
    throw errorAt(origin, `must hold "key: value" pairs, from: ${keysOf(section).join(", ")}.`);
  }
  const children = new Map<string, Entry>();
  for (const [written, child] of value) {
    const [key, schema] = childOf(section, written, child.origin);
    if (children.has(key)) throw errorAt(child.origin, `"${key}" is given twice. Remove one.`);
    children.set(key, expand(schema, child));
  }
  return children;
}

/** Its names are the user's own, so they stay as they were written. */
function expandRecord(record: z.ZodRecord, { origin, value }: Entry): Map<string, Entry> {
  if (!(value instanceof Map)) throw errorAt(origin, 'must hold "name: value" pairs.');
  const children = new Map<string, Entry>();
  const spellings = new Map<string, string>();
  for (const [name, child] of value) {
    // An object would take this one for its prototype, and lose it without a word.
    if (name === "__proto__") throw errorAt(child.origin, "this name is reserved. Remove it.");
    const earlier = spellings.get(name.toLowerCase());
    if (earlier !== undefined)
      throw errorAt(child.origin, `"${earlier}" is given twice. Remove one.`);
    spellings.set(name.toLowerCase(), name);
    children.set(name, expand(record.valueType, child));
  }
  return children;
}

/** Only the first mistake is shown, and a file may hold a hundred thousand. */
export const FIRST_ISSUE: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

/** Reads the values of an expanded tree. */
export function validate<Output>(schema: z.ZodType<Output>, root: Entry): Output {
  const result = schema.safeParse(plainValue(root), FIRST_ISSUE);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const path = issue?.path.map(String) ?? [];
  // Expanding has checked every type, so only a missing value can have the wrong one.
  const isMissing = issue?.code === "invalid_type";
  const message = isMissing ? `the key "${path.at(-1)}" is missing. Add it.` : issue?.message;
  throw errorAt(originOf(root, path), message ?? result.error.message);
}
