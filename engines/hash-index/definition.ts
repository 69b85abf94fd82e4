// The hash index: append-only data files, and a table in memory with an entry for every record.
//
// This is Bitcask's design with the offset as the key. A lookup is one probe and one small read,
// however large the store. The price is memory that grows with the records, and an open that reads
// every file to fill the table again. A hash knows no order, so scans follow the file instead, and
// lookups by time need a sorted file of their own.
//
//   <topic>-<n>/<base offset>.data    checksummed blocks of rows, or of batches (block.ts)
//   <topic>-<n>/<base offset>.times   running maximum timestamp to offset (data-segment.ts)
//   <topic>-<n>/loglab.partition      what is durable (shared/segments/side-file.ts)
//
// Read hash-partition.ts first. Syncing and recovery are in shared/segments/. Left out: Bitcask's merging,
// since no key is ever written twice, and its hint files, which would shorten an open.

import { defineEngine } from "../definition.ts";
import { ChainEngine } from "../shared/segments/chain-engine.ts";
import { DATA_FORMAT } from "./data-segment.ts";
import { HASH_OPTIONS, HashPartition, sharedByPartitions } from "./hash-partition.ts";

export const hashIndexEngine = defineEngine({
  name: "hash-index",
  summary: "Append-only files, and a hash table in memory with an entry for every record",
  formatVersion: 2,
  options: HASH_OPTIONS,
  terms: ["its hash table is outside the cache budget"],
  tinyOptions: { cacheBytes: 4096, segmentBytes: 1024 },
  open(store, options) {
    const shared = sharedByPartitions(options);
    return new ChainEngine(store, options.cacheBytes, {
      format: DATA_FORMAT,
      makePartition: (chain) => new HashPartition(chain, shared),
    });
  },
});
