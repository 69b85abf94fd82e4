import { drawPlace, phaseStream, Random } from "../../workloads/random.ts";
import type { Lookups } from "../../workloads/workload.ts";
import { checkTimeLookup } from "./answers.ts";
import type { Call, Client, LoadContext } from "./client.ts";
import { Pace } from "./pace.ts";
import { askFor, checkAnswer } from "./reads.ts";
import { OPERATION_CODES } from "./recorder.ts";
import type { TrackedPartition } from "./tracked-log.ts";

const TURN_LOOKUPS = 100;
const ONE_RECORD = { maxRecords: 1, maxBytes: 2 ** 20 };

/**
 * Looks up single retained records, by offset or by time. Flat out it waits for each answer. At a rate,
 * each lookup is made when it is due, as far as the engine lets calls overlap.
 */
export class LookupClient implements Client {
  readonly pace: Pace;
  readonly #context: LoadContext;
  readonly #settings: Lookups;
  readonly #operation: "offset-lookup" | "time-lookup";
  readonly #code: number;
  readonly #random: Random;
  /** A counted number of lookups keeps step with the producers, if there are any. */
  readonly #leader: Pace | null;
  /** Lookups at a rate end with flat-out producers, whose throughput they would otherwise set. */
  readonly #flatOutProducers: Pace | null;
  /** Since when the log has had a record. A wait for the producers is not the engine's doing. */
  #readableSince = 0;
  #turnStartedAt = 0;
  #turnEnd = 0;
  #inFlight = 0;

  constructor(context: LoadContext, settings: Lookups, producerPace: Pace | null) {
    const { log, phase, phaseNumber } = context;
    this.pace = new Pace(settings.rate, settings.count, phase.durationMs);
    this.#context = context;
    this.#settings = settings;
    this.#operation = `${settings.by}-lookup`;
    this.#code = OPERATION_CODES[this.#operation];
    this.#random = new Random(log.seed, phaseStream(this.#operation, phaseNumber));
    this.#leader = settings.rate === "max" && settings.count !== null ? producerPace : null;
    this.#flatOutProducers = producerPace?.isFixedRate === false ? producerPace : null;
  }

  beginTurn(now: number): void {
    if (this.#flatOutProducers?.remaining(now) === 0) this.pace.endAt(now);
    const isEmpty = this.#context.log.liveRecords === 0;
    this.#readableSince = isEmpty ? Infinity : Math.min(this.#readableSince, now);
    this.#turnStartedAt = now;
    this.#turnEnd =
      this.#leader === null
        ? this.pace.done + TURN_LOOKUPS
        : Math.ceil(this.pace.total * this.#leader.progress(now));
  }

  prepare(now: number): Call | null {
    const { pace } = this;
    const { log } = this.#context;
    if (this.#isWaiting) return null;
    const remaining = this.#leader === null ? pace.remaining(now) : pace.total - pace.done;
    if (remaining === 0 || pace.done >= this.#turnEnd) return null;
    const dueAt = pace.dueAt(1);
    if (dueAt > this.#turnStartedAt || log.liveRecords === 0) return null;
    const partition = this.#drawPartition();
    const { startOffset, endOffset } = partition;
    const place = drawPlace(this.#random, this.#settings.access, endOffset - startOffset);
    pace.begin(1);
    this.#inFlight++;
    return this.#lookUp(partition, startOffset + place, dueAt);
  }

  nextDueAt(): number {
    if (this.#isWaiting) return Infinity;
    return this.#context.log.liveRecords === 0 ? Infinity : this.pace.nextDueAt(1);
  }

  abandon(now: number): void {
    if (this.#context.log.liveRecords === 0) return;
    const lookupsIn = (operations: number) => operations;
    this.pace.abandon(now, lookupsIn, (waitedMs, count) =>
      this.#context.recorder.addMissed(this.#operation, waitedMs, count),
    );
  }

  get #isWaiting(): boolean {
    return this.#inFlight > 0 && (!this.pace.isFixedRate || this.#context.maxInFlight === 1);
  }

  #lookUp(partition: TrackedPartition, offset: number, dueAt: number): Call {
    const { log, recorder } = this.#context;
    const { number, handle, deletedBefore, endOffset } = partition;
    const timestamp = log.source.timestampAt(number, offset);
    const isByTime = this.#settings.by === "time";
    const countsFrom = Math.max(dueAt, this.#readableSince);
    const isOvertaken = () => !isByTime && offset < partition.startOffset;
    return {
      start: () =>
        isByTime ? handle.offsetForTime(timestamp) : askFor(log, partition, offset, ONE_RECORD),
      dueAt: countsFrom,
      isOvertaken,
      finish: (answer, startedAt, endedAt) => {
        this.#inFlight--;
        this.pace.noteEnd(dueAt, endedAt);
        if (isOvertaken()) return;
        if (isByTime) {
          checkTimeLookup(log.source, partition, timestamp, answer, deletedBefore, endOffset);
        } else {
          checkAnswer(log, partition, offset, ONE_RECORD, answer);
        }
        // Either counts as asking for one record, so that their read amplifications compare.
        log.readBytes += log.source.bytesBetween(number, offset, offset + 1);
        recorder.add(this.#code, countsFrom, startedAt, endedAt, 1);
      },
    };
  }

  #drawPartition(): TrackedPartition {
    const { partitions } = this.#context.log;
    for (;;) {
      const partition = partitions[this.#random.below(partitions.length)]!;
      if (partition.startOffset < partition.endOffset) return partition;
    }
  }
}
