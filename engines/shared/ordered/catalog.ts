// The partitions of an ordered store: each one's name, the id in its keys, and its start offset.

import type { PartitionName } from "../../contract.ts";
import { corrupt } from "../../errors.ts";
import {
  readUint32,
  readUint56,
  UINT56_BYTES,
  writeUint32,
  writeUint56,
} from "../records/integers.ts";
import { checkPartitionName, checkWholeNumber } from "../store/arguments.ts";
import { nameText } from "../store/partition-name.ts";
import { CATALOG, ID_AT, KeyRun, numberOf } from "./log-keys.ts";
import type { Entry, OrderedStore } from "./ordered-store.ts";
import type { WriteBatch } from "./write-batch.ts";

const INDEX_AT = UINT56_BYTES;
const TOPIC_AT = INDEX_AT + 4;

export interface CatalogEntry {
  id: number;
  name: PartitionName;
  startOffset: number;
}

export function putCatalogEntry(batch: WriteBatch, { id, name, startOffset }: CatalogEntry): void {
  const start = batch.reservePut(new KeyRun(CATALOG, id).at(0), TOPIC_AT + name.topic.length);
  writeUint56(batch.bytes, start, startOffset);
  writeUint32(batch.bytes, start + INDEX_AT, name.index);
  batch.bytes.write(name.topic, start + TOPIC_AT, "latin1");
}

/** By ascending id. */
export function readCatalog(tree: OrderedStore, storePath: string): CatalogEntry[] {
  const entries = new Map<string, CatalogEntry>();
  const cursor = tree.cursor(Uint8Array.of(CATALOG), Uint8Array.of(CATALOG + 1));
  for (let lastId = -1; cursor.next(); ) {
    const entry = parseCatalogEntry(cursor);
    if (entry === null || entry.id <= lastId || entries.has(nameText(entry.name))) {
      throw corrupt(storePath, 0, "the catalog of partitions is malformed");
    }
    entries.set(nameText(entry.name), entry);
    lastId = entry.id;
  }
  return [...entries.values()];
}

/** Null unless `putCatalogEntry` could have written it. */
export function parseCatalogEntry(entry: Entry): CatalogEntry | null {
  const { key, keyStart, value, valueStart, valueLength } = entry;
  if (key[keyStart] !== CATALOG || numberOf(entry) !== 0) return null;
  const topic = Buffer.from(value.subarray(valueStart + TOPIC_AT, valueStart + valueLength));
  const name = { topic: topic.toString("latin1"), index: readUint32(value, valueStart + INDEX_AT) };
  const startOffset = readUint56(value, valueStart);
  try {
    checkPartitionName(name.topic, name.index);
    checkWholeNumber("startOffset", startOffset);
  } catch {
    return null;
  }
  return { id: readUint32(key, keyStart + ID_AT), name, startOffset };
}
