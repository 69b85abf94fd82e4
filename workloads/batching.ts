import type { Produce, Workload } from "./workload.ts";

/**
 * The records in each batch. A lingering producer sends what arrived while it waited. That follows
 * from the rate alone and never from the engine's speed, so that all engines get the same batches.
 */
export function batchRecords(workload: Workload, produce: Produce): number {
  if (produce.lingerMs === null || typeof produce.rate !== "number") return produce.batch;
  // Keys scatter a producer's records over all partitions; without them it fills one batch at a time.
  const batchesPerProducer = workload.keys === null ? 1 : workload.partitions;
  const openBatches = workload.topics * produce.producers * batchesPerProducer;
  const arrivals = (produce.rate * produce.lingerMs) / 1000 / openBatches;
  return Math.min(produce.batch, Math.max(1, Math.ceil(arrivals)));
}
