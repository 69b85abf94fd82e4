// What `granularity=batch` means to the log's rivals: they store Kafka's batches as they came, and
// hand them back undecoded. A batch is numbered on its way in, opened where it lies, and gathered
// with its neighbours on its way out.

import type { NewRecord, StoredRecord } from "../../contract.ts";
import { EngineError } from "../../errors.ts";
import { checkBatch, MAX_BATCH_BYTES } from "../store/arguments.ts";
import { ensureRoom, keepBytes } from "./bytes.ts";
import { readUint32 } from "./integers.ts";
import {
  BATCH_HEADER_BYTES,
  BatchHeader,
  CODEC_BITS,
  LEADER_EPOCH_AT,
  MAGIC,
} from "./kafka-batch.ts";
import { MAX_EXPANDED_BYTES } from "./kafka-codecs.ts";
import { BatchWriter } from "./kafka-records.ts";
import { ProducedBatches } from "./produced-batches.ts";
import { RecordCursor } from "./record-cursor.ts";
import { NO_HEADERS } from "./row.ts";

const LEADER_EPOCH = 0;
const SMALLEST_RECORD_BYTES = 7;
const NO_BYTES = new Uint8Array(0);

/** A batch that has been checked and given its offsets. */
export interface NumberedBatch {
  bytes: Uint8Array;
  firstOffset: number;
  endOffset: number;
  maxTimestamp: number;
}

/** Makes the same thing of both kinds of append. What it returns lasts until its next call. */
export class IncomingBatches {
  readonly #writer = new BatchWriter(LEADER_EPOCH);
  readonly #produced = new ProducedBatches(LEADER_EPOCH);
  readonly #header = new BatchHeader();

  /** The encoded records must fit in `boundBytes`. */
  encode(records: readonly NewRecord[], firstOffset: number, boundBytes: number): NumberedBatch[] {
    this.#writer.encode(records, firstOffset, boundBytes);
    return this.#split(this.#writer);
  }

  /** Throws if any batch is malformed. */
  accept(bytes: Uint8Array, firstOffset: number): NumberedBatch[] {
    this.#produced.accept(bytes, firstOffset);
    return this.#split(this.#produced);
  }

  #split({ bytes, sizeBytes }: { bytes: Uint8Array; sizeBytes: number }): NumberedBatch[] {
    const header = this.#header;
    const batches: NumberedBatch[] = [];
    for (let start = 0; start < sizeBytes; start += header.sizeBytes) {
      header.parseExtent(bytes, start);
      header.parseRest(bytes, start);
      batches.push({
        bytes: new Uint8Array(bytes.buffer, bytes.byteOffset + start, header.sizeBytes),
        firstOffset: header.baseOffset,
        endOffset: header.lastOffset + 1,
        maxTimestamp: header.maxTimestamp,
      });
    }
    return batches;
  }
}

/** A record keeps its whole copy alive, and longer copies gain nothing. */
export const MAX_COPY_BYTES = 8 * 1024;

/** Looks at one stored batch after another, and at their records as `RowReader` does at rows. */
export class BatchReader {
  readonly header = new BatchHeader();
  /** The whole batch, where it lies. */
  bytes: Uint8Array = NO_BYTES;
  timestamp = 0;
  readonly #records = new RecordCursor();
  readonly #returnsViews: boolean;
  #nextOffset = 0;
  /** The last copy ends at `#copiedEnd` in the cursor's bytes, and lies `#shift` later in `#copy`. */
  #copy: ArrayBufferLike = NO_BYTES.buffer;
  #copiedEnd = -1;
  #shift = 0;
  #aheadBytes = 0;

  /** With `returnsViews`, records point into the bytes given, which must never change again. */
  constructor(returnsViews = false) {
    this.#returnsViews = returnsViews;
  }

  /** False unless a batch that we could have stored at this offset lies in `[start, limit)`. */
  open(bytes: Uint8Array, start: number, limit: number, firstOffset: number): boolean {
    const { header } = this;
    if (limit - start < BATCH_HEADER_BYTES) return false;
    header.parseExtent(bytes, start);
    header.parseRest(bytes, start);
    const { sizeBytes, recordCount, attributes } = header;
    if (sizeBytes < BATCH_HEADER_BYTES || sizeBytes > limit - start) return false;
    this.bytes = new Uint8Array(bytes.buffer, bytes.byteOffset + start, sizeBytes);
    // The batch's checksum leaves these three out.
    if (header.baseOffset !== firstOffset || header.magic !== MAGIC) return false;
    if (readUint32(bytes, start + LEADER_EPOCH_AT) !== LEADER_EPOCH) return false;
    const roomBytes = attributes === 0 ? sizeBytes : MAX_EXPANDED_BYTES;
    if (recordCount * SMALLEST_RECORD_BYTES > roomBytes) return false;
    return recordCount === header.offsetCount && (attributes & ~CODEC_BITS) === 0;
  }

