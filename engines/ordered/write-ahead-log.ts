// The log that makes a tree's writes safe before its pages or tables are written. Files named
// `<number>.wal` hold frames, each one batch and one write:
//
//   CRC-32C of the rest (4 bytes) | length of the changes (4) | sequence number (7) | changes
//
// Sequence numbers run on from file to file. Replay stops at the first frame that is torn or out
// of sequence, so a file need not be synced before the next is begun. The durable point is the
// `LogPoint` that the tree last stored: a bad frame after it is taken for a torn write.

import { corrupt } from "../errors.ts";
import { ensureRoom } from "../records/bytes.ts";
import { crc32c } from "../records/crc32c.ts";
import { readUint32, readUint56, writeUint32, writeUint56 } from "../records/integers.ts";
import type { Folder } from "../store/folder.ts";
import type { StoreFile } from "../store/store-file.ts";
import { BATCH_START, isWellFormed, WriteBatch } from "./write-batch.ts";

const LENGTH_AT = 4;
const SEQUENCE_AT = 8;

/** The start of a file, and the sequence number of the first frame there. */
export interface LogPoint {
  fileNumber: number;
  sequence: number;
}

export const FIRST_LOG_POINT: LogPoint = { fileNumber: 1, sequence: 1 };

interface LogFile {
  number: number;
  file: StoreFile;
  sizeBytes: number;
  isSynced: boolean;
}

export class WriteAheadLog {
  readonly #folder: Folder;
  /** Oldest first. */
  readonly #files: LogFile[];
  readonly #replayFrom: LogPoint;
  /** Null until the first append after a rotation, so that an idle store makes no files. */
  #current: LogFile | null = null;
  #nextFileNumber: number;
  #nextSequence: number;
  #hasUnsyncedName = false;

  /** `from` is the point that the tree last stored: all before it is in the tree's own files. */
  constructor(folder: Folder, from: LogPoint) {
    this.#folder = folder;
    this.#replayFrom = from;
    this.#files = folder
      .list()
      .filter((name) => /^\d+\.wal$/.test(name))
      .map((name) => {
        const file = folder.file(name, "write");
        return { number: Number.parseInt(name, 10), file, sizeBytes: file.size(), isSynced: true };
      })
      .sort((left, right) => left.number - right.number);
    this.#nextFileNumber = Math.max(from.fileNumber, (this.#files.at(-1)?.number ?? 0) + 1);
    this.#nextSequence = from.sequence;
    this.dropBefore(from);
  }

  /** The bytes in all files that are still needed. */
  get sizeBytes(): number {
    return this.#files.reduce((total, logFile) => total + logFile.sizeBytes, 0);
  }

  /**
   * Feeds the surviving batches to `apply`; call it once, before any append. If it returns true,
   * the tree must write out what it was fed and store `rotate()`'s point before it takes a write:
   * the frames may exist only in the page cache, and stale ones may lie behind a torn one.
   */
  replay(apply: (batch: WriteBatch) => void): boolean {
    const batch = new WriteBatch();
    let expectedNumber = this.#replayFrom.fileNumber;
    for (const logFile of this.#files) {
      if (logFile.number !== expectedNumber++) break;
      for (let at = 0; this.#readFrame(logFile, at, batch); at += batch.end) {
        apply(batch);
        this.#nextSequence++;
      }
    }
    return this.#files.length > 0;
  }

  append(batch: WriteBatch): void {
    const logFile = this.#current ?? this.#beginFile();
    const { bytes, end } = batch;
    writeUint32(bytes, LENGTH_AT, end - BATCH_START);
    writeUint56(bytes, SEQUENCE_AT, this.#nextSequence);
    writeUint32(bytes, 0, crc32c(bytes, LENGTH_AT, end));
    logFile.isSynced = false;
    logFile.file.write(bytes, 0, end, logFile.sizeBytes);
    logFile.sizeBytes += end;
    this.#nextSequence++;
  }

  /** Sends later appends to a new file, and returns the point at which they begin. */
  rotate(): LogPoint {
    this.#current = null;
    return { fileNumber: this.#nextFileNumber, sequence: this.#nextSequence };
  }

  sync(): void {
    for (const logFile of this.#files) {
      if (logFile.isSynced) continue;
      logFile.file.sync();
      logFile.isSynced = true;
    }
    if (this.#hasUnsyncedName) this.#folder.sync();
    this.#hasUnsyncedName = false;
  }

  /** Removes the files before a point that the tree has stored durably. */
  dropBefore(point: LogPoint): void {
    while (this.#files[0] !== undefined && this.#files[0].number < point.fileNumber) {
      const { file, number } = this.#files.shift()!;
      file.close();
      this.#folder.remove(fileName(number));
    }
  }

  #beginFile(): LogFile {
    const number = this.#nextFileNumber++;
    const file = this.#folder.file(fileName(number), "create");
    this.#current = { number, file, sizeBytes: 0, isSynced: false };
    this.#files.push(this.#current);
    this.#hasUnsyncedName = true;
    return this.#current;
  }

  /** Loads a frame into `batch`. False unless it is whole and next in sequence. */
  #readFrame({ file, sizeBytes }: LogFile, position: number, batch: WriteBatch): boolean {
    if (position + BATCH_START > sizeBytes) return false;
    file.read(batch.bytes, 0, BATCH_START, position);
    const end = BATCH_START + readUint32(batch.bytes, LENGTH_AT);
    if (position + end > sizeBytes) return false;
    if (readUint56(batch.bytes, SEQUENCE_AT) !== this.#nextSequence) return false;
    batch.bytes = ensureRoom(batch.bytes, end, BATCH_START);
    batch.end = end;
    file.read(batch.bytes, BATCH_START, end - BATCH_START, position + BATCH_START);
    if (readUint32(batch.bytes, 0) !== crc32c(batch.bytes, LENGTH_AT, end)) return false;
    if (!isWellFormed(batch))
      throw corrupt(file.path, position, "the frame holds no valid changes");
    return true;
  }
}

function fileName(number: number): string {
  return `${String(number).padStart(8, "0")}.wal`;
}
