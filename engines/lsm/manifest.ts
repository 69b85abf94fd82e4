// The file `manifest` says which tables make up the tree, and where the write-ahead log takes over.
// It is replaced whole, so it has no torn tail to be told from damage. Numbers take 7 bytes, counts
// and sizes 4, and a key is its length (1) and its bytes.
//
//   manifest   log file number | log sequence number | next table number | run count | runs | CRC-32C
//   run        level (4) | table count | tables                                   (newest run first)
//   table      number | data, index and filter sizes | entry count | point tombstone count |
//              smallest key | largest key | hidden size | range tombstone count | each one's two keys

import { corrupt } from "../errors.ts";
import {
  areInOrderAndApart,
  copyKey,
  type Key,
  keyAfter,
  RangeSet,
} from "../shared/ordered/keys.ts";
import { MAX_KEY_BYTES } from "../shared/ordered/ordered-store.ts";
import { isPossiblePoint, type LogPoint } from "../shared/ordered/write-ahead-log.ts";
import { ensureRoom } from "../shared/records/bytes.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import {
  readUint32,
  readUint56,
  UINT56_BYTES,
  writeUint32,
  writeUint56,
} from "../shared/records/integers.ts";
import type { Folder } from "../shared/store/folder.ts";
import { CHECKSUM_BYTES } from "./block.ts";
import { isTableFileName } from "./table-file.ts";
import type { TableState } from "./table.ts";

export const MANIFEST_FILE = "manifest";

export interface Manifest {
  logPoint: LogPoint;
  nextTableNumber: number;
  runs: readonly RunState[];
}

export function writeManifest(folder: Folder, manifest: Manifest): void {
  const fields = new FieldWriter();
  fields.number(manifest.logPoint.fileNumber);
  fields.number(manifest.logPoint.sequence);
  fields.number(manifest.nextTableNumber);
  fields.count(manifest.runs.length);
  for (const { level, tables } of manifest.runs) {
    fields.count(level);
    fields.count(tables.length);
    for (const table of tables) writeTable(fields, table);
  }
  fields.count(crc32c(fields.bytes, 0, fields.end));
  folder.replace(MANIFEST_FILE, fields.bytes.subarray(0, fields.end));
}

/** Null for a new store. The first is durable before any other file is made, so it cannot be missing. */
export function readManifest(folder: Folder): Manifest | null {
  const bytes = folder.readAll(MANIFEST_FILE);
  const path = folder.pathOf(MANIFEST_FILE);
  if (bytes === null) {
    if (!folder.list().some((name) => isTableFileName(name) || name.endsWith(".wal"))) return null;
    throw corrupt(path, 0, "the file is missing");
  }
  const end = bytes.length - CHECKSUM_BYTES;
  if (end < 0 || readUint32(bytes, end) !== crc32c(bytes, 0, end)) {
    throw corrupt(path, 0, "the checksum does not match");
  }
  const fields = new FieldReader(bytes.subarray(0, end), path);
  const manifest = {
    logPoint: { fileNumber: fields.number(), sequence: fields.number() },
    nextTableNumber: fields.number(),
    runs: fields.list(() => ({
      level: fields.count(),
      tables: fields.list(() => readTable(fields)),
    })),
  };
  const { logPoint, nextTableNumber, runs } = manifest;
  const canCountOn = isPossiblePoint(logPoint) && Number.isSafeInteger(2 * nextTableNumber);
  const problem = canCountOn ? layoutProblem(runs, nextTableNumber) : "a number is too large";
  if (problem !== null) throw corrupt(path, 0, problem);
  return manifest;
}

function writeTable(fields: FieldWriter, { info, hiddenBytes, tombstones }: TableState): void {
  fields.number(info.number);
  fields.count(info.dataBytes);
  fields.count(info.indexBytes);
  fields.count(info.filterBytes);
  fields.count(info.entryCount);
  fields.count(info.deletedCount);
  fields.key(info.smallest);
  fields.key(info.largest);
  fields.count(hiddenBytes);
  fields.count(tombstones.ranges.length);
  for (const { from, to } of tombstones.ranges) {
    fields.key(from);
    fields.key(to);
  }
}

