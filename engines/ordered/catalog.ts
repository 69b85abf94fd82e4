// The partitions of an ordered store: each one's name, the id in its keys, and its start offset.

import type { PartitionName } from "../contract.ts";
import {
  readUint32,
  readUint56,
  UINT56_BYTES,
  writeUint32,
  writeUint56,
} from "../records/integers.ts";
import { CATALOG, ID_AT, KeyRun } from "./log-keys.ts";
import type { OrderedStore } from "./ordered-store.ts";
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
export function readCatalog(tree: OrderedStore): CatalogEntry[] {
  const entries: CatalogEntry[] = [];
  const cursor = tree.cursor(Uint8Array.of(CATALOG), Uint8Array.of(CATALOG + 1));
  while (cursor.next()) {
    const { value, valueStart, valueLength } = cursor;
    const topic = Buffer.from(value.subarray(valueStart + TOPIC_AT, valueStart + valueLength));
    entries.push({
      id: readUint32(cursor.key, cursor.keyStart + ID_AT),
      name: { topic: topic.toString("latin1"), index: readUint32(value, valueStart + INDEX_AT) },
      startOffset: readUint56(value, valueStart),
    });
  }
  return entries;
}
