const FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

/** As `countText`, whose `toLocaleString` builds a format on every call: too slow for a line a record. */
export function grouped(count: number): string {
  return FORMAT.format(count);
}
