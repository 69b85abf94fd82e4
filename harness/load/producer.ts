import type { NewRecord } from "../../engines/contract.ts";
import { type BatchOrder, EvenBatches } from "../../workloads/operations/batch-order.ts";
import { phaseStream, Random } from "../../workloads/random.ts";
import { RecordedBatches } from "../../workloads/traffic/recorded-batches.ts";
import {
  batchesPerSync,
  type Produce,
  syncNeedOf,
  type SyncPolicy,
} from "../../workloads/workload.ts";
import { sentBefore, WrongAnswer } from "./answers.ts";
import { type Call, type Client, isSyncDue, type LoadContext } from "./client.ts";
import { decodeBatch } from "./encoded-batches.ts";
import type { Groups } from "./groups.ts";
import { Pace } from "./pace.ts";
import { OPERATION_CODES } from "./recorder.ts";
import type { TrackedPartition } from "./tracked-log.ts";

/** Producers that are behind yield after about one fetch's worth, so that consumers keep a share. */
const TURN_BYTES = 2 ** 20;

/** As many as Kafka's producer allows by default: `max.in.flight.requests.per.connection`. */
const PIPELINED_APPENDS = 5;

/**
 * The appends that one producer keeps in flight, flat out. Clients of servers pipeline theirs, unless every
 * batch is to be synced before the next is sent. A caller of a library waits for each.
 */
export function appendsPerProducer(isServer: boolean, sync: SyncPolicy): number {
  return isServer && sync.kind !== "batch" ? PIPELINED_APPENDS : 1;
}

/** One append, from when it is prepared until it is acknowledged. */
interface Batch {
  readonly partition: TrackedPartition;
  readonly offset: number;
  readonly count: number;
  readonly dueAt: number;
  startedAt: number;
}

/**
 * All the producers of a phase, and the syncs that their policy asks for. Flat out, each sends its next
 * batch when it has an answer. At a rate, a batch is sent when it is due, whatever is in flight.
 *
 * Producers that wait for a sync share one (group commit). On an engine that takes one call at a time,
 * each producer that has a batch appends it, and the sync comes when none is left that could.
 */
export class Producer implements Client {
  readonly pace: Pace;
  isOutOfRoom = false;
  readonly #context: LoadContext;
  readonly #consumers: Groups | null;
  readonly #order: BatchOrder;
  /** The most calls in flight, flat out. */
  readonly #window: number;
  /** A server is set up for the whole workload, and then acknowledges only after a sync of its own. */
  readonly #serverSyncs: boolean;
  /** How many appends a sync is put off for. Where calls overlap, they gather during the one before. */
  readonly #groupBatches: number;
  #inFlight = 0;
  #turnStartedAt = 0;
  #turnBytes = 0;
  #turnBatches = 0;
  #isSyncNext = false;
  /** Appended, and to be acknowledged by the next sync. */
  #awaitingSync: Batch[] = [];
  #unsyncedRecords = 0;
  #syncedAt = 0;
  /** By partition and offset, the sizes of batches that were acknowledged before an earlier one. */
  readonly #early = new Map<string, number>();

