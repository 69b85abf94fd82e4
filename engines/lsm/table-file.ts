// A table's file, `<number>.table`, which is written once and never changed:
//
//   data blocks | index (both block.ts) | filter (bloom-filter.ts), if any
//
// Each of these parts ends with its CRC-32C. The sum starts from the table's number plus the part's
// position, so that a sound part in the wrong place fails too. There is no footer: the manifest
// says where the index and the filter are, which saves a read.

import { corrupt } from "../errors.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { readUint32 } from "../shared/records/integers.ts";
import type { Folder } from "../shared/store/folder.ts";
import type { StoreFile } from "../shared/store/store-file.ts";
import { type Block, BlockIndex, CHECKSUM_BYTES } from "./block.ts";
import type { Key } from "../shared/ordered/keys.ts";

/** What is fixed when a table is written. Sizes include checksums. */
export interface TableInfo {
  readonly number: number;
  readonly dataBytes: number;
  readonly indexBytes: number;
  readonly filterBytes: number;
  /** Point tombstones included. */
  readonly entryCount: number;
  readonly deletedCount: number;
  readonly smallest: Key;
  readonly largest: Key;
}

export function tableFileName(number: number): string {
  return `${String(number).padStart(8, "0")}.table`;
}

export function isTableFileName(name: string): boolean {
  const number = Number.parseInt(name, 10);
  return number > 0 && name === tableFileName(number);
}

export function fileBytesOf({ dataBytes, indexBytes, filterBytes }: TableInfo): number {
  return dataBytes + indexBytes + filterBytes;
}

/** Bounds what a size in the manifest can make a read allocate. */
export function checkFileSize(folder: Folder, info: TableInfo): void {
  const name = tableFileName(info.number);
  const found = folder.stat(name);
  if (found === null) throw corrupt(folder.pathOf(name), 0, "the file is missing");
  const sizeBytes = fileBytesOf(info);
  if (found.sizeBytes !== sizeBytes) {
    const position = Math.min(found.sizeBytes, sizeBytes);
    throw corrupt(folder.pathOf(name), position, `the manifest gives it ${sizeBytes} bytes`);
  }
}

/** `place` is the table's number plus the position of the part in its file. */
export function partChecksum(bytes: Uint8Array, start: number, end: number, place: number): number {
  return crc32c(bytes, start, end, place >>> 0);
}

/** Reads and checks a table's parts. It caches nothing. */
export class TableFile {
  readonly file: StoreFile;
  readonly #info: TableInfo;

  constructor(folder: Folder, info: TableInfo) {
    this.file = folder.file(tableFileName(info.number), "read");
    this.#info = info;
  }

  readIndex(): Uint8Array {
    const { dataBytes, indexBytes, largest } = this.#info;
    const bytes = this.readPart(dataBytes, indexBytes);
    if (!new BlockIndex(bytes).isWellFormed(dataBytes, largest)) {
      throw corrupt(this.file.path, dataBytes, "the index is malformed");
    }
    return bytes;
  }

  readFilter(): Uint8Array {
    const { dataBytes, indexBytes, filterBytes } = this.#info;
    return this.readPart(dataBytes + indexBytes, filterBytes);
  }

  /** A part without its checksum, in memory of its own. */
  readPart(position: number, length: number): Uint8Array {
    const bytes = Buffer.allocUnsafeSlow(length);
    this.file.read(bytes, 0, length, position);
    this.check(bytes, 0, length, position);
    return new Uint8Array(bytes.buffer, 0, length - CHECKSUM_BYTES);
  }

  /** Checks a part that was read to `bytes[start, start + length)`. */
  check(bytes: Uint8Array, start: number, length: number, position: number): Block {
    const end = start + length - CHECKSUM_BYTES;
    const place = this.#info.number + position;
    if (readUint32(bytes, end) !== partChecksum(bytes, start, end, place)) {
      throw corrupt(this.file.path, position, "the checksum does not match");
    }
    return { bytes, start, end, path: this.file.path, position };
  }
}
