import { DETAILS, type InspectScope, type Item, item } from "../../inspection.ts";
import { readUint56, readVarint } from "../records/integers.ts";
import { nameText } from "../store/partition-name.ts";
import { counted, grouped } from "../../wording.ts";
import { type Census, partitionIdOf, visitRows } from "./census.ts";
import { type PartitionNames, phraseKey } from "./log-explainer.ts";
import { CATALOG, KeyRun, PAST_ALL, RECORDS, TIMES } from "./log-keys.ts";
import type { Entry } from "./ordered-store.ts";
import { type Change, DELETE, DELETE_RANGE, PUT } from "./write-batch.ts";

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
    if (key[keyStart] === RECORDS) return counted(readVarint(value, valueStart), "record");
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
    visitRows(entry, (row, offset) => {
      const { headers, ...record } = row.toRecord(offset);
      const isDeleted = offset < (owner?.startOffset ?? 0);
      const headerFacts = headers.map(({ key, value }) => ({ key, value }));
      items.push(item("record", depth, { partition, ...record, headers: headerFacts, isDeleted }));
    });
    return items;
  }
}
