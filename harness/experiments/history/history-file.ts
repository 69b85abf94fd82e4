// A history on disk. Writers take no lock, which a kill could leave behind: each appends its entry
// in one call, and the kernel puts one such write after another.

import {
  closeSync,
  existsSync,
  fstatSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readSync,
  writeSync,
} from "node:fs";
import { dirname } from "node:path";
import {
  type Entry,
  type History,
  HISTORY_FORMAT,
  lineOf,
  MOST_PROBLEMS,
  parseHistory,
} from "../../../results/history/entry.ts";
import { encodingOf, readStoredText } from "../../../results/stored-text.ts";
import { countText } from "../../../workloads/quantity-text.ts";
import { escapeText } from "../../../results/format.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { checkFolderOf } from "../export/write-outputs.ts";

/** A history names its format at once, unless it is empty, or is one short stump. */
const SIGN = new RegExp(`"${HISTORY_FORMAT}"|^[^]{0,1000}$`);

export function readHistory(path: string): History {
  const foreign = new InputError(`${path} is not a loglab history. Name another file with --file.`);
  const text = readText(path);
  if (text === null) throw foreign;
  const history = parseHistory(text);
  const { entries, problems } = history;
  const newer = problems.find(({ kind }) => kind === "newer");
  if (newer) throw new InputError(`${path}:${newer.line}: ${newer.message}.`);
  if (
    entries.length === 0 &&
    problems.length > 0 &&
    problems.every(({ kind }) => kind === "foreign")
  )
    throw foreign;
  if (problems.length > MOST_PROBLEMS) {
    const { line, message } = problems[0]!;
    throw new InputError(
      escapeText(
        `${path} is over the limit of ${countText(MOST_PROBLEMS)} unreadable lines. Line ${line}: ${message}.`,
      ),
    );
  }
  return history;
}

function readText(path: string): string | null {
  try {
    return readStoredText(path, SIGN);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new InputError(
      `cannot read ${path}: ${code === "EISDIR" ? "it is a folder, not a file" : message}.`,
    );
  }
}

export function readHistoryIfAny(path: string): History {
  return existsSync(path) ? readHistory(path) : { entries: [], problems: [] };
}

export function appendEntry(path: string, entry: Entry): void {
  checkFolderOf(path);
  mkdirSync(dirname(path), { recursive: true });
  const descriptor = openSync(path, "a+");
  try {
    const bytes = bytesToAppend(descriptor, lineOf(entry));
    // Writing the rest in a second call could put it behind another writer's entry.
    if (writeSync(descriptor, bytes) < bytes.length) {
      const message = `${path} has no room for the whole entry. Make room and add the run again.`;
      throw Object.assign(new Error(message), { code: "ENOSPC" });
    }
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** In the encoding that the file has, and on a line of its own. */
function bytesToAppend(descriptor: number, line: string): Buffer {
  const read = (position: number, length: number) => {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, Math.max(0, position)));
  };
  const encoding = encodingOf(read(0, 2));
  const encode = (text: string) => {
    const bytes = Buffer.from(text, encoding === "utf-8" ? "utf8" : "utf16le");
    return encoding === "utf-16be" ? bytes.swap16() : bytes;
  };
  const { size } = fstatSync(descriptor);
  const end = encode("\n");
  // A tear may have left half a character of UTF-16.
  const padding = Buffer.alloc(size % end.length);
  const isEnded =
    size === 0 || (padding.length === 0 && read(size - end.length, end.length).equals(end));
  return isEnded ? encode(line) : Buffer.concat([padding, end, encode(line)]);
}
