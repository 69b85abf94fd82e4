// Inspects a log that lies in either tree, in two passes. The first checks everything and learns the
// partitions, whose newest entries may be anywhere. The second lists what was asked for.

import { caughtDamage, corrupt, type EngineError, isDamage } from "../errors.ts";
import type { OptionValue } from "../options.ts";
import { EntryParser, recordCountOf } from "../shared/ordered/entry.ts";
import {
  CATALOG,
  type CatalogEntry,
  ID_AT,
  KeyRun,
  numberOf,
  parseCatalogEntry,
  parseTimeEntry,
  PAST_ALL,
  RECORDS,
  TIMES,
} from "../shared/ordered/log-layout.ts";
import {
  type Change,
  ChangeReader,
  DELETE,
  DELETE_RANGE,
  type Entry,
  PUT,
  type WriteBatch,
} from "../shared/ordered/ordered-store.ts";
import {
  damageAfter,
  durablePoints,
  type Frame,
  listLogFiles,
  type LogFile,
  type LogPoint,
  POINT_LABEL,
  pointOf,
  survivingFrames,
} from "../shared/ordered/write-ahead-log.ts";
import { readUint32, readUint56 } from "../shared/records/integers.ts";
import type { RowReader } from "../shared/records/row.ts";
import type { BatchReader } from "../shared/records/stored-batches.ts";
import { nameText } from "../shared/store/arguments.ts";
import type { Folder } from "../shared/store/folder.ts";
import {
  counted,
  damageAt,
  damageOf,
  DETAILS,
  grouped,
  type InspectScope,
  type Item,
  item,
  type Note,
  note,
  type Observation,
  recoveryNotes,
} from "./inspection.ts";
import { type PartitionNames, phraseKey } from "./ordered-steps.ts";

const GRANULARITY_SAMPLE_ENTRIES = 10_000;

/** A page, block or frame whose checksum is right. Its changes must be taken before the next unit. */
interface Unit {
  type: "unit";
  file: string;
  position: number;
  changes: Iterable<Change>;
}

export type Finding = Unit | Note | EngineError;

/** Some of a store's files: a tree's own, or those of its write-ahead log. */
export interface StorePart {
  check(): Iterable<Finding>;
  /** Comes after `check`, and passes over the damage that it found. */
  list(listing: Listing): Iterable<Item>;
}

/** Stands for the pages or tables of a tree whose checkpoint or manifest is damaged. */
export function lostPart(damage: EngineError, what: string): StorePart {
  const text = `Without ${damage.file} the ${what} cannot be found, so they are not checked`;
  return { check: () => [damage, note(text)], list: () => [] };
}

export function* inspectLog(
  parts: readonly StorePart[],
  scope: InspectScope,
): Generator<Observation> {
  const census = new Census();
  for (const finding of findingsOf(parts)) {
    if (isDamage(finding)) {
      yield damageOf(finding);
    } else if (finding.type === "note") {
      yield finding;
    } else if (!census.count(finding.changes)) {
      yield damageAt(finding.file, finding.position, "an entry is not one that a log writes");
    }
  }
  const listing = new Listing(census, scope);
  yield* listing.partitions();
  for (const part of parts) yield* part.list(listing);
}

/** No file records it, and a store opens with either. But lookups take other steps, so this samples. */
export function granularityOf(parts: readonly StorePart[]): Record<string, OptionValue> {
  let sampled = 0;
  for (const finding of findingsOf(parts)) {
    if (isDamage(finding) || finding.type === "note") continue;
    for (const { kind, key, keyStart, value, valueStart } of finding.changes) {
      if (kind !== PUT || key[keyStart] !== RECORDS) continue;
      if (value[valueStart] !== 1) return { granularity: "batch" };
      if (++sampled === GRANULARITY_SAMPLE_ENTRIES) return { granularity: "record" };
    }
  }
  return { granularity: "record" };
}

function* findingsOf(parts: readonly StorePart[]): Generator<Finding> {
  for (const part of parts) yield* part.check();
}

