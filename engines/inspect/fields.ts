// The bytes of one batch, page, block, frame or index entry, field by field. Each design's format.md
// has the same fields as a table.

import { Page } from "../btree/page.ts";
import { CHECKSUM_BYTES } from "../lsm/block.ts";
import { CATALOG, KEY_BYTES, RECORDS, TIMES } from "../shared/ordered/log-layout.ts";
import { DELETE, PUT } from "../shared/ordered/ordered-store.ts";
import { readVarint, varintBytes } from "../shared/records/integers.ts";
import { readZigzag, skipZigzag } from "../shared/records/zigzag.ts";
import { counted, grouped } from "./inspection.ts";
import type { Unit } from "./layout.ts";
import { phraseKey } from "./ordered-steps.ts";

export interface Field {
  /** Such as "Header" or "Record 3". */
  group: string;
  name: string;
  position: number;
  bytes: Uint8Array;
  /** What the bytes say. */
  value: string;
}

/** The rest are like these. */
const MOST_GROUPS = 12;

/** Every byte is in exactly one field. */
export function fieldsOf(kind: Unit["kind"], bytes: Uint8Array): Field[] {
  const reader = new FieldReader(bytes);
  READERS[kind](reader);
  return reader.fields;
}

class FieldReader {
  readonly fields: Field[] = [];
  readonly bytes: Uint8Array;
  group = "Header";
  at = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  take(name: string, length: number, value = counted(length, "byte")): Uint8Array {
    const bytes = this.bytes.slice(this.at, this.at + Math.max(0, length));
    if (bytes.length > 0)
      this.fields.push({ group: this.group, name, position: this.at, bytes, value });
    this.at += bytes.length;
    return bytes;
  }

  integer(name: string, length: number, show: (value: number) => string = grouped): number {
    const bytes = this.bytes.subarray(this.at, this.at + length);
    const isNone = length > 1 && bytes.every((byte) => byte === 0xff);
    const value = isNone ? -1 : bytes.reduce((sum, byte) => sum * 256 + byte, 0);
    this.take(name, length, show(value));
    return value;
  }

  checksum(): void {
    this.take("checksum", CHECKSUM_BYTES, "CRC-32C");
  }

  timestamp(name: string, length: number): void {
    this.integer(name, length, String);
  }

  /** `less` is 1 for a length that keeps 0 for null. */
  varint(name: string, less = 0): number {
    const value = readVarint(this.bytes, this.at);
    this.take(name, varintBytes(value), value < less ? "null" : grouped(value - less));
    return value - less;
  }

  zigzag(name: string): number {
    const value = readZigzag(this.bytes, this.at);
    this.take(name, skipZigzag(this.bytes, this.at) - this.at, grouped(value));
    return value;
  }

  /** Reads groups up to a position, and takes those beyond the first few as one field. */
  repeat(noun: string, end: number, readOne: (number: number) => void): void {
    for (let number = 0; this.at < end && number < MOST_GROUPS; number++) {
      this.group = `${noun} ${number + 1}`;
      readOne(number);
    }
    this.group = "The rest";
    this.take("more of the same", end - this.at);
  }
}

