// The segmented log: Kafka's design, in Kafka's bytes.
//
// Offsets only grow, so a file that is only appended to is already sorted, and one index entry every
// few kilobytes is enough to find any record. Old records go in the order they came, so cutting the
// log into segments makes retention the removal of files.
//
//   <topic>-<n>/<base offset>.log         batches of records (shared/records/kafka-batch.ts)
//   <topic>-<n>/<base offset>.index       offset to position
//   <topic>-<n>/<base offset>.timeindex   timestamp to offset
//   <topic>-<n>/loglab.partition          what is durable (shared/segments/side-file.ts); not Kafka's
//
// To follow an append and a lookup, read log.ts, segment.ts, offset-index.ts, time-index.ts and
// reader.ts. They handle batches as bytes. records.ts and bookmarks.ts turn those into records, and
// retention.ts and recovery.ts do what they say. Syncing is in shared/segments/.
//
// Left out: compaction by key, transactions and producer state, though what Kafka wrote with them can
// be adopted and read. The only cache of records is the kernel's.

import { defineEngine } from "../definition.ts";
import { ChainEngine } from "../shared/segments/chain-engine.ts";
import type { Store } from "../shared/store/store.ts";
import { Log, sharedByLogs } from "./log.ts";
import { LOG_OPTIONS, type LogOptions } from "./log-options.ts";
import { INDEX_SUFFIXES, logFormat } from "./recovery.ts";

/** adapters/kafka-files/adopt.ts adds adoption to this, from outside. */
export const SEGMENTED_LOG = {
  name: "segmented-log",
  summary: "Kafka's design: append-only segments with sparse indexes by offset and time",
  formatVersion: 2,
  options: LOG_OPTIONS,
  tinyOptions: { cacheBytes: 4096, segmentBytes: 1024, indexIntervalBytes: 128 },
  mappedSuffixes: (options: LogOptions) => (options.indexAccess === "mmap" ? INDEX_SUFFIXES : []),
  open: openLogs,
};

export const segmentedLogEngine = defineEngine(SEGMENTED_LOG);

export function openLogs(store: Store, options: LogOptions, strangerAdvice?: string) {
  const shared = sharedByLogs(options);
  return new ChainEngine(store, options.cacheBytes, {
    format: logFormat(options),
    makePartition: (chain) => new Log(chain, shared),
    strangerAdvice,
  });
}
