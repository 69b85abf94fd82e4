// The one way in for workloads, device profiles and scenarios: from a built-in's name or a path to
// the tree of what was written. docs/reference/workloads.md says what it accepts.

import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, parse } from "node:path";
import { InputError } from "../input-error.ts";
import { LIMITS } from "../limits.ts";
import { bytesText } from "../quantity-text.ts";
import { didYouMean, findName } from "../suggest.ts";
import { type Entry, errorAt } from "./entry.ts";
import { field, text } from "./fields.ts";
import { parseFileText } from "./parse-yaml.ts";

export interface FileKind {
  noun: string;
  /** The newest that this release reads. A file that states none is of version 1. */
  formatVersion: number;
  builtIn: {
    noun: string;
    /** From the package's root. It has a YAML file for each name. */
    folder: string;
    /** In the order that lists show them. */
    names: readonly string[];
    /** What else a user may have meant to write in their place. */
    otherWords?: readonly string[];
  };
}

export interface InputFile {
  /** Always a map. */
  written: Entry;
  /** The file's, without its extension. */
  name: string;
  folder: string;
}

const READ_FAILURES: Record<string, string> = {
  ENOENT: "does not exist",
  ENOTDIR: "does not exist",
  EISDIR: "is a folder, not a file",
  EACCES: "may not be read by this user",
};

const UTF16_MARKS: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };

/** Bad input throws an `InputError`. */
export function readInputFile(kind: FileKind, nameOrPath: string): InputFile {
  const { path, label } = locate(kind, nameOrPath);
  const written = parseContent(kind, decodeText(readLimited(path, LIMITS.fileBytes)), label);
  return { written, name: parse(path).name, folder: dirname(path) };
}

/** What a program describes with the keys of a format, as if it stood in a file. */
export function inputFileOf(kind: FileKind, name: string, content: object): InputFile {
  return { written: parseContent(kind, JSON.stringify(content), name), name, folder: "." };
}

/** Found from the package's root, since this code runs both from its source and from dist/. */
export function builtInPath({ builtIn }: FileKind, name: string): string {
  const manifest = createRequire(import.meta.url).resolve("loglab/package.json");
  return join(dirname(manifest), builtIn.folder, `${name}.yaml`);
}

/** The keys that every kind of file may begin with. */
export function headerKeys(kind: FileKind) {
  const version = field(
    (written) => {
      const objection = whyUnreadable(kind, written);
      if (objection !== null) throw new InputError(objection);
    },
    { number: { least: 1, most: kind.formatVersion, isWhole: true } },
  );
  return {
    $schema: text.describe("Where an editor finds this schema. loglab does not use it"),
    formatVersion: version.describe("The version of the file's format. Default: 1"),
  };
}

function locate(kind: FileKind, source: string): { path: string; label: string } {
  const { noun, folder, names, otherWords = [] } = kind.builtIn;
  const name = findName(source, names);
  if (name !== undefined) return { path: builtInPath(kind, name), label: `${folder}/${name}.yaml` };
  const looksLikePath = /[./]/.test(source);
  if (looksLikePath || (existsSync(source) && !statSync(source).isDirectory())) {
    return { path: source, label: source };
  }
  const hint = didYouMean(source, [...names, ...otherWords]);
  throw new InputError(
    `There is no ${noun} or file named "${source}".${hint} The ${noun}s are: ${names.join(", ")}.`,
  );
}

function parseContent(kind: FileKind, content: string, label: string): Entry {
  const root = parseFileText(content, label);
  if (!(root.value instanceof Map)) {
    const found = root.value === null ? "this file is empty" : `this is not a ${kind.noun}`;
    throw errorAt(root.origin, `${found}. A ${kind.noun} has "key: value" lines.`);
  }
  // Before any other key, because those of a newer format would be reported as mistakes.
  for (const [key, { origin, value }] of root.value) {
    if (findName(key, ["formatVersion"]) === undefined || typeof value !== "string") continue;
    const objection = whyUnreadable(kind, value);
    if (objection !== null) throw errorAt(origin, objection);
  }
  return root;
}

function whyUnreadable({ noun, formatVersion }: FileKind, written: string): string | null {
  const version = Number(written);
  if (Number.isInteger(version) && version >= 1 && version <= formatVersion) return null;
  const advice = version > formatVersion ? "Upgrade loglab" : `Write ${formatVersion}`;
  return `this loglab reads ${noun}s up to version ${formatVersion}, not "${written}". ${advice}.`;
}

/** Counts what it reads, because a pipe or a device states no size and may never end. */
export function readLimited(path: string, limitBytes: number): Buffer {
  const buffer = Buffer.allocUnsafe(limitBytes + 1);
  let length = 0;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    while (length < buffer.length) {
      const count = readSync(descriptor, buffer, length, buffer.length - length, null);
      if (count === 0) return buffer.subarray(0, length);
      length += count;
    }
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new InputError(`${path} ${READ_FAILURES[code] ?? `cannot be read (${message})`}.`);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
  throw new InputError(`${path} is larger than the limit of ${bytesText(limitBytes)}.`);
}

/** UTF-8, or the UTF-16 that a byte-order mark announces, with "\n" ending its lines. */
export function decodeText(bytes: Buffer): string {
  const encoding = UTF16_MARKS[bytes.toString("hex", 0, 2)];
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n");
}
