// A partition's side file describes its segments as of the last checkpoint. After its checksum come:
//
//   topic's length (1 byte) | topic | partition index | start offset | a summary of each segment
//   summary: base offset | end offset | length | maximum timestamp | the engine's own numbers
//
// Every number takes seven bytes. The last segment may have grown since, others may follow it, and
// the first ones may have been deleted (`StartFile`).

import type { PartitionName } from "../../contract.ts";
import { corrupt } from "../../errors.ts";
import { crc32c } from "../records/crc32c.ts";
import { readUint56, UINT56_BYTES, writeUint56 } from "../records/integers.ts";
import { isPartitionName } from "../store/arguments.ts";
import type { Folder } from "../store/folder.ts";

export const SIDE_FILE = "loglab.partition";

const COMMON_NUMBERS = 4;

export interface SegmentSummary {
  baseOffset: number;
  endOffset: number;
  sizeBytes: number;
  /** 0 while the segment is empty. */
  maxTimestamp: number;
  /** What the engine needs besides, such as its indexes' checksums. All 0 in an empty segment. */
  extras: readonly number[];
}

export interface PartitionState {
  name: PartitionName;
  startOffset: number;
  /** Oldest first, and never none. */
  summaries: readonly SegmentSummary[];
}

export function emptySummary(baseOffset: number, extraCount: number): SegmentSummary {
  const extras = Array.from({ length: extraCount }, () => 0);
  return { baseOffset, endOffset: baseOffset, sizeBytes: 0, maxTimestamp: 0, extras };
}

export function encodeSideFile({ name, startOffset, summaries }: PartitionState): Buffer {
  const numbers = [name.index, startOffset];
  for (const { baseOffset, endOffset, sizeBytes, maxTimestamp, extras } of summaries) {
    numbers.push(baseOffset, endOffset, sizeBytes, maxTimestamp, ...extras);
  }
  const numbersStart = 1 + name.topic.length;
  const content = Buffer.alloc(numbersStart + numbers.length * UINT56_BYTES);
  content[0] = name.topic.length;
  content.write(name.topic, 1, "latin1");
  numbers.forEach((number, at) => writeUint56(content, numbersStart + at * UINT56_BYTES, number));
  return withChecksum(content);
}

/** Whether a segment has room for a record at each of its offsets. */
function isDense({ baseOffset, endOffset, sizeBytes }: SegmentSummary): boolean {
  return endOffset === baseOffset || endOffset - baseOffset < sizeBytes;
}

/** A summary that is not `isPossible` is damage, whatever the checksum says. */
export function readSideFile(
  folder: Folder,
  extraCount: number,
  isPossible = isDense,
): PartitionState {
  const content = readChecksummed(folder, SIDE_FILE);
  const numbersStart = 1 + content[0]!;
  const numbers: number[] = [];
  for (let at = numbersStart; at < content.length; at += UINT56_BYTES) {
    numbers.push(readUint56(content, at));
  }
  const summaries: SegmentSummary[] = [];
  const summaryNumbers = COMMON_NUMBERS + extraCount;
  for (let at = 2; at + summaryNumbers <= numbers.length; at += summaryNumbers) {
    summaries.push({
      baseOffset: numbers[at]!,
      endOffset: numbers[at + 1]!,
      sizeBytes: numbers[at + 2]!,
      maxTimestamp: numbers[at + 3]!,
      extras: numbers.slice(at + COMMON_NUMBERS, at + summaryNumbers),
    });
  }
  const name = { topic: content.toString("latin1", 1, numbersStart), index: numbers[0]! };
  const state = { name, startOffset: numbers[1]!, summaries };
  const expectedBytes = numbersStart + (2 + summaries.length * summaryNumbers) * UINT56_BYTES;
  const isWhole = content.length === expectedBytes && numbers.every(Number.isSafeInteger);
  if (!isWhole || !isPartitionName(name) || !isChain(state) || !summaries.every(isPossible)) {
    throw corrupt(folder.pathOf(SIDE_FILE), 0, "it does not describe a chain of segments");
  }
  return state;
}

function isChain({ startOffset, summaries }: PartitionState): boolean {
  if (summaries.length === 0 || startOffset < summaries[0]!.baseOffset) return false;
  return summaries.every(({ baseOffset, endOffset, sizeBytes }, at) => {
    const next = summaries[at + 1];
    if (sizeBytes === 0 && next === undefined) return endOffset === baseOffset;
    return endOffset > baseOffset && (next?.baseOffset ?? endOffset) === endOffset;
  });
}

// Where a partition starts after a deletion is the name of an empty file,
//
//   loglab.start.<the first segment's base offset>.<start offset>
//
// so that moving the start takes one rename and one sync, however many segments there are, and needs
// no free space. The side file catches up at the next checkpoint.

const START_NAME = /^loglab\.start\.(\d{1,16})\.(\d{1,16})$/;

export function isStartFile(name: string): boolean {
  return START_NAME.test(name);
}

export class StartFile {
  readonly #folder: Folder;
  #name: string | undefined;

  constructor(folder: Folder, names: readonly string[]) {
    this.#folder = folder;
    this.#name = names.find(isStartFile);
  }

  /** A side file's state, less what has been deleted since it was written. */
  applyTo(state: PartitionState): PartitionState {
    const [, baseOffset = 0, startOffset = 0] =
      START_NAME.exec(this.#name ?? "")?.map(Number) ?? [];
    const { name, summaries } = state;
    const first = summaries.findIndex((summary) => summary.baseOffset === baseOffset);
    let kept = summaries.slice(Math.max(0, first));
    if (first === -1 && baseOffset > summaries[0]!.baseOffset) {
      kept = [emptySummary(baseOffset, summaries[0]!.extras.length)];
    }
    return { name, startOffset: Math.max(state.startOffset, startOffset), summaries: kept };
  }

  /** The folder must be synced afterwards. */
  move(baseOffset: number, startOffset: number): void {
    const name = `loglab.start.${baseOffset}.${startOffset}`;
    if (this.#name === undefined) this.#folder.file(name, "create").close();
    else if (this.#name !== name) this.#folder.rename(this.#name, name);
    this.#name = name;
  }
}

// A small file that is read and written whole: the CRC-32C of its content (4 bytes), then the content.

const CHECKSUM_BYTES = 4;

export function withChecksum(content: Uint8Array): Buffer {
  const bytes = Buffer.alloc(CHECKSUM_BYTES + content.length);
  bytes.writeUInt32BE(crc32c(content, 0, content.length));
  bytes.set(content, CHECKSUM_BYTES);
  return bytes;
}

/** Returns the content. A missing file is `CORRUPT`, like a damaged one. */
export function readChecksummed(folder: Folder, name: string): Buffer {
  const bytes = folder.readAll(name);
  if (bytes === null) throw corrupt(folder.pathOf(name), 0, "the file is missing");
  if (
    bytes.length <= CHECKSUM_BYTES ||
    bytes.readUInt32BE() !== crc32c(bytes, CHECKSUM_BYTES, bytes.length)
  ) {
    throw corrupt(folder.pathOf(name), 0, "the checksum does not match");
  }
  return bytes.subarray(CHECKSUM_BYTES);
}
