import assert from "node:assert/strict";
import type { Engine, NewRecord, Partition } from "../../../engines/contract.ts";
import { appendAs, batchesOf, type Encoding } from "../encoded.ts";
import { PartitionModel } from "../model.ts";
import type { PartitionSpec } from "../records.ts";

/** If a synced partition were lost and made anew, this shift of its start would give it away. */
const TELLTALE = 1_000_000;

type Batches = readonly (readonly NewRecord[])[];

/** What one partition has been asked and has promised, and so what a recovery may leave of it. */
export class Ledger {
  /** All that was acknowledged. */
  model: PartitionModel;
  #batchEnds: number[];
  /** What may follow the model's end: the first batches of each append that failed or has not returned. */
  #doubtful: Batches[] = [];
  #requestedStart: number;
  #syncedStart: number;
  #syncedEnd: number;
  /** The acknowledged end until the power is cut, and then the synced end. */
  #promisedEnd: number;
  /** From a crash until a recovery has been judged, nobody knows what the store holds. */
  #isAwaitingRecovery = false;
  #existence: "doubtful" | "acknowledged" | "synced" = "doubtful";

  constructor(spec: PartitionSpec) {
    this.model = new PartitionModel(spec);
    this.#batchEnds = [spec.firstOffset];
    this.#requestedStart = spec.firstOffset;
    this.#syncedStart = spec.firstOffset;
    this.#syncedEnd = spec.firstOffset;
    this.#promisedEnd = spec.firstOffset;
  }

  async partitionIn(engine: Engine): Promise<Partition> {
    const { topic, index, firstOffset } = this.model.spec;
    const startOffset = this.#existence === "synced" ? firstOffset + TELLTALE : firstOffset;
    const partition = await engine.partition(topic, index, { startOffset });
    if (partition.startOffset === firstOffset + TELLTALE) assert.fail("a synced partition is gone");
    if (this.#existence === "doubtful") this.#existence = "acknowledged";
    return partition;
  }

  async append(
    partition: Partition,
    records: readonly NewRecord[],
    encoding?: Encoding,
  ): Promise<void> {
    const batches = batchesOf(records, encoding);
    const { endOffset } = this.model;
    this.noteAppend(batches, false);
    try {
      assert.equal(
        await appendAs(partition, records, encoding),
        endOffset,
        "append's offset is wrong",
      );
    } catch (error) {
      // The disk may have failed after the first of two batches.
      if (batches.length > 1 && partition.endOffset === endOffset + batches[0]!.length) {
        this.noteAppend(batches.slice(0, 1), true);
        this.noteAppend(batches.slice(1), false);
      }
      throw error;
    }
    this.noteAppend(batches, true);
  }

  async deleteBefore(engine: Engine, offset: number): Promise<void> {
    const partition = await this.partitionIn(engine);
    this.noteDeletion(offset, false);
    await partition.deleteBefore(offset);
    this.noteDeletion(offset, true);
  }

  noteAppend(batches: Batches, isAcknowledged: boolean): void {
    if (!isAcknowledged) {
      this.#doubtful.push(...batches.map((_, last) => batches.slice(0, last + 1)));
      return;
    }
    this.#doubtful = [];
    for (const records of batches) {
      this.model.append(records);
      this.#batchEnds.push(this.model.endOffset);
    }
    this.#promisedEnd = this.model.endOffset;
  }

  noteDeletion(offset: number, isAcknowledged: boolean): void {
    this.#requestedStart = Math.max(this.#requestedStart, offset);
    if (isAcknowledged) this.model.deleteBefore(offset);
  }

  markSynced(): void {
    if (this.#isAwaitingRecovery) return;
    this.#syncedStart = this.model.startOffset;
    this.#syncedEnd = this.model.endOffset;
    if (this.#existence === "acknowledged") this.#existence = "synced";
  }

  afterCrash(isPowerCut: boolean): Ledger {
    const copy = new Ledger(this.model.spec);
    copy.model = this.model.within(this.model.startOffset, this.model.endOffset);
    copy.#batchEnds = this.#batchEnds.slice();
    copy.#doubtful = this.#doubtful.slice();
    copy.#requestedStart = this.#requestedStart;
    copy.#syncedStart = this.#syncedStart;
    copy.#syncedEnd = this.#syncedEnd;
    copy.#promisedEnd = isPowerCut ? this.#syncedEnd : this.#promisedEnd;
    copy.#existence = this.#existence === "synced" ? "synced" : "doubtful";
    copy.#isAwaitingRecovery = true;
    return copy;
  }

  /** Compares an engine that is still running, perhaps after a failure, with what it acknowledged. */
  async checkLive(engine: Engine): Promise<void> {
    const partition = await this.partitionIn(engine);
    assertBetween("start", this.model.startOffset, partition.startOffset, this.#requestedStart);
    await this.model.within(partition.startOffset, this.model.endOffset).assertMatches(partition);
  }

  /**
   * Holds a recovered engine to the promises, and goes on from what it kept. Returns the first
   * batch that was lost.
   */
  async checkRecovered(
    engine: Engine,
    syncsWhatItAdopts: boolean,
  ): Promise<readonly NewRecord[] | undefined> {
    const partition = await this.partitionIn(engine);
    const { startOffset, endOffset } = partition;
    const acknowledgedEnd = this.model.endOffset;
    const longestDoubtful = Math.max(0, ...this.#doubtful.map((batches) => batches.flat().length));
    assertBetween("end", this.#promisedEnd, endOffset, acknowledgedEnd + longestDoubtful);
    assertBetween(
      "start",
      this.#syncedStart,
      startOffset,
      Math.min(this.#requestedStart, endOffset),
    );

    const recovered = this.model.within(startOffset, endOffset);
    const adopted = this.#doubtful.find(
      (batches) => acknowledgedEnd + batches.flat().length === endOffset,
    );
    for (const records of adopted ?? []) {
      recovered.append(records);
      this.#batchEnds.push(recovered.endOffset);
    }
    assert.ok(
      adopted !== undefined || this.#batchEnds.includes(endOffset) || startOffset === endOffset,
      `the end offset ${endOffset} lies inside a batch`,
    );
    await recovered.assertMatches(partition);

    const lost = adopted === undefined ? this.#batchFrom(endOffset) : undefined;
    this.model = recovered;
    this.#batchEnds = [...this.#batchEnds.filter((end) => end < endOffset), endOffset];
    this.#doubtful = [];
    this.#requestedStart = startOffset;
    if (syncsWhatItAdopts) {
      this.#syncedStart = startOffset;
      this.#syncedEnd = endOffset;
    }
    this.#promisedEnd = endOffset;
    this.#isAwaitingRecovery = false;
    return lost;
  }

  #batchFrom(offset: number): readonly NewRecord[] | undefined {
    const batchEnd = this.#batchEnds.find((end) => end > offset);
    return batchEnd === undefined ? this.#doubtful[0]?.[0] : this.model.between(offset, batchEnd);
  }
}

function assertBetween(name: string, lowest: number, offset: number, highest: number): void {
  if (lowest <= offset && offset <= highest) return;
  assert.fail(`the ${name} offset is ${offset}, and must be from ${lowest} to ${highest}`);
}
