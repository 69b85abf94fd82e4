import type { ProcessorCosts } from "./processor.ts";

/** The unit of the page cache and of the device. */
export const PAGE_BYTES = 4096;

/** Every number that the model takes from a profile. docs/learn/devices.md explains each. */
export interface Figures {
  readBytesPerSecond: number;
  writeBytesPerSecond: number;
  /** Random pages a second while the device has a queue. */
  readIops: number;
  writeIops: number;
  /** One random page, with nothing else in the queue. */
  readLatencyMs: number;
  writeLatencyMs: number;
  /** What each further page adds to a short read, beyond its time in a stream. */
  readPageMs: number;
  largestRequestBytes: number;
  /** Only a spinning disk has these two. */
  turnMs?: number;
  shortestSeekMs?: number;
  flushMs: number;
  journalCommitMs: number;

  callMs: number;
  writeCallMs: number;
  readCopyBytesPerSecond: number;
  writeCopyBytesPerSecond: number;
  /** The processor's part in bringing pages from the device, which no read-ahead can hide. */
  fillBytesPerSecond: number;
  createMs: number;
  deleteMs: number;
  /** Deleting or truncating frees space on the device, and drops pages from the cache. */
  freeMs: number;
  freeBytesPerSecond: number;
  dropBytesPerSecond: number;
  readAheadBytes: number;
  backgroundDirtyShare: number;
  dirtyLimitShare: number;
  dirtyExpiryMs: number;
  /** A simulated number decides nothing within this share of a threshold or of a rival's. */
  modelError: number;
}

export type FigureName = keyof Figures;

export const BASES = ["source", "measured", "assumed"] as const;

interface Figure {
  value: number;
  basis: (typeof BASES)[number];
  /** The source, how it was measured, or why it is assumed. */
  note: string;
}

export type SomeFigures = Partial<Record<FigureName, Figure>>;

/** Plain JSON, so that it can be sent to a trial and kept with its results. */
export interface DeviceProfile {
  name: string;
  description: string;
  figures: { [Name in keyof Figures]: Figure };
  /** By design. */
  processor: Record<string, ProcessorCosts>;
}

export function valuesOf({ figures }: Pick<DeviceProfile, "figures">): Figures {
  const values = Object.entries(figures).map(([name, { value }]) => [name, value]);
  return Object.fromEntries(values) as Figures;
}

export function msFor(bytes: number, bytesPerSecond: number): number {
  return (1000 * bytes) / bytesPerSecond;
}

export function pagesFor(bytes: number): number {
  return Math.ceil(bytes / PAGE_BYTES);
}
