// What `loglab explain` shows of a lookup in either tree: words for the log's keys, and its own steps.

import type { PartitionName } from "../contract.ts";
import {
  CATALOG,
  ID_AT,
  KEY_BYTES,
  RECORDS,
  RUN_PREFIX_BYTES,
  TIMES,
} from "../shared/ordered/log-layout.ts";
import type { RowScan, RowWatcher } from "../shared/ordered/ordered-partition.ts";
import { readUint32, readUint56 } from "../shared/records/integers.ts";
import { nameText } from "../shared/store/arguments.ts";
import {
  counted,
  entriesAround,
  grouped,
  lastDigits,
  SHOWN_ENTRIES,
  type StepEntry,
  type StepListener,
} from "./inspection.ts";

/** The partitions of a store, by the id in their keys. */
export type PartitionNames = ReadonlyMap<number, PartitionName>;

interface LogKey {
  space: number;
  id: number;
  number: number;
}

/**
 * Takes the steps of one search, and lends it words for keys, which mean nothing to a tree. It leaves
 * out the partition where that is the one being searched.
 */
export class Explainer {
  readonly report: StepListener;
  /** The key that is searched for, such as "offset 57". */
  readonly sought: string;
  readonly #names: PartitionNames;
  readonly #soughtId: number;

  constructor(report: StepListener, names: PartitionNames, sought: Uint8Array) {
    this.report = report;
    this.#names = names;
    this.#soughtId = parseKey(sought).id;
    this.sought = this.phrase(sought);
  }

  /** A key or a prefix of one, for a sentence. */
  phrase(key: Uint8Array): string {
    return phraseKey(key, this.#names, this.#soughtId);
  }

  /** The same, short enough for a cell of a diagram. */
  label(key: Uint8Array): string {
    const { space, id, number } = parseKey(key);
    if (space === CATALOG) return "catalog";
    if (id === this.#soughtId) return `${unitOf(space)} ${lastDigits(number)}`;
    return `${nameOf(id, this.#names)} ${space === RECORDS ? `@${lastDigits(number)}` : "times"}`;
  }

  /** A value, as short. */
  detail(key: Uint8Array, value: Uint8Array): string {
    if (key[0] === TIMES) return `→ offset ${lastDigits(readUint56(value, 0))}`;
    return counted(value.length, "byte");
  }
}

/** Such as "offset 57 of events-0", or "offset 57" if the partition is the implied one. */
export function phraseKey(key: Uint8Array, names: PartitionNames, impliedId = -1): string {
  const { space, id, number } = parseKey(key);
  const what = space === CATALOG ? "catalog entry" : `${unitOf(space)} ${grouped(number)}`;
  return id === impliedId ? what : `${what} of ${nameOf(id, names)}`;
}

/** A separator is cut short, and stands for the lowest key that begins with it. */
function parseKey(key: Uint8Array): LogKey {
  const whole = new Uint8Array(KEY_BYTES);
  whole.set(key.subarray(0, KEY_BYTES));
  return {
    space: whole[0]!,
    id: readUint32(whole, ID_AT),
    number: readUint56(whole, RUN_PREFIX_BYTES),
  };
}

function unitOf(space: number): string {
  if (space === RECORDS) return "offset";
  return space === TIMES ? "time" : "key";
}

function nameOf(id: number, names: PartitionNames): string {
  const name = names.get(id);
  return name === undefined ? `partition #${id}` : nameText(name);
}

/** What a search in a leaf, a block or a memtable ended on. */
export function foundOutcome(explainer: Explainer, key: Uint8Array | null): string {
  if (key === null) return `No entry here answers for ${explainer.sought}`;
  const found = explainer.phrase(key);
  if (found === explainer.sought) return `The entry for ${found} is here`;
  return `The first entry after ${explainer.sought} is that for ${found}`;
}

// The steps of a lookup that the adapter takes itself, between and after its searches in the tree.

/** The part of either tree's watcher that follows the log above it. */
export function rowWatcher(onStep: StepListener): RowWatcher {
  return {
    searchedTimes(timestamp, entry) {
      const time = `time ${grouped(timestamp)}`;
      onStep({
        structure: "time-index",
        title: "Time index",
        file: null,
        outcome:
          entry === null
            ? `No batch reaches ${time}`
            : `The first batch that reaches ${time} begins at offset ${grouped(entry.offset)}`,
        entries: null,
        facts: { timestamp: entry?.timestamp ?? null, offset: entry?.offset ?? null },
      });
    },

    /** For an entry that holds a batch: the rows before the one that a scan stands on were skipped. */
    enteredBatch({ offset, entryFirstOffset, entryLastOffset }) {
      const skipped = offset - entryFirstOffset;
      const describe = (index: number) => ({
        label: `offset ${lastDigits(entryFirstOffset + index)}`,
      });
      const rowCount = entryLastOffset - entryFirstOffset + 1;
      const entries = entriesAround(rowCount, skipped, describe, (index) => index < skipped);
      onStep({
        structure: "records",
        title: "Records of the entry",
        file: null,
        outcome: `Offset ${grouped(offset)} comes after ${counted(skipped, "other record")}`,
        entries,
        facts: { offset, recordsScanned: skipped + 1 },
      });
    },

    beginTimeScan: () => new RowTrail(onStep),
  };
}

/** The last rows that a search by time has examined. */
class RowTrail {
  readonly #onStep: StepListener;
  readonly #shown: StepEntry[] = [];
  #count = 0;

  constructor(onStep: StepListener) {
    this.#onStep = onStep;
  }

  note({ offset, timestamp }: RowScan): void {
    if (this.#shown.length === SHOWN_ENTRIES) this.#shown.splice(1, 1);
    this.#shown.push({
      index: this.#count++,
      label: `offset ${lastDigits(offset)}`,
      detail: `time ${lastDigits(timestamp)}`,
      role: "passed",
    });
  }

  end(timestamp: number, found: number | null): void {
    if (found !== null) this.#shown.at(-1)!.role = "chosen";
    const answer = found === null ? "none is" : `offset ${grouped(found)} is the first`;
    const scanned = counted(this.#count, "record");
    this.#onStep({
      structure: "records",
      title: "Records",
      file: null,
      outcome: `Of ${scanned} scanned, ${answer} at or after time ${grouped(timestamp)}`,
      entries: { count: null, shown: this.#shown },
      facts: { offset: found, recordsScanned: this.#count },
    });
  }
}
