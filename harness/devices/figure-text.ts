// A profile's figures as they are written in a file, in both directions.

import { type Form, field } from "../../workloads/format/fields.ts";
import { InputError } from "../../workloads/input-error.ts";
import {
  parseBandwidth,
  parseBytes,
  parseMilliseconds,
  parseRate,
  parseShare,
} from "../../workloads/quantities.ts";
import { shareText } from "../../workloads/quantity-text.ts";
import { type FigureName, PAGE_BYTES } from "./profile.ts";

interface Quantity {
  form: Form;
  parse(text: string): number;
  show(value: number): string;
  least: number;
  most: number;
}

/** Three digits, which is more than any of these figures is good for. */
function rounded(value: number): number {
  return Number(value.toPrecision(3));
}

const bandwidth: Quantity = {
  form: "bandwidth",
  parse: parseBandwidth,
  show: (value) => `${rounded(value / 1e6)} MB/s`,
  least: 10_000,
  most: 1e12,
};

const iops: Quantity = {
  form: "iops",
  parse: (text) => parseRate(text.replace(/iops$/i, "")),
  show: (value) => String(Math.round(value)),
  least: 1,
  most: 1e9,
};

const timeOrNone: Quantity = {
  form: "milliseconds",
  parse: parseMilliseconds,
  show(value) {
    if (value >= 1000) return `${rounded(value / 1000)} s`;
    return value >= 1 ? `${rounded(value)} ms` : `${rounded(value * 1000)} µs`;
  },
  least: 0,
  most: 86_400_000,
};

/** A call that took no time would let a loop stand still on the virtual clock. */
const time: Quantity = { ...timeOrNone, least: 1e-5 };

const size: Quantity = {
  form: "size",
  parse: parseBytes,
  show: (value) => `${value / 1024} KiB`,
  least: 0,
  most: 2 ** 30,
};

/** The cache must keep room for pages that are being read. */
const share: Quantity = { form: "share", parse: parseShare, show: shareText, least: 0, most: 0.9 };

/** In the order of a profile's file. */
const FIGURES: Record<FigureName, [quantity: Quantity, meaning: string]> = {
  readBytesPerSecond: [bandwidth, "A sequential stream of reads"],
  writeBytesPerSecond: [bandwidth, "A sequential stream of writes"],
  readIops: [iops, "Random pages read a second, with a full queue"],
  writeIops: [iops, "Random pages written a second, with a full queue"],
  readLatencyMs: [time, "Reading one random page, with nothing else in the queue"],
  writeLatencyMs: [time, "Writing one random page, with nothing else in the queue"],
  largestRequestBytes: [
    { ...size, least: PAGE_BYTES },
    "Longer runs are cut into several requests",
  ],
  turnMs: [time, "Only for a spinning disk: one turn of the platter"],
  shortestSeekMs: [timeOrNone, "Only for a spinning disk: a seek to the next track"],
  flushMs: [timeOrNone, "The end of every sync"],
  journalCommitMs: [timeOrNone, "What a sync adds when metadata has changed"],
  callMs: [time, "A read, or any other plain system call"],
  writeCallMs: [time, "The system call of a write"],
  readCopyBytesPerSecond: [bandwidth, "Copying out of the page cache"],
  fillBytesPerSecond: [bandwidth, "What a read pays for the pages that it asks of the device"],
  writeCopyBytesPerSecond: [bandwidth, "Copying into the page cache"],
  createMs: [time, "Creating or renaming a file"],
  deleteMs: [time, "Deleting a file"],
  freeMs: [timeOrNone, "Freeing space on the device, once for each file"],
  freeBytesPerSecond: [bandwidth, "Freeing space on the device, by the byte"],
  dropBytesPerSecond: [bandwidth, "Dropping a deleted file's pages from the cache"],
  readAheadBytes: [size, "The usual limit of a read-ahead window; 0 turns it off"],
  backgroundDirtyShare: [share, "The dirty share of the page cache at which write-back starts"],
  dirtyLimitShare: [share, "The dirty share of the page cache at which writers wait"],
  dirtyExpiryMs: [timeOrNone, "How long a file may stay dirty"],
};

export const FIGURE_NAMES = Object.keys(FIGURES) as FigureName[];

export function figureField(name: FigureName) {
  const [{ form, least, most }] = FIGURES[name];
  return field((text) => parseFigure(name, text), { forms: [form], number: { least, most } });
}

export function figureMeaning(name: FigureName): string {
  return FIGURES[name][1];
}

export function figureText(name: FigureName, value: number): string {
  return FIGURES[name][0].show(value);
}

/** The nearest figure that a file can hold, such that writing and reading it changes nothing. */
export function clampFigure(name: FigureName, value: number): number {
  const [{ least, most }] = FIGURES[name];
  return parseFigure(name, figureText(name, Math.min(Math.max(value, least), most)));
}

function parseFigure(name: FigureName, text: string): number {
  const [quantity] = FIGURES[name];
  const { least, most } = quantity;
  const value = quantity.parse(text);
  if (value >= least && value <= most) return value;
  const range = `${quantity.show(least)} to ${quantity.show(most)}`;
  throw new InputError(`"${text}" is not in the range from ${range}. Check its unit.`);
}
