// Writes and reads the records of a Kafka batch, whose header is in kafka-batch.ts. We write as an
// uncompressed, non-transactional producer would. Each record is:
//
//   length | attributes (1 byte, 0) | timestamp delta | offset delta | key | value | header count |
//   each header's name and value
//
// Numbers are zigzag varints. A byte string is its length, or -1 for null, then its bytes.

import type { Header, NewRecord, StoredRecord } from "../../contract.ts";
import { ensureRoom, keepBytes } from "./bytes.ts";
import { crc32c } from "./crc32c.ts";
import { writeUint32 } from "./integers.ts";
import {
  ATTRIBUTES_AT,
  BASE_TIMESTAMP_AT,
  BATCH_HEADER_BYTES,
  type BatchHeader,
  CHECKSUM_AT,
  LAST_OFFSET_DELTA_AT,
  LEADER_EPOCH_AT,
  LENGTH_AT,
  MAGIC,
  MAGIC_AT,
  MAX_TIMESTAMP_AT,
  PRODUCER_AT,
  RECORD_COUNT_AT,
  writeInt64,
} from "./kafka-batch.ts";
import { NO_HEADERS } from "./row.ts";

export class BatchWriter {
  /** The last batch lies in `[0, sizeBytes)`. */
  bytes: Buffer = Buffer.alloc(4096);
  sizeBytes = 0;
  maxTimestamp = 0;

  constructor(leaderEpoch: number) {
    // These fields are the same in every batch. A producer id, epoch and sequence of -1 mean none.
    writeUint32(this.bytes, LEADER_EPOCH_AT, leaderEpoch);
    this.bytes[MAGIC_AT] = MAGIC;
    this.bytes.fill(0xff, PRODUCER_AT, RECORD_COUNT_AT);
  }

  /** The encoded records must fit in `boundBytes`. */
  encode(records: readonly NewRecord[], baseOffset: number, boundBytes: number): void {
    const bytes = ensureRoom(this.bytes, BATCH_HEADER_BYTES + boundBytes, BATCH_HEADER_BYTES);
    const baseTimestamp = records[0]!.timestamp;
    let maxTimestamp = baseTimestamp;
    let at = BATCH_HEADER_BYTES;
    for (let index = 0; index < records.length; index++) {
      const record = records[index]!;
      if (record.timestamp > maxTimestamp) maxTimestamp = record.timestamp;
      at = writeRecord(bytes, at, record, record.timestamp - baseTimestamp, index);
    }
    writeInt64(bytes, 0, baseOffset);
    writeUint32(bytes, LENGTH_AT, at - LEADER_EPOCH_AT);
    writeUint32(bytes, LAST_OFFSET_DELTA_AT, records.length - 1);
    writeInt64(bytes, BASE_TIMESTAMP_AT, baseTimestamp);
    writeInt64(bytes, MAX_TIMESTAMP_AT, maxTimestamp);
    writeUint32(bytes, RECORD_COUNT_AT, records.length);
    writeUint32(bytes, CHECKSUM_AT, crc32c(bytes, ATTRIBUTES_AT, at));
    this.bytes = bytes;
    this.sizeBytes = at;
    this.maxTimestamp = maxTimestamp;
  }
}

function writeRecord(
  target: Buffer,
  start: number,
  record: NewRecord,
  timestampDelta: number,
  offsetDelta: number,
): number {
  const { key = null, value, headers } = record;
  let length = 1 + zigzagBytes(timestampDelta) + zigzagBytes(offsetDelta);
  length += stringBytes(key) + stringBytes(value);
  length += headers === undefined ? 1 : headersBytes(headers);
  let at = writeZigzag(target, start, length);
  target[at++] = 0;
  at = writeZigzag(target, at, timestampDelta);
  at = writeZigzag(target, at, offsetDelta);
  at = writeString(target, at, key);
  at = writeString(target, at, value);
  if (headers !== undefined) return writeHeaders(target, at, headers);
  target[at] = 0;
  return at + 1;
}

