import type { Engine, Partition } from "../../engines/contract.ts";
import { RecordSource } from "../../workloads/operations/record-source.ts";
import { Timetable } from "../../workloads/traffic/recorded-batches.ts";
import type { Workload } from "../../workloads/workload.ts";
import { EncodedBatches } from "./encoded-batches.ts";
import type { Receipts } from "./receipts.ts";

/** A partition with the offsets that it ought to have, which are never taken from the engine. */
export interface TrackedPartition {
  /** Across all topics. */
  readonly number: number;
  readonly topic: string;
  readonly index: number;
  handle: Partition;
  /** It moves when a deletion is asked for, so that no later call asks for what is about to go. */
  startOffset: number;
  /** It follows `startOffset` once the deletion has been answered. */
  deletedBefore: number;
  /** All appends below it have been acknowledged. */
  endOffset: number;
  /** Records beyond `endOffset` that have been sent. The engine may hold them already. */
  pendingRecords: number;
}

/** What a trial's engine should hold by now. It outlives phases, and reopenings of the engine. */
export class TrackedLog {
  readonly workload: Workload;
  readonly seed: number;
  readonly source: RecordSource;
  /** Stays empty unless the workload is `encoded`. */
  readonly batches: EncodedBatches;
  /** Only in a replay. */
  readonly timetable: Timetable | null;
  readonly partitions: TrackedPartition[] = [];
  /** Each consumer group's next offset in every partition. */
  readonly positions = new Map<string, Float64Array>();
  /** Under durable delivery, the lowest offset in every partition that each group has not acknowledged. */
  readonly owed = new Map<string, Float64Array>();
  /** On a server's queues, what each group has had from every partition. */
  readonly receipts = new Map<string, Receipts[]>();
  liveRecords = 0;
  /** All three count key, value and header bytes. */
  liveBytes = 0;
  appendedBytes = 0;
  readBytes = 0;

  /** A log on another store of the same trial shares what the `first` has made ahead. */
  constructor(workload: Workload, seed: number, first?: TrackedLog) {
    this.workload = workload;
    this.seed = seed;
    this.source = first?.source ?? new RecordSource(workload, seed);
    this.batches = first?.batches ?? new EncodedBatches(this.source);
    this.timetable = workload.traffic === undefined ? null : new Timetable(workload.traffic);
  }

  get appendedRecords(): number {
    return this.partitions.reduce((total, { endOffset }) => total + endOffset, 0);
  }

  /** Whether the workload is `encoded`, and the engine lacks the calls and so works on records. */
  get isDecoded(): boolean {
    return (
      this.workload.encoded === true && !this.partitions.every((each) => this.usesBatches(each))
    );
  }

  usesBatches({ handle }: TrackedPartition): boolean {
    return this.workload.encoded === true && handle.fetch !== undefined;
  }

  /** Opens every partition, or creates it. */
  async attach(engine: Engine, heartbeat: () => void): Promise<void> {
    const { topics, partitions } = this.workload;
    for (let number = 0; number < topics * partitions; number++) {
      const topic = topicName(Math.floor(number / partitions));
      const index = number % partitions;
      const handle = await engine.partition(topic, index);
      const offsets = { startOffset: 0, deletedBefore: 0, endOffset: 0, pendingRecords: 0 };
      this.partitions[number] ??= { number, topic, index, handle, ...offsets };
      this.partitions[number]!.handle = handle;
      heartbeat();
    }
  }

  receiptsOf(group: string): Receipts[] {
    if (!this.receipts.has(group)) this.receipts.set(group, []);
    return this.receipts.get(group)!;
  }

  /** Returns the bytes of the records. */
  noteAppend(partition: TrackedPartition, count: number): number {
    const { number, endOffset } = partition;
    const bytes = this.source.bytesBetween(number, endOffset, endOffset + count);
    partition.endOffset += count;
    this.liveRecords += count;
    this.liveBytes += bytes;
    this.appendedBytes += bytes;
    return bytes;
  }

  noteDeletion(partition: TrackedPartition, startOffset: number): void {
    this.liveRecords -= startOffset - partition.startOffset;
    this.liveBytes -= this.source.bytesBetween(
      partition.number,
      partition.startOffset,
      startOffset,
    );
    partition.startOffset = startOffset;
  }
}

export function topicName(topicNumber: number): string {
  return `topic${topicNumber}`;
}
