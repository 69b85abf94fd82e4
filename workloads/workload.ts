// A workload as the harness runs it: every default filled in, every quantity a plain number, and
// all of it JSON, so that it can be sent to a trial's process and stored in the run.

export interface Workload {
  name: string;
  description: string;
  topics: number;
  /** For each topic. */
  partitions: number;
  /** How batches are shared among the partitions. */
  spread: "round-robin" | "uniform" | "zipf";
  /** Only in a worker's share under `zipf`: its partitions' ranks in the whole, 0 being the busiest. */
  ranks?: { first: number; step: number };
  /** Threads, each with an engine of its own and a share of the partitions. */
  workers: number;
  valueBytes: Sizes;
  payload: Payload;
  keys: Keys | null;
  timestamps: Timestamps;
  /** Producers send batches in Kafka's format, and readers fetch them. Absent if both use records. */
  encoded?: true;
  /** The memory budget of every engine; null leaves their default. */
  cacheBytes: number | null;
  /** Of a simulated device, unless `--cache` says otherwise. */
  pageCacheBytes?: number;
  /** Absent where consumers keep their positions in memory. */
  delivery?: Delivery;
  /** By engine name, as written: only the harness knows what each option means. */
  engineOptions: Record<string, Record<string, string | number | boolean>>;
  phases: Phase[];
  /**
   * Only in a replay. It decides every batch and record, so `valueBytes` and each producer's `batch`
   * are just its means, and a rate is the mean rate at which its bursts and gaps are played.
   */
  traffic?: Traffic;
}

/** What is stored about who has had which record: an offset for each group, or a state for each message. */
export interface Delivery {
  kind: "offsets" | "queue";
  /** The records of a partition that a consumer acknowledges at once. */
  acknowledgeEvery: number;
  /** The share of deliveries that fail, and are made again. */
  failures: number;
  /** The state's part of the memory budget. The workload's `cacheBytes` is the rest. */
  cacheBytes: number;
  /** The size of the state's redo log at which a checkpoint begins. */
  checkpointBytes: number;
}

/** The sizes and times of real batches, and nothing of their content. A pass plays all of it once. */
export interface Traffic {
  /** In one pass. Bytes are those of keys, values and headers. */
  records: number;
  batches: number;
  bytes: number;
  /** The recorded time from the first batch of a pass to that of the next; 0 if there is no timing. */
  passMs: number;
  /** How much later than the one before each pass is stamped. */
  passShiftMs: number;
  /** Where it differs from its source, for the summary. */
  notes: string[];
  partitions: PartitionTraffic[];
}

/** Each is a column of numbers, in the form that traffic/columns.ts gives. */
export interface PartitionTraffic {
  /** For each batch. Arrivals count from the first of all partitions, and never go back. */
  batchRecords: string;
  arrivalSteps: string;
  /** For each record. */
  timestampSteps: string;
  keyBytes: string;
  valueBytes: string;
  headerCounts: string;
  headerBytes: string;
}

/** A fixed size has `min` equal to `max`. Under `zipf`, small values are common and large ones rare. */
export interface Sizes {
  distribution: "uniform" | "zipf";
  min: number;
  max: number;
}

export type Payload =
  /** Each value is `randomRatio` random bytes, then zeros. A null `poolSize` suits the batch size. */
  | { kind: "random"; randomRatio: number; poolSize: number | null }
  /** Every value is the file's content, whose length `valueBytes` repeats. */
  | { kind: "file"; path: string; sha256: string };

export interface Keys {
  distribution: "round-robin" | "uniform" | "zipf";
  /** How many different keys there are. */
  count: number;
  bytes: number;
}

/** Timestamps follow a logical clock, so every engine and every trial gets the same ones. */
export interface Timestamps {
  /** The clock moves on one second for this many records, over all partitions. */
  recordsPerSecond: number;
  /** The share of records, from 0 to 1, that are stamped up to `maxDelayMs` in the past. */
  disorder: number;
  maxDelayMs: number;
}

