// The segmented log: Kafka's design, in Kafka's bytes.
//
// Offsets only grow, so a file that is only appended to is already sorted, and one index entry every
// few kilobytes is enough to find any record. Old records go in the order they came, so cutting the
// log into segments makes retention the removal of files.
//
//   <topic>-<n>/<base offset>.log         batches of records (shared/records/kafka-batch.ts)
//   <topic>-<n>/<base offset>.index       offset to position (sparse-index.ts)
//   <topic>-<n>/<base offset>.timeindex   timestamp to offset
//   <topic>-<n>/loglab.partition          what is durable (shared/segments/side-file.ts); not Kafka's
//
// Read log-partition.ts first. Syncing and recovery are in shared/segments/. Left out: compression,
// compaction by key, transactions and producer state, though what Kafka wrote with them can be
// adopted and read (foreign-batches.ts). The only cache of records is the kernel's.

import { ADOPT_ADVICE, adoptPartitions, takeOverFolder } from "../adapters/kafka-files/adopt.ts";
import { defineEngine } from "../definition.ts";
import { ChainEngine } from "../shared/segments/chain-engine.ts";
import { LOG_OPTIONS } from "./log-options.ts";
import { LogPartition, sharedByPartitions } from "./log-partition.ts";
import { logFormat } from "./log-segment.ts";
import { INDEX_SUFFIXES } from "./sparse-index.ts";

export const segmentedLogEngine = defineEngine({
  name: "segmented-log",
  summary: "Kafka's design: append-only segments with sparse indexes by offset and time",
  formatVersion: 2,
  options: LOG_OPTIONS,
  tinyOptions: { cacheBytes: 4096, segmentBytes: 1024, indexIntervalBytes: 128 },
  mappedSuffixes: (options) => (options.indexAccess === "mmap" ? INDEX_SUFFIXES : []),
  takeOver: takeOverFolder,
  open(store, options) {
    if (options.adopt) adoptPartitions(store, options);
    const shared = sharedByPartitions(options);
    return new ChainEngine(store, options.cacheBytes, {
      format: logFormat(options),
      makePartition: (chain) => new LogPartition(chain, shared),
      strangerAdvice: `move it elsewhere, or if it is Kafka's, ${ADOPT_ADVICE}`,
    });
  },
});
