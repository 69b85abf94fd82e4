import { cellBytes, Page, SearchKey } from "../../../../engines/btree/page.ts";
import {
  type Block,
  BlockEncoder,
  BlockReader,
  MAX_ENTRY_HEADER_BYTES,
} from "../../../../engines/lsm/block.ts";
import { Item } from "../../../../engines/lsm/source.ts";
import { KEY_BYTES, KeyRun, RECORDS } from "../../../../engines/shared/ordered/log-layout.ts";
import { formatBytes } from "../../../../results/format.ts";
import type { Random } from "../../../../workloads/random.ts";
import { type Benchmark, drawInputs, type Subject } from "../benchmark.ts";

const PAGES = 32;
const VALUE_BYTES = 110;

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

function slottedPages(pageBytes: number, random: Random): Subject {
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

function dataBlocks(blockBytes: number, random: Random): Subject {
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
