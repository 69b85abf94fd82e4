import type { Header, StoredRecord } from "../../contract.ts";
import type { BatchHeader } from "./kafka-batch.ts";
import { keepBytes } from "./keep.ts";
import { NO_HEADERS } from "./row.ts";
import { ZigzagReader } from "./zigzag.ts";

const NULL_LENGTH = -1;
/** What `#skipString` gives for a length that cannot be right. */
const MALFORMED = -2;

/**
 * Walks the records of one batch, laid out as in kafka-batch-writer.ts. It allocates only for the
 * records that it is asked to return. The records need not lie in the buffer that held the header.
 */
export class RecordReader {
  offset = 0;
  timestamp = 0;
  /** What `maxBytes` counts: key, value and header bytes. */
  payloadBytes = 0;
  readonly #input = new ZigzagReader();
  readonly #header: BatchHeader;
  readonly #returnsViews: boolean;
  /** Of `#input.bytes`, whose getters are too slow to call for each record. */
  #buffer: ArrayBufferLike = new ArrayBuffer(0);
  #byteOffset = 0;
  #batchEnd = 0;
  #recordEnd = 0;
  #keyStart = 0;
  #keyLength = 0;
  #valueStart = 0;
  #valueLength = 0;
  #headerCount = 0;
  #headersStart = 0;

  /** With `returnsViews`, records point into the bytes given, which must never change again. */
  constructor(header: BatchHeader, returnsViews: boolean) {
    this.#header = header;
    this.#returnsViews = returnsViews;
  }

  /** Whether the last record met ends where the batch does. */
  get isAtEnd(): boolean {
    return this.#recordEnd === this.#batchEnd;
  }

  /** Where the record after the last one met starts. */
  get nextStart(): number {
    return this.#recordEnd;
  }

  /** Stands before the first record in `bytes[start, end)`. */
  begin(bytes: Uint8Array, start: number, end: number): void {
    if (bytes !== this.#input.bytes) {
      this.#input.bytes = bytes;
      this.#buffer = bytes.buffer;
      this.#byteOffset = bytes.byteOffset;
    }
    this.#recordEnd = start;
    this.#batchEnd = end;
  }

  /** Steps over a record by its length alone. This and the next two return false on bad bytes. */
  skip(): boolean {
    const input = this.#input;
    input.at = this.#recordEnd;
    const length = input.read();
    this.#recordEnd = input.at + length;
    return length > 0 && this.#recordEnd <= this.#batchEnd;
  }

  /** Moves to the next record, and parses its offset and timestamp. */
  next(): boolean {
    if (!this.skip()) return false;
    const input = this.#input;
    input.at++;
    this.timestamp = this.#header.baseTimestamp + input.read();
    this.offset = this.#header.baseOffset + input.read();
    return input.at < this.#recordEnd;
  }

  /** Parses the rest of the record that `next` found. */
  parseBody(): boolean {
    const input = this.#input;
    this.payloadBytes = 0;
    this.#keyLength = this.#skipString();
    this.#keyStart = input.at - this.#keyLength;
    this.#valueLength = this.#skipString();
    this.#valueStart = input.at - this.#valueLength;
    this.#headerCount = input.read();
    this.#headersStart = input.at;
    if (this.#keyLength === MALFORMED || this.#valueLength === MALFORMED) return false;
    for (let index = 0; index < this.#headerCount; index++) {
      if (this.#skipString() < 0 || this.#skipString() === MALFORMED) return false;
    }
    return this.#headerCount >= 0 && input.at === this.#recordEnd;
  }

  toRecord(): StoredRecord {
    return {
      offset: this.offset,
      timestamp: this.timestamp,
      key: this.#take(this.#keyStart, this.#keyLength),
      value: this.#take(this.#valueStart, this.#valueLength),
      headers: this.#headerCount === 0 ? NO_HEADERS : this.#readHeaders(),
    };
  }

  #skipString(): number {
    const input = this.#input;
    const length = input.read();
    if (length < NULL_LENGTH || input.at + length > this.#recordEnd) return MALFORMED;
    if (length > 0) {
      input.at += length;
      this.payloadBytes += length;
    }
    return length;
  }

  #take(start: number, length: number): Uint8Array | null {
    if (length === NULL_LENGTH) return null;
    if (!this.#returnsViews) return keepBytes(this.#input.bytes, start, length);
    return new Uint8Array(this.#buffer, this.#byteOffset + start, length);
  }

  #readHeaders(): Header[] {
    const input = this.#input;
    const headers: Header[] = [];
    input.at = this.#headersStart;
    while (headers.length < this.#headerCount) {
      const keyLength = input.read();
      const key = Buffer.from(this.#buffer, this.#byteOffset + input.at, keyLength).toString();
      input.at += keyLength;
      const valueLength = input.read();
      headers.push({ key, value: this.#take(input.at, valueLength) });
      input.at += Math.max(0, valueLength);
    }
    return headers;
  }
}
