// The bytes of docs/reference/exec-protocol.md: frames, and the few types that their fields have.

import { stripVTControlCharacters } from "node:util";
import type { Header, NewRecord, StoredRecord } from "../../contract.ts";

export const PROTOCOL_VERSION = 1;
/** Starts every frame. UTF-8 never has this byte, so stray text is known at once. */
const FRAME_MARK = 0xfe;
/** The mark, and the length of the rest. */
const FRAME_HEAD_BYTES = 5;
export const MAX_U32 = 2 ** 32 - 1;

const REQUEST = {
  open: 1,
  partition: 2,
  append: 3,
  read: 4,
  offsetForTime: 5,
  deleteBefore: 6,
  sync: 7,
  close: 8,
  maintain: 9,
  statistics: 10,
  appendEncoded: 11,
  fetch: 12,
} as const;

export type RequestName = keyof typeof REQUEST;

const HIGH_WORD = 2 ** 32;
const NULL_LENGTH = -1;
const NO_HEADERS: readonly Header[] = Object.freeze([]);
const QUOTED_BYTES = 120;
const DUMPED_BYTES = 16;

/** Builds one request at a time, in memory that the next one reuses. */
export class FrameWriter {
  #buffer = Buffer.allocUnsafeSlow(4096);
  #end = 0;

  begin(request: RequestName): void {
    this.#buffer[0] = FRAME_MARK;
    this.#buffer[FRAME_HEAD_BYTES] = REQUEST[request];
    this.#end = FRAME_HEAD_BYTES + 1;
  }

  finish(): Buffer {
    this.#buffer.writeUInt32LE(this.#end - FRAME_HEAD_BYTES, 1);
    return this.#buffer.subarray(0, this.#end);
  }

  u32(value: number): this {
    this.#reserve(4);
    this.#end = this.#buffer.writeUInt32LE(value, this.#end);
    return this;
  }

  i64(value: number): this {
    return this.u32(value >>> 0).u32(Math.floor(value / HIGH_WORD));
  }

  bytes(value: Uint8Array | null): this {
    if (value === null) return this.u32(NULL_LENGTH >>> 0);
    this.u32(value.length).#reserve(value.length);
    this.#buffer.set(value, this.#end);
    this.#end += value.length;
    return this;
  }

  text(value: string): this {
    return this.bytes(Buffer.from(value));
  }

  records(records: readonly NewRecord[]): this {
    this.u32(records.length);
    for (const { timestamp, key = null, value, headers = NO_HEADERS } of records) {
      this.i64(timestamp).bytes(key).bytes(value).u32(headers.length);
      for (const header of headers) this.text(header.key).bytes(header.value);
    }
    return this;
  }

  #reserve(length: number): void {
    if (this.#end + length <= this.#buffer.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * (this.#end + length));
    this.#buffer.copy(larger, 0, 0, this.#end);
    this.#buffer = larger;
  }
}

/** Reads a frame's fields in order, and throws a `RangeError` at one that cannot be right. */
export class FrameReader {
  readonly #frame: Buffer;
  #position = FRAME_HEAD_BYTES;

  /** What is read points into `frame`, so nothing may reuse that. */
  constructor(frame: Buffer) {
    this.#frame = frame;
  }

  u8(): number {
    return this.#frame[this.#take(1)]!;
  }

  u32(): number {
    return this.#frame.readUInt32LE(this.#take(4));
  }

  i64(): number {
    const value = this.i64OrNone();
    if (value === null) throw new RangeError("it has -1 where a number is required");
    return value;
  }

  i64OrNone(): number | null {
    const start = this.#take(8);
    const value = this.#frame.readUInt32LE(start) + this.#frame.readInt32LE(start + 4) * HIGH_WORD;
    if (value >= 0 && value <= Number.MAX_SAFE_INTEGER) return value;
    if (value === -1) return null;
    const exact = this.#frame.readBigInt64LE(start);
    throw new RangeError(`the number at byte ${start} is ${exact}, outside 0 to 2^53 - 1`);
  }

  f64(): number {
    return this.#frame.readDoubleLE(this.#take(8));
  }

  bytes(): Uint8Array | null {
    const length = this.u32();
    if (length === NULL_LENGTH >>> 0) return null;
    return new Uint8Array(this.#frame.buffer, this.#frame.byteOffset + this.#take(length), length);
  }

  text(): string {
    const length = this.u32();
    return this.#frame.toString("utf8", this.#take(length), this.#position);
  }

  /** A count, and that many items. */
  list<Item>(readItem: (index: number) => Item): Item[] {
    const items: Item[] = [];
    for (let index = 0, count = this.u32(); index < count; index++) items.push(readItem(index));
    return items;
  }

  records(firstOffset: number): StoredRecord[] {
    const readHeader = (): Header => ({ key: this.text(), value: this.bytes() });
    return this.list((index) => ({
      offset: firstOffset + index,
      timestamp: this.i64(),
      key: this.bytes(),
      value: this.bytes(),
      headers: this.list(readHeader),
    }));
  }

  finish(): void {
    const spare = this.#frame.length - this.#position;
    if (spare > 0) throw new RangeError(`it goes on for ${spare} bytes after its last field`);
  }

  #take(length: number): number {
    const start = this.#position;
    if (length > this.#frame.length - start) {
      throw new RangeError(`it ends after ${this.#frame.length} bytes, before its last field`);
    }
    this.#position += length;
    return start;
  }
}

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
