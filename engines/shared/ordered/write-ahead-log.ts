// The log that makes a tree's writes safe before its pages or tables are written. log-frames.ts has
// the format.

import { notOurs } from "../../errors.ts";
import type { Folder } from "../store/folder.ts";
import type { Store } from "../store/store.ts";
import { finishRecovery, keepFile, keepTail, rewriteTail, truncateDurably } from "../store/tail.ts";
import { LoggedDeletions } from "./logged-deletions.ts";
import {
  damageAfter,
  durablePoints,
  isTornFrame,
  listLogFiles,
  type LogFile,
  logFileName,
  type LogPoint,
  POINT_LABEL,
  sealFrame,
  survivingFrames,
} from "./log-frames.ts";
import type { RangeSet } from "./range-set.ts";
import type { WriteBatch } from "./write-batch.ts";

interface OpenLogFile extends LogFile {
  isSynced: boolean;
}

export class WriteAheadLog {
  /** Whether the last process to change the store closed it, and so left no file to clear away. */
  readonly wasClosed: boolean;
  readonly #store: Store;
  readonly #folder: Folder;
  readonly #points: ReturnType<typeof durablePoints>;
  /** Oldest first. */
  readonly #files: OpenLogFile[];
  readonly #replayFrom: LogPoint;
  readonly #deletions = new LoggedDeletions();
  /** In each file found on opening, where the frames above the durable point begin. */
  readonly #unsyncedFrom = new Map<LogFile, number>();
  /** Null until the first append after a rotation, so that an idle store makes no files. */
  #current: OpenLogFile | null = null;
  #nextFileNumber: number;
  #nextSequence: number;
  #syncedSequence: number;
  #hasUnsyncedName = false;
  #hasBegunChanges = false;

  /**
   * `from` is the point that the tree last stored: all before it is in the tree's own files. After a
   * crash, this checks the frames that follow it, and cuts off what follows them.
   */
  constructor(store: Store, from: LogPoint) {
    const { folder } = store;
    this.#store = store;
    this.#folder = folder;
    this.#replayFrom = from;
    this.#points = durablePoints(folder);
    const point = this.#points.read(0, POINT_LABEL);
    this.wasClosed = point?.isClosed === 1;
    if (!this.wasClosed) finishRecovery(folder);
    this.#files = listLogFiles(folder, "write").map((found) => ({ ...found, isSynced: true }));
    if (this.wasClosed && this.#files.length > 0) throw notOurs(this.#files[0]!.file.path);
    this.#nextSequence = from.sequence;
    this.#syncedSequence = point?.sequence ?? from.sequence;
    const intactBytes = this.#scan();
    this.dropBefore(from);
    this.#cut(intactBytes);
    this.#nextFileNumber = Math.max(from.fileNumber, (this.#files.at(-1)?.number ?? 0) + 1);
  }

  /** The bytes in all files that are still needed. */
  get sizeBytes(): number {
    return this.#files.reduce((total, logFile) => total + logFile.sizeBytes, 0);
  }

  /**
   * Feeds the surviving batches to `apply`; call it once, before any append. If it returns true,
   * the tree must write out what it was fed and store `rotate()`'s point before it takes a write,
   * since the frames may exist only in the page cache.
   */
  replay(apply: (batch: WriteBatch) => void): boolean {
    for (const { batch } of survivingFrames(this.#files, this.#replayFrom)) {
      apply(this.#deletions.withoutDeleted(batch));
    }
    return this.#files.length > 0;
  }

  /** In place of `replay`: makes the surviving frames durable, and returns the ranges that they delete. */
  secure(): RangeSet {
    for (const [{ number, sizeBytes }, position] of this.#unsyncedFrom) {
      rewriteTail(this.#folder, logFileName(number), position, sizeBytes);
    }
    this.#folder.sync();
    this.sync();
    return this.#deletions.ranges;
  }

  /** Call before making any file that a crash could leave behind. */
  beginChanges(): void {
    if (this.#hasBegunChanges) return;
    // Even if it no longer reads "closed": after a failed sync, the disk may still say so.
    if (this.#points.exists) {
      this.#points.write(0, POINT_LABEL, { sequence: this.#syncedSequence, isClosed: 0 });
      this.#points.sync();
    }
    this.#hasBegunChanges = true;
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
    if (this.#syncedSequence >= this.#nextSequence) return;
    this.#syncedSequence = this.#nextSequence;
    this.#points.write(0, POINT_LABEL, { sequence: this.#syncedSequence, isClosed: 0 });
  }

  /** Call once the tree's own files hold everything. */
  shutDown(): void {
    if (this.wasClosed && !this.#hasBegunChanges) return;
    // No removed file may come back into a store that is called closed.
    this.#folder.sync();
    this.#points.write(0, POINT_LABEL, { sequence: this.#nextSequence, isClosed: 1 });
  }

  /** Removes the files before a point that the tree has stored durably. */
  dropBefore(point: LogPoint): void {
    while (this.#files[0] !== undefined && this.#files[0].number < point.fileNumber) {
      const { file, number } = this.#files.shift()!;
      file.close();
      this.#folder.remove(logFileName(number));
    }
  }

  /** Returns how many bytes of whole frames each file has, if it has any. */
  #scan(): Map<LogFile, number> {
    const intactBytes = new Map<LogFile, number>();
    let last = null;
    for (const { logFile, position, batch } of survivingFrames(this.#files, this.#replayFrom)) {
      if (this.#nextSequence++ >= this.#syncedSequence && !this.#unsyncedFrom.has(logFile)) {
        this.#unsyncedFrom.set(logFile, position);
      }
      this.#deletions.note(batch);
      last = { logFile, endPosition: position + batch.end };
      intactBytes.set(logFile, last.endPosition);
    }
    if (this.#nextSequence < this.#syncedSequence)
      throw damageAfter(this.#folder, this.#replayFrom, last);
    return intactBytes;
  }

  /** Stale frames behind a torn one would line up again with new ones, so they must stay gone. */
  #cut(intactBytes: ReadonlyMap<LogFile, number>): void {
    const folder = this.#folder;
    const lastIntact = this.#files.findLastIndex((logFile) => intactBytes.has(logFile));
    const later = this.#files.splice(lastIntact + 1);
    for (const logFile of this.#files) {
      const position = intactBytes.get(logFile) ?? 0;
      if (position === logFile.sizeBytes) continue;
      const name = logFileName(logFile.number);
      if (isTornFrame(logFile, position, this.#nextSequence))
        truncateDurably(folder, name, position);
      else keepTail(this.#store, folder, name, position);
      logFile.sizeBytes = position;
    }
    for (const logFile of later) {
      const isTorn = isTornFrame(logFile, 0, this.#nextSequence);
      logFile.file.close();
      if (isTorn) folder.remove(logFileName(logFile.number));
      else keepFile(this.#store, folder, logFileName(logFile.number));
    }
    if (later.length > 0) folder.sync();
  }

  #beginFile(): OpenLogFile {
    this.beginChanges();
    const number = this.#nextFileNumber++;
    const file = this.#folder.newFile(logFileName(number));
    this.#current = { number, file, sizeBytes: 0, isSynced: false };
    this.#files.push(this.#current);
    this.#hasUnsyncedName = true;
    return this.#current;
  }
}
