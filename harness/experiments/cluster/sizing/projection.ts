// From what one record costs to what a cluster needs. It is arithmetic, and nothing here is measured:
// every cost is taken to grow in proportion, and the load to spread evenly over the brokers.

import type { RecordCosts } from "./costs.ts";

const SECONDS_PER_DAY = 86_400;

export interface Demand {
  messagesPerDay: number;
  retentionMs: number;
  replicas: number;
}

export interface Assumptions {
  /** What one broker has. Its network carries this much each way, and its memory is for indexes. */
  diskBytes: number;
  diskBytesPerSecond: number;
  networkBytesPerSecond: number;
  memoryBytes: number;
  /** Each appends as fast as one thread did in the run. */
  threads: number;
  /** The share of each of those that may be used. */
  utilization: number;
  /** The busiest hour's rate over the mean. */
  peak: number;
  /** Consumer groups, each of which reads every message once, from the page cache. */
  groups: number;
}

export const DEFAULT_ASSUMPTIONS: Assumptions = {
  diskBytes: 24e12,
  diskBytesPerSecond: 1e9,
  networkBytesPerSecond: 10e9 / 8,
  memoryBytes: 64 * 2 ** 30,
  threads: 8,
  utilization: 0.7,
  peak: 2,
  groups: 2,
};

export const RESOURCES = [
  "disk space",
  "disk bandwidth",
  "network",
  "memory",
  "append rate",
] as const;

type Resource = (typeof RESOURCES)[number];

/** Totals are of the whole cluster, and rates are at the peak. */
export interface Projection {
  engine: string;
  brokers: number;
  /** `replicas` where any fewer brokers would have no room for the copies. */
  limitedBy: Resource | "replicas";
  /** The brokers that each resource alone would need. Null where the run cannot tell. */
  brokersFor: Record<Resource, number | null>;
  diskBytes: number;
  diskWriteBytesPerSecond: number;
  networkInBytesPerSecond: number;
  networkOutBytesPerSecond: number;
  /** The whole index, and the part of it that must be in memory. */
  indexBytes: number | null;
  indexMemoryBytes: number;
}

export function project(
  costs: RecordCosts,
  { messagesPerDay, retentionMs, replicas }: Demand,
  broker: Assumptions = DEFAULT_ASSUMPTIONS,
): Projection {
  const meanPerSecond = messagesPerDay / SECONDS_PER_DAY;
  const peakPerSecond = meanPerSecond * broker.peak;
  const appendsPerSecond = peakPerSecond * replicas;
  const keptCopies = meanPerSecond * (retentionMs / 1000) * replicas;
  const totals = {
    diskBytes: keptCopies * costs.diskBytes,
    diskWriteBytesPerSecond: appendsPerSecond * costs.writtenBytes,
    networkInBytesPerSecond: appendsPerSecond * costs.messageBytes,
    networkOutBytesPerSecond: peakPerSecond * (replicas - 1 + broker.groups) * costs.messageBytes,
    indexBytes: costs.indexBytes === null ? null : keptCopies * costs.indexBytes,
    indexMemoryBytes: keptCopies * costs.residentBytes,
  };
  const busierWay = Math.max(totals.networkInBytesPerSecond, totals.networkOutBytesPerSecond);
  const need = (total: number, ofOne: number) => total / (ofOne * broker.utilization);
  const brokersFor = {
    "disk space": need(totals.diskBytes, broker.diskBytes),
    "disk bandwidth": need(totals.diskWriteBytesPerSecond, broker.diskBytesPerSecond),
    network: need(busierWay, broker.networkBytesPerSecond),
    memory: need(totals.indexMemoryBytes, broker.memoryBytes),
    "append rate":
      costs.appendsPerSecond && need(appendsPerSecond, costs.appendsPerSecond * broker.threads),
  };
  const most = Math.max(...RESOURCES.map((resource) => brokersFor[resource] ?? 0));
  const scarcest = RESOURCES.find((resource) => brokersFor[resource] === most)!;
  return {
    engine: costs.engine,
    brokers: Math.max(replicas, Math.ceil(most)),
    limitedBy: Math.ceil(most) < replicas ? "replicas" : scarcest,
    brokersFor,
    ...totals,
  };
}
