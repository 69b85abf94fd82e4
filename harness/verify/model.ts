import type { NewRecord, Partition, ReadLimit } from "../../engines/contract.ts";
import { DEFAULT_READ_BYTES } from "../../engines/shared/store/arguments.ts";
import { assertFetchesAll } from "./encoded.ts";
import { assertHolds, assertOffsetForTime, type PartitionSpec, payloadBytes } from "./records.ts";

/** The contract as an array: too plain to be wrong, and so the judge of every engine. */
export class PartitionModel {
  readonly spec: PartitionSpec;
  startOffset: number;
  /** All from `firstOffset` on, deleted or not, since a crash may undo a deletion. */
  #records: NewRecord[] = [];

  constructor(spec: PartitionSpec) {
    this.spec = spec;
    this.startOffset = spec.firstOffset;
  }

  get endOffset(): number {
    return this.spec.firstOffset + this.#records.length;
  }

  append(records: readonly NewRecord[]): void {
    this.#records.push(...records);
  }

  deleteBefore(offset: number): void {
    this.startOffset = Math.max(this.startOffset, offset);
  }

  between(from: number, to: number): NewRecord[] {
    return this.#records.slice(from - this.spec.firstOffset, to - this.spec.firstOffset);
  }

  retained(): NewRecord[] {
    return this.between(this.startOffset, this.endOffset);
  }

  read(offset: number, limit: ReadLimit = {}): NewRecord[] {
    const { maxRecords = Infinity, maxBytes = DEFAULT_READ_BYTES } = limit;
    const run: NewRecord[] = [];
    let bytes = 0;
    for (const record of this.between(offset, offset + maxRecords)) {
      bytes += payloadBytes(record);
      if (bytes > maxBytes && run.length > 0) break;
      run.push(record);
    }
    return run;
  }

  offsetForTime(timestamp: number): number | null {
    const index = this.retained().findIndex((record) => record.timestamp >= timestamp);
    return index === -1 ? null : this.startOffset + index;
  }

  /** A copy with other bounds, as a recovery may leave them. */
  within(startOffset: number, endOffset: number): PartitionModel {
    const copy = new PartitionModel(this.spec);
    copy.startOffset = startOffset;
    copy.#records = this.between(this.spec.firstOffset, endOffset);
    return copy;
  }

  /** Compares the bounds, every record by each way of reading, and time lookups at about `timeProbes` of the records. */
  async assertMatches(partition: Partition, timeProbes = 4): Promise<void> {
    const records = this.retained();
    await assertHolds(partition, this.startOffset, records);
    if (partition.fetch) await assertFetchesAll(partition, this.startOffset, records);
    const latest = records.reduce((highest, record) => Math.max(highest, record.timestamp), 0);
    const targets = [0, latest, latest + 1];
    const stride = Math.max(1, Math.ceil(records.length / timeProbes));
    for (let index = records.length - 1; index >= 0; index -= stride) {
      targets.push(records[index]!.timestamp);
    }
    for (const target of targets) {
      await assertOffsetForTime(partition, target, this.offsetForTime(target));
    }
  }
}
