import { type Damage, damageAt } from "../../inspection.ts";
import type { Entry, IndexEntries } from "../../adapters/kafka-files/index-entries.ts";
import { mayBeIndexed } from "../../adapters/kafka-files/kafka-segment.ts";
import type { BatchCursor } from "../batch-cursor.ts";
import { exactMaxTime } from "../foreign-batches.ts";

/** Holds an index's entries against a segment's batches, as these go by in order. */
abstract class IndexCheck {
  /** The first entry that is wrong. */
  damage: Damage | null = null;
  readonly index: IndexEntries;
  #next: number;
  #entry: Entry | null = null;

  constructor(index: IndexEntries, firstEntry = 0) {
    this.index = index;
    this.#next = firstEntry;
  }

  /** Whether the entry is this batch's, a later one's, or no batch's. */
  protected abstract judge(entry: Entry, batch: BatchCursor): "right" | "later" | "wrong";
  protected abstract describe(entry: Entry): string;

  get blamesLast(): boolean {
    return this.damage?.position === (this.index.count - 1) * this.index.entryBytes;
  }

  protected get next(): number {
    return this.#next;
  }

  meet(batch: BatchCursor): void {
    for (; this.damage === null && this.#next < this.index.count; this.#next++) {
      const verdict = this.judge((this.#entry ??= this.index.entryAt(this.#next)), batch);
      if (verdict === "later") return;
      if (verdict === "wrong") this.#blame("does not match the log");
      this.#entry = null;
    }
  }

  /** Call after the last batch. */
  finish(): void {
    if (this.damage === null && this.#next < this.index.count) {
      this.#blame("lies past the end of the log");
    }
  }

  #blame(problem: string): void {
    const { file, entryBytes } = this.index;
    const entry = this.describe(this.index.entryAt(this.#next));
    this.damage = damageAt(file.path, this.#next * entryBytes, `the entry for ${entry} ${problem}`);
  }
}

export class OffsetIndexCheck extends IndexCheck {
  /** One entry may stand for several batches: it has the first's position and the last's offset. */
  #isInGroup = false;

  protected judge([offset, position]: Entry, batch: BatchCursor) {
    const { header } = batch;
    if (!this.#isInGroup && position !== batch.position) {
      return position > batch.position ? "later" : "wrong";
    }
    const isFirst = !this.#isInGroup;
    this.#isInGroup = offset > header.lastOffset;
    if (this.#isInGroup) return "later";
    return offset >= header.baseOffset && mayBeIndexed(header, offset, isFirst) ? "right" : "wrong";
  }

  protected describe([offset, position]: Entry): string {
    return `offset ${offset} at byte ${position}`;
  }
}

export class TimeIndexCheck extends IndexCheck {
  #maxTimestamp: number | bigint = -1;

  override meet(batch: BatchCursor): void {
    const timestamp = exactMaxTime(batch);
    if (timestamp > this.#maxTimestamp) this.#maxTimestamp = timestamp;
    super.meet(batch);
  }

  protected judge([, offset]: Entry, batch: BatchCursor) {
    if (offset > batch.header.lastOffset) return "later";
    const timestamp = this.index.exactTimeAt(this.next);
    // Our own indexes hold no more than can be sought.
    const isCapped = timestamp === Number.MAX_SAFE_INTEGER && this.#maxTimestamp > timestamp;
    const isSetHere =
      offset >= batch.header.baseOffset && exactMaxTime(batch) === this.#maxTimestamp;
    return (timestamp === this.#maxTimestamp || isCapped) && isSetHere ? "right" : "wrong";
  }

  protected describe([, offset]: Entry): string {
    return `time ${this.index.exactTimeAt(this.next)} at offset ${offset}`;
  }
}
