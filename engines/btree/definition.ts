// The B+tree as a log: its options, and the adapter that it goes under. Read btree.ts first.

import { defineEngine } from "../definition.ts";
import { CACHE_BYTES, GRANULARITY, VERIFY_CHECKSUMS } from "../options.ts";
import { openOrderedStore } from "../shared/ordered/full-disk.ts";
import { OrderedLog } from "../shared/ordered/ordered-log.ts";
import { BTree } from "./btree.ts";
import { MAX_PAGE_BYTES, MIN_PAGE_BYTES } from "./checkpoint.ts";

export const btreeEngine = defineEngine({
  name: "btree",
  summary: "One paged B+tree keyed by partition and offset, with a buffer pool and a redo log",
  formatVersion: 2,
  options: {
    cacheBytes: CACHE_BYTES,
    pageBytes: {
      kind: "bytes",
      help: "The size of a page in a new store; an existing store keeps its own",
      default: 4096,
      minimum: MIN_PAGE_BYTES,
      maximum: MAX_PAGE_BYTES,
      powerOfTwo: true,
    },
    checkpointBytes: {
      kind: "bytes",
      help: "The size of the redo log at which a checkpoint begins",
      default: (cacheBytes) => cacheBytes,
      minimum: 256,
      maximum: CACHE_BYTES.maximum,
    },
    granularity: GRANULARITY,
    splits: {
      kind: "choice",
      help: "Split a page where an ascending run of keys is growing, or always in the middle",
      choices: ["adaptive", "even"],
      naiveLabels: { even: "even splits" },
    },
    rangeDeletes: {
      kind: "switch",
      help: "Delete old records by dropping whole subtrees, not key by key",
      default: true,
      naiveLabel: "delete per key",
    },
    verifyChecksums: VERIFY_CHECKSUMS,
  },
  tinyOptions: { cacheBytes: 4096, pageBytes: 256, checkpointBytes: 4096 },
  open(store, options) {
    const tree = openOrderedStore(store, {
      open: (own) => new BTree(own, options),
      makeRoom: (own) => BTree.makeRoom(own, options),
    });
    return new OrderedLog(store, tree, options);
  },
});
