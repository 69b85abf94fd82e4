import { retentionGoal } from "../../workloads/operations/record-source.ts";
import type { Retention } from "../../workloads/workload.ts";
import { checkOffsets } from "./answers.ts";
import type { Call, Client, LoadContext } from "./client.ts";
import type { Pace } from "./pace.ts";
import { OPERATION_CODES } from "./recorder.ts";
import type { TrackedPartition } from "./tracked-log.ts";

/**
 * Makes passes over the partitions, one call at a time, moving each start offset to where the retention
 * rule puts it.
 */
export class RetentionClient implements Client {
  readonly #context: LoadContext;
  readonly #settings: Retention;
  readonly #producerPace: Pace | null;
  #stepsLeft: number;
  #producedAtLastPass = 0;
  /** The share of the way to the goal that this pass goes. */
  #share = 1;
  #partitionNumber = Infinity;
  #isInFlight = false;

  constructor(context: LoadContext, settings: Retention, producerPace: Pace | null) {
    this.#context = context;
    this.#settings = settings;
    this.#producerPace = producerPace;
    this.#stepsLeft = producerPace === null ? settings.steps : 0;
  }

  get isCutShort(): boolean {
    return this.#stepsLeft > 0;
  }

  beginTurn(): void {
    if (this.#isMidPass) return;
    const produced = this.#producerPace?.done ?? 0;
    if (this.#stepsLeft > 0) {
      this.#share = 1 / this.#stepsLeft--;
      this.#partitionNumber = 0;
    } else if (produced - this.#producedAtLastPass >= this.#settings.everyRecords) {
      this.#producedAtLastPass = produced;
      this.#partitionNumber = 0;
    }
  }

  prepare(): Call | null {
    const { source, partitions } = this.#context.log;
    while (!this.#isInFlight && this.#partitionNumber < partitions.length) {
      const partition = partitions[this.#partitionNumber++]!;
      const { number, startOffset, endOffset } = partition;
      const goal = retentionGoal(this.#settings, source, number, startOffset, endOffset);
      const records = Math.ceil((goal - startOffset) * this.#share);
      if (records > 0) return this.#delete(partition, records);
    }
    return null;
  }

  nextDueAt(): number {
    return !this.#isInFlight && (this.#stepsLeft > 0 || this.#isMidPass) ? 0 : Infinity;
  }

  get #isMidPass(): boolean {
    return this.#isInFlight || this.#partitionNumber < this.#context.log.partitions.length;
  }

  #delete(partition: TrackedPartition, records: number): Call {
    const { log, recorder } = this.#context;
    const startOffset = partition.startOffset + records;
    log.noteDeletion(partition, startOffset);
    this.#isInFlight = true;
    return {
      start: () => partition.handle.deleteBefore(startOffset),
      finish: (_answer, startedAt, endedAt) => {
        this.#isInFlight = false;
        partition.deletedBefore = startOffset;
        checkOffsets(partition);
        recorder.add(OPERATION_CODES.retention, Number.NaN, startedAt, endedAt, records);
      },
    };
  }
}
