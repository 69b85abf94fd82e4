// Quantities as text: read as people write them, and written for messages and descriptions. An error
// carries no place: the caller knows it and adds it.

import { InputError } from "./input-error.ts";

interface Kind {
  noun: string;
  examples: string;
  /** By lower-case name. */
  units: ReadonlyMap<string, number>;
}

function units(...rows: [factor: number, ...names: string[]][]): Map<string, number> {
  return new Map(rows.flatMap(([factor, ...names]) => names.map((name) => [name, factor])));
}

const COUNT: Kind = {
  noun: "a count",
  examples: "500, 100k, 2.5M or 1_000_000",
  units: units([1, ""], [1e3, "k"], [1e6, "m"], [1e9, "g"]),
};

const BYTES: Kind = {
  noun: "a size",
  examples: "100, 4KiB or 64MB",
  units: units(
    [1, "", "b", "byte", "bytes"],
    [1e3, "k", "kb"],
    [1e6, "m", "mb"],
    [1e9, "g", "gb"],
    [1e12, "t", "tb"],
    [2 ** 10, "ki", "kib"],
    [2 ** 20, "mi", "mib"],
    [2 ** 30, "gi", "gib"],
    [2 ** 40, "ti", "tib"],
  ),
};

/** In bytes a second, though networks are sold in bits. */
const BANDWIDTH: Kind = {
  noun: "a bandwidth",
  examples: "500MB/s or 10Gbit/s",
  units: new Map([
    ...BYTES.units,
    ...units(
      [1e3 / 8, "kbit", "kbits", "kbps"],
      [1e6 / 8, "mbit", "mbits", "mbps"],
      [1e9 / 8, "gbit", "gbits", "gbps"],
    ),
  ]),
};

const TIME: Kind = {
  noun: "a time",
  examples: "250ms, 90s, 5min, 2h or 7d",
  units: units(
    [1e-6, "ns"],
    // The micro sign and the Greek letter look alike.
    [1e-3, "us", "\u00b5s", "\u03bcs"],
    [1, "", "ms", "msec", "millisecond", "milliseconds"],
    [1000, "s", "sec", "secs", "second", "seconds"],
    [60_000, "m", "min", "mins", "minute", "minutes"],
    [3_600_000, "h", "hr", "hrs", "hour", "hours"],
    [86_400_000, "d", "day", "days"],
    [604_800_000, "w", "week", "weeks"],
  ),
};

const SHARE: Kind = {
  noun: "a share",
  examples: "25% or 0.25",
  units: units([1, ""], [0.01, "%"]),
};

const DECIMAL: Kind = { noun: "a number", examples: "5 or 0.5", units: units([1, ""]) };

/** For the JSON Schemas, whose patterns must agree with this file. */
export const KINDS = { COUNT, BYTES, BANDWIDTH, TIME, SHARE };

