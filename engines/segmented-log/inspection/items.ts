// What `loglab inspect` shows of a partition in Kafka's format, whoever wrote it.

import { basename } from "node:path";
import type { PartitionName } from "../../contract.ts";
import { EngineError } from "../../errors.ts";
import { type InspectScope, type Item, item } from "../../inspection.ts";
import {
  CODEC_BITS,
  CONTROL,
  DELETE_HORIZON,
  LEADER_EPOCH_AT,
  LOG_APPEND_TIME,
  PRODUCER_AT,
  readInt64,
  TRANSACTIONAL,
} from "../../shared/records/kafka-batch.ts";
import { CODECS } from "../../shared/records/kafka-codecs.ts";
import { readUint32 } from "../../shared/records/integers.ts";
import type { BatchCursor } from "../batch-cursor.ts";
import { exactMaxTime, exactTimeOf, foreignRecords } from "../foreign-batches.ts";
import { batchesAndDamage } from "./batch-walk.ts";
import type { Survey } from "./survey.ts";

const FLAG_NAMES = [
  [LOG_APPEND_TIME, "log-append-time"],
  [TRANSACTIONAL, "transactional"],
  [CONTROL, "control"],
  [DELETE_HORIZON, "delete-horizon"],
] as const;

/** By the type in a control record's key. */
const MARKERS = ["abort", "commit"];

export function partitionItem(
  { topic, index }: PartitionName,
  range: { startOffset: number; endOffset: number },
  surveys: readonly Survey[],
): Item {
  const total = (of: (survey: Survey) => number) =>
    surveys.reduce((sum, each) => sum + of(each), 0);
  return item("partition", 0, {
    topic,
    index,
    startOffset: Math.min(range.startOffset, range.endOffset),
    endOffset: range.endOffset,
    segmentCount: surveys.length,
    recordCount: total((survey) => survey.recordCount),
    sizeBytes: total((survey) => survey.log.sizeBytes),
  });
}

/** Reads the segment a second time if its batches are wanted, so that its totals can come first. */
export function* segmentItems(survey: Survey, detail: InspectScope["detail"]): Generator<Item> {
  const { log, isForeign, offsets, times, batchCount, recordCount, maxTimestamp } = survey;
  yield item("segment", 1, {
    name: basename(log.file.path),
    baseOffset: log.baseOffset,
    batchCount,
    recordCount,
    sizeBytes: log.sizeBytes,
    maxTimestamp: timeFact(maxTimestamp),
    offsetEntryCount: offsets.count,
    timeEntryCount: times.count,
  });
  if (detail === "summary") return;
  for (const batch of batchesAndDamage(log, isForeign)) {
    if ("problem" in batch) continue;
    yield batchItem(batch);
    if (detail === "records") yield* recordItems(batch);
  }
  if (detail === "units") return;
  for (let entry = 0; entry < offsets.count; entry++) {
    const [offset, position] = offsets.entryAt(entry);
    yield item("offset-entry", 2, { entry, offset, position });
  }
  for (let entry = 0; entry < times.count; entry++) {
    const [, offset] = times.entryAt(entry);
    yield item("time-entry", 2, { entry, timestamp: times.exactTimeAt(entry), offset });
  }
}

/** Only -1 stands for no timestamp. */
function timeFact(timestamp: number | bigint): number | bigint | null {
  return timestamp === -1 ? null : timestamp;
}

function batchItem(batch: BatchCursor): Item {
  const { header, position, window, start } = batch;
  const { baseOffset, lastOffset, recordCount, sizeBytes, attributes } = header;
  const producerId = readInt64(window.bytes, start + PRODUCER_AT);
  const flags = FLAG_NAMES.filter(([bit]) => attributes & bit).map(([, name]) => name);
  return item("batch", 2, {
    baseOffset,
    lastOffset,
    recordCount,
    position,
    sizeBytes,
    maxTimestamp: timeFact(exactMaxTime(batch)),
    codec: CODECS[attributes & CODEC_BITS] ?? "unknown",
    leaderEpoch: readUint32(window.bytes, start + LEADER_EPOCH_AT) | 0,
    producerId: producerId < 0 ? null : producerId,
    flags: flags.join(", ") || null,
  });
}

function* recordItems(batch: BatchCursor): Generator<Item> {
  try {
    for (const reader of foreignRecords(batch)) {
      const record = reader.toRecord();
      const { offset, key, value, headers } = record;
      const common = { offset, timestamp: timeFact(exactTimeOf(record)) };
      yield batch.header.attributes & CONTROL
        ? item("control-record", 3, {
            ...common,
            marker: MARKERS[key?.[3] ?? -1] ?? null,
            key,
            value,
          })
        : item("record", 3, {
            ...common,
            key,
            value,
            headers: headers.map((each) => ({ ...each })),
          });
    }
  } catch (error) {
    // The survey has met the same, and reported it.
    if (!(error instanceof EngineError) || error.code === "IO") throw error;
  }
}
