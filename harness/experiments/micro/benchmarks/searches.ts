// The searches that a lookup is made of: through an index, within a page, and in a Bloom filter.

import { cellBytes, Page, SearchKey } from "../../../../engines/btree/page.ts";
import { MemoryDisk } from "../../../../engines/disk/memory-disk.ts";
import { TypedTable } from "../../../../engines/hash-index/typed-table.ts";
import {
  type Block,
  BlockEncoder,
  BlockIndex,
  BlockReader,
  buildIndex,
  MAX_ENTRY_HEADER_BYTES,
} from "../../../../engines/lsm/block.ts";
import { buildFilter, filterAdmits, hashKey } from "../../../../engines/lsm/bloom-filter.ts";
import { Item } from "../../../../engines/lsm/source.ts";
import { CACHE_BYTES } from "../../../../engines/options.ts";
import { KEY_BYTES, KeyRun, RECORDS } from "../../../../engines/shared/ordered/log-layout.ts";
import { ByteCache } from "../../../../engines/shared/segments/byte-cache.ts";
import { IndexFile } from "../../../../engines/shared/segments/index-file.ts";
import { Store } from "../../../../engines/shared/store/store.ts";
import { formatBytes, formatCount } from "../../../../results/format.ts";
import type { Random } from "../../../../workloads/random.ts";
import { type Benchmark, type Calls, drawInputs, WrongResult } from "../benchmark.ts";

const BLOCK_BYTES = 4096;
const BLOCK_RECORDS = 36;
const RECORD_BYTES = 112;
/** Enough to reach far more of a large index than the processor's nearer caches hold. */
const SEARCHES = 65_536;
const PAGES = 32;
const VALUE_BYTES = 110;
const BITS_PER_KEY = 10;
/** Ten bits a key let about 0.8% through. */
const MOST_FALSE_POSITIVES = 0.03;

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

function sparseIndex(entries: number, random: Random): Calls {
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

function blockIndex(entries: number, random: Random): Calls {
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

function hashTable(entries: number, random: Random): Calls {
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

export const pageSearch: Benchmark = {
  name: "page-search",
  description: "A random key, within a full page or block that is in memory.",
  summary: [
    `${PAGES} pages or blocks, with the log's ${KEY_BYTES}-byte keys and ${VALUE_BYTES}-byte values`,
    "slotted-page: the B+tree's binary search through a page's slots",
    "data-block: the LSM tree's walk along a block's prefix-compressed keys",
  ],
  sizeName: "page size",
  sizes: [1024, 4096, 16_384],
  labelOf: formatBytes,
  areRivals: false,
  implementations: [
    { id: "slotted-page", design: "btree", prepare: slottedPages },
    { id: "data-block", design: "lsm", prepare: dataBlocks },
  ],
};

function slottedPages(pageBytes: number, random: Random): Calls {
  const keys = new KeyRun(RECORDS, 0);
  const bytes = new Uint8Array(KEY_BYTES + VALUE_BYTES);
  const cell = { bytes, keyStart: 0, keyLength: KEY_BYTES, valueLength: VALUE_BYTES };
  const pages = Array.from({ length: PAGES }, () => new Page(pageBytes));
  const perPage = Math.floor(pages[0]!.capacityBytes / cellBytes(cell));
  for (const [number, page] of pages.entries()) {
    page.clear(0);
    for (let index = 0; index < perPage; index++) {
      bytes.set(keys.at(number * perPage + index));
      page.insert(index, cell, false);
    }
  }
  const offsets = drawInputs(random, PAGES * perPage);
  const homes = offsets.map((offset) => pages[Math.floor(offset / perPage)]!);
  const wanted = new SearchKey();
  return {
    call: (input) => homes[input]!.search(wanted.set(keys.at(offsets[input]!))),
    answers: offsets.map((offset) => offset % perPage),
  };
}

function dataBlocks(blockBytes: number, random: Random): Calls {
  const keys = new KeyRun(RECORDS, 0);
  const encoder = new BlockEncoder();
  const item = new Item();
  item.keyLength = KEY_BYTES;
  item.value = new Uint8Array(VALUE_BYTES);
  item.valueLength = VALUE_BYTES;
  const entries: { block: Block; valueStart: number }[] = [];
  for (let number = 0; number < PAGES; number++) {
    const bytes = new Uint8Array(blockBytes + MAX_ENTRY_HEADER_BYTES + KEY_BYTES + VALUE_BYTES);
    const block = { bytes, start: 0, end: 0, path: "a block in memory", position: 0 };
    encoder.beginBlock();
    while (block.end < blockBytes) {
      item.key = keys.at(entries.length);
      block.end = encoder.write(item, bytes, block.end);
      entries.push({ block, valueStart: block.end - VALUE_BYTES });
    }
  }
  const offsets = drawInputs(random, entries.length);
  const homes = offsets.map((offset) => entries[offset]!.block);
  const reader = new BlockReader();
  return {
    call(input) {
      reader.open(homes[input]!);
      return reader.seek(keys.at(offsets[input]!))?.valueStart ?? -1;
    },
    answers: offsets.map((offset) => entries[offset]!.valueStart),
  };
}

export const bloomProbe: Benchmark = {
  name: "bloom-probe",
  description: `Hashing a random key and asking an LSM table's Bloom filter, of ${BITS_PER_KEY} bits a key.`,
  summary: [
    "present-key: every one of the key's bits is read",
    "absent-key: the probe ends at the first bit that is clear",
  ],
  sizeName: "keys in the filter",
  sizes: [10_000, 100_000, 1_000_000],
  labelOf: (size) => `${formatCount(size)} keys`,
  areRivals: false,
  implementations: [
    { id: "present-key", design: "lsm", prepare: presentKeys },
    { id: "absent-key", design: "lsm", prepare: absentKeys },
  ],
};

function presentKeys(size: number, random: Random): Calls {
  const offsets = drawInputs(random, size);
  return { call: probing(size, offsets), answers: offsets.map(() => 1) };
}

/** A filter may let any one absent key through, so only their share can be wrong. */
function absentKeys(size: number, random: Random): Calls {
  const offsets = drawInputs(random, 2 ** 29).map((beyond) => size + beyond);
  const call = probing(size, offsets);
  const answers = offsets.map((_, input) => call(input));
  const admitted = answers.filter(Boolean).length;
  if (admitted > MOST_FALSE_POSITIVES * answers.length) {
    throw new WrongResult(`the filter let ${admitted} of ${answers.length} absent keys through`);
  }
  return { call, answers };
}

function probing(size: number, offsets: readonly number[]): Calls["call"] {
  const keys = new KeyRun(RECORDS, 0);
  const hashOf = (offset: number) => hashKey(keys.at(offset), 0, KEY_BYTES);
  const hashes = new Int32Array(size).map((_, offset) => hashOf(offset));
  const filter = buildFilter(hashes, BITS_PER_KEY);
  return (input) => (filterAdmits(filter, hashOf(offsets[input]!)) ? 1 : 0);
}
