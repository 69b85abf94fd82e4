// How a design shows its insides: what a store holds, and the steps that a lookup takes. The shapes
// are the same for every design, so that one program prints and draws them all.

import type { Engine, PartitionName } from "../contract.ts";
import { type Corruption, corruptionOf } from "../errors.ts";
import type { OptionValue } from "../options.ts";
import type { Folder } from "../shared/store/folder.ts";
import type { Store } from "../shared/store/store.ts";
import { isCutFile, isRecoveryFile } from "../shared/store/tail.ts";

/** Reads a store's files as they lie, without recovery, and follows its lookups. It never writes. */
export interface Inspector {
  /** Streams in reading order, and checks every checksum at any detail. Goes on after damage. */
  inspect(folder: Folder, scope: InspectScope): Iterable<Observation>;
  /** The options without which this store would not open, such as its page size. */
  storedOptions(folder: Folder): Record<string, OptionValue>;
  /** Reports the steps of every later lookup in an open store. */
  watch(store: Store, engine: Engine, onStep: StepListener): void;
}

/** `units` are batches, pages and blocks; `entries` those of indexes. Each includes those before it. */
export const DETAILS = ["summary", "units", "entries", "records"] as const;

export interface InspectScope {
  detail: (typeof DETAILS)[number];
  /**
   * Shows this partition's records and files alone. Null for all. Files that partitions share are
   * still checked whole; the folders of other partitions are skipped, and a note says so.
   */
  partition: PartitionName | null;
}

export type Observation = Item | Damage | Note;

/** Bytes and strings may be users', so whoever prints them escapes them. */
export type Fact = string | number | bigint | boolean | Uint8Array | null;

/** Something in the store. It belongs to the last item of lower depth. */
export interface Item {
  type: "item";
  /** Such as `partition`, `segment`, `batch`, `record`, `page`, `level` or `table`. */
  kind: string;
  depth: number;
  /** Items of one kind have the same facts. Names end in their unit, as in `sizeBytes`; `…Share` is 0 to 1. */
  facts: Record<string, Fact | readonly Record<string, Fact>[]>;
}

export interface Damage extends Corruption {
  type: "damage";
}

/** Unusual but no damage, such as a torn write that recovery will drop. */
export interface Note {
  type: "note";
  text: string;
  /** It tells of a check that could not be made, so the store is not known to be sound. */
  isUnchecked?: true;
}

export function item(kind: string, depth: number, facts: Item["facts"]): Item {
  return { type: "item", kind, depth, facts };
}

export function note(text: string): Note {
  return { type: "note", text };
}

export function unchecked(text: string): Note {
  return { ...note(text), isUnchecked: true };
}

/** What looked like damage, in files that were changing. */
export function unconfirmed({ file, position, problem }: Damage): Note {
  return unchecked(
    `${file} at byte ${position} (${problem}), as the files changed while they were read. Check again when nothing writes to them.`,
  );
}

export function damageAt(file: string, position: number, problem: string): Damage {
  return { type: "damage", file, position, problem };
}

/** A `CORRUPT` error as a finding. Any other error is thrown on. */
export function damageOf(error: unknown): Damage {
  return { type: "damage", ...corruptionOf(error) };
}

/** One search in one structure, reported once it is done, by the code that did it. */
export interface LookupStep {
  /** Such as `segments`, `offset-index`, `log`, `hash-table`, `branch-page`, `filter` or `block`. */
  structure: string;
  /** A few words, such as "Offset index" or "Leaf page 41". */
  title: string;
  /** Null for what lives in memory alone. */
  file: string | null;
  /** One short sentence on what was found, such as "The last entry at or below 57 is at byte 4,120". */
  outcome: string;
  /** What the structure holds around the answer. Null where it is no sequence. */
  entries: StepEntries | null;
  /** The figures behind the sentence, such as `bytesScanned`, `page` or `level`. */
  facts: Record<string, string | number | boolean | null>;
}

export interface StepEntries {
  /** How many the structure holds; null if the lookup does not learn that. */
  count: number | null;
  /** At most `SHOWN_ENTRIES`, in order. A gap in `index` stands for entries left out. */
  shown: StepEntry[];
}

export interface StepEntry {
  index: number;
  /** Up to about 16 characters each, such as an offset over the position that it maps to. */
  label: string;
  detail?: string;
  /** `passed` entries were examined and rejected. */
  role: "chosen" | "passed" | "neighbour";
}

export const SHOWN_ENTRIES = 7;

export type StepListener = (step: LookupStep) => void;

/** The entries around the one that a search chose, which is -1 if it chose none. */
export function entriesAround(
  count: number,
  chosen: number,
  describe: (index: number) => Pick<StepEntry, "label" | "detail">,
  wasPassed: (index: number) => boolean = () => false,
): StepEntries {
  const first = Math.max(0, Math.min(chosen - (SHOWN_ENTRIES >> 1), count - SHOWN_ENTRIES));
  const shown = Array.from({ length: Math.min(count, SHOWN_ENTRIES) }, (_, place): StepEntry => {
    const index = first + place;
    const role = index === chosen ? "chosen" : wasPassed(index) ? "passed" : "neighbour";
    return { index, ...describe(index), role };
  });
  return { count, shown };
}

/** The files that a recovery has left in a folder. */
export function* recoveryNotes(folder: Folder): Generator<Note> {
  for (const name of folder.list()) {
    const path = folder.pathOf(name);
    if (isCutFile(name)) yield note(`${path} holds bytes that a recovery cut from the log.`);
    if (isRecoveryFile(name))
      yield note(`${path} is from an interrupted recovery, which the next open finishes.`);
  }
}

// Numbers in the sentences and labels of `loglab inspect` and `loglab explain`.

const LABEL_CHARACTERS = 10;

export function grouped(number: number): string {
  return number.toLocaleString("en-US");
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

/** Short enough for a label. Neighbouring keys differ at their end, so the front is what goes. */
export function lastDigits(number: number): string {
  const text = grouped(number);
  return text.length <= LABEL_CHARACTERS ? text : `…${text.slice(1 - LABEL_CHARACTERS)}`;
}
