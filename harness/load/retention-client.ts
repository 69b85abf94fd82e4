import { retentionGoal } from "../../workloads/operations/record-source.ts";
import type { Retention } from "../../workloads/workload.ts";
import { checkOffsets } from "./answers.ts";
import type { Client, LoadContext } from "./client.ts";
import type { Pace } from "./pace.ts";
import { OPERATION_CODES } from "./recorder.ts";

/** Makes passes over the partitions, moving each start offset to where the retention rule puts it. */
export class RetentionClient implements Client {
  readonly #context: LoadContext;
  readonly #settings: Retention;
  readonly #producerPace: Pace | null;
  #stepsLeft: number;
  #producedAtLastPass = 0;
  /** The share of the way to the goal that this pass goes. */
  #share = 1;
  #partitionNumber = Infinity;
  #startOffset = 0;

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
    const produced = this.#producerPace?.done ?? 0;
    if (this.#stepsLeft > 0) {
      this.#share = 1 / this.#stepsLeft--;
      this.#partitionNumber = 0;
    } else if (produced - this.#producedAtLastPass >= this.#settings.everyRecords) {
      this.#producedAtLastPass = produced;
      this.#partitionNumber = 0;
    }
  }

  prepare(): boolean {
    const { source, partitions } = this.#context.log;
    for (; this.#partitionNumber < partitions.length; this.#partitionNumber++) {
      const { number, startOffset, endOffset } = partitions[this.#partitionNumber]!;
      const goal = retentionGoal(this.#settings, source, number, startOffset, endOffset);
      this.#startOffset = startOffset + Math.ceil((goal - startOffset) * this.#share);
      if (this.#startOffset > startOffset) return true;
    }
    return false;
  }

  call(): unknown {
    return this.#context.log.partitions[this.#partitionNumber]!.handle.deleteBefore(
      this.#startOffset,
    );
  }

  finish(_answer: unknown, startedAt: number, endedAt: number): void {
    const { log, recorder } = this.#context;
    const partition = log.partitions[this.#partitionNumber++]!;
    const deleted = this.#startOffset - partition.startOffset;
    log.noteDeletion(partition, this.#startOffset);
    checkOffsets(partition);
    recorder.add(OPERATION_CODES.retention, Number.NaN, startedAt, endedAt, deleted);
  }

  nextDueAt(): number {
    return this.#stepsLeft > 0 ? 0 : Infinity;
  }
}
