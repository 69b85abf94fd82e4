// Takes the first batches of a partition, and makes them fit the contract.

import {
  batchShapes,
  type RecordShape,
} from "../../../engines/adapters/kafka-files/batch-shapes.ts";
import { EngineError } from "../../../engines/errors.ts";
import { LIMITS } from "../../../workloads/limits.ts";

/** What the engines count for each record and header, on top of its bytes. */
const FRAMING_BYTES = 48;

export interface Budget {
  records: number;
  batches: number;
  /** With framing, so that it also bounds the number of headers. */
  bytes: number;
}

export interface TakenBatch {
  records: RecordShape[];
  isCompressed: boolean;
  /** It is the second or a later part of a batch that was too large. */
  isContinuation: boolean;
}

export interface Taken {
  batches: TakenBatch[];
  spent: Budget;
  /** Whether the budget ran out before the partition did. */
  hasMore: boolean;
  /** Records too large for any batch. */
  leftOut: number;
  /** What the reader had to say, and any damage that stopped it. */
  warnings: string[];
  isDamaged: boolean;
}

export function bytesOf({ keyBytes, valueBytes, headerBytes }: RecordShape): number {
  return (keyBytes ?? 0) + (valueBytes ?? 0) + headerBytes;
}

function framedBytesOf(record: RecordShape): number {
  return bytesOf(record) + FRAMING_BYTES * (1 + record.headerCount);
}

/** Takes whole batches until the budget is spent, and reads no further. */
export function takeBatches(dir: string, budget: Budget): Taken {
  const spent = { records: 0, batches: 0, bytes: 0 };
  const taken: Taken = {
    batches: [],
    spent,
    hasMore: false,
    leftOut: 0,
    warnings: [],
    isDamaged: false,
  };
  try {
    for (const shape of batchShapes(dir, (warning) => taken.warnings.push(warning))) {
      const kept = shape.records.filter((record) => framedBytesOf(record) <= LIMITS.batchBytes);
      for (const batch of split(kept, shape.isCompressed)) {
        if (isSpent(budget, spent)) return { ...taken, hasMore: true };
        taken.batches.push(batch);
        spent.batches++;
        spent.records += batch.records.length;
        spent.bytes += batch.records.reduce((sum, record) => sum + framedBytesOf(record), 0);
      }
      taken.leftOut += shape.records.length - kept.length;
    }
  } catch (error) {
    if (!(error instanceof EngineError) || error.code !== "CORRUPT") throw error;
    taken.warnings.push(error.message);
    taken.isDamaged = true;
  }
  return taken;
}

function isSpent({ records, batches, bytes }: Budget, spent: Budget): boolean {
  return spent.records >= records || spent.batches >= batches || spent.bytes >= bytes;
}

function split(records: RecordShape[], isCompressed: boolean): TakenBatch[] {
  const parts: TakenBatch[] = [];
  let roomBytes = 0;
  for (const record of records) {
    if (framedBytesOf(record) > roomBytes) {
      parts.push({ records: [], isCompressed, isContinuation: parts.length > 0 });
      roomBytes = LIMITS.batchBytes;
    }
    parts.at(-1)!.records.push(record);
    roomBytes -= framedBytesOf(record);
  }
  return parts;
}