/** A store's partitions, from its entries in any order: offsets only rise, so the highest is the newest. */
class Census {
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
    if (space !== RECORDS || !visitRecords(entry)) return false;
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

function partitionIdOf({ key, keyStart }: Entry): number {
  return readUint32(key, keyStart + ID_AT);
}

const parser = new EntryParser(true);

/** Returns whether the entry is exactly the records that it announces. */
function visitRecords(
  entry: Entry,
  visit?: (record: RowReader | BatchReader, offset: number) => void,
): boolean {
  const { value, valueStart, valueLength } = entry;
  const count = recordCountOf(value, valueStart);
  const endOffset = numberOf(entry) + 1;
  if (count < 1 || count > endOffset || !Number.isSafeInteger(endOffset)) return false;
  const end = valueStart + valueLength;
  return parser.visit(value, valueStart, end, endOffset - count, visit) === end;
}

/** What an inspection is to show, and the items that look the same in any page, block or frame. */
export class Listing {
  readonly #census: Census;
  readonly #scope: InspectScope;
  readonly #names: PartitionNames;
  /** Null for all partitions. */
  readonly #shownIds: number[] | null;

  constructor(census: Census, scope: InspectScope) {
    const entries = [...census.catalog.values()];
    const wanted = scope.partition && nameText(scope.partition);
    this.#census = census;
    this.#scope = scope;
    this.#names = new Map(entries.map(({ id, name }) => [id, name]));
    this.#shownIds =
      wanted === null
        ? null
        : entries.filter(({ name }) => nameText(name) === wanted).map(({ id }) => id);
  }

