import type { Cursor, Entry } from "../ordered/ordered-store.ts";
import { hashKey } from "./hash.ts";
import { hide } from "./hiding-source.ts";
import { compareKeys, copyKey, type Key, LOWEST_KEY } from "./keys.ts";
import type { Levels } from "./levels.ts";
import type { Memtable } from "./memtable.ts";
import { merge } from "./merging-source.ts";
import type { RangeSet } from "./range-set.ts";
import { RunSource } from "./run-source.ts";
import { SkipListSource } from "./skip-list.ts";
import type { SortedRun } from "./sorted-run.ts";
import { DELETED, type Item, type Source, UNREAD } from "./source.ts";
import type { Table } from "./table.ts";
import { CachedTableSource } from "./table-source.ts";

/** Answers reads from the memtables and the runs, newest first: the first word on a key is final. */
export class TreeReader {
  readonly #memtables: readonly Memtable[];
  readonly #levels: Levels;

  constructor(memtables: readonly Memtable[], levels: Levels) {
    this.#memtables = memtables;
    this.#levels = levels;
  }

  get(key: Key): Entry | null {
    const item = this.#newestItem(key);
    return item === null || item.valueLength === DELETED ? null : item;
  }

  cursor(from: Key, to: Key): Cursor {
    const end = copyKey(to, 0, to.length);
    const sources = this.#levels.runs.map((run) => new RunSource(run.tables, openCached, end));
    // From the oldest memtable on, since its range tombstones hide all that lies below it.
    const source = this.#memtables.reduceRight(
      (older, { entries, tombstones }) =>
        merge([new SkipListSource(entries), hide(older, tombstones)]),
      merge(sources),
    );
    return new LiveCursor(source, from, end);
  }

  /** Sources only run forwards, so this tries each highest key in turn until one is not deleted. */
  last(from: Key, to: Key): Entry | null {
    for (let key = this.#keyBelow(from, to); key !== null; key = this.#keyBelow(from, key)) {
      const entry = this.get(key);
      if (entry !== null) return entry;
    }
    return null;
  }

  #newestItem(key: Key): Item | null {
    for (const { entries, tombstones } of this.#memtables) {
      const item = entries.get(key);
      if (item !== null || tombstones.covering(key) !== null) return item;
    }
    const hash = hashKey(key, 0, key.length);
    let candidate: Table | null = null;
    for (const run of this.#levels.runs) {
      const table = run.tableAt(key);
      if (table === null || table.tombstones.covering(key) !== null) continue;
      const item = candidate?.mayHold(hash) ? candidate.get(key) : null;
      if (item !== null) return item;
      candidate = table;
    }
    // A log looks up keys that exist, so the last table's filter would only take up the cache.
    return candidate?.get(key) ?? null;
  }

  /** The highest key of a range that no range tombstone hides. */
  #keyBelow(from: Key, to: Key): Key | null {
    const newerTombstones: RangeSet[] = [];
    let highest: Key | null = null;
    const consider = (keyBelow: (bound: Key) => Key | null): void => {
      for (let key = keyBelow(to); key !== null && compareKeys(key, highest ?? from) >= 0; ) {
        const found = key;
        const hiding = newerTombstones.map((set) => set.covering(found)).find(Boolean);
        if (!hiding) highest = key;
        key = hiding ? keyBelow(hiding.from) : null;
      }
    };
    for (const { entries, tombstones } of this.#memtables) {
      consider((bound) => entries.keyBelow(bound));
      newerTombstones.push(tombstones);
    }
    for (const run of this.#levels.runs) consider((bound) => keyBelowIn(run, from, bound));
    return highest;
  }
}

function openCached(table: Table): Source {
  return new CachedTableSource(table);
}

/** The run's highest key below `to` that its own tombstones leave. It gives up below `from`. */
function keyBelowIn(run: SortedRun, from: Key, to: Key): Key | null {
  for (let bound = to; compareKeys(bound, from) > 0; ) {
    const table = run.tableBelow(bound);
    const key = table?.keyBelow(bound) ?? null;
    if (table === null || key === null) break;
    const hiding = table.tombstones.covering(key);
    if (hiding === null) return key;
    // The tombstone may reach into the table before, where it need not apply.
    bound = compareKeys(hiding.from, table.from) > 0 ? hiding.from : table.from;
  }
  return null;
}

/** The entries of a source that lie in a range and are no tombstones. */
class LiveCursor implements Cursor {
  key: Uint8Array = LOWEST_KEY;
  keyStart = 0;
  keyLength = 0;
  value: Uint8Array = LOWEST_KEY;
  valueStart = 0;
  valueLength = 0;
  readonly #source: Source;
  readonly #end: Key;
  #item: Item | null;
  #hasStarted = false;

  constructor(source: Source, from: Key, end: Key) {
    this.#source = source;
    this.#end = end;
    this.#item = source.seek(from);
  }

  next(): boolean {
    let item = this.#hasStarted && this.#item !== null ? this.#source.next() : this.#item;
    this.#hasStarted = true;
    for (; item !== null && item.compareTo(this.#end) < 0; item = this.#source.next()) {
      if (item.valueLength === UNREAD) item = this.#source.seek(item.copyKey())!;
      if (item.valueLength === DELETED) continue;
      this.#item = item;
      this.key = item.key;
      this.keyStart = item.keyStart;
      this.keyLength = item.keyLength;
      this.value = item.value;
      this.valueStart = item.valueStart;
      this.valueLength = item.valueLength;
      return true;
    }
    this.#item = null;
    return false;
  }
}
