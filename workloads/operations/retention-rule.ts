import { firstWhere } from "../first-where.ts";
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
  if (bytes === null) return goal;
  const fits = (offset: number) => source.bytesBetween(partition, offset, endOffset) <= bytes;
  return firstWhere(goal, endOffset, fits);
}
