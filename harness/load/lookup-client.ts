import type { StoredRecord } from "../../engines/contract.ts";
import { drawPlace, phaseStream, Random } from "../../workloads/random.ts";
import type { Lookups } from "../../workloads/workload.ts";
import { checkRun, checkTimeLookup } from "./answers.ts";
import type { Client, LoadContext } from "./client.ts";
import { Pace } from "./pace.ts";
import { OPERATION_CODES } from "./recorder.ts";
import type { TrackedPartition } from "./tracked-log.ts";

const TURN_LOOKUPS = 100;
const ONE_RECORD = { maxRecords: 1, maxBytes: 2 ** 20 };

/** Looks up single retained records, by offset or by time. */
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
  #partition: TrackedPartition;
  #offset = 0;
  #timestamp = 0;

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
    this.#partition = log.partitions[0]!;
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

  prepare(now: number): boolean {
    const { pace } = this;
    const { log } = this.#context;
    const remaining = this.#leader === null ? pace.remaining(now) : pace.total - pace.done;
    if (remaining === 0 || pace.done >= this.#turnEnd) return false;
    if (pace.dueAt(1) > this.#turnStartedAt || log.liveRecords === 0) return false;
    this.#partition = this.#drawPartition();
    const { number, startOffset, endOffset } = this.#partition;
    const place = drawPlace(this.#random, this.#settings.access, endOffset - startOffset);
    this.#offset = startOffset + place;
    this.#timestamp = log.source.timestampAt(number, this.#offset);
    return true;
  }

  call(): unknown {
    const { handle } = this.#partition;
    if (this.#settings.by === "time") return handle.offsetForTime(this.#timestamp);
    return handle.read(this.#offset, ONE_RECORD);
  }

  finish(answer: unknown, startedAt: number, endedAt: number): void {
    const { log, recorder } = this.#context;
    const partition = this.#partition;
    const offset = this.#offset;
    if (this.#settings.by === "time") {
      checkTimeLookup(log.source, partition, this.#timestamp, answer);
      // It counts as asking for one record, so that both lookups' read amplifications compare.
      log.readBytes += log.source.bytesBetween(partition.number, offset, offset + 1);
    } else {
      const records = answer as readonly StoredRecord[];
      log.readBytes += checkRun(log.source, partition, offset, ONE_RECORD, records);
    }
    const dueAt = Math.max(this.pace.dueAt(1), this.#readableSince);
    recorder.add(this.#code, dueAt, startedAt, endedAt, 1);
    this.pace.advance(1, endedAt);
  }

  nextDueAt(): number {
    return this.#context.log.liveRecords === 0 ? Infinity : this.pace.nextDueAt(1);
  }

  abandon(now: number): void {
    if (this.#context.log.liveRecords === 0) return;
    const lookupsIn = (operations: number) => operations;
    this.pace.abandon(now, lookupsIn, (waitedMs, count) =>
      this.#context.recorder.addMissed(this.#operation, waitedMs, count),
    );
  }

  #drawPartition(): TrackedPartition {
    const { partitions } = this.#context.log;
    for (;;) {
      const partition = partitions[this.#random.below(partitions.length)]!;
      if (partition.startOffset < partition.endOffset) return partition;
    }
  }
}
