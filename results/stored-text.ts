// Stores a file whole, and reads it as an editor, a shell or a checkout may have saved it since.

import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { constants, gunzipSync } from "node:zlib";
import type { z } from "zod";

/** Just under the longest string that Node can hold. */
const LARGEST_BYTES = 500 * 2 ** 20;
const TOO_LARGE = "it is larger than the limit of 500 MiB";

/** A file of another kind is told from this much, whatever its size. */
const START_BYTES = 2 ** 20;
/** Unpacks to 16 MiB at most. */
const PACKED_START_BYTES = 16 * 2 ** 10;

const MOST_LEVELS = 100;

const [LINE_FEED, CARRIAGE_RETURN] = [0x0a, 0x0d];
const LINE = /[^\r\n]+/y;

/** Only the first mistake is shown, and a damaged file may hold millions. */
export const FIRST_ISSUE: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

/**
 * All at once or not at all: a kill or a full disk leaves the version before. The flush leaves no
 * dirty pages to a trial. By default the temporary name is one that no user's file has.
 */
export function replaceFile(
  path: string,
  content: string | Buffer,
  temporary = join(dirname(path), `.${randomUUID()}.tmp`),
): void {
  try {
    fs.writeFileSync(temporary, content, { flush: true });
    fs.renameSync(temporary, path);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/** UTF-8, unless a byte-order mark announces UTF-16. */
export function encodingOf(bytes: Buffer): "utf-8" | "utf-16le" | "utf-16be" {
  const mark = bytes.toString("hex", 0, 2);
  return mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8";
}

/** Null, without reading on, if the start of the text does not match `sign`. */
export function readStoredText(path: string, sign = /^/, isPacked = false): string | null {
  const descriptor = fs.openSync(path, "r");
  try {
    const stats = fs.fstatSync(descriptor);
    if (stats.size > LARGEST_BYTES) throw new Error(TOO_LARGE);
    // A pipe states no size. Memory is taken only as the buffer fills.
    const buffer = Buffer.allocUnsafe((stats.isFile() ? stats.size : LARGEST_BYTES) + 1);
    const start = fill(descriptor, buffer.subarray(0, isPacked ? PACKED_START_BYTES : START_BYTES));
    const unpackedStart = isPacked
      ? gunzipSync(start, { finishFlush: constants.Z_SYNC_FLUSH })
      : start;
    if (!sign.test(decode(unpackedStart))) return null;
    const bytes = buffer.subarray(
      0,
      start.length + fill(descriptor, buffer.subarray(start.length)).length,
    );
    if (bytes.length > LARGEST_BYTES) throw new Error(TOO_LARGE);
    return decode(isPacked ? gunzipSync(bytes, { maxOutputLength: LARGEST_BYTES }) : bytes);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** As `JSON.parse`, which however takes 70 bytes of memory for each bracket that is left open. */
export function parseStoredJson(text: string): unknown {
  let [depth, isInString] = [0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') isInString = !isInString;
    else if (isInString) at += Number(character === "\\");
    else if (character === "]" || character === "}") depth--;
    else if ((character === "[" || character === "{") && ++depth > MOST_LEVELS)
      throw new SyntaxError(`nested deeper than ${MOST_LEVELS} levels at position ${at}`);
  }
  return JSON.parse(text);
}

/** Each line that is not blank, with its number from 1. */
export function* linesOf(text: string): Generator<[number: number, line: string]> {
  let number = 1;
  for (let start = 0; start < text.length; ) {
    const code = text.charCodeAt(start);
    if (code === LINE_FEED || code === CARRIAGE_RETURN) {
      start++;
      if (code === LINE_FEED || text.charCodeAt(start) !== LINE_FEED) number++;
      continue;
    }
    LINE.lastIndex = start;
    const [line] = LINE.exec(text)!;
    start += line.length;
    if (line.trim() !== "") yield [number, line.trim()];
  }
}

/** Returns the part that the file had bytes for. */
function fill(descriptor: number, buffer: Buffer): Buffer {
  let length = 0;
  while (length < buffer.length) {
    const count = fs.readSync(descriptor, buffer, length, buffer.length - length, null);
    if (count === 0) break;
    length += count;
  }
  return buffer.subarray(0, length);
}

function decode(bytes: Buffer): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}