/** Its clients take turns on one thread. It has at least one of them. */
export interface Phase {
  /** Unique in its workload, and never "reopen", which the harness adds. */
  name: string;
  /** False for filling and warming up: the phase runs and is checked, but gives no numbers. */
  measured: boolean;
  /** `warm` reads the store's files just before; `cold` reopens the engine and evicts them. */
  cache: "warm" | "cold" | "as-is";
  /** No new work comes due after this. Clients with a count also stop when they reach it. */
  durationMs: number | null;
  /** A phase that only reads is repeated until it has lasted this long. */
  minDurationMs?: number;
  /**
   * Ends the phase once consumers have drained this share (above 0, up to 1) of the backlog that it
   * began with. `durationMs` is then required, and is the deadline.
   */
  untilDrained: number | null;
  produce: Produce | null;
  sync: SyncPolicy;
  consume: Consume[];
  /** At most one by offset and one by time. */
  lookups: Lookups[];
  retention: Retention | null;
}

export interface Produce {
  /** Over all partitions. Null needs `durationMs`. */
  records: number | null;
  /** Records a second in all, flat out, or the most that can be sustained (needs `durationMs`). */
  rate: number | "max" | "search";
  /** For each topic. They share the rate, so with a linger more producers mean smaller batches. */
  producers: number;
  /** Records in a batch; with a linger and a rate, the most that a batch may hold. */
  batch: number;
  lingerMs: number | null;
}

export type SyncPolicy =
  | { kind: "never" }
  /** After every batch, and counted in its latency. */
  | { kind: "batch" }
  | { kind: "records"; every: number }
  | { kind: "interval"; everyMs: number };

/** Groups that each read everything, as fast as they can. */
export interface Consume {
  /** Groups of the same name keep their positions from phase to phase. Unique in its phase. */
  name: string;
  groups: number;
  /** For each group and topic. They divide the topic's partitions. */
  consumers: number;
  /** Only on a queue, in place of `consumers`: all of these take from every partition. */
  competitors?: number;
  /** `position` is where the group last stopped, or the start if it is new. */
  from: "position" | "start" | "end";
  fetchBytes: number;
  /** Each group seeks to a drawn time and reads to the end, this many times. */
  rewind: { times: number; access: Access } | null;
}

/** `zipf` favours a few records scattered over the log, and `recent` the newest. */
export type Access = "uniform" | "zipf" | "recent";

export interface Lookups {
  by: "offset" | "time";
  /** Null needs `durationMs`. Flat out beside a producer, they are spread evenly over its work. */
  count: number | null;
  rate: number | "max";
  access: Access;
}

/** At least one rule is set, and the one that deletes most wins. */
export interface Retention {
  /** On the logical clock of the timestamps. */
  ageMs: number | null;
  /** Key and value bytes to keep in each partition. */
  bytes: number | null;
  /** The share to keep, from 0 to 1, of all the records that a partition has received. */
  keep: number | null;
  /** Beside a producer: how many records it appends between checks. */
  everyRecords: number;
  /** Without a producer: each partition's start gets to its goal in this many deletions. */
  steps: number;
}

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

/** Records a second, as recorded. Infinity for traffic without timing. */
export function recordedRate({ records, passMs }: Traffic): number {
  return (records * 1000) / passMs;
}

/**
 * Whether a reader that waits for the disk lets the producers go on meanwhile. Producers that are flat
 * out and sized by a count keep step with the readers instead, so that every engine gets the same calls
 * in the same order, and its counts are exact.
 */
export function readersWaitApart({ produce, consume, lookups, durationMs }: Phase): boolean {
  if (produce === null || consume.length + lookups.length === 0) return false;
  return produce.rate !== "max" || durationMs !== null;
}

export function onlyExpires({ retention, produce, consume, lookups }: Phase): boolean {
  return retention !== null && produce === null && consume.length + lookups.length === 0;
}

/** The most batches that one sync of an embedded engine acknowledges: one of each producer. */
export function batchesPerSync({ topics }: Workload, { producers }: Produce): number {
  return topics * producers;
}

/** When a workload syncs, apart from the sync that ends each phase. */
export function syncNeedOf({ phases }: Workload): "never" | "every-batch" | "at-times" {
  const policies = phases
    .filter(({ measured, produce }) => measured && produce)
    .map(({ sync }) => sync.kind);
  if (policies.every((kind) => kind === "never")) return "never";
  return policies.every((kind) => kind === "batch") ? "every-batch" : "at-times";
}
