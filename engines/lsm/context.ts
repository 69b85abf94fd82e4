import type { EngineEvent } from "../contract.ts";
import { invalid } from "../errors.ts";
import type { Folder } from "../shared/store/folder.ts";
import type { Store } from "../shared/store/store.ts";
import { BlockCache } from "./block-cache.ts";
import { BlockReader } from "./block.ts";

/** definition.ts describes all but the last. */
export interface LsmOptions {
  cacheBytes: number;
  memtableBytes: number;
  checkpointBytes: number;
  tableBytes: number;
  blockBytes: number;
  level0Runs: number;
  levelRatio: number;
  bloomBitsPerKey: number;
  compaction: "leveled" | "tiered";
  trivialMoves: boolean;
  /** A hint: keys that share this many bytes grow only at their high end. 0 gives no hint. */
  seriesPrefixBytes: number;
}

/** Flushes, merges and read-ahead get an eighth of the memory, as this many buffers. */
const TRANSFER_BUFFERS = 8;
/** What is left of them after the flush's, the merge's output and the read-ahead. */
export const MERGE_INPUT_BUFFERS = TRANSFER_BUFFERS - 3;
const MAX_TRANSFER_BYTES = 2 ** 20;

/** What all parts of one tree share, and how they divide `cacheBytes`. */
export class LsmContext {
  readonly options: LsmOptions;
  readonly folder: Folder;
  readonly emit: (event: EngineEvent) => void;
  readonly cache: BlockCache;
  /** For point lookups, which need no cursor. */
  readonly reader = new BlockReader();
  /** The size of a call that writes a table or reads one in order. */
  readonly transferBytes: number;
  readonly readAheadBuffer: Uint8Array;
  /** A table below this size is not worth a file of its own. */
  readonly smallTableBytes: number;
  verifiesReads = true;

  constructor({ folder, emit }: Store, options: LsmOptions) {
    const { cacheBytes, memtableBytes, tableBytes } = options;
    this.options = options;
    this.folder = folder;
    this.emit = emit;
    this.transferBytes = Math.min(
      MAX_TRANSFER_BYTES,
      Math.floor(cacheBytes / 8 / TRANSFER_BUFFERS),
    );
    this.readAheadBuffer = new Uint8Array(this.transferBytes);
    this.smallTableBytes = tableBytes / 4;
    const roomBytes = cacheBytes - TRANSFER_BUFFERS * this.transferBytes;
    if (2 * memtableBytes > roomBytes) {
      throw invalid(
        `lsm's memtableBytes must be at most ${Math.floor(roomBytes / 2)}, not ${memtableBytes}, so that two memtables fit in cacheBytes (${cacheBytes})`,
      );
    }
    this.cache = new BlockCache(roomBytes - 2 * memtableBytes, () => emit("eviction"));
  }
}
