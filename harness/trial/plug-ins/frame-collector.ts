import { stripVTControlCharacters } from "node:util";
import { FRAME_HEAD_BYTES, FRAME_MARK } from "./wire.ts";

const QUOTED_BYTES = 120;
const DUMPED_BYTES = 16;

/** Joins what arrives on a pipe into frames. Memory follows the bytes, not the length announced. */
export class FrameCollector {
  #chunks: Buffer[] = [];
  #collectedBytes = 0;
  #frameBytes: number | null = null;

  /** Returns the frame once it is whole. Throws at anything else, since only one is ever due. */
  add(chunk: Buffer, maxBodyBytes: number): Buffer | null {
    if (this.#collectedBytes === 0 && chunk[0] !== FRAME_MARK) throw strayOutput(chunk);
    this.#chunks.push(chunk);
    this.#collectedBytes += chunk.length;
    if (this.#collectedBytes < FRAME_HEAD_BYTES) return null;
    if (this.#frameBytes === null) {
      const bodyBytes = this.#joined().readUInt32LE(1);
      if (bodyBytes > maxBodyBytes) {
        throw new Error(
          `announced a frame of ${bodyBytes} bytes where at most ${maxBodyBytes} are allowed; lengths are little-endian`,
        );
      }
      this.#frameBytes = FRAME_HEAD_BYTES + bodyBytes;
    }
    if (this.#collectedBytes < this.#frameBytes) return null;
    const frame = this.#joined();
    if (frame.length > this.#frameBytes) throw strayOutput(frame.subarray(this.#frameBytes));
    this.#chunks = [];
    this.#collectedBytes = 0;
    this.#frameBytes = null;
    return frame;
  }

  #joined(): Buffer {
    return this.#chunks.length === 1 ? this.#chunks[0]! : Buffer.concat(this.#chunks);
  }
}

/** Says what a program wrote where no frame, or a frame's mark, was due. */
export function strayOutput(bytes: Buffer): Error {
  const mark = bytes.indexOf(FRAME_MARK);
  const end = Math.min(QUOTED_BYTES, mark < 0 ? Infinity : mark);
  const text = stripVTControlCharacters(bytes.toString("utf8", 0, end));
  // The cut may have split the last character.
  if (/^[\P{Cc}\t\r\n]+$/u.test(text) && !text.slice(0, -1).includes("\uFFFD")) {
    return new Error(
      `printed ${JSON.stringify(text)} on standard output, which is for frames only; print to standard error`,
    );
  }
  const dump = bytes.toString("hex", 0, DUMPED_BYTES).replace(/..(?!$)/g, "$& ");
  return new Error(`sent bytes that are no part of a reply: ${dump}`);
}
