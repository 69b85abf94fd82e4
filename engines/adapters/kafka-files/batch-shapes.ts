// A partition's traffic without its content, for replaying it as a workload.

import type { StoredRecord } from "../../contract.ts";
import { RealDisk } from "../../disk/real-disk.ts";
import { CODEC_BITS, CONTROL } from "../../shared/records/kafka-batch.ts";
import { foreignBatches, foreignRecords } from "../../segmented-log/foreign-batches.ts";
import { PartitionView } from "./partition-view.ts";

export interface RecordShape {
  /** -1 if the record has none. */
  timestamp: number;
  keyBytes: number | null;
  valueBytes: number | null;
  /** Names and values together. */
  headerBytes: number;
  headerCount: number;
}

interface BatchShape {
  records: RecordShape[];
  isCompressed: boolean;
}

/** The data batches that have a retained record, in order. Sizes are those after expansion. */
export function* batchShapes(dir: string, warn: (text: string) => void): Iterable<BatchShape> {
  const partition = new PartitionView(dir, new RealDisk(), null);
  const shapes = shapesOf(partition);
  try {
    for (const warning of partition.warnings) warn(warning);
    for (;;) {
      const shape = partition.namingRefusals(() => shapes.next().value);
      if (shape === undefined) return;
      yield shape;
    }
  } finally {
    partition.close();
  }
}

function* shapesOf({ segments, startOffset }: PartitionView): Generator<BatchShape, undefined> {
  for (const segment of segments) {
    for (const cursor of foreignBatches(segment, 0, startOffset)) {
      const { attributes } = cursor.header;
      if (attributes & CONTROL) continue;
      const records: RecordShape[] = [];
      for (const record of foreignRecords(cursor)) {
        if (record.offset < startOffset) continue;
        records.push(shapeOf(record.toRecord(), record.payloadBytes));
      }
      if (records.length > 0) yield { records, isCompressed: (attributes & CODEC_BITS) !== 0 };
    }
  }
}

function shapeOf(
  { timestamp, key, value, headers }: StoredRecord,
  payloadBytes: number,
): RecordShape {
  return {
    timestamp,
    keyBytes: key?.length ?? null,
    valueBytes: value?.length ?? null,
    headerBytes: payloadBytes - (key?.length ?? 0) - (value?.length ?? 0),
    headerCount: headers.length,
  };
}
