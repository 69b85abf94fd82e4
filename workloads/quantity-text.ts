// Quantities for people to read, in messages and descriptions.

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
