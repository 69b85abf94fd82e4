// The layouts of the two trees, and of the write-ahead log that each has.

import type { BTree } from "../btree/btree.ts";
import { childNumber, childUsedBytes, Page } from "../btree/page.ts";
import type { Tree } from "../btree/tree.ts";
import { BlockIndex } from "../lsm/block.ts";
import type { LsmTree } from "../lsm/lsm-tree.ts";
import type { Memtable } from "../lsm/memtable.ts";
import { tableFileName } from "../lsm/table-file.ts";
import type { Table } from "../lsm/table.ts";
import type { OrderedLog } from "../shared/ordered/ordered-log.ts";
import { BATCH_START } from "../shared/ordered/ordered-store.ts";
import { readUint32, readUint56 } from "../shared/records/integers.ts";
import { counted, grouped } from "./inspection.ts";
import {
  bytesInFile,
  type Cell,
  cellsOfFile,
  type OpenStore,
  type Place,
  type Layout,
  type Strip,
  type Tone,
  toneUpTo,
  type Unit,
  wholeFile,
  type WholeShelf,
} from "./layout.ts";

const FRAME_LENGTH_AT = 4;
const FRAME_SEQUENCE_AT = 8;

function logShelf(store: OpenStore, title: string): WholeShelf {
  const names = store.files.list(store.dir).filter((name) => name.endsWith(".wal"));
  const parts = names.map((name) => {
    const file = `${store.dir}/${name}`;
    const strips = (): Strip[] => {
      const units = { file, kind: "frame", headerBytes: BATCH_START } as const;
      const cells = cellsOfFile(store, units, (bytes, at) => ({
        name: `Frame ${grouped(readUint56(bytes, at + FRAME_SEQUENCE_AT))}`,
        sizeBytes: BATCH_START + readUint32(bytes, at + FRAME_LENGTH_AT),
      }));
      const { memtableBytes, checkpointBytes } = store.options;
      const share = store.files.stat(file)!.sizeBytes / Number(memtableBytes ?? checkpointBytes);
      return [{ shape: "run", cells, share: Math.min(1, share) }];
    };
    const label = name.replace(/^0+/, "");
    return { id: file, label, strips, ...(name === names.at(-1) && { state: "active" as const }) };
  });
  return { title, note: counted(parts.length, "file"), parts };
}

// The B+tree

export const btreeLayout: Layout = {
  shelves(store) {
    const tree = btreeOf(store);
    const { residents, capacityPages } = tree.pool;
    const strips = levelStrips(tree, store);
    return [
      logShelf(store, "Redo log"),
      {
        title: "Buffer pool",
        // An operation may take it a few pages over, until the next one trims it.
        note: `${residents.size > capacityPages ? "all" : grouped(residents.size)} of ${counted(capacityPages, "page")}`,
        isInMemory: true,
        parts: [{ id: "pool", label: "", strips: () => [poolGrid(tree)] }],
      },
      {
        title: "Tree of pages",
        note: counted(strips.at(-1)!.cells.length, "leaf", "leaves"),
        parts: [{ id: tree.file.path, label: "tree.pages", strips: () => strips }],
      },
    ];
  },
  placesOf: (steps, store) =>
    steps.map(({ facts: { page } }) =>
      typeof page === "number" ? [pageUnit(btreeOf(store), page)] : [],
    ),
  bytesOf(unit, store) {
    if (unit.kind !== "page") return bytesInFile(unit, store);
    const tree = btreeOf(store);
    return pageAt(tree, unit.position / tree.file.pageBytes, store)?.bytes ?? null;
  },
};

function btreeOf({ engine }: OpenStore): Tree {
  return ((engine as OrderedLog).tree as BTree).structure;
}

function pageUnit({ file: { path, pageBytes } }: Tree, number: number): Unit {
  return { kind: "page", file: path, position: number * pageBytes, sizeBytes: pageBytes };
}

/** A copy of the page as it is in the file, or would be if it were written now. */
function pageAt(tree: Tree, number: number, store: OpenStore): Page | null {
  const page = new Page(tree.file.pageBytes);
  const resident = tree.pool.residents.get(number);
  const bytes =
    resident?.bytes ?? tree.file.gatheredPage(number) ?? bytesInFile(pageUnit(tree, number), store);
  if (bytes === null) return null;
  page.bytes.set(bytes);
  if (resident?.isDirty) {
    Object.assign(page, { number, level: resident.level, count: resident.count }).seal();
  }
  page.unseal(0);
  return page;
}

function pageCell(tree: Tree, number: number, noun: string): Cell {
  const resident = tree.pool.residents.get(number);
  const tone: Tone = resident === undefined ? "stored" : resident.isDirty ? "unsynced" : "cached";
  return { name: `${noun} ${grouped(number)}`, tone, place: pageUnit(tree, number), weight: 1 };
}

