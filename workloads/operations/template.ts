import type { Header, NewRecord } from "../../engines/contract.ts";

/** A record that is made ahead, and of which only the timestamp changes. */
export interface Template extends NewRecord {
  readonly key: Uint8Array | null;
  readonly value: Uint8Array | null;
  /** Never empty. */
  readonly headers?: readonly Header[];
  /** How far its timestamp is behind the logical clock. */
  readonly delayMs: number;
}

/** Stamps records. Within a partition it never goes back. */
export interface LogicalClock {
  at(partition: number, offset: number): number;
  /** No offset below this has a time at or after `timestamp`. It need not look past `end`. */
  earliestFor(partition: number, timestamp: number, end: number): number;
}

/** Templates that a partition's records go round and round. */
export class Ring {
  readonly templates: readonly Template[];
  readonly #bytesBefore: Float64Array;

  constructor(templates: readonly Template[]) {
    this.templates = templates;
    this.#bytesBefore = new Float64Array(templates.length + 1);
    templates.forEach((template, slot) => {
      this.#bytesBefore[slot + 1] = this.#bytesBefore[slot]! + recordBytes(template);
    });
  }

  /** The bytes of `count` records, beginning at a slot. */
  bytesFrom(first: number, count: number): number {
    const slots = this.templates.length;
    const last = first + count;
    const ringBytes = Math.floor(last / slots) * this.#bytesBefore[slots]!;
    return ringBytes + this.#bytesBefore[last % slots]! - this.#bytesBefore[first]!;
  }
}

/** Key, value and header bytes, as a read's limit counts them. A template's header names are ASCII. */
export function recordBytes({ key, value, headers }: NewRecord): number {
  let bytes = (key?.length ?? 0) + (value?.length ?? 0);
  if (headers === undefined) return bytes;
  for (const header of headers) bytes += header.key.length + (header.value?.length ?? 0);
  return bytes;
}
