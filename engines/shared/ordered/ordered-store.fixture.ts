// A seeded model test of any OrderedStore, with keys and values that look nothing like a log's.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assert, describe, expect, test } from "vitest";
import { Random } from "../../../workloads/random.ts";
import { RealDisk } from "../../disk/real-disk.ts";
import { Store } from "../store/store.ts";
import { type Entry, MAX_KEY_BYTES, type OrderedStore, WriteBatch } from "./ordered-store.ts";

type Open = (store: Store) => OrderedStore;

const LOWEST_KEY = "00";
const HIGHEST_KEY = "ff".repeat(MAX_KEY_BYTES);
/** Few letters make keys collide, and make one key the prefix of another. */
const LETTERS = [0x00, 0x01, 0x7f, 0x80, 0xfe, 0xff];

/** `open` should choose sizes so small that some hundred entries use the whole structure. */
export function describeOrderedStore(name: string, open: Open, { seeds = 4, steps = 500 } = {}) {
  describe(`${name} as an ordered store`, () => {
    test.each(Array.from({ length: seeds }, (_, index) => index + 1))(
      "agrees with a sorted map, seed %i",
      (seed) => {
        const dir = mkdtempSync(join(tmpdir(), "loglab-ordered-"));
        const openStore = () => new Store(new RealDisk(), dir, IDENTITY, () => {});
        const run = new ModelRun(openStore, open, seed);
        try {
          for (let step = 0; step < steps; step++) run.step(step / steps);
          expect(run.stored()).toEqual(run.expected());
          run.deleteEverything();
          expect(run.stored()).toEqual([]);
        } finally {
          run.abandon();
          rmSync(dir, { recursive: true });
        }
      },
    );
  });
}

const IDENTITY = { name: "model", formatVersion: 1 };

/** Keys and values are kept in hexadecimal, which sorts as the bytes do. */
class ModelRun {
  readonly #model = new Map<string, string>();
  readonly #batch = new WriteBatch();
  readonly #openStore: () => Store;
  readonly #open: Open;
  readonly #random: Random;
  #store: Store;
  #tree: OrderedStore;
  #counter = 0;

  constructor(openStore: () => Store, open: Open, seed: number) {
    this.#openStore = openStore;
    this.#open = open;
    this.#random = new Random(seed);
    this.#store = openStore();
    this.#tree = open(this.#store);
  }

  /** The store grows for most of a run and shrinks at its end. */
  step(progress: number) {
    const choice = this.#random.below(100);
    if (choice < 50) this.#write(progress < 0.7 ? 0.85 : 0.3);
    else if (choice < 65) this.#checkGet();
    else if (choice < 77) this.#checkCursor();
    else if (choice < 87) this.#checkLast();
    else if (choice < 93) this.#tree.maintain(1 + this.#random.below(8192));
    else if (choice < 95) this.#tree.sync();
    else if (choice < 98) this.#tree.checkInvariants();
    else this.#reopen(choice === 98);
  }

  stored(from = LOWEST_KEY, to = HIGHEST_KEY) {
    const entries = [];
    const cursor = this.#tree.cursor(bytesOf(from), bytesOf(to));
    while (cursor.next()) entries.push(pairOf(cursor));
    return entries;
  }

  expected(from = LOWEST_KEY, to = HIGHEST_KEY) {
    return [...this.#model]
      .filter(([key]) => key >= from && key < to)
      .sort(([left], [right]) => (left < right ? -1 : 1));
  }

  deleteEverything() {
    this.#batch.clear();
    this.#deleteRange(LOWEST_KEY, HIGHEST_KEY);
    this.#tree.write(this.#batch);
    for (let calls = 0; this.#tree.maintain(4096); calls++) {
      assert.isBelow(calls, 10_000, "calls of maintain that left work due");
    }
    this.#reopen(true);
  }

  abandon() {
    this.#store.abandon();
  }

  #write(putShare: number) {
    this.#batch.clear();
    for (let changes = 1 + this.#random.below(12); changes > 0; changes--) {
      const draw = this.#random.next();
      if (draw < 0.03) this.#putAscending();
      else if (draw < putShare) this.#put(this.#anyKey());
      else if (draw < 0.97) this.#delete(this.#knownKey());
      else this.#deleteRange(...this.#rangeToDelete());
    }
    this.#tree.write(this.#batch);
    // The store may keep no reference to the batch.
    this.#batch.bytes.fill(0xaa);
  }