/** The root first. It reads no leaf, since their parents know how full they are. */
function levelStrips(tree: Tree, store: OpenStore): Strip[] {
  const levels = Array.from({ length: tree.rootLevel + 1 }, (): Cell[] => []);
  const root = pageAt(tree, tree.rootNumber, store);
  const visit = (number: number, level: number, usedBytes: number): number => {
    if (level === 0) {
      const fill = usedBytes / root!.capacityBytes;
      levels[0]!.push({ ...pageCell(tree, number, "Leaf page"), fill });
      return 1;
    }
    const branch = pageAt(tree, number, store)!;
    let leaves = 0;
    for (let index = 0; index < branch.count; index++) {
      leaves += visit(childNumber(branch, index), level - 1, childUsedBytes(branch, index));
    }
    levels[level]!.push({ ...pageCell(tree, number, "Branch page"), weight: leaves });
    return leaves;
  };
  if (root !== null) visit(tree.rootNumber, tree.rootLevel, root.usedBytes);
  return levels
    .map((cells, level): Strip => ({ shape: level === 0 ? "run" : "branches", cells }))
    .reverse();
}

function poolGrid(tree: Tree): Strip {
  const { residents, capacityPages } = tree.pool;
  const numbers = [...residents.keys()].sort((left, right) => left - right);
  const cells = Array.from({ length: Math.max(capacityPages, numbers.length) }, (_, slot): Cell => {
    const number = numbers[slot];
    if (number !== undefined) return pageCell(tree, number, "Page");
    return { name: "Free", tone: "free", place: wholeFile("pool"), weight: 1 };
  });
  return { shape: "grid", cells };
}

// The LSM tree

const MEMTABLE = "memtable";

export const lsmLayout: Layout = {
  shelves(store) {
    const { memtables, levels } = lsmOf(store);
    const levelCount = Math.max(1, levels.runs.at(-1)?.level ?? 0) + 1;
    return [
      logShelf(store, "Write-ahead log"),
      {
        title: "Memtables",
        note: memtables.flush === null ? "" : "one is being flushed",
        isInMemory: true,
        parts: memtables.all.map(memtablePart).reverse(),
      },
      ...Array.from({ length: levelCount }, (_, level): WholeShelf => {
        const tables = levels
          .runsAt(level)
          .toReversed()
          .flatMap((run) => run.tables);
        const parts = tables.map((table) => ({
          id: table.parts.file.path,
          label: `table ${table.info.number}`,
          strips: () => [tableStrip(table, store)],
        }));
        return {
          title: `Level ${level}`,
          note: counted(tables.length, "table"),
          isNarrow: true,
          parts,
        };
      }),
    ];
  },
  placesOf: (steps, store) =>
    steps.map(({ structure, file, facts }, place): Place[] => {
      if (structure === "memtable") return [wholeFile(MEMTABLE)];
      if (typeof facts.table !== "number") return [];
      if (structure === "block") {
        return [{ file: file!, position: Number(steps[place - 1]!.facts.position), sizeBytes: 1 }];
      }
      const whole = wholeFile(`${store.dir}/${tableFileName(facts.table)}`);
      if (structure === "tables") return [whole];
      const tables = lsmOf(store).levels.tables();
      const { dataBytes } = tables.find(({ info }) => info.number === facts.table)!.info;
      return [whole, { ...whole, position: dataBytes, sizeBytes: 1 }];
    }),
  bytesOf: bytesInFile,
};

function lsmOf({ engine }: OpenStore) {
  return ((engine as OrderedLog).tree as LsmTree).structure;
}

function memtablePart({ usedBytes, buffer }: Memtable, age: number): WholeShelf["parts"][number] {
  const id = age === 0 ? MEMTABLE : "frozen memtable";
  const cell: Cell = {
    name: `${grouped(usedBytes)} of ${counted(buffer.byteLength, "byte")} used`,
    tone: "unsynced",
    place: { ...wholeFile(id), position: usedBytes },
    weight: 1,
  };
  return {
    id,
    label: age === 0 ? "active" : "frozen",
    ...(age === 0 && { state: "active" }),
    strips: () => [{ shape: "run", cells: [cell], share: usedBytes / buffer.byteLength }],
  };
}

function tableStrip({ info, parts, tombstones }: Table, store: OpenStore): Strip {
  const file = parts.file.path;
  const { dataBytes, indexBytes, filterBytes } = info;
  const { bytes, syncedBytes } = store.files.peek(file);
  const index = new BlockIndex(bytes.subarray(dataBytes));
  const cells = Array.from({ length: index.blockCount }, (_, block): Cell => {
    const [position, end] = [index.position(block), index.position(block + 1)];
    return {
      name: `Block ${block} of table ${info.number}`,
      tone: tombstones.covering(index.lastKey(block)) ? "expired" : toneUpTo(end, syncedBytes),
      place: { kind: "table-block", file, position, sizeBytes: end - position },
      weight: end - position,
    };
  });
  const sizeBytes = indexBytes + filterBytes;
  cells.push({
    name: `Index and Bloom filter of table ${info.number}`,
    tone: "index",
    place: { file, position: dataBytes, sizeBytes },
    // Or it would be too thin to see.
    weight: Math.max(sizeBytes, dataBytes / 16),
  });
  return { shape: "run", cells };
}
