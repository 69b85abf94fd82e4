import type { PartitionName } from "../../contract.ts";

/** Such as `events-0`. No two partitions have the same, so it also serves as a key. */
export function nameText({ topic, index }: PartitionName): string {
  return `${topic}-${index}`;
}

/** By topic, and then index. */
export function byName(left: PartitionName, right: PartitionName): number {
  if (left.topic === right.topic) return left.index - right.index;
  return left.topic < right.topic ? -1 : 1;
}