  #put(key: string) {
    const sizes = [1, 20, 20, 20, 60, 60, 60, 200, 700];
    const limit = this.#random.below(100) === 0 ? 9000 : sizes[this.#random.below(sizes.length)];
    const value = Buffer.alloc(this.#random.below(limit));
    this.#random.fill(value);
    this.#batch.put(bytesOf(key), value);
    this.#model.set(key, value.toString("hex"));
  }

  #putAscending() {
    const prefix = this.#letters(1);
    for (let count = this.#random.below(40); count > 0; count--) {
      this.#put(prefix + (this.#counter++).toString(16).padStart(8, "0"));
    }
  }

  #delete(key: string) {
    this.#batch.delete(bytesOf(key));
    this.#model.delete(key);
  }

  #deleteRange(from: string, to: string) {
    this.#batch.deleteRange(bytesOf(from), bytesOf(to));
    for (const [key] of this.expected(from, to)) this.#model.delete(key);
  }

  #checkGet() {
    for (let count = 0; count < 8; count++) {
      const key = this.#anyKey();
      const entry = this.#tree.get(bytesOf(key));
      const expected = this.#model.has(key) ? [key, this.#model.get(key)] : null;
      assert.deepEqual(entry && pairOf(entry), expected, `get ${key}`);
    }
  }

  #checkCursor() {
    const [from, to] = this.#anyRange();
    assert.deepEqual(this.stored(from, to), this.expected(from, to), `cursor ${from} to ${to}`);
  }

  #checkLast() {
    const [from, to] = this.#anyRange();
    const entry = this.#tree.last(bytesOf(from), bytesOf(to));
    const expected = this.expected(from, to).at(-1) ?? null;
    assert.deepEqual(entry && pairOf(entry), expected, `last ${from} to ${to}`);
  }

  /** Without a shutdown this is a killed process, which loses no write either. */
  #reopen(isClean: boolean) {
    if (isClean) this.#store.close(() => this.#tree.shutDown());
    else this.#store.abandon();
    this.#store = this.#openStore();
    this.#tree = this.#open(this.#store);
    this.#tree.checkInvariants();
    assert.deepEqual(this.stored(), this.expected(), "after reopening");
  }

  /** Mostly narrow, or the store would never grow. */
  #rangeToDelete(): [string, string] {
    if (this.#random.below(12) === 0) return this.#anyRange();
    const keys = [...this.#model.keys()].sort();
    const first = this.#random.below(keys.length);
    return [keys[first] ?? LOWEST_KEY, keys[first + this.#random.below(30)] ?? this.#newKey()];
  }

  /** Now and then it is empty or backwards. */
  #anyRange(): [string, string] {
    const [one, other] = [this.#anyKey(), this.#anyKey()];
    return one < other || this.#random.below(10) === 0 ? [one, other] : [other, one];
  }

  #anyKey() {
    return this.#random.below(4) === 0 ? this.#knownKey() : this.#newKey();
  }

  #knownKey() {
    return [...this.#model.keys()][this.#random.below(this.#model.size)] ?? this.#newKey();
  }

  #newKey() {
    const kind = this.#random.below(10);
    if (kind < 5) return this.#letters(1 + this.#random.below(5));
    // Long keys that differ only at their end make long separators.
    if (kind < 6) return "80".repeat(MAX_KEY_BYTES - 4) + this.#letters(4);
    const key = Buffer.alloc(1 + this.#random.below(kind < 9 ? 12 : MAX_KEY_BYTES));
    this.#random.fill(key);
    return key.toString("hex");
  }

  #letters(count: number) {
    const letters = Array.from(
      { length: count },
      () => LETTERS[this.#random.below(LETTERS.length)],
    );
    return Buffer.from(letters).toString("hex");
  }
}

function bytesOf(hex: string) {
  return Buffer.from(hex, "hex");
}

function pairOf({ key, keyStart, keyLength, value, valueStart, valueLength }: Entry) {
  return [
    Buffer.from(key.subarray(keyStart, keyStart + keyLength)).toString("hex"),
    Buffer.from(value.subarray(valueStart, valueStart + valueLength)).toString("hex"),
  ];
}