function stringBytes(bytes: Uint8Array | null): number {
  return bytes === null ? 1 : zigzagBytes(bytes.length) + bytes.length;
}

function writeString(target: Buffer, start: number, bytes: Uint8Array | null): number {
  if (bytes === null) return writeZigzag(target, start, -1);
  const at = writeZigzag(target, start, bytes.length);
  target.set(bytes, at);
  return at + bytes.length;
}

function headersBytes(headers: readonly Header[]): number {
  let size = zigzagBytes(headers.length);
  for (const { key, value } of headers) {
    const keyBytes = Buffer.byteLength(key);
    size += zigzagBytes(keyBytes) + keyBytes + stringBytes(value);
  }
  return size;
}

function writeHeaders(target: Buffer, start: number, headers: readonly Header[]): number {
  let at = writeZigzag(target, start, headers.length);
  for (const { key, value } of headers) {
    at = writeZigzag(target, at, Buffer.byteLength(key));
    at += target.write(key, at);
    at = writeString(target, at, value);
  }
  return at;
}

const NULL_LENGTH = -1;
/** What `#skipString` gives for a length that cannot be right. */
const MALFORMED = -2;

/**
 * Walks the records of one batch, and allocates only for those that it is asked to return.
 * The records need not lie in the buffer that held the header.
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

// Kafka's signed varints. Zigzag moves the sign to the lowest bit (0, -1, 1, -2 become 0, 1, 2, 3),
// and the result is stored seven bits a byte, lowest first. A difference of timestamps then needs
// 54 bits, one more than a double holds, so the sign and the magnitude are handled apart.

/** The first byte holds the sign and six bits of the magnitude. */
const FIRST_BYTE_RANGE = 64;
const MAX_ZIGZAG_BYTES = 10;

export function zigzagBytes(value: number): number {
  const magnitude = value < 0 ? -value - 1 : value;
  let bytes = 1;
  for (let range = FIRST_BYTE_RANGE; magnitude >= range; range *= 128) bytes++;
  return bytes;
}

/** Returns the position after the varint. */
export function writeZigzag(bytes: Uint8Array, start: number, value: number): number {
  if (value >= -(2 ** 13) && value < 2 ** 13) {
    const folded = (value << 1) ^ (value >> 31);
    if (folded < 0x80) {
      bytes[start] = folded;
      return start + 1;
    }
    bytes[start] = folded | 0x80;
    bytes[start + 1] = folded >> 7;
    return start + 2;
  }
  return writeLongZigzag(bytes, start, value);
}

function writeLongZigzag(bytes: Uint8Array, start: number, value: number): number {
  const magnitude = value < 0 ? -value - 1 : value;
  let at = start;
  bytes[at++] = 0x80 | ((magnitude & 0x3f) << 1) | (value < 0 ? 1 : 0);
  let rest = Math.floor(magnitude / FIRST_BYTE_RANGE);
  for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) bytes[at++] = 0x80 | (rest & 0x7f);
  bytes[at] = rest;
  return at + 1;
}

/** Reads one varint after another. Every read moves forward and ends, whatever the bytes are. */
export class ZigzagReader {
  bytes: Uint8Array = new Uint8Array(0);
  at = 0;

  read(): number {
    const first = this.bytes[this.at++]!;
    if (first < 0x80) return (first >> 1) ^ -(first & 1);
    const second = this.bytes[this.at++]!;
    const folded = (first & 0x7f) | ((second & 0x7f) << 7);
    if (second < 0x80) return (folded >> 1) ^ -(folded & 1);
    return this.#readLong(folded);
  }

  #readLong(lowBits: number): number {
    let magnitude = lowBits >> 1;
    let weight = 2 ** 13;
    for (let count = 2; count < MAX_ZIGZAG_BYTES; count++) {
      const byte = this.bytes[this.at++]!;
      magnitude += (byte & 0x7f) * weight;
      if (byte < 0x80) break;
      weight *= 0x80;
    }
    return lowBits & 1 ? -magnitude - 1 : magnitude;
  }
}
