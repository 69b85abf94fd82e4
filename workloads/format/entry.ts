// What a user wrote, as a tree in which every value remembers where it came from. Scalars stay
// text until the schema reads them, so quoting a number changes nothing.

import { InputError } from "../input-error.ts";

export type Origin =
  /** `place` is "file:line:column", and `key` the nearest key as it was spelt. */
  | { kind: "file"; place: string; key: string | null }
  /** `place` is the whole flag. */
  | { kind: "flag"; place: string };

export interface Entry {
  origin: Origin;
  value: string | null | Entry[] | Map<string, Entry>;
}

export type Path = readonly (string | number)[];

export function messageAt(origin: Origin, message: string): string {
  const key = origin.kind === "file" && origin.key !== null ? ` ${origin.key}:` : "";
  return `${origin.place}:${key} ${message}`;
}

export function errorAt(origin: Origin, message: string): InputError {
  return new InputError(messageAt(origin, message));
}

export function findEntry(root: Entry, path: Path): Entry | undefined {
  let entry: Entry | undefined = root;
  for (const step of path) {
    const value: Entry["value"] | undefined = entry?.value;
    if (value instanceof Map) entry = value.get(String(step));
    else entry = Array.isArray(value) ? value[Number(step)] : undefined;
  }
  return entry;
}

/** Where the value at `path` was written or, if it never was, where its nearest parent was. */
export function originOf(root: Entry, path: Path): Origin {
  return findEntry(root, path)?.origin ?? originOf(root, path.slice(0, -1));
}

/**
 * Of the values that cause a fault together, the one to name. A flag comes first, since the file
 * most likely worked without it.
 */
export function blame(root: Entry, paths: readonly Path[]): Origin {
  const written = paths.flatMap((path) => findEntry(root, path)?.origin ?? []);
  const flag = written.find((origin) => origin.kind === "flag");
  return flag ?? written[0] ?? originOf(root, paths[0] ?? []);
}

/** A map of the children that are given. */
export function mapEntry(origin: Origin, children: Record<string, Entry | undefined>): Entry {
  const value = new Map<string, Entry>();
  for (const [key, child] of Object.entries(children)) {
    if (child !== undefined) value.set(key, child);
  }
  return { origin, value };
}

export function plainValue({ value }: Entry): unknown {
  if (Array.isArray(value)) return value.map(plainValue);
  if (!(value instanceof Map)) return value;
  return Object.fromEntries([...value].map(([key, child]) => [key, plainValue(child)]));
}
