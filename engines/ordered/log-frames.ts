// The files of the write-ahead log. Each `<number>.wal` holds frames, each one batch and one write:
//
//   CRC-32C of the rest (4 bytes) | length of the changes (4) | sequence number (7) | changes
//
// Sequence numbers run on from file to file. Replay stops at the first frame that is torn or out
// of sequence, so a file need not be synced before the next is begun. The durable point is the
// `LogPoint` that the tree last stored: a bad frame after it is taken for a torn write.

import type { OpenMode } from "../disk/disk.ts";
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
    return name === logFileName(number) ? [number] : [];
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
