import { statfsSync } from "node:fs";

/** More than any of the engines adds to a record in a batch of many. */
const RECORD_OVERHEAD_BYTES = 48;
/** Allows for logs, half-empty pages and tables that wait to be compacted. */
const SPACE_AMPLIFICATION = 1.5;
/** The rest of the machine needs the disk too. */
const USABLE_SHARE = 0.9;

/** What a store of so many records, with so many key and value bytes, may take on disk. */
export function footprintBytes(records: number, bytes: number): number {
  return SPACE_AMPLIFICATION * (bytes + RECORD_OVERHEAD_BYTES * records);
}

export function fitsOnDisk(records: number, bytes: number, freeBytes: number): boolean {
  return footprintBytes(records, bytes) <= USABLE_SHARE * freeBytes;
}

export function freeBytesIn(dir: string): number {
  const { bavail, bsize } = statfsSync(dir);
  return bavail * bsize;
}

export function isNearlyFull(dir: string, freeAtStartBytes: number): boolean {
  return freeBytesIn(dir) < (1 - USABLE_SHARE) * freeAtStartBytes;
}
