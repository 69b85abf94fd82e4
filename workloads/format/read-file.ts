import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { InputError } from "../input-error.ts";
import { bytesText } from "../quantity-text.ts";

const REASONS: Record<string, string> = {
  ENOENT: "does not exist",
  ENOTDIR: "does not exist",
  EISDIR: "is a folder, not a file",
  EACCES: "may not be read by this user",
};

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
    throw new InputError(`${path} ${REASONS[code] ?? `cannot be read (${message})`}.`);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
  throw new InputError(`${path} is larger than the limit of ${bytesText(limitBytes)}.`);
}

/** Text as any common editor saves it, without its byte-order mark and with "\n" ending lines. */
export function decodeText(bytes: Uint8Array): string {
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  // No-break spaces come with text copied from a web page, and cannot be seen.
  return text.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
}

/** YAML and JSON open with an ASCII character, so a zero byte gives away UTF-16 without a mark. */
function encodingOf(bytes: Uint8Array): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || second === 0) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || first === 0) return "utf-16be";
  return isUtf8(bytes) ? "utf-8" : "windows-1252";
}