const READERS: Record<Unit["kind"], (reader: FieldReader) => void> = {
  batch(reader) {
    reader.integer("base offset", 8);
    reader.integer("bytes that follow", 4);
    reader.integer("leader epoch", 4);
    reader.integer("version", 1);
    reader.checksum();
    reader.integer("attributes", 2);
    reader.integer("last offset, less the base", 4);
    reader.timestamp("base timestamp", 8);
    reader.timestamp("maximum timestamp", 8);
    reader.integer("producer id", 8);
    reader.integer("producer epoch", 2);
    reader.integer("base sequence", 4);
    reader.integer("records", 4);
    reader.repeat("Record", reader.bytes.length, () => {
      reader.zigzag("length");
      reader.integer("attributes", 1);
      reader.zigzag("timestamp, less the base");
      reader.zigzag("offset, less the base");
      reader.take("key", reader.zigzag("key length, or -1 for null"));
      reader.take("value", reader.zigzag("value length"));
      reader.zigzag("headers");
    });
  },

  block(reader) {
    reader.checksum();
    reader.integer("length", 4);
    reader.integer("first offset", 7);
    reader.integer(
      "rows",
      2,
      (value) => `${value & 0x7fff}${value >> 15 ? ", and the batch ends" : ""}`,
    );
    reader.repeat("Row", reader.bytes.length, () => readRow(reader));
  },

  frame(reader) {
    reader.checksum();
    reader.integer("bytes of changes", 4);
    reader.integer("sequence number", 7);
    reader.repeat("Change", reader.bytes.length, () => {
      const names = { [PUT]: "put", [DELETE]: "delete" } as Record<number, string>;
      const kind = reader.integer("kind", 1, (value) => names[value] ?? "delete a range");
      const keyLength = reader.integer("key length", 1);
      const valueLength = reader.varint("value length");
      const key = readKey(reader, keyLength);
      if (kind === PUT) readValue(reader, key, valueLength);
      else readKey(reader, valueLength);
    });
  },

  page(reader) {
    const page = new Page(reader.bytes.length);
    page.bytes.set(reader.bytes);
    page.unseal(0);
    reader.checksum();
    reader.integer("level", 1, (level) => `${level}, a ${level === 0 ? "leaf" : "branch"}`);
    reader.integer("cells", 2);
    reader.repeat("Cell", page.keyStart(page.count) - 1, (index) => {
      reader.take("key length", 1, String(page.keyLength(index)));
      const key = readKey(reader, page.keyLength(index));
      if (page.level === 0) return readValue(reader, key, page.valueEnd(index) - reader.at);
      reader.integer("child page", 4);
      reader.integer("bytes that the child uses", 2);
    });
    reader.group = "The end";
    reader.take("free", page.capacityBytes - page.usedBytes);
    reader.take("slots, which say where the cells start", reader.bytes.length - reader.at);
  },

  "table-block"(reader) {
    let key: Uint8Array = new Uint8Array(0);
    reader.repeat("Entry", reader.bytes.length - CHECKSUM_BYTES, () => {
      const shared = reader.integer("bytes shared with the last key", 1);
      const other = reader.integer("other key bytes", 1);
      const valueLength = reader.varint("value length", 1);
      key = readKey(reader, other, key.subarray(0, shared));
      readValue(reader, key, valueLength);
    });
    reader.group = "The end";
    reader.checksum();
  },

  "offset-entry"(reader) {
    reader.group = "Entry";
    reader.integer("the batch's last offset, less the segment's base", 4);
    reader.integer("the byte at which the batch starts", 4);
  },

  "time-entry"(reader) {
    reader.group = "Entry";
    reader.timestamp("the highest timestamp so far", 8);
    reader.integer("an offset in its batch, less the file's base", 4);
  },
};

function readRow(reader: FieldReader): void {
  reader.timestamp("timestamp", 7);
  reader.take("key", reader.varint("key length", 1));
  reader.take("value", reader.varint("value length", 1));
  reader.varint("headers");
}

function readKey(reader: FieldReader, length: number, shared: Uint8Array = new Uint8Array(0)) {
  const key = Uint8Array.of(...shared, ...reader.bytes.subarray(reader.at, reader.at + length));
  const phrase = phraseKey(key, new Map());
  reader.take("key", length, key.length < KEY_BYTES ? `from ${phrase} on` : phrase);
  return key;
}

function readValue(reader: FieldReader, [space]: Uint8Array, length: number): void {
  const end = reader.at + length;
  const isRow = space !== CATALOG && space !== TIMES && reader.bytes[reader.at] === 1;
  if (length > 0 && space === TIMES) reader.integer("first offset of the batch", length);
  if (length > 0 && isRow) {
    reader.varint("rows");
    readRow(reader);
  }
  reader.take(space === RECORDS ? "rest of the value" : "value", end - reader.at);
}
