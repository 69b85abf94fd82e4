import type { EngineEvent } from "../contract.ts";
import { CountingDisk } from "../disk/counting-disk.ts";
import { seededDisk } from "../disk/memory-disk.fixture.ts";
import { openDefinition } from "../open-definition.ts";
import { resolveOptions } from "../options.ts";
import type { OrderedLog } from "../shared/ordered/ordered-log.ts";
import { WriteBatch } from "../shared/ordered/ordered-store.ts";
import { Store } from "../shared/store/store.ts";
import type { LsmOptions } from "./context.ts";
import { lsmEngine } from "./definition.ts";
import { LsmTree } from "./lsm-tree.ts";

const DIR = "/store";
export const VALUE_BYTES = 100;

export const TINY = {
  ...resolveOptions("lsm", lsmEngine.options, lsmEngine.tinyOptions),
  seriesPrefixBytes: 1,
} as LsmOptions;

function countingDisk() {
  return new CountingDisk(seededDisk());
}

/** A bare tree, whose keys are numbers. */
export class TestTree {
  readonly disk: CountingDisk;
  readonly store: Store;
  readonly tree: LsmTree;

  constructor(options: Partial<LsmOptions> = {}, disk = countingDisk()) {
    this.disk = disk;
    this.store = new Store(disk, DIR, lsmEngine, () => {});
    this.tree = new LsmTree(this.store, { ...TINY, seriesPrefixBytes: 0, ...options });
  }

  get details() {
    return this.tree.statistics().details;
  }

  put(number: number) {
    const batch = new WriteBatch();
    batch.put(keyOf(number), new Uint8Array(VALUE_BYTES));
    this.tree.write(batch);
  }

  deleteRange(from: number, to: number) {
    const batch = new WriteBatch();
    batch.deleteRange(keyOf(from), keyOf(to));
    this.tree.write(batch);
  }

  keys() {
    const numbers = [];
    for (const cursor = this.tree.cursor(keyOf(0), keyOf(2 ** 32 - 1)); cursor.next(); ) {
      numbers.push(Buffer.from(cursor.key).readUint32BE(cursor.keyStart));
    }
    return numbers;
  }

  close() {
    this.store.close(() => this.tree.shutDown());
  }
}

export function keyOf(number: number) {
  const key = Buffer.alloc(4);
  key.writeUint32BE(number);
  return key;
}

/** The engine with a cache of 256 KiB, so memtables and tables of 64 KiB. */
export class TestLog {
  readonly disk = countingDisk();
  readonly events: Partial<Record<EngineEvent, number>> = {};
  readonly engine: OrderedLog;
  readonly partitions;
  #appends = 0;

  constructor(partitionCount: number, options = {}) {
    this.engine = openDefinition(lsmEngine, {
      dir: DIR,
      disk: this.disk,
      onEvent: (event) => (this.events[event] = (this.events[event] ?? 0) + 1),
      cacheBytes: 256 * 1024,
      blockBytes: 1024,
      ...options,
    }) as OrderedLog;
    this.partitions = Array.from({ length: partitionCount }, (_, index) =>
      this.engine.partition("topic", index),
    );
  }

  get details() {
    return this.engine.statistics().details;
  }

  get sizeBytes() {
    const sizes = this.disk.list(DIR).map((name) => this.disk.stat(`${DIR}/${name}`).sizeBytes);
    return sizes.reduce((total, size) => total + size);
  }

  /** Batches of 10 go to the partitions in turn. */
  append(records: number) {
    for (let left = records; left > 0; left -= 10) {
      const record = { timestamp: this.#appends, value: new Uint8Array(VALUE_BYTES) };
      const partition = this.partitions[this.#appends++ % this.partitions.length];
      partition.append(Array.from({ length: 10 }, () => record));
    }
  }

  deleteShare(share: number) {
    for (const partition of this.partitions) {
      partition.deleteBefore(Math.floor(share * partition.endOffset));
    }
  }

  drain() {
    while (this.engine.maintain(16 * 1024));
  }
}