  shows(detail: InspectScope["detail"]): boolean {
    return DETAILS.indexOf(this.#scope.detail) >= DETAILS.indexOf(detail);
  }

  /** Whether any key from `lowest` to `highest` is to be shown. Null is no bound. */
  showsRange(lowest: Uint8Array | null, highest: Uint8Array | null): boolean {
    const overlaps = (keys: KeyRun) =>
      (lowest === null || Buffer.compare(lowest, keys.upTo(PAST_ALL)) < 0) &&
      (highest === null || Buffer.compare(highest, keys.at(0)) >= 0);
    const holds = (id: number) =>
      [CATALOG, RECORDS, TIMES].some((space) => overlaps(new KeyRun(space, id)));
    return this.#shownIds?.some(holds) ?? true;
  }

  showsEntry(entry: Entry): boolean {
    return this.#shownIds?.includes(partitionIdOf(entry)) ?? true;
  }

  keyText(key: Uint8Array): string {
    return phraseKey(key, this.#names);
  }

  partitions(): Item[] {
    const entries = [...this.#census.catalog.values()].sort((left, right) => left.id - right.id);
    return entries
      .filter(({ id }) => this.#shownIds?.includes(id) ?? true)
      .map((entry) => {
        const { name, startOffset, id } = entry;
        const endOffset = this.#census.endOffsetOf(entry);
        const recordCount = endOffset - startOffset;
        return item("partition", 0, { ...name, startOffset, endOffset, recordCount, id });
      });
  }

  /** A unit's entries and then its records, so that each kind makes one table. */
  *contents(changes: () => Iterable<Change>, depth: number): Generator<Item> {
    if (!this.shows("entries")) return;
    for (const change of changes()) {
      if (!this.showsEntry(change)) continue;
      const key = this.keyText(
        change.key.subarray(change.keyStart, change.keyStart + change.keyLength),
      );
      yield item("entry", depth, {
        key,
        value: this.#valueText(change),
        valueBytes: change.valueLength,
      });
    }
    if (!this.shows("records")) return;
    for (const change of changes()) {
      const holdsRows = change.kind === PUT && change.key[change.keyStart] === RECORDS;
      if (holdsRows && this.showsEntry(change)) yield* this.#records(change, depth);
    }
  }

  #valueText({ kind, key, keyStart, value, valueStart, valueLength }: Change): string {
    if (kind === DELETE) return "deleted";
    if (kind === DELETE_RANGE) {
      return `deleted before ${this.keyText(value.subarray(valueStart, valueStart + valueLength))}`;
    }
    if (key[keyStart] === RECORDS) return counted(recordCountOf(value, valueStart), "record");
    const offset = grouped(readUint56(value, valueStart));
    return key[keyStart] === CATALOG
      ? `starts at offset ${offset}`
      : `reached from offset ${offset}`;
  }

  /** A record below the start offset is deleted, though its bytes are still here. */
  #records(entry: Entry, depth: number): Item[] {
    const owner = this.#census.catalog.get(partitionIdOf(entry));
    const partition = owner === undefined ? null : nameText(owner.name);
    const items: Item[] = [];
    visitRecords(entry, (row, offset) => {
      const { headers, ...record } = row.toRecord(offset);
      const isDeleted = offset < (owner?.startOffset ?? 0);
      const headerFacts = headers.map(({ key, value }) => ({ key, value }));
      items.push(item("record", depth, { partition, ...record, headers: headerFacts, isDeleted }));
    });
    return items;
  }
}

/** The write-ahead log as recovery would find it. */
export class LogFiles implements StorePart {
  readonly #folder: Folder;
  readonly #kind: string;
  readonly #point: { sequence: number; isClosed: number } | null;
  readonly #files: LogFile[];
  readonly #from: LogPoint | null;
  readonly #survivors = new Map<LogFile, { frameCount: number; frameBytes: number }>();

  /** `kind` is the design's name for its log. `from` is null if the file that holds it is lost. */
  constructor(folder: Folder, kind: string, from: LogPoint | null) {
    this.#folder = folder;
    this.#kind = kind;
    // Before the files, which a running engine only adds to.
    this.#point = from && durablePoints(folder).read(0, POINT_LABEL);
    this.#files = listLogFiles(folder, "read");
    this.#from = from ?? (this.#files[0] === undefined ? null : pointOf(this.#files[0]));
  }

  *check(): Generator<Finding> {
    yield* recoveryNotes(this.#folder);
    if (this.#point?.isClosed === 1) {
      for (const { file } of this.#files)
        yield corrupt(
          file.path,
          0,
          "the store did not write it, and does not open while it is there",
        );
      return;
    }
    let last = null;
    let nextSequence = this.#from?.sequence ?? 0;
    for (const frame of this.#frames()) {
      if (isDamage(frame)) {
        yield frame;
        return;
      }
      const { logFile, position, batch } = frame;
      const frameCount = this.#survivorsOf(logFile).frameCount + 1;
      this.#survivors.set(logFile, { frameCount, frameBytes: position + batch.end });
      last = { logFile, endPosition: position + batch.end };
      nextSequence++;
      yield { type: "unit", file: logFile.file.path, position, changes: changesOf(batch) };
    }
    if (this.#point !== null && nextSequence < this.#point.sequence) {
      yield damageAfter(this.#folder, this.#from!, last);
      return;
    }
    for (const logFile of this.#files) yield* this.#leftovers(logFile);
  }

  *list(listing: Listing): Generator<Item> {
    yield item(this.#kind, 0, {
      fileCount: this.#files.length,
      sizeBytes: this.#files.reduce((total, { sizeBytes }) => total + sizeBytes, 0),
    });
    const frames = this.#frames();
    for (const logFile of this.#files) {
      const { file, sizeBytes } = logFile;
      const survivors = this.#survivorsOf(logFile);
      yield item("log-file", 1, { file: file.path, sizeBytes, ...survivors });
      if (!listing.shows("units")) continue;
      for (let left = survivors.frameCount; left > 0; left--) {
        const { done, value } = frames.next();
        if (!done && !isDamage(value)) yield* frameItems(value, listing);
      }
    }
  }

  *#frames(): Generator<Frame | EngineError, void> {
    try {
      if (this.#from !== null) yield* survivingFrames(this.#files, this.#from);
    } catch (error) {
      yield caughtDamage(error);
    }
  }

  #survivorsOf(logFile: LogFile): { frameCount: number; frameBytes: number } {
    return this.#survivors.get(logFile) ?? { frameCount: 0, frameBytes: 0 };
  }

  *#leftovers(logFile: LogFile): Generator<Note> {
    const { number, file, sizeBytes } = logFile;
    const { frameBytes } = this.#survivorsOf(logFile);
    if (number < this.#from!.fileNumber) {
      yield note(`${file.path} is no longer needed; opening the store removes it`);
    } else if (frameBytes < sizeBytes) {
      const rest = `${counted(sizeBytes - frameBytes, "byte")} from byte ${frameBytes}`;
      const text = `${file.path} has ${rest} in or behind a torn write, above the durable point; opening the store cuts them`;
      yield note(text);
    }
  }
}

function* frameItems({ position, sequence, batch }: Frame, listing: Listing): Generator<Item> {
  const changes = [...changesOf(batch)];
  if (!changes.some((change) => listing.showsEntry(change))) return;
  yield item("frame", 2, { sequence, position, sizeBytes: batch.end, entryCount: changes.length });
  yield* listing.contents(() => changes, 3);
}

function* changesOf(batch: WriteBatch): Generator<Change> {
  for (const change = new ChangeReader(batch); change.next(); ) {
    const { kind, bytes, keyStart, keyLength, valueStart, valueLength } = change;
    yield { kind, key: bytes, keyStart, keyLength, value: bytes, valueStart, valueLength };
  }
}
