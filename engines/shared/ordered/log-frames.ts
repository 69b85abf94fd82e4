// The files of the write-ahead log. Each `<number>.wal` holds frames, each one batch and one write:
//
//   CRC-32C of the rest (4 bytes) | length of the changes (4) | sequence number (7) | changes
//
// Sequence numbers run on from file to file. Replay stops at the first frame that is torn or out
// of sequence, so a file need not be synced before the next is begun. If it stops below the durable
// point, which is a sequence number in `loglab.synced`, the log is damaged.

import type { OpenMode } from "../../disk/disk.ts";
import { corrupt, type EngineError } from "../../errors.ts";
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
import { isTornWrite } from "../store/tail.ts";
import { BATCH_START, isWellFormed, WriteBatch } from "./write-batch.ts";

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

export function logFileName(number: number): string {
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
export function isTornFrame(
  { file, sizeBytes }: LogFile,
  position: number,
  sequence: number,
): boolean {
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
