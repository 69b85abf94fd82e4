// A row: one record that stands on its own, as the log's rivals store it.
//
//   timestamp (7 bytes) | key | value | header count (varint) | each header's name and value
//
// A byte string is a varint of its length plus one, then its bytes; 0 stands for null. The offset
// is not in the row, since whatever holds the row knows it.

import type { Header, NewRecord, StoredRecord } from "../../contract.ts";
import {
  readUint56,
  readVarint,
  UINT56_BYTES,
  varintBytes,
  writeUint56,
  writeVarint,
} from "./integers.ts";
import { keepBytes } from "./bytes.ts";

export const NO_HEADERS: readonly Header[] = Object.freeze([]);

const NULL_LENGTH = -1;

export function rowBytes(record: NewRecord): number {
  const headers = record.headers ?? NO_HEADERS;
  let size = UINT56_BYTES + stringBytes(record.key ?? null) + stringBytes(record.value);
  size += varintBytes(headers.length);
  for (let index = 0; index < headers.length; index++) {
    const header = headers[index]!;
    size += stringBytes(Buffer.from(header.key)) + stringBytes(header.value);
  }
  return size;
}

/** Returns the position after the row. */
export function writeRow(target: Uint8Array, start: number, record: NewRecord): number {
  const headers = record.headers ?? NO_HEADERS;
  writeUint56(target, start, record.timestamp);
  let at = writeString(target, start + UINT56_BYTES, record.key ?? null);
  at = writeString(target, at, record.value);
  at = writeVarint(target, at, headers.length);
  for (let index = 0; index < headers.length; index++) {
    const header = headers[index]!;
    at = writeString(target, at, Buffer.from(header.key));
    at = writeString(target, at, header.value);
  }
  return at;
}

/** Looks at one row after another without allocating, so that skipping a row is cheap. */
export class RowReader {
  timestamp = 0;
  /** What `maxBytes` counts: key, value and header bytes. */
  payloadBytes = 0;
  start = 0;
  /** The position after the row. */
  end = 0;
  #bytes: Uint8Array = new Uint8Array(0);
  #keyStart = 0;
  #keyLength = 0;
  #valueStart = 0;
  #valueLength = 0;
  #headerCount = 0;
  #headersStart = 0;

  /** False if no whole row lies between `start` and `limit`. */
  parse(bytes: Uint8Array, start: number, limit: number): boolean {
    this.#bytes = bytes;
    this.timestamp = readUint56(bytes, start);
    this.payloadBytes = 0;
    this.start = start;
    this.end = start + UINT56_BYTES;
    this.#keyLength = this.#skipString();
    this.#keyStart = this.end - this.#keyLength;
    this.#valueLength = this.#skipString();
    this.#valueStart = this.end - this.#valueLength;
    this.#headerCount = readVarint(bytes, this.end);
    this.end += varintBytes(this.#headerCount);
    this.#headersStart = this.end;
    for (let index = 0; index < this.#headerCount; index++) {
      if (this.end >= limit || this.#skipString() === NULL_LENGTH) return false;
      this.#skipString();
    }
    return this.end <= limit && this.timestamp <= Number.MAX_SAFE_INTEGER;
  }

  /** The parsed row, copied out of its buffer. */
  toRecord(offset: number): StoredRecord {
    return {
      offset,
      timestamp: this.timestamp,
      key: this.#keep(this.#keyStart, this.#keyLength),
      value: this.#keep(this.#valueStart, this.#valueLength),
      headers: this.#headerCount === 0 ? NO_HEADERS : this.#readHeaders(),
    };
  }

  /** The row as views of `memory`, which never changes and holds it `shift` bytes later. */
  toRecordIn(offset: number, memory: ArrayBufferLike, shift: number): StoredRecord {
    return {
      offset,
      timestamp: this.timestamp,
      key: viewOf(memory, this.#keyStart + shift, this.#keyLength),
      value: viewOf(memory, this.#valueStart + shift, this.#valueLength),
      headers: this.#headerCount === 0 ? NO_HEADERS : this.#readHeaders(),
    };
  }

  #skipString(): number {
    const lengthPlusOne = readVarint(this.#bytes, this.end);
    const length = lengthPlusOne === 0 ? 0 : lengthPlusOne - 1;
    this.end += varintBytes(lengthPlusOne) + length;
    this.payloadBytes += length;
    return lengthPlusOne - 1;
  }

  #keep(start: number, length: number): Uint8Array | null {
    return length === NULL_LENGTH ? null : keepBytes(this.#bytes, start, length);
  }

  #readHeaders(): Header[] {
    let at = this.#headersStart;
    const nextString = (): Uint8Array | null => {
      const lengthPlusOne = readVarint(this.#bytes, at);
      const start = at + varintBytes(lengthPlusOne);
      at = start + Math.max(0, lengthPlusOne - 1);
      return this.#keep(start, lengthPlusOne - 1);
    };
    return Array.from({ length: this.#headerCount }, () => ({
      key: Buffer.from(nextString()!).toString(),
      value: nextString(),
    }));
  }
}

function viewOf(buffer: ArrayBufferLike, start: number, length: number): Uint8Array | null {
  return length === NULL_LENGTH ? null : new Uint8Array(buffer, start, length);
}

function stringBytes(bytes: Uint8Array | null): number {
  return bytes === null ? 1 : varintBytes(bytes.length + 1) + bytes.length;
}

function writeString(target: Uint8Array, start: number, bytes: Uint8Array | null): number {
  if (bytes === null) return writeVarint(target, start, 0);
  const at = writeVarint(target, start, bytes.length + 1);
  target.set(bytes, at);
  return at + bytes.length;
}