function readTable(fields: FieldReader): TableState {
  return {
    info: {
      number: fields.number(),
      dataBytes: fields.count(),
      indexBytes: fields.count(),
      filterBytes: fields.count(),
      entryCount: fields.count(),
      deletedCount: fields.count(),
      smallest: fields.key(),
      largest: fields.key(),
    },
    hiddenBytes: fields.count(),
    tombstones: new RangeSet(fields.list(() => ({ from: fields.key(), to: fields.key() }))),
  };
}

class FieldWriter {
  bytes: Buffer = Buffer.allocUnsafeSlow(4096);
  end = 0;

  number(value: number): void {
    const at = this.#claim(UINT56_BYTES);
    writeUint56(this.bytes, at, value);
  }

  count(value: number): void {
    const at = this.#claim(4);
    writeUint32(this.bytes, at, value);
  }

  key(key: Key): void {
    const at = this.#claim(1 + key.length);
    this.bytes[at] = key.length;
    this.bytes.set(key, at + 1);
  }

  #claim(length: number): number {
    this.bytes = ensureRoom(this.bytes, this.end + length, this.end);
    this.end += length;
    return this.end - length;
  }
}

class FieldReader {
  readonly #bytes: Uint8Array;
  readonly #path: string;
  #at = 0;

  constructor(bytes: Uint8Array, path: string) {
    this.#bytes = bytes;
    this.#path = path;
  }

  number(): number {
    return readUint56(this.#bytes, this.#take(UINT56_BYTES));
  }

  count(): number {
    return readUint32(this.#bytes, this.#take(4));
  }

  key(): Key {
    const at = this.#take(1);
    const length = this.#bytes[at]!;
    if (length < 1 || length > MAX_KEY_BYTES) throw corrupt(this.#path, at, "a key is malformed");
    return copyKey(this.#bytes, this.#take(length), length);
  }

  /** Grows as it reads, so that a wild count runs out of bytes and not of memory. */
  list<Element>(readElement: () => Element): Element[] {
    const elements: Element[] = [];
    for (let left = this.count(); left > 0; left--) elements.push(readElement());
    return elements;
  }

  #take(length: number): number {
    if (this.#at + length > this.#bytes.length) {
      throw corrupt(this.#path, this.#at, "the manifest ends early");
    }
    this.#at += length;
    return this.#at - length;
  }
}

/** Each level holds at least twice as much as the one above, so no store comes near this. */
const MAX_LEVEL = 255;

interface RunState {
  readonly level: number;
  readonly tables: readonly TableState[];
}

/** What is wrong with a tree's runs, or null. Searches and compactions rely on all of this. */
export function layoutProblem(runs: readonly RunState[], nextTableNumber: number): string | null {
  for (const [position, { level, tables }] of runs.entries()) {
    if (level < (runs[position - 1]?.level ?? 0) || level > MAX_LEVEL) {
      return "levels are out of order";
    }
    if (tables.length === 0) return `a run of level ${level} is empty`;
    const ranges = tables.map(({ info }) => ({ from: info.smallest, to: keyAfter(info.largest) }));
    if (!areInOrderAndApart(ranges)) return `tables overlap in a run of level ${level}`;
  }
  const numbers = new Set<number>();
  for (const table of runs.flatMap((run) => run.tables)) {
    const { number } = table.info;
    if (number >= nextTableNumber || numbers.has(number)) {
      return `the number ${number} is not one table's`;
    }
    if (!isPossible(table)) return `table ${number} is described as no table can be`;
    numbers.add(number);
  }
  return null;
}

function isPossible({ info, tombstones }: TableState): boolean {
  const { dataBytes, indexBytes, filterBytes, entryCount, deletedCount } = info;
  const partSizes = [dataBytes, indexBytes, ...(filterBytes === 0 ? [] : [filterBytes])];
  return (
    partSizes.every((sizeBytes) => sizeBytes > CHECKSUM_BYTES) &&
    entryCount >= Math.max(1, deletedCount) &&
    areInOrderAndApart(tombstones.ranges)
  );
}
