// What the B+tree and the LSM tree both are, and the batch of changes that they take.

import type { EngineStatistics } from "../../contract.ts";
import { EngineError } from "../../errors.ts";
import { compareBytes, ensureRoom } from "../records/bytes.ts";
import { readVarint, varintBytes, writeVarint } from "../records/integers.ts";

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
  /** `get` and `cursor` verify none from now on. What a store copies or changes is still checked. */
  skipChecksums(): void;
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

// Changes to an ordered store, encoded as the write-ahead log wants them so that logging copies
// nothing. Each change is: kind (1 byte) | key length (1 byte) | value length (varint) | key | value

export const PUT = 1;
export const DELETE = 2;
/** The key is where the range starts, and the value is where it ends. */
export const DELETE_RANGE = 3;

/** An entry or a deletion, wherever it is stored. */
export interface Change extends Entry {
  readonly kind: number;
}

/** Left free at the front, for the log's frame header. */
export const BATCH_START = 15;

const MAX_VALUE_BYTES = 2 ** 27;
const MAX_CHANGE_HEADER_BYTES = 6;

export class WriteBatch {
  /** The changes lie in `[BATCH_START, end)`. */
  bytes: Buffer = Buffer.allocUnsafeSlow(4096);
  end = BATCH_START;

  clear(): void {
    this.end = BATCH_START;
  }

  put(key: Uint8Array, value: Uint8Array): void {
    const valueStart = this.#add(PUT, key, value.length);
    this.bytes.set(value, valueStart);
  }

  /** A put whose value the caller then writes into `bytes`, at the position returned. */
  reservePut(key: Uint8Array, valueLength: number): number {
    return this.#add(PUT, key, valueLength);
  }

  delete(key: Uint8Array): void {
    this.#add(DELETE, key, 0);
  }

  /** Does nothing unless `from` sorts before `to`. */
  deleteRange(from: Uint8Array, to: Uint8Array): void {
    checkKey(to);
    if (Buffer.compare(from, to) >= 0) return;
    const valueStart = this.#add(DELETE_RANGE, from, to.length);
    this.bytes.set(to, valueStart);
  }

  /** Adds a change of another batch. */
  copy({ kind, bytes, keyStart, valueStart, valueLength }: ChangeReader): void {
    const at = this.#add(kind, bytes.subarray(keyStart, valueStart), valueLength);
    this.bytes.set(bytes.subarray(valueStart, valueStart + valueLength), at);
  }

  #add(kind: number, key: Uint8Array, valueLength: number): number {
    checkKey(key);
    if (valueLength > MAX_VALUE_BYTES) {
      throw new EngineError("TOO_LARGE", `a value has at most ${MAX_VALUE_BYTES} bytes`);
    }
    const start = this.end;
    const neededBytes = start + MAX_CHANGE_HEADER_BYTES + key.length + valueLength;
    const bytes = ensureRoom(this.bytes, neededBytes, start);
    bytes[start] = kind;
    bytes[start + 1] = key.length;
    const keyStart = writeVarint(bytes, start + 2, valueLength);
    bytes.set(key, keyStart);
    this.bytes = bytes;
    this.end = keyStart + key.length + valueLength;
    return keyStart + key.length;
  }
}

/** Steps through a batch's changes. Key and value both lie in `bytes`. */
export class ChangeReader {
  readonly bytes: Uint8Array;
  kind = 0;
  keyStart = 0;
  keyLength = 0;
  valueStart = BATCH_START;
  valueLength = 0;
  readonly #end: number;

  constructor(batch: WriteBatch) {
    this.bytes = batch.bytes;
    this.#end = batch.end;
  }

  next(): boolean {
    const start = this.valueStart + this.valueLength;
    if (start >= this.#end) return false;
    this.kind = this.bytes[start]!;
    this.keyLength = this.bytes[start + 1]!;
    this.valueLength = readVarint(this.bytes, start + 2);
    this.keyStart = start + 2 + varintBytes(this.valueLength);
    this.valueStart = this.keyStart + this.keyLength;
    return true;
  }
}

/** Whether bytes from a file are changes that `WriteBatch` could have made. */
export function isWellFormed(batch: WriteBatch): boolean {
  const change = new ChangeReader(batch);
  while (change.next()) {
    if (change.kind < PUT || change.kind > DELETE_RANGE || !isKeyLength(change.keyLength)) {
      return false;
    }
    if (change.kind === DELETE_RANGE && !isRange(change)) return false;
  }
  return change.valueStart + change.valueLength === batch.end;
}

function isRange({ bytes, keyStart, keyLength, valueStart, valueLength }: ChangeReader): boolean {
  if (!isKeyLength(valueLength)) return false;
  return compareBytes(bytes, keyStart, keyLength, bytes, valueStart, valueLength) < 0;
}

function isKeyLength(length: number): boolean {
  return length >= 1 && length <= MAX_KEY_BYTES;
}

function checkKey(key: Uint8Array): void {
  if (!isKeyLength(key.length)) {
    throw new EngineError("INVALID", `a key has 1 to ${MAX_KEY_BYTES} bytes, not ${key.length}`);
  }
}
