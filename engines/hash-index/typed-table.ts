// A hash table with open addressing and linear probing, in one typed array. A slot is four words:
//
//   first offset's low 32 bits | its high 21 bits, then the row count less 1 | position | length
//
// No block is empty, so a length of 0 marks a free slot. The garbage collector never looks inside.

import { EngineError } from "../errors.ts";
import { MAX_BLOCK_ROWS } from "./block.ts";
import { keyOf, type Entry, OffsetTable } from "./offset-table.ts";

export const SLOT_WORDS = 4;
const HIGH = 1;
const POSITION = 2;
const LENGTH = 3;
const COUNT_BITS = Math.log2(MAX_BLOCK_ROWS);

/** This many consecutive keys hash as one, so that a batch misses the processor's cache less. */
const GROUP_BITS = 3;
const GROUP_SLOTS = 2 ** GROUP_BITS;

const MIN_SLOTS = 2 * GROUP_SLOTS;
/** Word indexes must stay within a signed 32-bit integer. */
const MAX_SLOTS = 2 ** 29;
const MAX_LOAD = 0.75;
/** Low enough that a table which has just shrunk is far from growing, and the reverse. */
const MIN_LOAD = 0.2;

/** 2^32 divided by the golden ratio: its multiples spread consecutive keys evenly. */
const FIBONACCI = 0x9e3779b9 | 0;

export class TypedTable extends OffsetTable {
  #words = new Uint32Array(MIN_SLOTS * SLOT_WORDS);
  #shift = shiftFor(MIN_SLOTS);
  #count = 0;
  readonly #found: Entry = { firstOffset: 0, rowCount: 0, position: 0, sizeBytes: 0 };

  get count(): number {
    return this.#count;
  }

  get memoryBytes(): number {
    return this.#words.byteLength;
  }

  get slotCount(): number {
    return this.#words.length / SLOT_WORDS;
  }

  reserve(addedCount: number): void {
    const count = this.#count + addedCount;
    if (count > MAX_LOAD * this.slotCount) this.#resize(count);
  }

  insert(firstOffset: number, rowCount: number, position: number, sizeBytes: number): void {
    const words = this.#words;
    const at = this.#freeSlotFor(keyOf(firstOffset, rowCount));
    words[at] = firstOffset;
    words[at + HIGH] = (Math.floor(firstOffset / 2 ** 32) << COUNT_BITS) | (rowCount - 1);
    words[at + POSITION] = position;
    words[at + LENGTH] = sizeBytes;
    this.#count++;
  }

  override dropBetween(oldStartOffset: number, newStartOffset: number): void {
    super.dropBetween(oldStartOffset, newStartOffset);
    if (this.#count < MIN_LOAD * this.slotCount) this.#resize(1.5 * this.#count);
  }

  protected probe(key: number, offset: number): Entry | null {
    return this.entryAt(this.slotOf(key, offset));
  }

  /** Moves later entries back into the hole, so that no tombstone is left to lengthen probes. */
  protected remove(key: number): void {
    const words = this.#words;
    const mask = words.length - 1;
    let hole = this.slotOf(key, key);
    let at = (hole + SLOT_WORDS) & mask;
    for (; words[at + LENGTH] !== 0; at = (at + SLOT_WORDS) & mask) {
      const home = this.homeOf(keyAt(words, at));
      // An entry may not move to before its home.
      if (((at - home) & mask) < ((at - hole) & mask)) continue;
      copySlot(words, at, words, hole);
      hole = at;
    }
    words[hole + LENGTH] = 0;
    this.#count--;
  }

  entryAt(at: number): Entry | null {
    const words = this.#words;
    if (words[at + LENGTH] === 0) return null;
    const found = this.#found;
    found.firstOffset = firstOffsetAt(words, at);
    found.rowCount = rowCountAt(words, at);
    found.position = words[at + POSITION]!;
    found.sizeBytes = words[at + LENGTH]!;
    return found;
  }

  /** Slots are named by the index of their first word. A partition's keys differ in their low bits. */
  homeOf(key: number): number {
    const group = Math.imul(key >>> GROUP_BITS, FIBONACCI) >>> this.#shift;
    return ((group << GROUP_BITS) | (key & (GROUP_SLOTS - 1))) * SLOT_WORDS;
  }

  /** From the key's home, the first slot that holds the offset or is free. */
  slotOf(key: number, offset: number): number {
    const words = this.#words;
    let at = this.homeOf(key);
    while (words[at + LENGTH] !== 0) {
      const distance = offset - firstOffsetAt(words, at);
      if (distance >= 0 && distance < rowCountAt(words, at)) break;
      at = (at + SLOT_WORDS) & (words.length - 1);
    }
    return at;
  }

  #freeSlotFor(key: number): number {
    const words = this.#words;
    let at = this.homeOf(key);
    while (words[at + LENGTH] !== 0) at = (at + SLOT_WORDS) & (words.length - 1);
    return at;
  }

  /** The hash's top bits choose the slot, so both arrays are walked nearly in order. */
  #resize(count: number): void {
    let slotCount = MIN_SLOTS;
    while (count > MAX_LOAD * slotCount) slotCount *= 2;
    const old = this.#words;
    this.#words = allocateSlots(slotCount);
    this.#shift = shiftFor(slotCount);
    for (let at = 0; at < old.length; at += SLOT_WORDS) {
      if (old[at + LENGTH] !== 0) copySlot(old, at, this.#words, this.#freeSlotFor(keyAt(old, at)));
    }
  }
}

/** Leaves as many of a hash's top bits as it takes to choose a group. */
function shiftFor(slotCount: number): number {
  return 32 - Math.log2(slotCount / GROUP_SLOTS);
}

function allocateSlots(slotCount: number): Uint32Array<ArrayBuffer> {
  const problem = `a partition's hash table cannot grow to ${slotCount} slots`;
  if (slotCount > MAX_SLOTS) {
    throw new EngineError("TOO_LARGE", `${problem}; the limit is ${MAX_SLOTS}`);
  }
  try {
    return new Uint32Array(slotCount * SLOT_WORDS);
  } catch (cause) {
    throw new EngineError("TOO_LARGE", `${problem}, for want of memory`, { cause });
  }
}

function firstOffsetAt(words: Uint32Array, at: number): number {
  return (words[at + HIGH]! >>> COUNT_BITS) * 2 ** 32 + words[at]!;
}

function rowCountAt(words: Uint32Array, at: number): number {
  return (words[at + HIGH]! & (MAX_BLOCK_ROWS - 1)) + 1;
}

function keyAt(words: Uint32Array, at: number): number {
  return keyOf(firstOffsetAt(words, at), rowCountAt(words, at));
}

function copySlot(source: Uint32Array, from: number, target: Uint32Array, to: number): void {
  for (let word = 0; word < SLOT_WORDS; word++) target[to + word] = source[from + word]!;
}
