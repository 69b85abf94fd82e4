// The two ways to read: records from `read`, or, in an `encoded` workload, batches from `fetch`.

import type { ReadLimit, StoredRecord } from "../../engines/contract.ts";
import { checkRun } from "./answers.ts";
import { checkFetched } from "./fetched-answers.ts";
import type { TrackedLog, TrackedPartition } from "./tracked-log.ts";

export function askFor(
  log: TrackedLog,
  partition: TrackedPartition,
  offset: number,
  limit: Required<ReadLimit>,
): unknown {
  if (!log.usesBatches(partition)) return partition.handle.read(offset, limit);
  // However little is asked for, the batch that holds the offset comes whole.
  return partition.handle.fetch!(offset, limit.maxRecords === 1 ? 1 : limit.maxBytes);
}

/** Checks the answer to `askFor`, and returns the offset after its last record. */
export function checkAnswer(
  log: TrackedLog,
  partition: TrackedPartition,
  offset: number,
  limit: Required<ReadLimit>,
  answer: unknown,
  owedBefore = partition.endOffset,
): number {
  if (log.usesBatches(partition)) return checkFetched(log.source, partition, offset, limit, answer);
  const records = answer as readonly StoredRecord[];
  checkRun(log.source, partition, offset, limit, records, owedBefore);
  return offset + records.length;
}
