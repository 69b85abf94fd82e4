import type { Retention } from "../workload.ts";
import type { RecordSource } from "./record-source.ts";

/**
 * The start offset that retention asks of a partition. It follows from the workload alone, so all
 * engines delete the same records.
 */
export function retentionGoal(
  { ageMs, bytes, keep }: Retention,
  source: RecordSource,
  partition: number,
  startOffset: number,
  endOffset: number,
): number {
  let goal = startOffset;
  if (keep !== null) goal = Math.max(goal, endOffset - Math.round(endOffset * keep));
  if (ageMs !== null) {
    const oldestKept = source.clockAt(partition, endOffset) - ageMs;
    goal = source.offsetForTime(partition, oldestKept, goal, endOffset) ?? endOffset;
  }
  if (bytes !== null) {
    for (let high = endOffset; goal < high; ) {
      const middle = goal + Math.floor((high - goal) / 2);
      if (source.bytesBetween(partition, middle, endOffset) <= bytes) high = middle;
      else goal = middle + 1;
    }
  }
  return goal;
}
