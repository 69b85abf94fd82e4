import type { Writable } from "node:stream";
import { systemCode } from "../../../engines/errors.ts";

const CHUNK_CHARACTERS = 64 * 1024;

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
