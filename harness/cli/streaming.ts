// Output that may be larger than memory, and JSON that holds a store's bytes.

import { isUtf8 } from "node:buffer";
import type { Writable } from "node:stream";
import { systemCode } from "../../engines/errors.ts";
import { UNPRINTABLE } from "../../results/format.ts";
import type { Inspection } from "../experiments/inspect/inspect.ts";

const CHUNK_CHARACTERS = 64 * 1024;

/** One JSON document, with an observation on each line so that it can be read as it comes. */
export function* jsonLines(inspection: Inspection): Generator<string> {
  const { engine, dir, observations } = inspection;
  yield `{"engine":${toJson(engine)},"dir":${toJson(dir)},"observations":[`;
  let waiting: string | null = null;
  for (const observation of observations) {
    if (waiting !== null) yield `${waiting},`;
    waiting = toJson(observation);
  }
  if (waiting !== null) yield waiting;
  const { damageCount, uncheckedCount } = inspection.findings();
  yield `],"damageCount":${damageCount},"uncheckedCount":${uncheckedCount}}`;
}

/** On one line, and safe to print. Bytes become `{ utf8 }` if they are that, else `{ base64 }`. */
export function toJson(value: unknown): string {
  // A Buffer has turned itself into an array before the replacer sees it, but its holder still has it.
  function replacer(this: Record<string, unknown>, key: string, converted: unknown): unknown {
    if (typeof converted === "bigint") return { int64: String(converted) };
    const bytes = this[key];
    if (!(bytes instanceof Uint8Array)) return converted;
    const encoding = isUtf8(bytes) ? "utf8" : "base64";
    return { [encoding]: Buffer.from(bytes).toString(encoding) };
  }
  // JSON's numbers may have any number of digits. Within a string, these quotes would be escaped.
  const json = JSON.stringify(value, replacer).replace(/\{"int64":"(-?\d+)"\}/g, "$1");
  return json.replace(UNPRINTABLE, (character) =>
    character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}

/**
 * Takes lines only as fast as the reader does, so that memory stays small however much there is.
 * If the reader leaves, as `head` does, the rest is never made.
 */
export async function writeLines(lines: Iterable<string>, out: Writable): Promise<void> {
  const write = (text: string) =>
    new Promise<void>((resolve, reject) => {
      out.write(text, (error) => (error ? reject(error) : resolve()));
    });
  let chunk = "";
  try {
    for (const line of lines) {
      chunk += `${line}\n`;
      if (chunk.length < CHUNK_CHARACTERS && !("isTTY" in out)) continue;
      await write(chunk);
      chunk = "";
    }
    await write(chunk);
  } catch (error) {
    if (systemCode(error) !== "EPIPE") throw error;
  }
}