  constructor(context: LoadContext, produce: Produce, consumers: Groups | null) {
    if (produce.rate === "search") throw new Error("a search runs as steps at fixed rates");
    const { log, phase, phaseNumber, server, maxInFlight } = context;
    const random = new Random(log.seed, phaseStream("partitions", phaseNumber));
    this.#order =
      log.timetable === null
        ? new EvenBatches(log.workload, produce, random)
        : new RecordedBatches(log.timetable, log.appendedRecords);
    this.pace = new Pace(produce.rate, produce.records, phase.durationMs, this.#order.rhythm);
    this.#context = context;
    this.#consumers = consumers;
    this.#serverSyncs = server !== null && syncNeedOf(log.workload) === "every-batch";
    const producers = log.workload.topics * produce.producers;
    const appends = producers * appendsPerProducer(server !== null, phase.sync);
    this.#window = Math.min(appends, maxInFlight);
    this.#groupBatches = maxInFlight === 1 ? batchesPerSync(log.workload, produce) : 1;
  }

  beginTurn(now: number): void {
    this.#turnStartedAt = now;
    this.#turnBytes = 0;
    this.#turnBatches = 0;
  }

  prepare(now: number): Call | null {
    if (this.#isSyncNext) return this.#sync();
    if (this.#awaitingSync.length > 0) return this.#appendDueBy(now, now) ?? this.#sync();
    return this.#isTurnOver ? null : this.#appendDueBy(this.#turnStartedAt, now);
  }

  /** A batch that is appended but not yet acknowledged is finished even past a deadline. */
  get isMidBatch(): boolean {
    return this.#isSyncNext || this.#awaitingSync.length > 0;
  }

  nextDueAt(): number {
    if (this.#isSyncNext) return 0;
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

  get #isTurnOver(): boolean {
    if (this.pace.isFixedRate) return this.#turnBytes >= TURN_BYTES;
    return Math.max(this.#turnBatches, this.#inFlight) >= this.#window;
  }

  #appendDueBy(timeMs: number, now: number): Call | null {
    if (this.isOutOfRoom) return null;
    const count = Math.min(this.#order.recordsIn(1), this.pace.remaining(now));
    const dueAt = this.pace.dueAt(count);
    if (count === 0 || dueAt > timeMs) return null;
    const { log, hasRoom } = this.#context;
    if (!hasRoom(log.liveRecords, log.liveBytes)) {
      this.isOutOfRoom = true;
      return null;
    }
    return this.#append(log.partitions[this.#order.take(count)]!, count, dueAt);
  }

  #append(partition: TrackedPartition, count: number, dueAt: number): Call {
    const { log, recorder } = this.#context;
    const { number } = partition;
    const offset = sentBefore(partition);
    const start = log.workload.encoded
      ? this.#sendEncoded(partition, offset, count)
      : this.#sendRecords(partition, offset, count);
    const batch: Batch = { partition, offset, count, dueAt, startedAt: 0 };
    partition.pendingRecords += count;
    this.pace.begin(count);
    this.#inFlight++;
    this.#turnBatches++;
    if (this.pace.isFixedRate) {
      // Empty records count a byte, so that every turn ends.
      this.#turnBytes += Math.max(log.source.bytesBetween(number, offset, offset + count), count);
    }
    this.#consumers?.noteSent(partition, count, this.pace.isFixedRate ? dueAt : recorder.now());
    return {
      dueAt,
      start,
      finish: (answer, startedAt, endedAt) => this.#finishAppend(batch, answer, startedAt, endedAt),
    };
  }

  #sendRecords({ number, handle }: TrackedPartition, offset: number, count: number): Call["start"] {
    const { log, maxInFlight } = this.#context;
    const reused = log.source.batchAt(number, offset, count);
    // The source stamps the same objects again for the next batch. Their bytes never change.
    const records = maxInFlight === 1 ? reused : reused.map(copyOf);
    return () => handle.append(records);
  }

  #sendEncoded({ number, handle }: TrackedPartition, offset: number, count: number): Call["start"] {
    const { log, recorder, maxInFlight } = this.#context;
    const reused =
      log.batches.reuse(number, offset, count) ??
      recorder.aside(() => log.batches.encode(number, offset, count));
    const bytes = maxInFlight === 1 ? reused : reused.slice();
    if (handle.appendEncoded === undefined) return () => handle.append(decodeBatch(bytes));
    return () => handle.appendEncoded!(bytes);
  }

  #finishAppend(batch: Batch, answer: unknown, startedAt: number, endedAt: number): void {
    if (answer !== batch.offset) {
      throw new WrongAnswer(batch.partition, `append gave ${String(answer)}, not ${batch.offset}`);
    }
    const { sync } = this.#context.phase;
    this.#inFlight--;
    batch.startedAt = startedAt;
    if (sync.kind === "batch" && this.#serverSyncs) return this.#acknowledge(batch, endedAt);
    this.#unsyncedRecords += batch.count;
    if (sync.kind === "batch") {
      this.#isSyncNext = this.#awaitingSync.push(batch) >= this.#groupBatches;
      return;
    }
    this.#isSyncNext ||= isSyncDue(sync, this.#unsyncedRecords, endedAt - this.#syncedAt);
    this.#acknowledge(batch, endedAt);
  }

  /** It covers the appends that have returned by now, and their producers wait for it. */
  #sync(): Call {
    const { broker, engine, recorder } = this.#context;
    const batches = this.#awaitingSync;
    const waitingProducers = Math.max(1, batches.length);
    this.#awaitingSync = [];
    this.#isSyncNext = false;
    this.#unsyncedRecords = 0;
    // The next interval begins when this sync ends.
    this.#syncedAt = Infinity;
    this.#inFlight += waitingProducers;
    return {
      start: () => (broker?.records ?? engine).sync(),
      finish: (_answer, startedAt, endedAt) => {
        recorder.add(OPERATION_CODES.sync, Number.NaN, startedAt, endedAt, 1);
        this.#inFlight -= waitingProducers;
        this.#syncedAt = endedAt;
        for (const batch of batches) this.#acknowledge(batch, endedAt);
      },
    };
  }

  #acknowledge({ partition, offset, count, dueAt, startedAt }: Batch, endedAt: number): void {
    this.pace.noteEnd(dueAt, endedAt);
    this.#context.recorder.add(OPERATION_CODES.append, dueAt, startedAt, endedAt, count);
    if (offset === partition.endOffset) this.#moveEnd(partition, count);
    else this.#early.set(`${partition.number}/${offset}`, count);
  }

  /** Over the batch at the end, and over those after it that were acknowledged earlier. */
  #moveEnd(partition: TrackedPartition, firstCount: number): void {
    let count = firstCount;
    while (this.#early.size > 0) {
      const key = `${partition.number}/${partition.endOffset + count}`;
      if (!this.#early.has(key)) break;
      count += this.#early.get(key)!;
      this.#early.delete(key);
    }
    partition.pendingRecords -= count;
    this.#context.log.noteAppend(partition, count);
    this.#consumers?.noteAcknowledged(partition, count);
  }
}

function copyOf({ timestamp, key, value, headers }: NewRecord): NewRecord {
  return headers === undefined ? { timestamp, key, value } : { timestamp, key, value, headers };
}
