// One broker's copy of one partition, in its engine.
//
// The contract cannot cut a log's tail off, and a replica that diverged must. So the log is a chain
// of the engine's partitions: a cut begins a new piece at that offset, which hides whatever the
// earlier pieces hold from there on. Nothing is copied, and the hidden records keep their space.

import type { Engine, NewRecord, Partition, StoredRecord } from "../../../../engines/contract.ts";
import { type Stamp, stampOf } from "./world.ts";

const BEFORE_ALL: Stamp = { sequence: -1, epoch: -1 };

/** Where the records of an epoch end. */
export interface EpochEnd {
  epoch: number;
  endOffset: number;
}

/** Takes one of our engines, which never answer with a promise. */
export class ReplicaLog {
  /** Of the last record. */
  last: Stamp;
  readonly #engine: Engine;
  readonly #name: string;
  readonly #pieces: Partition[];

  /** `pieces` is how many the engine has under this name. */
  constructor(engine: Engine, name: string, pieces: number) {
    this.#engine = engine;
    this.#name = name;
    this.#pieces = Array.from(
      { length: Math.max(1, pieces) },
      (_, index) => engine.partition(name, index) as Partition,
    );
    this.last = this.#stampBefore(this.endOffset);
  }

  get endOffset(): number {
    return this.#pieces.at(-1)!.endOffset;
  }

  append(records: readonly NewRecord[]): void {
    void this.#pieces.at(-1)!.append(records);
    this.last = stampOf(records.at(-1)!);
  }

  /** Stops early where a piece ends. */
  read(offset: number, maxRecords: number): readonly StoredRecord[] {
    const index = this.#pieces.findLastIndex(({ startOffset }) => startOffset <= offset);
    const shown = this.#pieces.slice(index + 1).map(({ startOffset }) => startOffset - offset);
    const limit = { maxRecords: Math.min(maxRecords, ...shown) };
    return this.#pieces[index]!.read(offset, limit) as readonly StoredRecord[];
  }

  truncateFrom(startOffset: number): void {
    // A power cut must never keep the new piece and take records from before it.
    void this.#engine.sync();
    const index = this.#pieces.length;
    this.#pieces.push(this.#engine.partition(this.#name, index, { startOffset }) as Partition);
    void this.#engine.sync();
    this.last = this.#stampBefore(startOffset);
  }

  /** Of the latest epoch up to this one that the log has. Epochs never fall, so it can bisect. */
  endOf(epoch: number): EpochEnd {
    if (this.last.epoch <= epoch) return { epoch: this.last.epoch, endOffset: this.endOffset };
    let [low, high] = [0, this.endOffset - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#stampBefore(middle).epoch <= epoch) low = middle;
      else high = middle - 1;
    }
    return { epoch: this.#stampBefore(low).epoch, endOffset: low };
  }

  #stampBefore(offset: number): Stamp {
    return offset === 0 ? BEFORE_ALL : stampOf(this.read(offset - 1, 1)[0]!);
  }
}
