import { MemoryDisk } from "../../../../engines/disk/memory-disk.ts";
import { TypedTable } from "../../../../engines/hash-index/typed-table.ts";
import { BlockIndex, buildIndex } from "../../../../engines/lsm/block.ts";
import { CACHE_BYTES } from "../../../../engines/options.ts";
import { KeyRun, RECORDS } from "../../../../engines/shared/ordered/log-layout.ts";
import { ByteCache } from "../../../../engines/shared/segments/byte-cache.ts";
import { IndexFile } from "../../../../engines/shared/segments/index-file.ts";
import { Store } from "../../../../engines/shared/store/store.ts";
import { formatCount } from "../../../../results/format.ts";
import type { Random } from "../../../../workloads/random.ts";
import { type Benchmark, drawInputs, type Subject } from "../benchmark.ts";

const BLOCK_BYTES = 4096;
const BLOCK_RECORDS = 36;
const RECORD_BYTES = 112;
/** Enough to reach far more of a large index than the processor's nearer caches hold. */
const SEARCHES = 65_536;

export const indexSearch: Benchmark = {
  name: "index-search",
  description:
    "From a random offset to a position in a file, with the index in memory. For the same records, hash-table needs far more entries.",
  summary: [
    `sparse-index: the log's offset index, with an entry for every ${BLOCK_RECORDS} records`,
    `block-index: an LSM table's index, with an entry for every ${BLOCK_RECORDS} records`,
    "hash-table: hash-index's table, with an entry for every record",
  ],
  sizeName: "entries",
  sizes: [1000, 30_000, 1_000_000],
  labelOf: (size) => `${formatCount(size)} entries`,
  areRivals: false,
  implementations: [
    { id: "sparse-index", design: "segmented-log", prepare: sparseIndex },
    { id: "block-index", design: "lsm", prepare: blockIndex },
    { id: "hash-table", design: "hash-index", prepare: hashTable },
  ],
};

function sparseIndex(entries: number, random: Random): Subject {
  const identity = { name: "micro", formatVersion: 1 };
  const store = new Store(new MemoryDisk(() => 0), "/store", identity, () => {});
  const cache = new ByteCache(CACHE_BYTES.default, () => {});
  const index = new IndexFile({ store, folder: store.folder, cache }, "0.index", 4);
  for (let block = 0; block < entries; block++) index.add(lastOffsetOf(block), block * BLOCK_BYTES);
  index.flush();
  const offsets = drawInputs(random, entries * BLOCK_RECORDS, SEARCHES);
  return {
    call: (input) => index.valueAt(index.search(offsets[input]!)),
    answers: offsets.map(blockPositionOf),
  };
}

function blockIndex(entries: number, random: Random): Subject {
  const keys = new KeyRun(RECORDS, 0);
  const rows = Array.from({ length: entries }, (_, block) => ({
    blockEnd: (block + 1) * BLOCK_BYTES,
    lastKey: keys.at(lastOffsetOf(block)).slice(),
  }));
  const index = new BlockIndex(buildIndex(rows));
  const offsets = drawInputs(random, entries * BLOCK_RECORDS, SEARCHES);
  return {
    call: (input) => index.position(index.find(keys.at(offsets[input]!))),
    answers: offsets.map(blockPositionOf),
  };
}

function hashTable(entries: number, random: Random): Subject {
  const table = new TypedTable();
  table.reserve(entries);
  for (let offset = 0; offset < entries; offset++) {
    table.insert(offset, 1, offset * RECORD_BYTES, RECORD_BYTES);
  }
  const offsets = drawInputs(random, entries, SEARCHES);
  return {
    call: (input) => table.find(offsets[input]!)?.position ?? -1,
    answers: offsets.map((offset) => offset * RECORD_BYTES),
  };
}

function lastOffsetOf(block: number): number {
  return (block + 1) * BLOCK_RECORDS - 1;
}

function blockPositionOf(offset: number): number {
  return Math.floor(offset / BLOCK_RECORDS) * BLOCK_BYTES;
}
