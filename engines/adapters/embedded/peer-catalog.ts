// Partition id → start offset (7 bytes) | partition index (4) | topic

import type { CatalogEntry } from "../../shared/ordered/catalog.ts";
import { readUint56, UINT56_BYTES, writeUint56 } from "../../shared/records/integers.ts";
import { type Table, visitAll } from "./database.ts";

const TOPIC_AT = UINT56_BYTES + 4;

/** Within a write. */
export function putInCatalog(catalog: Table, { id, name, startOffset }: CatalogEntry): void {
  const value = Buffer.alloc(TOPIC_AT + name.topic.length);
  writeUint56(value, 0, startOffset);
  value.writeUInt32BE(name.index, UINT56_BYTES);
  value.write(name.topic, TOPIC_AT, "latin1");
  catalog.put(id, value);
}

/** By ascending id. */
export async function listCatalog(catalog: Table): Promise<CatalogEntry[]> {
  const entries: CatalogEntry[] = [];
  await visitAll(catalog, (id, bytes) => {
    const value = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const topic = value.toString("latin1", TOPIC_AT);
    const index = value.readUInt32BE(UINT56_BYTES);
    entries.push({ id, name: { topic, index }, startOffset: readUint56(value, 0) });
  });
  return entries;
}
