import { readUint32, readVarint, varintBytes } from "../records/integers.ts";
import { RowReader } from "../records/row.ts";
import { type CatalogEntry, parseCatalogEntry } from "./catalog.ts";
import { CATALOG, ID_AT, numberOf, RECORDS, TIMES } from "./log-keys.ts";
import type { Entry } from "./ordered-store.ts";
import { parseTimeEntry } from "./time-index.ts";
import { type Change, PUT } from "./write-batch.ts";

/** A store's partitions, from its entries in any order: offsets only rise, so the highest is the newest. */
export class Census {
  /** By id. */
  readonly catalog = new Map<number, CatalogEntry>();
  readonly #endOffsets = new Map<number, number>();

  /** Returns whether all were well formed. */
  count(changes: Iterable<Change>): boolean {
    let areWellFormed = true;
    for (const change of changes) {
      if (change.kind === PUT && !this.#countEntry(change)) areWellFormed = false;
    }
    return areWellFormed;
  }

  endOffsetOf({ id, startOffset }: CatalogEntry): number {
    return Math.max(startOffset, this.#endOffsets.get(id) ?? 0);
  }

  #countEntry(entry: Entry): boolean {
    const space = entry.key[entry.keyStart];
    if (space === CATALOG) return this.#countPartition(parseCatalogEntry(entry));
    if (space === TIMES) return parseTimeEntry(entry) !== null;
    if (space !== RECORDS || !visitRows(entry)) return false;
    const id = partitionIdOf(entry);
    this.#endOffsets.set(id, Math.max(this.#endOffsets.get(id) ?? 0, numberOf(entry) + 1));
    return true;
  }

  #countPartition(entry: CatalogEntry | null): boolean {
    if (entry === null) return false;
    const known = this.catalog.get(entry.id);
    if (known === undefined || known.startOffset < entry.startOffset) {
      this.catalog.set(entry.id, entry);
    }
    return true;
  }
}

export function partitionIdOf({ key, keyStart }: Entry): number {
  return readUint32(key, keyStart + ID_AT);
}

const row = new RowReader();

/** Returns whether the entry is exactly the rows that it announces. */
export function visitRows(entry: Entry, visit?: (row: RowReader, offset: number) => void): boolean {
  const { value, valueStart, valueLength } = entry;
  const rowCount = readVarint(value, valueStart);
  const endOffset = numberOf(entry) + 1;
  if (rowCount < 1 || rowCount > endOffset || !Number.isSafeInteger(endOffset)) return false;
  let at = valueStart + varintBytes(rowCount);
  for (let offset = endOffset - rowCount; offset < endOffset; offset++, at = row.end) {
    if (!row.parse(value, at, valueStart + valueLength)) return false;
    visit?.(row, offset);
  }
  return at === valueStart + valueLength;
}
