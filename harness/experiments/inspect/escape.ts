// Keys, values and file names are anyone's bytes. Shown raw, they could steer a terminal or reorder
// the line that they stand in.

import { isUtf8 } from "node:buffer";
import { escapeText, UNPRINTABLE } from "../../../results/format.ts";
import { countText } from "../../../workloads/quantity-text.ts";

const LONGEST_CHARACTER_BYTES = 4;

/** In quotes, as text where the bytes are UTF-8 and as `\xff` where not. Longer ones are cut. */
export function quoteBytes(bytes: Uint8Array, mostBytes: number): string {
  const buffer = asBuffer(bytes);
  let text = "";
  let at = 0;
  let validFrom = 0;
  const validText = () => buffer.toString("utf8", validFrom, at).replaceAll("\\", "\\\\");
  while (at < Math.min(mostBytes, buffer.length)) {
    const length = characterBytes(buffer, at);
    if (length === 0) {
      text += validText() + hexEscape(buffer[at]!);
      validFrom = at + 1;
    }
    at += Math.max(1, length);
  }
  text += validText();
  const rest = at < buffer.length ? `… (${countText(buffer.length)} bytes)` : "";
  // Many values are JSON, which reads better without its quotes escaped.
  const quote = text.includes('"') ? "'" : '"';
  return quote + escapeText(text).replaceAll(quote, `\\${quote}`) + quote + rest;
}

/** On one line, and safe to print. Bytes become `{ utf8 }` if they are that, else `{ base64 }`. */
export function toJson(value: unknown): string {
  // A Buffer has turned itself into an array before the replacer sees it, but its holder still has it.
  function replacer(this: Record<string, unknown>, key: string, converted: unknown): unknown {
    if (typeof converted === "bigint") return { int64: String(converted) };
    const bytes = this[key];
    if (!(bytes instanceof Uint8Array)) return converted;
    const encoding = isUtf8(bytes) ? "utf8" : "base64";
    return { [encoding]: asBuffer(bytes).toString(encoding) };
  }
  // JSON's numbers may have any number of digits. Within a string, these quotes would be escaped.
  const json = JSON.stringify(value, replacer).replace(/\{"int64":"(-?\d+)"\}/g, "$1");
  return json.replace(UNPRINTABLE, (character) =>
    character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}

/** 0 if no character starts here. */
function characterBytes(buffer: Buffer, at: number): number {
  const first = buffer[at]!;
  if (first < 0x80) return 1;
  // The first byte of a longer character begins with as many ones as the character has bytes.
  const length = Math.clz32(~first << 24);
  return length <= LONGEST_CHARACTER_BYTES && isUtf8(buffer.subarray(at, at + length)) ? length : 0;
}

function hexEscape(byte: number): string {
  return `\\x${byte.toString(16).padStart(2, "0")}`;
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
