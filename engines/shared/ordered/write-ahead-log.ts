// The log that makes a tree's writes safe before its pages or tables are written.
// Each `<number>.wal` holds frames, each one batch and one write:
//
//   CRC-32C of the rest (4 bytes) | length of the changes (4) | sequence number (7) | changes
//
// Sequence numbers run on from file to file. Replay stops at the first frame that is torn or out
// of sequence, so a file need not be synced before the next is begun. If it stops below the durable
// point, which is a sequence number in `loglab.synced`, the log is damaged.

import type { OpenMode } from "../../disk/disk.ts";
import { corrupt, type EngineError, notOurs } from "../../errors.ts";
import { ensureRoom } from "../records/bytes.ts";
import { crc32c } from "../records/crc32c.ts";
import {
  readUint32,
  readUint56,
  uint56Bytes,
  writeUint32,
  writeUint56,
} from "../records/integers.ts";
import { DurablePoints } from "../store/durable-points.ts";
import type { Folder } from "../store/folder.ts";
import type { StoreFile } from "../store/store-file.ts";
import type { Store } from "../store/store.ts";
import {
  finishRecovery,
  isTornWrite,
  keepFile,
  keepTail,
  rewriteTail,
  truncateDurably,
} from "../store/tail.ts";
import { type Key, rangeOf, RangeSet } from "./keys.ts";
import {
  BATCH_START,
  ChangeReader,
  DELETE_RANGE,
  isWellFormed,
  PUT,
  WriteBatch,
} from "./ordered-store.ts";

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

const LENGTH_AT = 4;
const SEQUENCE_AT = 8;

/** The start of a file, and the sequence number of the first frame there. */
export interface LogPoint {
  fileNumber: number;
  sequence: number;
}

export const FIRST_LOG_POINT: LogPoint = { fileNumber: 1, sequence: 1 };

export interface LogFile {
  number: number;
  file: StoreFile;
  sizeBytes: number;
}

export interface Frame {
  logFile: LogFile;
  position: number;
  sequence: number;
  /** Filled again for the next frame. */
  batch: WriteBatch;
}

/** The label of the log's one slot in `loglab.synced`. */
export const POINT_LABEL = "wal";

/** `sequence` is the first that was not synced. `isClosed` is 1 if the store was closed there. */
export function durablePoints(folder: Folder): DurablePoints<"sequence" | "isClosed"> {
  return new DurablePoints(folder, ["sequence", "isClosed"]);
}

/** Whether a stored point can be counted on from. */
export function isPossiblePoint({ fileNumber, sequence }: LogPoint): boolean {
  return Number.isSafeInteger(2 * fileNumber) && Number.isSafeInteger(2 * sequence);
}

function logFileName(number: number): string {
  return `${String(number).padStart(8, "0")}.wal`;
}

/** Oldest first. */
export function listLogFiles(folder: Folder, mode: OpenMode): LogFile[] {
  const numbers = folder.list().flatMap((name) => {
    const number = Number.parseInt(name, 10);
    return number > 0 && name === logFileName(number) ? [number] : [];
  });
  return numbers
    .sort((left, right) => left - right)
    .map((number) => {
      const file = folder.file(logFileName(number), mode);
      return { number, file, sizeBytes: file.size() };
    });
}

/** Fills in the header, for which a batch leaves room. */
export function sealFrame({ bytes, end }: WriteBatch, sequence: number): void {
  writeUint32(bytes, LENGTH_AT, end - BATCH_START);
  writeUint56(bytes, SEQUENCE_AT, sequence);
  writeUint32(bytes, 0, crc32c(bytes, LENGTH_AT, end));
}

/** The frames that recovery replays. */
export function* survivingFrames(files: readonly LogFile[], from: LogPoint): Generator<Frame> {
  const batch = new WriteBatch();
  let { fileNumber, sequence } = from;
  for (const logFile of files.filter(({ number }) => number >= from.fileNumber)) {
    if (logFile.number !== fileNumber++) return;
    for (let position = 0; readFrame(logFile, position, sequence, batch); position += batch.end) {
      yield { logFile, position, sequence: sequence++, batch };
    }
  }
}