export const UNSIGNED_NUMBER = /(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?/;
export const PER_SECOND = /\/\s*(?:s|sec|second)/;

const QUANTITY = new RegExp(`^([+-]?${UNSIGNED_NUMBER.source})\\s*([\\p{L}%]*)$`, "u");
const ENDS_PER_SECOND = new RegExp(`${PER_SECOND.source}$`, "i");

/** One and a half in some countries, and fifteen hundred in others. */
const POINT_OR_THOUSANDS = /^[1-9]\d{0,2}\.\d{3}$/;

export function whyAmbiguousComma(text: string): string {
  return (
    `"${text}" is ambiguous: a comma may mark decimals or thousands. ` +
    "Write decimals as 1.5 and thousands as 1_500."
  );
}

function parse(input: string | number, kind: Kind): { value: number; unit: string } {
  const text = String(input).trim();
  if (/^[+-]?[\d._]+,\d/.test(text)) throw new InputError(whyAmbiguousComma(text));
  const [, digits, unit = ""] = QUANTITY.exec(text) ?? [];
  const factor = kind.units.get(unit.toLowerCase());
  if (digits === undefined || factor === undefined) {
    throw new InputError(`"${text}" is not ${kind.noun}. Write it like ${kind.examples}.`);
  }
  if (typeof input === "string" && POINT_OR_THOUSANDS.test(text)) {
    const decimal = text.endsWith("0") ? Number(text) : `${text}0`;
    throw new InputError(
      `"${text}" is ambiguous: the point may mark decimals or thousands. ` +
        `Write ${decimal} or ${text.replace(".", "_")}.`,
    );
  }
  const product = Number(digits.replaceAll("_", "")) * factor;
  if (product < 0) throw new InputError(`"${text}" is negative. Write it like ${kind.examples}.`);
  if (product > Number.MAX_SAFE_INTEGER) throw new InputError(`"${text}" is too large.`);
  // In binary, 1.1 * 1000 is 1100.0000000000002.
  const value = Number.isInteger(product) ? Math.abs(product) : Number(product.toPrecision(15));
  return { value, unit };
}

function whole(input: string | number, value: number): number {
  if (!Number.isInteger(value)) throw new InputError(`"${input}" is not a whole number.`);
  return value;
}

/** A whole number from 0 up: `500`, `100k`, `2.5M`, `1_000_000`, `1e6`. */
export function parseCount(input: string | number): number {
  return whole(input, parse(input, COUNT).value);
}

/** A count, which may end in `/s`. */
export function parseRate(input: string): number {
  return parseCount(input.trim().replace(ENDS_PER_SECOND, ""));
}

/** `kB`, `MB` and `GB` are powers of 1000, and `KiB`, `MiB` and `GiB` powers of 1024. */
export function parseBytes(input: string | number): number {
  const { value, unit } = parse(input, BYTES);
  const isMultiple = BYTES.units.get(unit.toLowerCase()) !== 1;
  return whole(input, isMultiple ? Math.round(value) : value);
}

/** Bytes a second. Only here does a unit's letter case matter: `MBps` is eight times `Mbps`. */
export function parseBandwidth(input: string): number {
  const amount = input.trim().replace(ENDS_PER_SECOND, "").replace(/Bps$/, "B");
  const { value, unit } = parse(amount, BANDWIDTH);
  if (/(b|BPS)$/.test(unit)) {
    throw new InputError(`"${input}" may mean bits or bytes. Write it like ${BANDWIDTH.examples}.`);
  }
  return value;
}

/** A bare number is milliseconds, which suits a setting whose name ends in `Ms`. */
export function parseMilliseconds(input: string | number): number {
  const { value, unit } = parse(input, TIME);
  if (unit === "M") {
    throw new InputError(`"${input}" is ambiguous. Write minutes as "min", or give another unit.`);
  }
  return value;
}

/** Milliseconds too, for a setting whose name gives no unit: a bare number but 0 is refused. */
export function parseDuration(input: string | number): number {
  const { value, unit } = parse(input, TIME);
  if (unit === "" && value !== 0) {
    throw new InputError(`"${input}" needs a unit, as in ${value}s or ${value}ms.`);
  }
  return parseMilliseconds(input);
}

/** From 0 to 1: `25%` or `0.25`. */
export function parseShare(input: string): number {
  const { value } = parse(input, SHARE);
  if (value > 1) throw new InputError(`"${input}" is over 100%. Write it like ${SHARE.examples}.`);
  return value;
}

export function parseDecimal(input: string): number {
  return parse(input, DECIMAL).value;
}

type Unit = readonly [size: number, name: string];

const BYTE_UNITS: readonly Unit[] = [
  [2 ** 40, "TiB"],
  [2 ** 30, "GiB"],
  [2 ** 20, "MiB"],
  [2 ** 10, "KiB"],
];

const TIME_UNITS: readonly Unit[] = [
  [86_400_000, "d"],
  [3_600_000, "h"],
  [60_000, "min"],
  [1000, "s"],
];

/** `toLocaleString` would build one on every call. */
const COUNT_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

export function countText(count: number): string {
  return COUNT_FORMAT.format(count);
}

/** `plural(2, "topic")` is "2 topics". */
export function plural(count: number, noun: string): string {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function bytesText(bytes: number): string {
  return inLargestUnit(bytes, BYTE_UNITS) ?? plural(bytes, "byte");
}

export function timeText(milliseconds: number): string {
  return inLargestUnit(milliseconds, TIME_UNITS) ?? `${countText(milliseconds)} ms`;
}

export function shareText(share: number): string {
  return `${Number((share * 100).toPrecision(6))}%`;
}

function inLargestUnit(value: number, units: readonly Unit[]): string | undefined {
  const unit = units.find(([size]) => value >= size);
  return unit && `${countText(value / unit[0])} ${unit[1]}`;
}

/** Reads the value of the flag or option `name`, which any complaint names. `least` is 0 or 1. */
export function parseBounded(
  name: string,
  text: string,
  parse: (text: string) => number,
  least: number,
  most = Number.MAX_SAFE_INTEGER,
): number {
  try {
    const value = parse(text);
    if (value < least)
      throw new InputError(`it must be ${least === 0 ? "zero or more" : "above zero"}.`);
    if (value > most) throw new InputError(`it must be at most ${most}.`);
    return value;
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${name} ${text}: ${error.message}`) : error;
  }
}
