// Walks the records of fetched batches in place. A record is a few numbers in the cursor, which say
// where its key and value lie, so a scan allocates nothing. Each record in a batch is:
//
//   length | attributes (1 byte, 0) | timestamp delta | offset delta | key | value | header count |
//   each header's name and value

import type { Header, StoredRecord } from "../../contract.ts";
import { EngineError, invalid, messageOf } from "../../errors.ts";
import {
  BATCH_HEADER_BYTES,
  BatchHeader,
  CODEC_BITS,
  CONTROL,
  LOG_APPEND_TIME,
  MAGIC,
} from "./kafka-batch.ts";
import { CODECS, expand, MAX_EXPANDED_BYTES } from "./kafka-codecs.ts";
import { ZigzagReader } from "./kafka-records.ts";
import { NO_HEADERS } from "./row.ts";

const NO_BYTES = new Uint8Array(0);
const NULL_LENGTH = -1;

/** It trusts no length, and throws `INVALID` on bad bytes. Checksums are left to `fetch`. */
export class RecordCursor {
  offset = 0;
  timestamp = 0;
  /** What the positions below refer to: the batches, or the expansion of a compressed one. */
  bytes: Uint8Array = NO_BYTES;
  keyStart = 0;
  /** -1 for null, as is `valueLength`. */
  keyLength = 0;
  valueStart = 0;
  valueLength = 0;
  headerCount = 0;

  readonly #header = new BatchHeader();
  readonly #input = new ZigzagReader();
  #batches: Uint8Array = NO_BYTES;
  #fromOffset = 0;
  #batchStart = 0;
  #batchEnd = 0;
  #recordsLeft = 0;
  #recordsEnd = 0;
  #headersStart = 0;

  /** Records below `fromOffset` are passed over. */
  constructor(batches: Uint8Array = NO_BYTES, fromOffset = 0) {
    this.reset(batches, fromOffset);
  }

  /** Stands before the first record of other batches. */
  reset(batches: Uint8Array, fromOffset = 0): void {
    if (!(batches instanceof Uint8Array)) throw invalid("batches must be a Uint8Array");
    this.#batches = batches;
    this.#fromOffset = fromOffset;
    this.#batchEnd = 0;
    this.#recordsLeft = 0;
  }

  /** Moves to the next record. False after the last. */
  next(): boolean {
    do {
      while (this.#recordsLeft === 0) {
        if (this.#batchEnd === this.#batches.length) return false;
        this.#enterBatch();
      }
      this.#parseRecord();
    } while (this.offset < this.#fromOffset);
    return true;
  }

  /** The record as an object, whose key and value are views of `bytes`. */
  toRecord(): StoredRecord {
    return {
      offset: this.offset,
      timestamp: this.timestamp,
      key: this.#view(this.keyStart, this.keyLength),
      value: this.#view(this.valueStart, this.valueLength),
      headers: this.headerCount === 0 ? NO_HEADERS : this.#readHeaders(),
    };
  }

  #enterBatch(): void {
    const [batches, header, start] = [this.#batches, this.#header, this.#batchEnd];
    this.#batchStart = start;
    parseFramed(header, batches, start);
    header.parseRest(batches, start);
    this.#batchEnd = start + header.sizeBytes;
    if (header.attributes & CONTROL || header.lastOffset < this.#fromOffset) return;
    const codec = header.attributes & CODEC_BITS;
    this.bytes = this.#input.bytes = codec === 0 ? batches : this.#expand(codec);
    this.#input.at = codec === 0 ? start + BATCH_HEADER_BYTES : 0;
    this.#recordsEnd = codec === 0 ? this.#batchEnd : this.bytes.length;
    this.#recordsLeft = header.recordCount;
  }

  #expand(codec: number): Uint8Array {
    const start = this.#batchStart;
    const name = CODECS[codec] ?? "compressed";
    let expanded: Uint8Array | null;
    try {
      expanded = expand(codec, this.#batches.subarray(start + BATCH_HEADER_BYTES, this.#batchEnd));
    } catch (error) {
      if (error instanceof EngineError) throw error;
      throw malformed(start, `does not expand as ${name}: ${messageOf(error)}`);
    }
    if (expanded !== null) return expanded;
    throw new EngineError(
      "TOO_LARGE",
      `the ${name} batch at byte ${start} expands past the limit of ${MAX_EXPANDED_BYTES / 2 ** 20} MiB`,
    );
  }

  #parseRecord(): void {
    const header = this.#header;
    const input = this.#input;
    const length = input.read();
    const end = input.at++ + length;
    const timestamp = header.baseTimestamp + input.read();
    this.timestamp = header.attributes & LOG_APPEND_TIME ? header.maxTimestamp : timestamp;
    this.offset = header.baseOffset + input.read();
    this.keyLength = this.#skipString(end);
    this.keyStart = input.at - Math.max(0, this.keyLength);
    this.valueLength = this.#skipString(end);
    this.valueStart = input.at - Math.max(0, this.valueLength);
    this.headerCount = input.read();
    this.#headersStart = input.at;
    for (let index = 0; index < this.headerCount; index++) {
      if (this.#skipString(end) === NULL_LENGTH) throw this.#badRecord();
      this.#skipString(end);
    }
    const isInBatch = --this.#recordsLeft === 0 ? end === this.#recordsEnd : end < this.#recordsEnd;
    if (!isInBatch || input.at !== end || this.headerCount < 0) throw this.#badRecord();
  }

  #skipString(recordEnd: number): number {
    const input = this.#input;
    const length = input.read();
    if (length > 0) input.at += length;
    if (length < NULL_LENGTH || input.at > recordEnd || input.at > this.#recordsEnd) {
      throw this.#badRecord();
    }
    return length;
  }

  #view(start: number, length: number): Uint8Array | null {
    const { buffer, byteOffset } = this.bytes;
    return length === NULL_LENGTH ? null : new Uint8Array(buffer, byteOffset + start, length);
  }

  #readHeaders(): Header[] {
    const input = this.#input;
    const nextString = () => {
      const length = input.read();
      const view = this.#view(input.at, length);
      input.at += Math.max(0, length);
      return view;
    };
    // The headers end the record, so this leaves `input` where it was.
    input.at = this.#headersStart;
    return Array.from({ length: this.headerCount }, () => ({
      key: Buffer.from(nextString()!).toString(),
      value: nextString(),
    }));
  }

  #badRecord(): EngineError {
    return malformed(this.#batchStart, "has records that do not match their lengths or its count");
  }
}

/** Parses the extent of the batch at `start`, which must lie wholly within `batches`. */
export function parseFramed(header: BatchHeader, batches: Uint8Array, start: number): void {
  const leftBytes = batches.length - start;
  if (leftBytes < BATCH_HEADER_BYTES) throw malformed(start, "ends within its header");
  header.parseExtent(batches, start);
  if (header.magic !== MAGIC) throw malformed(start, `has version ${header.magic}, not ${MAGIC}`);
  if (header.sizeBytes < BATCH_HEADER_BYTES || header.sizeBytes > leftBytes) {
    throw malformed(start, `claims ${header.sizeBytes} bytes, where there are ${leftBytes}`);
  }
}

export function malformed(position: number, problem: string): EngineError {
  return invalid(`the batch at byte ${position} ${problem}`);
}