/** Where replay stopped: after the last good frame, or in the next file if that frame ends its own. */
export function damageAfter(
  folder: Folder,
  from: LogPoint,
  last: { logFile: LogFile; endPosition: number } | null,
): EngineError {
  const problem = "the frame that starts here was synced, but is damaged or missing";
  if (last === null) return corrupt(folder.pathOf(logFileName(from.fileNumber)), 0, problem);
  const { logFile, endPosition } = last;
  const nextName = logFileName(logFile.number + 1);
  const isInNext = endPosition === logFile.sizeBytes && folder.stat(nextName) !== null;
  return isInNext
    ? corrupt(folder.pathOf(nextName), 0, problem)
    : corrupt(logFile.file.path, endPosition, problem);
}

/** Whether a file holds only the front of this frame from a position on. */
function isTornFrame({ file, sizeBytes }: LogFile, position: number, sequence: number): boolean {
  const header = new Uint8Array(BATCH_START);
  if (file.readUpTo(header, 0, BATCH_START, position) < BATCH_START) return true;
  return (
    readUint56(header, SEQUENCE_AT) === sequence &&
    position + BATCH_START + readUint32(header, LENGTH_AT) > sizeBytes &&
    isTornWrite(file, position, BATCH_START, () => uint56Bytes(sequence + 1))
  );
}

/** The point at which a file says that it starts. */
export function pointOf({ number, file }: LogFile): LogPoint {
  const header = new Uint8Array(BATCH_START);
  file.readUpTo(header, 0, BATCH_START, 0);
  return { fileNumber: number, sequence: readUint56(header, SEQUENCE_AT) };
}

/** Loads a frame into `batch`. False unless it is whole and has this sequence number. */
function readFrame(
  { file, sizeBytes }: LogFile,
  position: number,
  sequence: number,
  batch: WriteBatch,
): boolean {
  if (position + BATCH_START > sizeBytes) return false;
  file.read(batch.bytes, 0, BATCH_START, position);
  const end = BATCH_START + readUint32(batch.bytes, LENGTH_AT);
  if (position + end > sizeBytes) return false;
  if (readUint56(batch.bytes, SEQUENCE_AT) !== sequence) return false;
  batch.bytes = ensureRoom(batch.bytes, end, BATCH_START);
  batch.end = end;
  file.read(batch.bytes, BATCH_START, end - BATCH_START, position + BATCH_START);
  if (readUint32(batch.bytes, 0) !== crc32c(batch.bytes, LENGTH_AT, end)) return false;
  if (!isWellFormed(batch)) throw corrupt(file.path, position, "the frame holds no valid changes");
  return true;
}

/**
 * The ranges that a write-ahead log deletes. Knowing them beforehand, a replay need not find room
 * for entries that a later frame removes again.
 */
class LoggedDeletions {
  readonly ranges = new RangeSet();
  /** The keys that were put again after a deletion. */
  readonly #revived = new Set<string>();
  readonly #filtered = new WriteBatch();

  /** Call for each batch in turn. */
  note(batch: WriteBatch): void {
    for (const change = new ChangeReader(batch); change.next(); ) {
      if (change.kind === DELETE_RANGE) this.ranges.add(rangeOf(change));
      const key = this.#putInDeletedRange(change);
      if (key !== null) this.#revived.add(key.join());
    }
  }

  /** The result is filled again by the next call. */
  withoutDeleted(batch: WriteBatch): WriteBatch {
    if (this.ranges.ranges.length === 0) return batch;
    this.#filtered.clear();
    for (const change = new ChangeReader(batch); change.next(); ) {
      const key = this.#putInDeletedRange(change);
      if (key === null || this.#revived.has(key.join())) this.#filtered.copy(change);
    }
    return this.#filtered;
  }

  #putInDeletedRange({ kind, bytes, keyStart, valueStart }: ChangeReader): Key | null {
    if (kind !== PUT || this.ranges.ranges.length === 0) return null;
    const key = bytes.subarray(keyStart, valueStart);
    return this.ranges.covering(key) === null ? null : key;
  }
}
