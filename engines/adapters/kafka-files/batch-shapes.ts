// A partition's traffic without its content, for replaying it as a workload.

import type { StoredRecord } from "../../contract.ts";
import { RealDisk } from "../../disk/real-disk.ts";
import { CODEC_BITS, CONTROL } from "../../shared/records/kafka-batch.ts";
import { RecordCursor } from "../../shared/records/record-cursor.ts";
import { checkedBatches } from "../../segmented-log/reader.ts";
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
  const cursor = new RecordCursor();
  for (const segment of segments) {
    for (const batch of checkedBatches(segment)) {
      const { attributes, lastOffset } = batch.header;
      if (attributes & CONTROL || lastOffset < startOffset) continue;
      const records: RecordShape[] = [];
      for (cursor.enter(batch, startOffset); cursor.next(); ) {
        records.push(shapeOf(cursor.toRecord(), cursor.payloadBytes));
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
