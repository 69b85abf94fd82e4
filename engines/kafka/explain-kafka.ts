import type { Disk } from "../disk/disk.ts";
import type { StepListener } from "../inspection.ts";
import type { KafkaPartition } from "./open-kafka-partition.ts";
import { PartitionView } from "./partition-view.ts";

/** As `openKafkaPartition`, but each lookup reports its steps. */
export function openKafkaPartitionWithSteps(
  dir: string,
  disk: Disk,
  onStep: StepListener,
): KafkaPartition {
  return new PartitionView(dir, disk, onStep);
}
