// Reading. A lookup asks one memtable or run after another until one knows the key. A scan merges
// them all, and leaves out the tombstones.

import {
  compareKeys,
  copyKey,
  type Key,
  LOWEST_KEY,
  type RangeSet,
} from "../shared/ordered/keys.ts";
import type { Cursor, Entry } from "../shared/ordered/ordered-store.ts";
import type { Store } from "../shared/store/store.ts";
import { hashKey } from "./bloom-filter.ts";
import type { Levels, SortedRun } from "./levels.ts";
import type { Memtable } from "./memtable.ts";
import { SkipListSource } from "./skip-list.ts";
import { DELETED, hide, type Item, merge, type Source, UNREAD } from "./source.ts";
import { CachedTableSource, RunSource } from "./table-source.ts";
import type { BlockWatcher, Table } from "./table.ts";

/** Follows the searches of a lookup that is being explained. */
export interface LsmWatcher {
  beginSearch(key: Key, memtables: readonly Memtable[], runs: readonly SortedRun[]): SearchWatcher;
}

export interface SearchWatcher extends BlockWatcher {
  /** The next memtable or run. A run has a candidate if a table's range holds the key. */
  askedNext(candidate: Table | null): void;
  askedAll(): void;
  askedFilter(table: Table, isAdmitted: boolean): void;
  report(found: Item | null): void;
}

/** Answers reads from the memtables and the runs, newest first: the first word on a key is final. */
export class TreeReader {
  readonly #store: Store;
  readonly #memtables: readonly Memtable[];
  readonly #levels: Levels;

  constructor(store: Store, memtables: readonly Memtable[], levels: Levels) {
    this.#store = store;
    this.#memtables = memtables;
    this.#levels = levels;
  }

  get(key: Key): Entry | null {
    const steps = this.#stepsFor(key);
    const item = this.#newestItem(key, steps);
    steps?.report(item);
    return item === null || item.valueLength === DELETED ? null : item;
  }

  cursor(from: Key, to: Key): Cursor {
    const end = copyKey(to, 0, to.length);
    const steps = this.#stepsFor(from);
    const open = (table: Table) => new CachedTableSource(table, steps);
    let sources: Source[] = this.#levels.runs.map((run) => new RunSource(run.tables, open, end));
    steps?.askedAll();
    // From the oldest memtable on, since its range tombstones hide all that lies below it.
    for (const { entries, tombstones } of this.#memtables.toReversed()) {
      if (tombstones.ranges.length > 0) sources = [hide(merge(sources), tombstones)];
      sources.unshift(new SkipListSource(entries));
    }
    return new LiveCursor(merge(sources, end), from, steps);
  }

  /** Sources only run forwards, so this tries each highest key in turn until one is not deleted. */
  last(from: Key, to: Key): Entry | null {
    for (let key = this.#keyBelow(from, to); key !== null; key = this.#keyBelow(from, key)) {
      const entry = this.get(key);
      if (entry !== null) return entry;
    }
    return null;
  }

  #stepsFor(key: Key): SearchWatcher | null {
    const watcher = this.#store.watcher as LsmWatcher | null;
    return watcher && watcher.beginSearch(key, this.#memtables, this.#levels.runs);
  }

  #newestItem(key: Key, steps: SearchWatcher | null): Item | null {
    for (const { entries, tombstones } of this.#memtables) {
      steps?.askedNext(null);
      const item = entries.get(key);
      if (item !== null || tombstones.covering(key) !== null) return item;
    }
    const hash = hashKey(key, 0, key.length);
    let candidate: Table | null = null;
    for (const run of this.#levels.runs) {
      const table = run.tableAt(key);
      steps?.askedNext(table);
      if (table === null || table.tombstones.covering(key) !== null) continue;
      if (candidate !== null) {
        const isAdmitted = candidate.mayHold(hash);
        steps?.askedFilter(candidate, isAdmitted);
        const item = isAdmitted ? candidate.get(key, steps) : null;
        if (item !== null) return item;
      }
      candidate = table;
    }
    // A log looks up keys that exist, so the last table's filter would only take up the cache.
    return candidate?.get(key, steps) ?? null;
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

/** The entries of a source from a key on that are no tombstones. */
class LiveCursor implements Cursor {
  key: Uint8Array = LOWEST_KEY;
  keyStart = 0;
  keyLength = 0;
  value: Uint8Array = LOWEST_KEY;
  valueStart = 0;
  valueLength = 0;
  stretchEnd = 0;
  /** The cache leaves a block alone until the read that used it is over. */
  readonly refills = 0;
  readonly #source: Source;
  readonly #steps: SearchWatcher | null;
  #item: Item | null;
  #hasStarted = false;

  constructor(source: Source, from: Key, steps: SearchWatcher | null) {
    this.#source = source;
    this.#steps = steps;
    this.#item = source.seek(from);
  }

  next(): boolean {
    if (this.#hasStarted) return this.#item !== null && this.#standOnLive(this.#source.next());
    this.#hasStarted = true;
    const isFound = this.#standOnLive(this.#item);
    this.#steps?.report(this.#item);
    return isFound;
  }

  #standOnLive(first: Item | null): boolean {
    for (let item = first; item !== null; ) {
      if (item.valueLength < 0) {
        item =
          item.valueLength === UNREAD ? this.#source.seek(item.copyKey()) : this.#source.next();
        continue;
      }
      this.#item = item;
      this.key = item.key;
      this.keyStart = item.keyStart;
      this.keyLength = item.keyLength;
      this.value = item.value;
      this.valueStart = item.valueStart;
      this.valueLength = item.valueLength;
      this.stretchEnd = Math.max(item.blockEnd, item.valueStart + item.valueLength);
      return true;
    }
    this.#item = null;
    return false;
  }
}
