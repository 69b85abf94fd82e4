// Walks the records of Kafka's batches in place. A record is a few numbers in the cursor, which say
// where its key and value lie, so a scan allocates nothing. Each record in a batch is:
//
//   length | attributes (1 byte, 0) | timestamp delta | offset delta | key | value | header count |
//   each header's name and value
//
// Numbers are zigzag varints. A byte string is its length, or -1 for null, then its bytes.

import type { Header, KafkaRecord, StoredRecord } from "../../contract.ts";
import { type EngineError, invalid } from "../../errors.ts";
import { keepBytes } from "./bytes.ts";
import {
  BASE_TIMESTAMP_AT,
  badBatch,
  type Batch,
  BATCH_HEADER_BYTES,
  Batches,
  CODEC_BITS,
  CONTROL,
  LOG_APPEND_TIME,
  MAX_TIMESTAMP_AT,
  readExactInt64,
} from "./kafka-batch.ts";
import { expandBatch } from "./kafka-codecs.ts";
import { NO_HEADERS } from "./row.ts";
import { MAX_INT64_BYTES, readZigzag, SHORT_VARINT_RANGE, skipZigzag } from "./zigzag.ts";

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

  readonly #batches = new Batches();
  #batch: Batch = this.#batches;
  #fromOffset = 0;
  #baseOffset = 0;
  #baseTimestamp = 0;
  /** A timestamp delta smaller than this can simply be added to the base. */
  #plainDeltaLimit = 0;
  /** Compaction leaves offsets without records. This many of those may still lie ahead. */
  #gapsLeft = 0;
  #nextOffsetDelta = 0;
  #recordsLeft = 0;
  #nextStart = 0;
  #recordsEnd = 0;
  /** The same, or 0 if the batch is not one for `#parsePlainRecord`. */
  #plainEnd = 0;
  #headersStart = 0;
  #headerBytes = 0;
  #exactTimestamp: number | bigint = 0;
  /** Those of `#viewed`, whose getters are too slow to call for each record. */
  #viewed: Uint8Array = NO_BYTES;
  #buffer: ArrayBufferLike = NO_BYTES.buffer;
  #byteOffset = 0;

  /** Records below `fromOffset` are passed over. */
  constructor(batches: Uint8Array = NO_BYTES, fromOffset = 0) {
    this.reset(batches, fromOffset);
  }

  /** What a read's `maxBytes` counts: key, value and header bytes. */
  get payloadBytes(): number {
    const headerBytes = this.headerCount === 0 ? 0 : this.#headerBytes;
    return Math.max(0, this.keyLength) + Math.max(0, this.valueLength) + headerBytes;
  }

  /** Stands before the first record of other batches. Control batches are passed over. */
  reset(batches: Uint8Array, fromOffset = 0): void {
    if (!(batches instanceof Uint8Array)) throw invalid("batches must be a Uint8Array");
    this.#batches.reset(batches, batches.length);
    this.#fromOffset = fromOffset;
    this.#recordsLeft = 0;
  }

  /** For an engine, which steps through batches itself: stands before the records of one. */
  enter(batch: Batch, fromOffset = 0): void {
    const { header, start } = batch;
    const { attributes, baseOffset, baseTimestamp, recordCount } = header;
    const isCompressed = (attributes & CODEC_BITS) !== 0;
    this.bytes = isCompressed ? expandBatch(batch) : batch.bytes;
    this.#nextStart = isCompressed ? 0 : start + BATCH_HEADER_BYTES;
    this.#recordsEnd = isCompressed ? this.bytes.length : start + header.sizeBytes;
    this.#batch = batch;
    this.#fromOffset = fromOffset;
    this.#baseOffset = baseOffset;
    this.#baseTimestamp = baseTimestamp;
    this.#plainDeltaLimit = attributes & LOG_APPEND_TIME ? 0 : 2 ** 53 - Math.abs(baseTimestamp);
    const isPlain = !isCompressed && this.#plainDeltaLimit > SHORT_VARINT_RANGE;
    this.#plainEnd = isPlain ? this.#recordsEnd : 0;
    this.#gapsLeft = header.offsetCount - recordCount;
    this.#nextOffsetDelta = 0;
    this.#recordsLeft = recordCount;
    if (recordCount === 0 && this.#nextStart < this.#recordsEnd) throw this.#badLengths();
    if (this.#gapsLeft === 0 && fromOffset > baseOffset) {
      this.#skipRecords(Math.min(Math.ceil(fromOffset - baseOffset), recordCount));
    }
  }

  /** Moves to the next record. False after the last. */
  next(): boolean {
    do {
      while (this.#recordsLeft === 0) if (!this.#nextBatch()) return false;
      if (!this.#parsePlainRecord()) this.#parseRecord();
    } while (this.offset < this.#fromOffset);
    return true;
  }

  /** The record as an object, whose key and value are views of `bytes`. */
  toRecord(): StoredRecord {
    if (this.bytes !== this.#viewed) {
      this.#viewed = this.bytes;
      this.#buffer = this.bytes.buffer;
      this.#byteOffset = this.bytes.byteOffset;
    }
    return this.#record(false);
  }

  /** The same with copies, for when `bytes` will be used again. */
  copyRecord(): StoredRecord {
    return this.#record(true);
  }

  #nextBatch(): boolean {
    const batches = this.#batches;
    if (!batches.next()) return false;
    const { attributes, lastOffset } = batches.header;
    if (!(attributes & CONTROL) && lastOffset >= this.#fromOffset) {
      this.enter(batches, this.#fromOffset);
    }
    return true;
  }

  /** Without gaps the nth record has the nth offset, so those before it need only their lengths read. */
  #skipRecords(count: number): void {
    const { bytes } = this;
    let at = this.#nextStart;
    for (let skipped = 0; skipped < count; skipped++) {
      const length = readZigzag(bytes, at);
      at = skipZigzag(bytes, at) + length;
      if (!(length > 0 && at <= this.#recordsEnd)) throw this.#badLengths();
    }
    this.#nextStart = at;
    this.#nextOffsetDelta = count;
    this.#recordsLeft -= count;
  }

  /**
   * The hot loop of every scan. The usual record has no headers and no varint over two bytes, and is
   * checked with its varints still folded (zigzag.ts): 2n stands for n, and 1 for null. The last
   * of a batch, and any other record, good or bad, is left to `#parseRecord`.
   */
  #parsePlainRecord(): boolean {
    const { bytes } = this;
    let at = this.#nextStart;
    let length = bytes[at++]! | 0;
    if (length >= 0x80) length += (bytes[at++]! - 1) << 7;
    const end = at++ + (length >> 1);
    let time = bytes[at++]! | 0;
    if (time >= 0x80) time += (bytes[at++]! - 1) << 7;
    let offset = bytes[at++]! | 0;
    if (offset >= 0x80) offset += (bytes[at++]! - 1) << 7;
    let key = bytes[at++]! | 0;
    if (key >= 0x80) key += (bytes[at++]! - 1) << 7;
    const keyStart = at;
    at += key >> 1;
    let value = bytes[at++]! | 0;
    if (value >= 0x80) value += (bytes[at++]! - 1) << 7;
    if (at + (value >> 1) + 1 !== end || end >= this.#plainEnd || bytes[end - 1] !== 0)
      return false;
    if ((length | time | offset | key | value) >= SHORT_VARINT_RANGE) return false;
    if (length & 1 || (key & 1 && key !== 1) || (value & 1 && value !== 1)) return false;
    if (offset !== 2 * this.#nextOffsetDelta || this.#recordsLeft === 1) return false;
    this.timestamp = this.#baseTimestamp + ((time >> 1) ^ -(time & 1));
    this.offset = this.#baseOffset + this.#nextOffsetDelta++;
    this.keyStart = keyStart;
    this.keyLength = (key >> 1) - (key & 1);
    this.valueStart = at;
    this.valueLength = (value >> 1) - (value & 1);
    this.headerCount = 0;
    this.#recordsLeft--;
    this.#nextStart = end;
    return true;
  }

  /** Its tests are worded so that the NaN of a bad varint fails them. */
  #parseRecord(): void {
    const { bytes } = this;
    let at = this.#nextStart;
    const length = readZigzag(bytes, at);
    at = skipZigzag(bytes, at);
    const end = at + length;

    const timestampDelta = readZigzag(bytes, ++at, MAX_INT64_BYTES);
    if (Math.abs(timestampDelta) < this.#plainDeltaLimit) {
      this.timestamp = this.#baseTimestamp + timestampDelta;
    } else {
      this.#parseOddTimestamp(at, timestampDelta);
    }
    at = skipZigzag(bytes, at);

    const offsetDelta = readZigzag(bytes, at);
    at = skipZigzag(bytes, at);
    const gap = offsetDelta - this.#nextOffsetDelta;

    const keyLength = readZigzag(bytes, at);
    this.keyStart = at = skipZigzag(bytes, at);
    if (keyLength > 0) at += keyLength;
    const valueLength = readZigzag(bytes, at);
    this.valueStart = at = skipZigzag(bytes, at);
    if (valueLength > 0) at += valueLength;
    this.headerCount = 0;
    at = bytes[at] === 0 ? at + 1 : this.#skipHeaders(at, Math.min(end, this.#recordsEnd));

    const isInBatch = --this.#recordsLeft === 0 ? end === this.#recordsEnd : end < this.#recordsEnd;
    if (!(isInBatch && at === end && keyLength >= NULL_LENGTH && valueLength >= NULL_LENGTH)) {
      throw this.#badLengths();
    }
    if (!(gap >= 0 && gap <= this.#gapsLeft)) {
      throw badBatch(this.#batch, "does not number its records in order, within its offsets");
    }
    this.offset = this.#baseOffset + offsetDelta;
    this.keyLength = keyLength;
    this.valueLength = valueLength;
    this.#gapsLeft -= gap;
    this.#nextOffsetDelta = offsetDelta + 1;
    this.#nextStart = end;
  }

  /** The broker's timestamp, or one that a double would round: Kafka's arithmetic has 64 bits. */
  #parseOddTimestamp(deltaStart: number, roundedDelta: number): void {
    if (Number.isNaN(roundedDelta)) throw this.#badLengths();
    const { header, bytes, start } = this.#batch;
    if (header.attributes & LOG_APPEND_TIME) {
      this.#exactTimestamp = readExactInt64(bytes, start + MAX_TIMESTAMP_AT);
    } else {
      const varint = this.bytes.subarray(deltaStart, skipZigzag(this.bytes, deltaStart));
      const folded = varint.reduceRight((high, byte) => (high << 7n) | BigInt(byte & 0x7f), 0n);
      const base = BigInt(readExactInt64(bytes, start + BASE_TIMESTAMP_AT));
      this.#exactTimestamp = BigInt.asIntN(64, base + ((folded >> 1n) ^ -(folded & 1n)));
    }
    this.timestamp = Number(this.#exactTimestamp);
  }

  /** From the count of headers to the position after the last. */
  #skipHeaders(start: number, end: number): number {
    const { bytes } = this;
    this.headerCount = readZigzag(bytes, start);
    if (!(this.headerCount >= 0)) throw this.#badLengths();
    let at = (this.#headersStart = skipZigzag(bytes, start));
    this.#headerBytes = 0;
    for (let strings = 0; strings < 2 * this.headerCount; strings++) {
      const length = readZigzag(bytes, at);
      const isName = strings % 2 === 0;
      at = skipZigzag(bytes, at) + Math.max(0, length);
      if (!(length >= (isName ? 0 : NULL_LENGTH) && at <= end)) throw this.#badLengths();
      this.#headerBytes += Math.max(0, length);
    }
    return at;
  }

  #record(copies: boolean): KafkaRecord {
    const record = {
      offset: this.offset,
      timestamp: this.timestamp,
      key: this.#string(this.keyStart, this.keyLength, copies),
      value: this.#string(this.valueStart, this.valueLength, copies),
      headers: this.headerCount === 0 ? NO_HEADERS : this.#headers(copies),
    };
    if (Math.abs(this.timestamp) <= Number.MAX_SAFE_INTEGER) return record;
    return { ...record, exactTimestamp: String(this.#exactTimestamp) };
  }

  #string(start: number, length: number, copies: boolean): Uint8Array | null {
    if (length === NULL_LENGTH) return null;
    if (copies) return keepBytes(this.bytes, start, length);
    return new Uint8Array(this.#buffer, this.#byteOffset + start, length);
  }

  #headers(copies: boolean): Header[] {
    const { bytes } = this;
    const headers: Header[] = [];
    for (let at = this.#headersStart; headers.length < this.headerCount; ) {
      const nameLength = readZigzag(bytes, at);
      at = skipZigzag(bytes, at);
      const key = Buffer.from(bytes.buffer, bytes.byteOffset + at, nameLength).toString();
      const valueLength = readZigzag(bytes, at + nameLength);
      at = skipZigzag(bytes, at + nameLength);
      headers.push({ key, value: this.#string(at, valueLength, copies) });
      at += Math.max(0, valueLength);
    }
    return headers;
  }

  #badLengths(): EngineError {
    return badBatch(this.#batch, "has records that do not match their lengths or its count");
  }
}

export function exactTimeOf({ timestamp, exactTimestamp }: KafkaRecord): number | bigint {
  return exactTimestamp === undefined ? timestamp : BigInt(exactTimestamp);
}
