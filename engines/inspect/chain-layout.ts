// The layouts of the two designs that keep a row of append-only files for each partition.

import type { PartitionName } from "../contract.ts";
import {
  BLOCK_HEADER_BYTES,
  FIRST_OFFSET_AT,
  LENGTH_AT,
  recordCountOf,
} from "../hash-index/block.ts";
import type { DataSegment } from "../hash-index/data-segment.ts";
import type { HashPartition } from "../hash-index/hash-partition.ts";
import { SLOT_WORDS, type TypedTable } from "../hash-index/typed-table.ts";
import type { LogSegment } from "../segmented-log/segment.ts";
import { readUint32, readUint56 } from "../shared/records/integers.ts";
import { BATCH_HEADER_BYTES, BatchHeader } from "../shared/records/kafka-batch.ts";
import type { ChainPartition } from "../shared/segments/chain-engine.ts";
import type { IndexFile } from "../shared/segments/index-file.ts";
import type { Segment } from "../shared/segments/segment.ts";
import { nameText } from "../shared/store/arguments.ts";
import { counted, grouped } from "./inspection.ts";
import {
  bytesInFile,
  type Cell,
  cellsOfFile,
  type OpenStore,
  type Place,
  type Layout,
  type Strip,
  type Unit,
  wholeFile,
  type WholeShelf,
} from "./layout.ts";
import type { TracedStep } from "./trace.ts";

const MOST_SHOWN_PARTITIONS = 4;
const TABLE_CELLS = 128;
const TABLE = "hash table";
const ENTRY_BYTES = { "offset-index": 8, "time-index": 12 } as const;

export const logLayout: Layout = {
  shelves: (store) =>
    partitionShelves<LogSegment>(store, "segment", 3, (segment, startOffset) => [
      { shape: "run", label: "log", cells: batchCells(store, segment, startOffset) },
      entryMarks(store, segment.offsets.file, "offset-entry", "index", (key, position) => ({
        name: `Offset ${grouped(segment.baseOffset + key)} is at byte ${grouped(position)}`,
        at: position / segment.sizeBytes,
      })),
      timeMarks(store, segment.times.file, segment),
    ]),
  placesOf: (steps, store) => steps.map((step) => placesOf(step, store)),
  bytesOf: (unit, store) =>
    bytesOf<LogSegment>(unit, store, ({ offsets, times }) => [offsets.file, times.file]),
};

export const hashLayout: Layout = {
  shelves: (store) => [
    tableShelf(store),
    ...partitionShelves<DataSegment>(store, "file", 3, (segment, startOffset) => [
      { shape: "run", label: "data", cells: blockCells(store, segment, startOffset) },
      timeMarks(store, segment.times, segment),
    ]),
  ],
  placesOf: (steps, store) => steps.map((step) => placesOf(step, store)),
  bytesOf: (unit, store) => bytesOf<DataSegment>(unit, store, ({ times }) => [times]),
};

function partitionsOf<Own extends Segment>({ engine }: OpenStore) {
  return (engine.partitions!() as PartitionName[]).map((name) => ({
    name,
    partition: engine.partition(name.topic, name.index) as ChainPartition<Own>,
  }));
}

function partitionShelves<Own extends Segment>(
  store: OpenStore,
  noun: string,
  rowsInAll: number,
  stripsOf: (segment: Own, startOffset: number) => Strip[],
): WholeShelf[] {
  const all = partitionsOf<Own>(store);
  const shelves = all.slice(0, MOST_SHOWN_PARTITIONS).map(({ name, partition }): WholeShelf => {
    const { segments, active } = partition.chain;
    // A segment of a gigabyte would look empty for ever.
    const fullBytes = Math.min(
      Number(store.options.segmentBytes),
      2 ** Math.max(15, Math.ceil(Math.log2(Math.max(...segments.map((one) => one.sizeBytes))))),
    );
    return {
      title: `Partition ${nameText(name)}`,
      note: counted(segments.length, noun),
      rows: Math.max(1, Math.floor(rowsInAll / all.length)),
      parts: segments.map((segment) => ({
        id: segment.file.path,
        label: `from ${grouped(segment.baseOffset)}`,
        ...(segment === active && { state: "active" }),
        strips() {
          const share = Math.min(1, segment.sizeBytes / fullBytes);
          return stripsOf(segment, partition.startOffset).map((strip) => ({ ...strip, share }));
        },
      })),
    };
  });
  const rest = all.length - shelves.length;
  const title = `and ${counted(rest, "more partition")}`;
  return rest === 0 ? shelves : [...shelves, { title, note: "", parts: [] }];
}

function batchCells(store: OpenStore, { file }: LogSegment, startOffset: number): Cell[] {
  const header = new BatchHeader();
  const units = { file: file.path, kind: "batch", headerBytes: BATCH_HEADER_BYTES } as const;
  return cellsOfFile(store, units, (bytes, at) => {
    header.parseExtent(bytes, at);
    const { baseOffset, lastOffset, sizeBytes } = header;
    return { sizeBytes, ...holding("Batch", baseOffset, lastOffset, startOffset) };
  });
}

