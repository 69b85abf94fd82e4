// The LSM tree as a log: its options, and the adapter that it goes under. Read lsm-tree.ts first.

import { defineEngine } from "../definition.ts";
import { CACHE_BYTES, GRANULARITY, VERIFY_CHECKSUMS } from "../options.ts";
import { openOrderedStore } from "../shared/ordered/full-disk.ts";
import { RUN_PREFIX_BYTES } from "../shared/ordered/log-layout.ts";
import { OrderedLog } from "../shared/ordered/ordered-log.ts";
import { LsmTree } from "./lsm-tree.ts";

const MAX_MEMTABLE_BYTES = 2 ** 30;

/** RocksDB's default size of both. Beyond it, memory does more good in the block cache. */
const LARGEST_DEFAULT_BYTES = 64 * 2 ** 20;

function quarterOfCache(cacheBytes: number): number {
  return Math.min(cacheBytes / 4, LARGEST_DEFAULT_BYTES);
}

export const lsmEngine = defineEngine({
  name: "lsm",
  summary: "A log-structured merge tree: a memtable, sorted tables with Bloom filters, compaction",
  formatVersion: 2,
  options: {
    cacheBytes: CACHE_BYTES,
    memtableBytes: {
      kind: "bytes",
      help: "The size of each of the two memtables, which come out of cacheBytes",
      default: quarterOfCache,
      minimum: 256,
      maximum: MAX_MEMTABLE_BYTES,
    },
    checkpointBytes: {
      kind: "bytes",
      help: "The size of the write-ahead log at which flushed tables are committed",
      default: (cacheBytes) => cacheBytes,
      minimum: 0,
      maximum: CACHE_BYTES.maximum,
    },
    tableBytes: {
      kind: "bytes",
      help: "The size at which a table is ended",
      default: quarterOfCache,
      minimum: 128,
      maximum: MAX_MEMTABLE_BYTES,
    },
    blockBytes: {
      kind: "bytes",
      help: "The size at which a block, the unit of reading and caching, is ended",
      default: (cacheBytes) => Math.min(4096, cacheBytes / 64),
      minimum: 32,
      maximum: 2 ** 20,
    },
    level0Runs: {
      kind: "count",
      help: "How many flushes gather in level 0 before they are compacted",
      default: 4,
      minimum: 1,
      maximum: 64,
    },
    levelRatio: {
      kind: "count",
      help: "How many times larger each level is than the one above",
      default: 10,
      minimum: 2,
      maximum: 100,
    },
    bloomBitsPerKey: {
      kind: "count",
      help: "The size of the Bloom filters; 0 writes none",
      default: 10,
      minimum: 0,
      maximum: 32,
    },
    compaction: {
      kind: "choice",
      help: "Keep each level as one sorted run, or let levelRatio runs gather in it",
      choices: ["leveled", "tiered"],
    },
    granularity: GRANULARITY,
    trivialMoves: {
      kind: "switch",
      help: "Let a table keep its file in a compaction if no other has keys in its range",
      default: true,
      naiveLabel: "no trivial moves",
    },
    rangeDeletes: {
      kind: "switch",
      help: "Delete a range of records with one tombstone",
      default: true,
      naiveLabel: "tombstone per key",
    },
    verifyChecksums: VERIFY_CHECKSUMS,
  },
  tinyOptions: {
    cacheBytes: 8192,
    memtableBytes: 2048,
    checkpointBytes: 4096,
    tableBytes: 2048,
    blockBytes: 128,
    level0Runs: 2,
    levelRatio: 3,
  },
  open(store, options) {
    const hinted = { ...options, seriesPrefixBytes: RUN_PREFIX_BYTES };
    const tree = openOrderedStore(store, {
      open: (own) => new LsmTree(own, hinted),
      makeRoom: (own) => LsmTree.makeRoom(own, hinted),
    });
    return new OrderedLog(store, tree, options);
  },
});
