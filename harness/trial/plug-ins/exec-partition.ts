import type { NewRecord, Partition, ReadLimit, StoredRecord } from "../../../engines/contract.ts";
import {
  checkBatch,
  checkOffset,
  checkOffsetsLeft,
  checkWholeNumber,
  readLimitOf,
} from "../../../engines/shared/store/arguments.ts";
import type { Connection } from "./connection.ts";
import { type FrameReader, MAX_U32 } from "./wire.ts";

/** Follows the partition's bounds, so that the child sees only valid calls that have work in them. */
export class ExecPartition implements Partition {
  readonly #connection: Connection;
  readonly #handle: number;
  #startOffset: number;
  #endOffset: number;

  /** `reply` answers the request for the partition. */
  constructor(connection: Connection, reply: FrameReader) {
    this.#connection = connection;
    this.#handle = reply.u32();
    this.#startOffset = reply.i64();
    this.#endOffset = reply.i64();
  }

  get startOffset(): number {
    return this.#startOffset;
  }

  get endOffset(): number {
    return this.#endOffset;
  }

  append(records: readonly NewRecord[]): Promise<number> {
    return this.#connection.metered(() => {
      checkBatch(records);
      const count = records.length;
      checkOffsetsLeft(this.#endOffset, count);
      return this.#connection.ask(
        "append",
        (request) => request.u32(this.#handle).records(records),
        (reply) => {
          const firstOffset = reply.i64();
          this.#endOffset = firstOffset + count;
          return firstOffset;
        },
      );
    });
  }

  read(offset: number, limit?: ReadLimit): Promise<StoredRecord[]> {
    return this.#connection.metered(() => {
      const { maxRecords, maxBytes } = readLimitOf(limit);
      checkOffset(offset, this.#startOffset, this);
      if (offset === this.#endOffset) return [];
      return this.#connection.ask(
        "read",
        (request) =>
          request
            .u32(this.#handle)
            .i64(offset)
            .u32(Math.min(maxRecords, this.#endOffset - offset, MAX_U32))
            .u32(Math.min(maxBytes, MAX_U32)),
        (reply) => reply.records(offset),
      );
    });
  }

  offsetForTime(timestamp: number): Promise<number | null> {
    return this.#connection.metered(() => {
      checkWholeNumber("a timestamp", timestamp);
      return this.#connection.ask(
        "offsetForTime",
        (request) => request.u32(this.#handle).i64(timestamp),
        (reply) => reply.i64OrNone(),
      );
    });
  }

  deleteBefore(offset: number): Promise<void> {
    return this.#connection.metered(() => {
      checkOffset(offset, -Infinity, this);
      if (offset <= this.#startOffset) return;
      // After a failure some of the records may be gone, so reads must not look for them.
      this.#startOffset = offset;
      return this.#connection.ask(
        "deleteBefore",
        (request) => request.u32(this.#handle).i64(offset),
        () => {},
      );
    });
  }
}