function blockCells(store: OpenStore, { file }: DataSegment, startOffset: number): Cell[] {
  const units = { file: file.path, kind: "block", headerBytes: BLOCK_HEADER_BYTES } as const;
  return cellsOfFile(store, units, (bytes, at) => {
    const first = readUint56(bytes, at + FIRST_OFFSET_AT);
    const last = first + recordCountOf(bytes, at) - 1;
    return {
      sizeBytes: readUint32(bytes, at + LENGTH_AT),
      ...holding("Block", first, last, startOffset),
    };
  });
}

function holding(noun: string, first: number, last: number, startOffset: number) {
  const offsets = first === last ? `offset ${first}` : `offsets ${first} to ${last}`;
  return { name: `${noun} of ${offsets}`, ...(last < startOffset && { tone: "expired" as const }) };
}

function timeMarks(store: OpenStore, index: IndexFile, segment: Segment): Strip {
  const { baseOffset, endOffset } = segment;
  return entryMarks(store, index, "time-entry", "times", (timestamp, relativeOffset) => ({
    name: `Time ${timestamp} is reached near offset ${grouped(baseOffset + relativeOffset)}`,
    at: relativeOffset / (endOffset - baseOffset),
  }));
}

function entryMarks(
  store: OpenStore,
  index: IndexFile,
  kind: Unit["kind"],
  label: string,
  describe: (key: number, value: number) => Pick<Cell, "name" | "at">,
): Strip {
  const { path: file, entryBytes: sizeBytes } = index;
  const bytes = entriesOf(index, store);
  const cells = Array.from({ length: bytes.length / sizeBytes }, (_, entry): Cell => {
    const position = entry * sizeBytes;
    const value = readUint32(bytes, position + sizeBytes - 4);
    const place = { file, kind, position, sizeBytes };
    return { ...describe(index.keyIn(bytes, position), value), tone: "index", weight: 1, place };
  });
  return { shape: "marks", label, cells };
}

/** Those in the file, and then those that wait in memory. */
function entriesOf({ path, sizeBytes, buffered }: IndexFile, store: OpenStore): Uint8Array {
  const written = { file: path, position: 0, sizeBytes: sizeBytes - buffered.length };
  const bytes = new Uint8Array(sizeBytes);
  bytes.set(bytesInFile(written, store) ?? []);
  bytes.set(buffered, written.sizeBytes);
  return bytes;
}

/** The first partition's table, in stretches of slots. */
function tableShelf(store: OpenStore): WholeShelf {
  const tables = partitionsOf(store).map(
    ({ partition }) => (partition as HashPartition).table as TypedTable,
  );
  const table = tables[0]!;
  const slots = Math.max(1, table.slotCount / TABLE_CELLS);
  const cellAt = (position: number): Cell => {
    let taken = 0;
    for (let slot = position; slot < position + slots; slot++) {
      if (table.entryAt(slot * SLOT_WORDS) !== null) taken++;
    }
    return {
      name: `${taken} of ${counted(slots, "slot")} from ${grouped(position)} taken`,
      tone: taken === 0 ? "free" : "unsynced",
      place: { file: TABLE, position, sizeBytes: slots },
      weight: 1,
      fill: taken / slots,
    };
  };
  const cells = () =>
    Array.from({ length: table.slotCount / slots }, (_, at) => cellAt(at * slots));
  const entries = tables.reduce((total, { count }) => total + count, 0);
  return {
    title: tables.length === 1 ? "Hash table" : "Hash tables",
    note: counted(entries, "entry", "entries"),
    isInMemory: true,
    parts: [{ id: TABLE, label: "", strips: () => [{ shape: "grid", cells: cells() }] }],
  };
}

function placesOf({ structure, file, facts, reads }: TracedStep, store: OpenStore): Place[] {
  const at = (position: unknown, sizeBytes: number, name = file): Place[] =>
    name === null || typeof position !== "number" ? [] : [{ file: name, position, sizeBytes }];
  switch (structure) {
    case "segments": {
      const { segments } = partitionsOf(store)[0]!.partition.chain;
      const chosen = segments.filter(({ baseOffset }) => baseOffset === facts.baseOffset);
      return chosen.map((segment) => wholeFile(segment.file.path));
    }
    case "offset-index":
    case "time-index": {
      const entryBytes = ENTRY_BYTES[structure];
      return typeof facts.entry === "number" ? at(facts.entry * entryBytes, entryBytes) : [];
    }
    case "log":
      return at(facts.startPosition, Number(facts.bytesScanned));
    case "hash-table":
      return at(facts.homeSlot, Number(facts.slotsProbed), TABLE);
    case "block":
      return at(facts.position, Number(facts.blockBytes));
    default:
      return reads;
  }
}

function bytesOf<Own extends Segment>(
  unit: Unit,
  store: OpenStore,
  indexesOf: (segment: Own) => IndexFile[],
): Uint8Array | null {
  const index = partitionsOf<Own>(store)
    .flatMap(({ partition }) => partition.chain.segments.flatMap(indexesOf))
    .find(({ path }) => path === unit.file);
  if (index === undefined) return bytesInFile(unit, store);
  const end = unit.position + unit.sizeBytes;
  return end > index.sizeBytes ? null : entriesOf(index, store).subarray(unit.position, end);
}
