import type { EngineStatistics } from "../../contract.ts";
import type { WriteBatch } from "./write-batch.ts";

/** Short enough that even the smallest page holds a few keys. */
export const MAX_KEY_BYTES = 64;

/**
 * A general store of byte keys in dictionary order, which knows nothing about logs. The B+tree and
 * the LSM tree implement it. Keys have 1 to `MAX_KEY_BYTES` bytes; a range includes `from` and
 * excludes `to`. No call keeps a reference to its arguments.
 */
export interface OrderedStore {
  /** Applies the changes in order and atomically. They are with the operating system on return. */
  write(batch: WriteBatch): void;
  get(key: Uint8Array): Entry | null;
  /** The entry with the highest key in a range. */
  last(from: Uint8Array, to: Uint8Array): Entry | null;
  /** A cursor that stands before the first entry of a range. */
  cursor(from: Uint8Array, to: Uint8Array): Cursor;
  /** Until this is called, `get` and `cursor` read `WHILE_OPENING`. */
  configureReads(settings: ReadSettings): void;
  /** Does about `budgetBytes` of the deferred work that is due. Returns whether more is due. */
  maintain(budgetBytes: number): boolean;
  sync(): void;
  /** Syncs, and leaves nothing for the next open to replay. */
  shutDown(): void;
  statistics(): EngineStatistics;
  /** Throws `CORRUPT` naming the first invariant that is broken. */
  checkInvariants(): void;
}

/** Ranges in the store's own memory: read them before the next call on the store or the cursor. */
export interface Entry {
  readonly key: Uint8Array;
  readonly keyStart: number;
  readonly keyLength: number;
  readonly value: Uint8Array;
  readonly valueStart: number;
  readonly valueLength: number;
}

/** Any other call on the store ends a cursor's life, so it needs no closing. */
export interface Cursor extends Entry {
  /** Up to here `value` holds the entries that come next, so that one copy can take them all. */
  readonly stretchEnd: number;
  /** Rises whenever the cursor overwrites an array in which an earlier value lay. */
  readonly refills: number;
  /** Moves to the next entry. False at the end of the range. */
  next(): boolean;
}

export interface ReadSettings {
  /** Binds only `get` and `cursor`. What a store copies or changes is always checked. */
  readonly verifyChecksums: boolean;
}

export const WHILE_OPENING: ReadSettings = { verifyChecksums: true };
