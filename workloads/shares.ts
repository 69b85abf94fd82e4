// Divides a workload among worker threads. Partitions are dealt out in turn, as a cluster deals
// them to brokers, and everything else follows its partitions.

import { batchRecords, type Phase, type Workload } from "./workload.ts";
import { partitionShares } from "./operations/batch-order.ts";
import { plural } from "./quantity-text.ts";

/** One worker's stretch of the line from 0 to 1. Stretches meet, so their parts add up to the whole. */
class Portion {
  readonly #from: number;
  readonly #to: number;

  /** `weights` are by partition. */
  constructor(weights: readonly number[], workers: number, worker: number) {
    const before = (end: number): number =>
      weights.reduce((sum, weight, partition) => sum + (partition % workers < end ? weight : 0), 0);
    this.#from = before(worker) / before(workers);
    this.#to = before(worker + 1) / before(workers);
  }

  /** In whole numbers. */
  ofCount(count: number): number {
    return Math.round(count * this.#to) - Math.round(count * this.#from);
  }

  ofRate(rate: number): number {
    return rate * this.#to - rate * this.#from;
  }
}

/** What one worker, from 0 to `workers - 1`, runs on an engine of its own. */
export function shareOf(workload: Workload, worker: number): Workload {
  const { topics, partitions, spread, workers, timestamps, cacheBytes } = workload;
  if (workers === 1) return workload;
  const ownPartitions = Math.ceil((topics * partitions - worker) / workers);
  // A workload's topics are all of one size, so an odd share has fewer and larger ones.
  const ownTopics = greatestCommonDivisor(topics, ownPartitions);
  const byRecords = new Portion(partitionShares(workload), workers, worker);
  const byPartitions = new Portion(Array(topics * partitions).fill(1), workers, worker);
  const equally = new Portion(Array(workers).fill(1), workers, worker);
  const share: Workload = {
    ...structuredClone(workload),
    topics: ownTopics,
    partitions: ownPartitions / ownTopics,
    ...(spread === "zipf" && { ranks: { first: worker, step: workers } }),
    workers: 1,
    timestamps: { ...timestamps, recordsPerSecond: byRecords.ofRate(timestamps.recordsPerSecond) },
    cacheBytes: cacheBytes && equally.ofCount(cacheBytes),
  };
  const { delivery } = share;
  if (delivery !== undefined) {
    delivery.cacheBytes = equally.ofCount(delivery.cacheBytes);
    delivery.checkpointBytes = equally.ofCount(delivery.checkpointBytes);
  }
  for (const phase of share.phases) {
    divideWrites(phase, workload, byRecords);
    divideReads(phase, byPartitions, topics / ownTopics);
  }
  return share;
}

function divideWrites(phase: Phase, whole: Workload, part: Portion): void {
  const { produce, sync, retention } = phase;
  // An interval of one record already means every batch.
  if (sync.kind === "records")
    phase.sync = { ...sync, every: Math.max(1, part.ofCount(sync.every)) };
  if (produce === null) return;
  // What a linger gathers follows from the whole's rate.
  produce.batch = batchRecords(whole, produce);
  produce.lingerMs = null;
  produce.records &&= part.ofCount(produce.records);
  if (typeof produce.rate === "number") produce.rate = part.ofRate(produce.rate);
  if (retention) retention.everyRecords = Math.max(1, part.ofCount(retention.everyRecords));
}

function divideReads({ consume, lookups }: Phase, part: Portion, mergedTopics: number): void {
  for (const each of consume) {
    each.consumers = Math.max(1, part.ofCount(each.consumers * mergedTopics));
  }
  for (const each of lookups) {
    each.count &&= part.ofCount(each.count);
    if (each.rate !== "max") each.rate = part.ofRate(each.rate);
  }
}

/** Why the workers cannot have fair shares, with what to do about it; null if they can. */
export function whyIndivisible(workload: Workload): string | null {
  const { topics, partitions, workers, phases } = workload;
  if (workers === 1) return null;
  if (workers > topics * partitions) {
    return (
      `${plural(topics * partitions, "partition")} cannot be divided among ${workers} workers. ` +
      `Add --set partitions=${Math.ceil(workers / topics)} or more, or use fewer workers.`
    );
  }
  const search = phases.find(({ produce }) => produce?.rate === "search");
  if (search !== undefined) {
    return (
      `in "${search.name}" each worker would search for a rate of its own, and their sum was ` +
      "never sustained. Add --set rate=max or a number, or use one worker."
    );
  }
  const shares = Array.from({ length: workers }, (_, worker) => shareOf(workload, worker));
  for (const { name, produce, lookups } of shares.flatMap((share) => share.phases)) {
    if (produce?.records !== 0 && lookups.every(({ count }) => count !== 0)) continue;
    const work = produce?.records === 0 ? "records" : "lookups";
    return `"${name}" has too few ${work} for ${workers} workers. Give it more, or use fewer workers.`;
  }
  return null;
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}
