import { WrongAnswer } from "./answers.ts";
import type { Subscriber } from "./subscriber.ts";
import type { TrackedLog, TrackedPartition } from "./tracked-log.ts";

/** Stands where a group has not subscribed. */
const NONE = Infinity;

/** What a queue still owes to all its groups, those of earlier phases too, and so what it may delete. */
export class Debts {
  readonly #log: TrackedLog;
  /** By partition number. */
  readonly #subscribers: Subscriber[][];

  constructor(log: TrackedLog, subscribers: readonly Subscriber[]) {
    this.#log = log;
    this.#subscribers = log.partitions.map(() => []);
    for (const each of subscribers) this.#subscribers[each.place.partition.number]!.push(each);
  }

  note({ place: { group, partition }, oldestOwed }: Subscriber): void {
    const { owed, partitions } = this.#log;
    if (!owed.has(group.key)) owed.set(group.key, new Float64Array(partitions.length).fill(NONE));
    owed.get(group.key)![partition.number] = oldestOwed;
  }

  /** A log deletes nothing of its own accord, and nor does a queue that has no subscription yet. */
  deletableBefore({ number }: TrackedPartition): number {
    if (this.#log.workload.delivery?.kind !== "queue") return 0;
    for (const each of this.#subscribers[number]!) if (each.handle !== null) this.note(each);
    let lowest = NONE;
    for (const owed of this.#log.owed.values()) lowest = Math.min(lowest, owed[number]!);
    return lowest === NONE ? 0 : lowest;
  }

  /** Takes note of the space that a queue has given back, if it had the right to. */
  followDeletion(partition: TrackedPartition): void {
    const { startOffset } = partition.handle;
    if (startOffset <= partition.startOffset) return;
    const limit = this.deletableBefore(partition);
    if (startOffset > limit) {
      throw new WrongAnswer(
        partition,
        `offset ${limit} was deleted before all had acknowledged it`,
      );
    }
    this.#log.noteDeletion(partition, startOffset);
  }
}
