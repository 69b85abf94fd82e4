// The contract's rules for arguments, checked once for every engine.

import { inspect } from "node:util";
import type {
  EngineOptions,
  Header,
  NewRecord,
  Partition,
  PartitionName,
  ReadLimit,
} from "../../contract.ts";
import { EngineError, invalid } from "../../errors.ts";

export const DEFAULT_READ_BYTES = 2 ** 20;

/** Counts key, value and header bytes, plus `FRAMING_BYTES` for each record and header. */
export const MAX_BATCH_BYTES = 64 * 2 ** 20;
/** More than any engine spends, so an encoded batch stays within `MAX_BATCH_BYTES` too. */
export const FRAMING_BYTES = 48;

const MAX_PARTITION_INDEX = 2 ** 31 - 1;

type OffsetRange = Pick<Partition, "startOffset" | "endOffset">;

const READ_KEYS = ["maxRecords", "maxBytes"];

/** The options that every engine has. Its own are checked against its table. */
export function checkDir(engine: string, options: EngineOptions | undefined): void {
  if (typeof options?.dir !== "string" || options.dir === "") {
    throw invalid(
      `${engine} needs the option "dir", the directory of its store, as in { dir: "data" }`,
    );
  }
  const { disk, onEvent, onCut } = options;
  if (disk !== undefined && typeof disk?.open !== "function") {
    throw invalid(`${engine}'s disk must be a Disk, not ${inspect(disk)}`);
  }
  for (const [name, listener] of Object.entries({ onEvent, onCut })) {
    if (listener === undefined || typeof listener === "function") continue;
    throw invalid(`${engine}'s ${name} must be a function, not ${inspect(listener)}`);
  }
}

/** Refuses what would otherwise be ignored. `call` is the text before the options, as "read(offset, ". */
export function checkOptions(call: string, options: unknown, keys: readonly string[]): void {
  if (hasOnly(options, keys)) return;
  const shown = inspect(options, { depth: 0, breakLength: Infinity });
  throw invalid(`the form is ${call}{ ${keys.join(", ")} }), and ${shown} does not fit it`);
}

function hasOnly(options: unknown, keys: readonly string[]): boolean {
  if (typeof options !== "object" || options === null || Symbol.iterator in options) return false;
  for (const key in options) if (!keys.includes(key)) return false;
  return true;
}

/** Checks a read's limit, and fills in its defaults. */
export function readLimitOf(limit: ReadLimit = {}): Required<ReadLimit> {
  checkOptions("read(offset, ", limit, READ_KEYS);
  const maxRecords = limit.maxRecords ?? Infinity;
  const maxBytes = limit.maxBytes ?? DEFAULT_READ_BYTES;
  checkLimit("maxRecords", maxRecords, 1);
  checkLimit("maxBytes", maxBytes, 0);
  return { maxRecords, maxBytes };
}

/** Checks a partition's options, and gives the offset at which a new one starts. */
export function startOffsetOf(options: { startOffset?: number } = {}): number {
  checkOptions("partition(topic, index, ", options, ["startOffset"]);
  const startOffset = options.startOffset ?? 0;
  checkWholeNumber("startOffset", startOffset);
  return startOffset;
}

/** Offsets and timestamps: integers from 0 to 2^53 - 1. */
export function checkWholeNumber(name: string, value: number): void {
  if (!Number.isSafeInteger(value) || value < 0) {
    throw invalid(`${name} must be an integer from 0 to 2^53 - 1, not ${inspect(value)}`);
  }
}

export function checkLimit(name: string, value: number, minimum: number): void {
  if (!((Number.isInteger(value) || value === Infinity) && value >= minimum)) {
    throw invalid(`${name} must be an integer of at least ${minimum}, not ${inspect(value)}`);
  }
}

