// Reads a partition that Kafka wrote, with the segmented log's own reader.

import type { KafkaRecord, ReadLimit } from "../../contract.ts";
import { RealDisk } from "../../disk/real-disk.ts";
import { PartitionView } from "./partition-view.ts";

/** The read side of a partition, as it was when it was opened. Its calls are synchronous. */
export interface KafkaPartition {
  readonly startOffset: number;
  /** The offset after the last whole batch. */
  readonly endOffset: number;
  /** What was odd but no reason to stop, such as a torn last batch. Lookups may add to them. */
  readonly warnings: readonly string[];
  /**
   * The longest run from `offset` that fits the limits. It skips gaps and control records, so it
   * may start above `offset`, and it is empty once no record is left. A record that was written
   * without a timestamp has -1.
   */
  read(offset: number, limit?: ReadLimit): readonly KafkaRecord[];
  /** The lowest offset whose timestamp is at or after the target, else null. Control records count. */
  offsetForTime(timestamp: number): number | null;
  /** Releases the files. A second call does nothing. */
  close(): void;
}

/** Opens a `<topic>-<n>` folder. It never writes, so a broker may be running. */
export function openKafkaPartition(dir: string): KafkaPartition {
  return new PartitionView(dir, new RealDisk(), null);
}
