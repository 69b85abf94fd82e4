import type { NewRecord } from "../../engines/contract.ts";
import { type BatchOrder, EvenBatches } from "../../workloads/operations/batch-order.ts";
import { phaseStream, Random } from "../../workloads/random.ts";
import { RecordedBatches } from "../../workloads/traffic/recorded-batches.ts";
import type { Produce } from "../../workloads/workload.ts";
import { WrongAnswer } from "./answers.ts";
import { type Client, isSyncDue, type LoadContext } from "./client.ts";
import type { Groups } from "./groups.ts";
import { Pace } from "./pace.ts";
import { OPERATION_CODES } from "./recorder.ts";
import type { TrackedPartition } from "./tracked-log.ts";

/** Producers that are behind yield after about one fetch's worth, so that consumers keep a share. */
const TURN_BYTES = 2 ** 20;

/** All the producers of a phase, and the syncs that their policy asks for. */
export class Producer implements Client {
  readonly pace: Pace;
  isOutOfRoom = false;
  readonly #context: LoadContext;
  readonly #consumers: Groups | null;
  readonly #order: BatchOrder;
  #turnStartedAt = 0;
  #turnBytes = 0;
  #partition: TrackedPartition;
  #batch: readonly NewRecord[] = [];
  #dueAt = 0;
  #appendStartedAt = 0;
  #isSyncNext = false;
  #unsyncedRecords = 0;
  #syncedAt = 0;

  constructor(context: LoadContext, produce: Produce, consumers: Groups | null) {
    if (produce.rate === "search") throw new Error("a search runs as steps at fixed rates");
    const { log, phase, phaseNumber } = context;
    const random = new Random(log.seed, phaseStream("partitions", phaseNumber));
    this.#order =
      log.timetable === null
        ? new EvenBatches(log.workload, produce, random)
        : new RecordedBatches(log.timetable, log.appendedRecords);
    this.pace = new Pace(produce.rate, produce.records, phase.durationMs, this.#order.rhythm);
    this.#context = context;
    this.#consumers = consumers;
    this.#partition = log.partitions[0]!;
  }

  beginTurn(now: number): void {
    this.#turnStartedAt = now;
    this.#turnBytes = 0;
  }

  prepare(now: number): boolean {
    if (this.#isSyncNext) return true;
    if (this.#turnBytes >= TURN_BYTES || this.isOutOfRoom) return false;
    const count = Math.min(this.#order.recordsIn(1), this.pace.remaining(now));
    this.#dueAt = this.pace.dueAt(count);
    if (count === 0 || this.#dueAt > this.#turnStartedAt) return false;
    const { log, hasRoom } = this.#context;
    if (!hasRoom(log.liveRecords, log.liveBytes)) {
      this.isOutOfRoom = true;
      return false;
    }
    this.#partition = log.partitions[this.#order.take(count)]!;
    this.#batch = log.source.batchAt(this.#partition.number, this.#partition.endOffset, count);
    return true;
  }

  call(): unknown {
    if (!this.#isSyncNext) return this.#partition.handle.append(this.#batch);
    const { broker, engine } = this.#context;
    return (broker?.records ?? engine).sync();
  }

  finish(answer: unknown, startedAt: number, endedAt: number): void {
    if (this.#isSyncNext) this.#finishSync(startedAt, endedAt);
    else this.#finishAppend(answer, startedAt, endedAt);
  }

  /** A batch that is appended but not yet acknowledged is finished even past a deadline. */
  get isMidBatch(): boolean {
    return this.#isSyncNext;
  }

  nextDueAt(): number {
    return this.isOutOfRoom ? Infinity : this.pace.nextDueAt(this.#order.recordsIn(1));
  }

  abandon(now: number): void {
    if (this.isOutOfRoom) return;
    const recordsIn = (batches: number) => this.#order.recordsIn(batches);
    this.pace.abandon(now, recordsIn, (waitedMs, batches) => {
      this.#context.recorder.addMissed("append", waitedMs, batches);
      this.#consumers?.noteMissedBatches(waitedMs, batches);
    });
  }

  #finishAppend(answer: unknown, startedAt: number, endedAt: number): void {
    const { endOffset } = this.#partition;
    if (answer !== endOffset) {
      throw new WrongAnswer(this.#partition, `append gave ${String(answer)}, not ${endOffset}`);
    }
    const { sync } = this.#context.phase;
    this.#appendStartedAt = startedAt;
    this.#unsyncedRecords += this.#batch.length;
    this.#isSyncNext = isSyncDue(sync, this.#unsyncedRecords, endedAt - this.#syncedAt);
    if (sync.kind !== "batch") this.#acknowledge(endedAt);
  }

  #finishSync(startedAt: number, endedAt: number): void {
    this.#context.recorder.add(OPERATION_CODES.sync, Number.NaN, startedAt, endedAt, 1);
    this.#isSyncNext = false;
    this.#unsyncedRecords = 0;
    this.#syncedAt = endedAt;
    if (this.#context.phase.sync.kind === "batch") this.#acknowledge(endedAt);
  }

  #acknowledge(endedAt: number): void {
    const { log, recorder } = this.#context;
    const count = this.#batch.length;
    const bytes = log.noteAppend(this.#partition, count);
    // Flat out a turn is one batch. Empty records count a byte, so that every turn ends.
    this.#turnBytes += this.pace.isFixedRate ? Math.max(bytes, count) : TURN_BYTES;
    this.pace.advance(count, endedAt);
    recorder.add(OPERATION_CODES.append, this.#dueAt, this.#appendStartedAt, endedAt, count);
    const dueAt = this.pace.isFixedRate ? this.#dueAt : this.#appendStartedAt;
    this.#consumers?.noteAppend(this.#partition, count, dueAt);
  }
}