  /** For stores that have no checksum of their own around the batch. */
  matchesChecksum(): boolean {
    return this.header.parseChecked(this.bytes, 0);
  }

  /** Stands before the record at an offset in the batch. */
  seek(offset: number): void {
    this.#records.reset(this.bytes, offset);
    this.#nextOffset = offset;
    this.#copiedEnd = -1;
    this.#aheadBytes = 0;
  }

  /** Moves to the next record, which the caller knows to exist. False if it is malformed. */
  next(): boolean {
    const records = this.#records;
    try {
      if (!records.next()) return false;
    } catch (error) {
      // A codec that does not load is no fault of the batch.
      if (error instanceof EngineError && error.code !== "IO") return false;
      throw error;
    }
    const timestamp = (this.timestamp = records.timestamp);
    const isPossibleTime = timestamp >= 0 && timestamp <= Number.MAX_SAFE_INTEGER;
    return records.offset === this.#nextOffset++ && isPossibleTime;
  }

  /** What `maxBytes` counts: key, value and header bytes. */
  get payloadBytes(): number {
    return this.#records.payloadBytes;
  }

  toRecord(): StoredRecord {
    const records = this.#records;
    if (this.#returnsViews && records.bytes === this.bytes) return records.toRecord();
    if (records.headerCount > 0) return records.copyRecord();
    return {
      offset: records.offset,
      timestamp: records.timestamp,
      key: this.#keep(records.keyStart, records.keyLength),
      value: this.#keep(records.valueStart, records.valueLength),
      headers: NO_HEADERS,
    };
  }

  /** A lookup copies its one record. The longer a read goes on, the more each copy takes at once. */
  #keep(start: number, length: number): Uint8Array | null {
    if (length < 0) return null;
    if (start + length > this.#copiedEnd) {
      const { bytes } = this.#records;
      const takenBytes = Math.max(length, Math.min(this.#aheadBytes, bytes.length - start));
      const { buffer, byteOffset } = keepBytes(bytes, start, takenBytes);
      this.#copy = buffer;
      this.#copiedEnd = start + takenBytes;
      this.#shift = byteOffset - start;
      this.#aheadBytes = Math.min(MAX_COPY_BYTES, 16 * takenBytes);
    }
    return new Uint8Array(this.#copy, start + this.#shift, length);
  }
}

const rowEncoder = new IncomingBatches();

/** The answer to one `fetch`, in memory of its own. */
export class FetchedBatches {
  /** The next batch to add is the one that holds this offset. */
  nextOffset: number;
  /**
   * False as soon as another batch like the last would not fit. To find out for sure would mean
   * reading and checking a batch, only to leave it for the next call.
   */
  wantsMore = true;
  roomBytes: number;
  readonly #endOffset: number;
  #bytes: Buffer | null = null;
  #sizeBytes = 0;

  /** `offset` is below `endOffset`. */
  constructor(offset: number, endOffset: number, maxBytes: number) {
    this.nextOffset = offset;
    this.#endOffset = endOffset;
    this.roomBytes = Math.min(maxBytes, MAX_BATCH_BYTES);
  }

  get bytes(): Uint8Array {
    return new Uint8Array(this.#bytes!.buffer, this.#bytes!.byteOffset, this.#sizeBytes);
  }

  addBatch({ bytes, header }: BatchReader): void {
    this.#add(bytes, header.baseOffset, header.lastOffset + 1);
  }

  /** For what was stored as rows: with `granularity=record`, or in format 1. */
  addRecords(records: readonly StoredRecord[]): void {
    const [batch] = rowEncoder.encode(records, records[0]!.offset, checkBatch(records));
    this.#add(batch!.bytes, batch!.firstOffset, batch!.endOffset);
  }

  #add(batch: Uint8Array, firstOffset: number, endOffset: number): void {
    const { length } = batch;
    const isFirst = this.#bytes === null;
    const fits = isFirst || length <= this.roomBytes;
    this.roomBytes -= length;
    this.wantsMore = length <= this.roomBytes && endOffset < this.#endOffset;
    if (!fits) return;
    if (this.#bytes === null) {
      // With an eighth to spare, since batches differ and growing means copying.
      const restBytes =
        (1.125 * length * (this.#endOffset - endOffset)) / (endOffset - firstOffset);
      const moreBytes = this.wantsMore ? Math.min(this.roomBytes, Math.ceil(restBytes)) : 0;
      this.#bytes = Buffer.allocUnsafe(length + moreBytes);
    }
    this.#bytes = ensureRoom(this.#bytes, this.#sizeBytes + length, this.#sizeBytes);
    this.#bytes.set(batch, this.#sizeBytes);
    this.#sizeBytes += length;
    this.nextOffset = endOffset;
  }
}
