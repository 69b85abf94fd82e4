// Numbers as people write them. Errors carry no place: the caller knows it and adds it.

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

const TIME: Kind = {
  noun: "a time",
  examples: "250ms, 90s, 5min, 2h or 7d",
  units: units(
    [1, "", "ms", "millisecond", "milliseconds"],
    [1000, "s", "sec", "secs", "second", "seconds"],
    [60_000, "m", "min", "mins", "minute", "minutes"],
    [3_600_000, "h", "hr", "hour", "hours"],
    [86_400_000, "d", "day", "days"],
  ),
};

const SHARE: Kind = {
  noun: "a share",
  examples: "25% or 0.25",
  units: units([1, ""], [0.01, "%"]),
};

const DECIMAL: Kind = { noun: "a number", examples: "5 or 0.5", units: units([1, ""]) };

const QUANTITY = /^([+-]?(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)\s*([a-z%]*)$/i;

/** One and a half in some countries, and fifteen hundred in others. */
const POINT_OR_THOUSANDS = /^[1-9]\d{0,2}\.\d{3}$/;

function parse(input: string | number, kind: Kind): { value: number; unit: string } {
  const text = String(input).trim();
  if (/^[+-]?[\d.]+,\d/.test(text)) {
    throw new InputError(
      `"${text}" is ambiguous: a comma may mark decimals or thousands. ` +
        "Write decimals as 1.5 and thousands as 1_500.",
    );
  }
  const [, digits, unit = ""] = QUANTITY.exec(text) ?? [];
  const factor = kind.units.get(unit.toLowerCase());
  if (digits === undefined || factor === undefined) {
    throw new InputError(`"${text}" is not ${kind.noun}. Write it like ${kind.examples}.`);
  }
  if (typeof input === "string" && POINT_OR_THOUSANDS.test(text)) {
    throw new InputError(
      `"${text}" is ambiguous: the point may mark decimals or thousands. ` +
        `Write ${Number(text)} or ${text.replace(".", "_")}.`,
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

/** `kB`, `MB` and `GB` are powers of 1000, and `KiB`, `MiB` and `GiB` powers of 1024. */
export function parseBytes(input: string | number): number {
  const { value, unit } = parse(input, BYTES);
  const isMultiple = BYTES.units.get(unit.toLowerCase()) !== 1;
  return whole(input, isMultiple ? Math.round(value) : value);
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