export function checkOffset(offset: number, lowest: number, range: OffsetRange): void {
  if (!Number.isInteger(offset)) throw invalid(`an offset must be an integer, not ${offset}`);
  if (offset < lowest || offset > range.endOffset) {
    throw new EngineError(
      "OFFSET_OUT_OF_RANGE",
      `offset ${offset} is outside the partition, which starts at ${range.startOffset} and ends at ${range.endOffset}`,
    );
  }
}

export function checkFetch(offset: number, maxBytes: number, range: OffsetRange): void {
  checkLimit("maxBytes", maxBytes, 0);
  checkOffset(offset, range.startOffset, range);
}

export function checkOffsetsLeft(endOffset: number, recordCount: number): void {
  if (recordCount > Number.MAX_SAFE_INTEGER - endOffset) {
    throw new EngineError("TOO_LARGE", "the batch would take the end offset past 2^53 - 1");
  }
}

export function isPartitionName({ topic, index }: PartitionName): boolean {
  const isTopic = typeof topic === "string" && /^(?!\.\.?$)[\w.-]{1,249}$/.test(topic);
  return isTopic && Number.isInteger(index) && index >= 0 && index <= MAX_PARTITION_INDEX;
}

export function checkPartitionName(topic: string, index: number): void {
  if (!isPartitionName({ topic, index: 0 })) {
    throw invalid(
      `a topic is named by 1 to 249 of A-Z a-z 0-9 . _ - and is not "." or "..", unlike ${inspect(topic)}`,
    );
  }
  if (!isPartitionName({ topic, index })) {
    throw invalid(`a partition's index runs from 0 to 2^31 - 1, unlike ${inspect(index)}`);
  }
}

/** Returns a size that the encoded records cannot exceed, so that a buffer is sized only once. */
export function checkBatch(records: readonly NewRecord[]): number {
  if (!Array.isArray(records) || records.length === 0) {
    throw invalid("a batch must be an array of at least one record");
  }
  let boundBytes = records.length * FRAMING_BYTES;
  for (let index = 0; index < records.length; index++) {
    const record = records[index] as NewRecord | null | undefined;
    if (typeof record !== "object" || record === null) throw invalid("a record must be an object");
    checkWholeNumber("a record's timestamp", record.timestamp);
    boundBytes += lengthOf("a record's key", record.key ?? null);
    boundBytes += lengthOf("a record's value", record.value);
    if (record.headers !== undefined) boundBytes += checkHeaders(record.headers);
  }
  if (boundBytes > MAX_BATCH_BYTES) {
    throw new EngineError(
      "TOO_LARGE",
      `a batch of ${boundBytes} bytes, counting ${FRAMING_BYTES} for each record and header, is over the limit of ${MAX_BATCH_BYTES}`,
    );
  }
  return boundBytes;
}

function checkHeaders(headers: readonly Header[]): number {
  if (!Array.isArray(headers)) throw invalid("a record's headers must be an array");
  let boundBytes = 0;
  for (const header of headers as readonly (Header | null | undefined)[]) {
    // A lone surrogate has no UTF-8 form, and would read back as another character.
    if (typeof header?.key !== "string" || !header.key.isWellFormed()) {
      throw invalid("a header's key must be a string of well-formed Unicode");
    }
    boundBytes += FRAMING_BYTES + Buffer.byteLength(header.key);
    boundBytes += lengthOf("a header's value", header.value);
  }
  return boundBytes;
}

function lengthOf(name: string, bytes: Uint8Array | null): number {
  if (bytes === null) return 0;
  if (bytes instanceof Uint8Array) return bytes.length;
  throw invalid(`${name} must be a Uint8Array or null, not ${typeof bytes}`);
}

/** Such as `events-0`. No two partitions have the same, so it also serves as a key. */
export function nameText({ topic, index }: PartitionName): string {
  return `${topic}-${index}`;
}

/** By topic, and then index. */
export function byName(left: PartitionName, right: PartitionName): number {
  if (left.topic === right.topic) return left.index - right.index;
  return left.topic < right.topic ? -1 : 1;
}
