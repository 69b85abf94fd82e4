// A profile's figures as they are written in a file, in both directions.

import { InputError } from "../../workloads/input-error.ts";
import {
  parseBytes,
  parseCount,
  parseDecimal,
  parseMilliseconds,
  parseShare,
} from "../../workloads/quantities.ts";
import { shareText } from "../../workloads/quantity-text.ts";
import { type FigureName, PAGE_BYTES } from "./profile.ts";

interface Quantity {
  parse(text: string): number;
  show(value: number): string;
  least: number;
  most: number;
}

const PER_SECOND = /\s*(\/\s*s(ec)?|(?<=b)ps)$/i;

/** Three digits, which is more than any of these figures is good for. */
function rounded(value: number): number {
  return Number(value.toPrecision(3));
}

function parseBandwidth(text: string): number {
  const size = text.replace(PER_SECOND, "");
  if (/[KMGT]i?b$/.test(size) || /bps$/.test(text)) {
    throw new InputError(`"${text}" may mean bits. Write bytes, as in 500MB/s.`);
  }
  return parseBytes(size);
}

/** Workloads have no use for less than a millisecond, so their parser knows no such units. */
function parseTime(text: string): number {
  const [, digits, prefix] = /^(.*[\d.])\s*([uµμn])s$/i.exec(text) ?? [];
  if (digits === undefined) return parseMilliseconds(text);
  return parseDecimal(digits) / (prefix?.toLowerCase() === "n" ? 1e6 : 1e3);
}

const bandwidth: Quantity = {
  parse: parseBandwidth,
  show: (value) => `${rounded(value / 1e6)} MB/s`,
  least: 10_000,
  most: 1e12,
};

const iops: Quantity = {
  parse: (text) => parseCount(text.replace(PER_SECOND, "").replace(/\s*iops$/i, "")),
  show: (value) => String(Math.round(value)),
  least: 1,
  most: 1e9,
};

const timeOrNone: Quantity = {
  parse: parseTime,
  show(value) {
    if (value >= 1000) return `${rounded(value / 1000)} s`;
    return value >= 1 ? `${rounded(value)} ms` : `${rounded(value * 1000)} µs`;
  },
  least: 0,
  most: 86_400_000,
};

/** A call that took no time would let a loop stand still on the virtual clock. */
const time: Quantity = { ...timeOrNone, least: 0.01 / 1000 };

const size: Quantity = {
  parse: parseBytes,
  show: (value) => `${value / 1024} KiB`,
  least: 0,
  most: 2 ** 30,
};

/** The cache must keep room for pages that are being read. */
const share: Quantity = { parse: parseShare, show: shareText, least: 0, most: 0.9 };

/** In the order of a profile's file. */
const QUANTITIES: Record<FigureName, Quantity> = {
  readBytesPerSecond: bandwidth,
  writeBytesPerSecond: bandwidth,
  readIops: iops,
  writeIops: iops,
  readLatencyMs: time,
  writeLatencyMs: time,
  largestRequestBytes: { ...size, least: PAGE_BYTES },
  turnMs: time,
  shortestSeekMs: timeOrNone,
  flushMs: timeOrNone,
  journalCommitMs: timeOrNone,
  callMs: time,
  writeCallMs: time,
  readCopyBytesPerSecond: bandwidth,
  fillBytesPerSecond: bandwidth,
  writeCopyBytesPerSecond: bandwidth,
  createMs: time,
  deleteMs: time,
  freeMs: timeOrNone,
  freeBytesPerSecond: bandwidth,
  dropBytesPerSecond: bandwidth,
  readAheadBytes: size,
  backgroundDirtyShare: share,
  dirtyLimitShare: share,
  dirtyExpiryMs: timeOrNone,
};

export const FIGURE_NAMES = Object.keys(QUANTITIES) as FigureName[];

export function parseFigure(name: FigureName, text: string): number {
  const quantity = QUANTITIES[name];
  const { least, most } = quantity;
  const value = quantity.parse(text);
  if (value >= least && value <= most) return value;
  const range = `${quantity.show(least)} to ${quantity.show(most)}`;
  throw new InputError(`"${text}" is not in the range from ${range}. Check its unit.`);
}

export function figureText(name: FigureName, value: number): string {
  return QUANTITIES[name].show(value);
}

/** The nearest figure that a file can hold, such that writing and reading it changes nothing. */
export function clampFigure(name: FigureName, value: number): number {
  const { least, most } = QUANTITIES[name];
  return parseFigure(name, figureText(name, Math.min(Math.max(value, least), most)));
}
