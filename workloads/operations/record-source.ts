import type { NewRecord } from "../../engines/contract.ts";
import { firstWhere } from "../first-where.ts";
import { RecordedClock, recordedRings } from "../traffic/recorded-records.ts";
import type { Retention, Workload } from "../workload.ts";
import { drawRing, ringUnit, SteadyClock } from "./drawn-records.ts";
import type { LogicalClock, Ring, Template } from "./template.ts";

/** Partitions that share a ring start at different slots, so that a record from the wrong one shows. */
const SLOTS_BETWEEN_PARTITIONS = 7919;

/**
 * Every record of a workload, as a pure function of seed, partition and offset. So the right answer
 * to any read or lookup can be worked out at once, and nothing is remembered per record.
 *
 * A partition's records go round a ring of ready-made templates, of which only the timestamp changes.
 */
export class RecordSource {
  /** By partition. */
  readonly #rings: readonly Ring[];
  readonly #slotsBetweenPartitions: number;
  readonly #clock: LogicalClock;
  readonly #batch: NewRecord[] = [];

  constructor(workload: Workload, seed: number) {
    const { topics, partitions, payload, traffic } = workload;
    if (traffic === undefined) {
      this.#clock = new SteadyClock(workload);
      this.#rings = Array<Ring>(topics * partitions).fill(drawRing(workload, seed));
      this.#slotsBetweenPartitions = SLOTS_BETWEEN_PARTITIONS * ringUnit(workload);
    } else {
      this.#clock = new RecordedClock(traffic);
      this.#rings = recordedRings(traffic, this.#clock, payload, seed);
      this.#slotsBetweenPartitions = 0;
    }
  }

  templatesOf(partition: number): readonly Template[] {
    return this.#rings[partition]!.templates;
  }

  slotOf(partition: number, offset: number): number {
    return (offset + partition * this.#slotsBetweenPartitions) % this.templatesOf(partition).length;
  }

  templateAt(partition: number, offset: number): Template {
    return this.templatesOf(partition)[this.slotOf(partition, offset)]!;
  }

  /** The logical time at which a record is produced. Its timestamp is this, less its delay. */
  clockAt(partition: number, offset: number): number {
    return this.#clock.at(partition, offset);
  }

  timestampAt(partition: number, offset: number): number {
    return this.clockAt(partition, offset) - this.templateAt(partition, offset).delayMs;
  }

  /** Valid until the next call: the array and its records are reused. */
  batchAt(partition: number, offset: number, count: number): readonly NewRecord[] {
    const batch = this.#batch;
    const clock = this.#clock;
    const templates = this.templatesOf(partition);
    if (batch.length > count) batch.length = count;
    let slot = this.slotOf(partition, offset);
    for (let index = 0; index < count; index++) {
      const template = templates[slot]!;
      template.timestamp = clock.at(partition, offset + index) - template.delayMs;
      batch[index] = template;
      if (++slot === templates.length) slot = 0;
    }
    return batch;
  }

  /** The key, value and header bytes of the records from one offset up to another. */
  bytesBetween(partition: number, from: number, to: number): number {
    return this.#rings[partition]!.bytesFrom(this.slotOf(partition, from), to - from);
  }

  /** The lowest offset from `from` up to `to` whose timestamp is at or after a time. */
  offsetForTime(partition: number, timestamp: number, from: number, to: number): number | null {
    // No timestamp is ahead of the clock, so nothing before this offset can be the answer.
    const earliest = this.#clock.earliestFor(partition, timestamp, to);
    for (let offset = Math.max(from, earliest); offset < to; offset++) {
      if (this.timestampAt(partition, offset) >= timestamp) return offset;
    }
    return null;
  }
}

/**
 * The start offset that retention asks of a partition. It follows from the workload alone, so all
 * engines delete the same records.
 */
export function retentionGoal(
  { ageMs, bytes, keep }: Retention,
  source: RecordSource,
  partition: number,
  startOffset: number,
  endOffset: number,
): number {
  let goal = startOffset;
  if (keep !== null) goal = Math.max(goal, endOffset - Math.round(endOffset * keep));
  if (ageMs !== null) {
    const oldestKept = source.clockAt(partition, endOffset) - ageMs;
    goal = source.offsetForTime(partition, oldestKept, goal, endOffset) ?? endOffset;
  }
  if (bytes === null) return goal;
  const fits = (offset: number) => source.bytesBetween(partition, offset, endOffset) <= bytes;
  return firstWhere(goal, endOffset, fits);
}
