// The log that makes a tree's writes safe before its pages or tables are written. log-frames.ts has
// the format.

import type { Folder } from "../store/folder.ts";
import {
  listLogFiles,
  type LogFile,
  logFileName,
  type LogPoint,
  sealFrame,
  survivingFrames,
} from "./log-frames.ts";
import type { WriteBatch } from "./write-batch.ts";

interface OpenLogFile extends LogFile {
  isSynced: boolean;
}

export class WriteAheadLog {
  readonly #folder: Folder;
  /** Oldest first. */
  readonly #files: OpenLogFile[];
  readonly #replayFrom: LogPoint;
  /** Null until the first append after a rotation, so that an idle store makes no files. */
  #current: OpenLogFile | null = null;
  #nextFileNumber: number;
  #nextSequence: number;
  #hasUnsyncedName = false;

  /** `from` is the point that the tree last stored: all before it is in the tree's own files. */
  constructor(folder: Folder, from: LogPoint) {
    this.#folder = folder;
    this.#replayFrom = from;
    this.#files = listLogFiles(folder, "write").map((found) => ({ ...found, isSynced: true }));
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
    for (const { batch } of survivingFrames(this.#files, this.#replayFrom)) {
      apply(batch);
      this.#nextSequence++;
    }
    return this.#files.length > 0;
  }

  append(batch: WriteBatch): void {
    const logFile = this.#current ?? this.#beginFile();
    const { bytes, end } = batch;
    sealFrame(batch, this.#nextSequence);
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
      this.#folder.remove(logFileName(number));
    }
  }

  #beginFile(): OpenLogFile {
    const number = this.#nextFileNumber++;
    const file = this.#folder.file(logFileName(number), "create");
    this.#current = { number, file, sizeBytes: 0, isSynced: false };
    this.#files.push(this.#current);
    this.#hasUnsyncedName = true;
    return this.#current;
  }
}
