// The records in a store of a given size: how they get there, and how to tell that they still are.

import type { Engine } from "../../../engines/contract.ts";
import type { Workload } from "../../../workloads/workload.ts";
import { checkEveryByte, checkOffsets, checkRun } from "../../load/answers.ts";
import { TrackedLog } from "../../load/tracked-log.ts";
import { describeEnds } from "./opening.ts";

export const BATCH_RECORDS = 100;
const CHECK_LIMIT = { maxRecords: 10_000, maxBytes: 2 ** 20 };

export class Contents {
  readonly #log: TrackedLog;
  /** By partition. */
  readonly #endOffsets: number[];

  constructor(workload: Workload, seed: number, records: number) {
    const { partitions } = workload;
    this.#log = new TrackedLog(workload, seed);
    this.#endOffsets = Array.from({ length: partitions }, (_, number) =>
      Math.ceil((records - number) / partitions),
    );
  }

  /** A batch for each partition in turn, and no sync. */
  async fill(engine: Engine, heartbeat: () => void): Promise<void> {
    const { source, partitions } = this.#log;
    await this.#log.attach(engine, heartbeat);
    for (let offset = 0; offset < this.#endOffsets[0]!; offset += BATCH_RECORDS) {
      for (const { number, handle } of partitions) {
        const count = Math.min(BATCH_RECORDS, this.#endOffsets[number]! - offset);
        if (count > 0) await handle.append(source.batchAt(number, offset, count));
      }
      heartbeat();
    }
  }

  /** Throws `WrongAnswer` unless the engine holds every byte that `fill` appends, and no more. */
  async check(engine: Engine, heartbeat: () => void): Promise<void> {
    const { source, partitions } = this.#log;
    await this.#log.attach(engine, heartbeat);
    for (const partition of partitions) {
      partition.endOffset = this.#endOffsets[partition.number]!;
      checkOffsets(partition);
      for (let offset = 0; offset < partition.endOffset; heartbeat()) {
        const records = await partition.handle.read(offset, CHECK_LIMIT);
        checkRun(source, partition, offset, CHECK_LIMIT, records);
        checkEveryByte(source, partition, records);
        offset += records.length;
      }
    }
  }

  /** What a timed process must find in each partition. */
  ends(): string[] {
    const { source } = this.#log;
    return this.#endOffsets.map((endOffset, number) => {
      const records = [0, endOffset - 1].map((offset) => ({
        offset,
        timestamp: source.timestampAt(number, offset),
        value: source.templateAt(number, offset).value,
      }));
      return describeEnds(0, endOffset, records);
    });
  }
}
