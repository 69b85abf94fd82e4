import type { Broker } from "../../engines/delivery/broker.ts";
import type { Received } from "../../engines/delivery/subscription.ts";
import { phaseStream, Random } from "../../workloads/random.ts";
import type { Delivery } from "../../workloads/workload.ts";
import { checkTimeLookup } from "./answers.ts";
import { type Call, type Client, isSyncDue, type LoadContext } from "./client.ts";
import { Groups, type Subscription } from "./groups.ts";
import { OwedRecords, Subscriber } from "./subscriber.ts";
import { OPERATION_CODES } from "./recorder.ts";

type Step = "subscribe" | "receive" | "reject" | "acknowledge" | "look-up" | "reclaim";

/**
 * All the consumer groups of a phase, under durable delivery. In a turn, each group goes through its
 * partitions: every consumer fetches once, what failed is delivered again, and then every full batch
 * is acknowledged. A broker takes one call at a time, so this object is each call too.
 */
export class Subscribers extends Groups implements Client, Call {
  /** Summed over the groups. A record that comes again counts only in the second. */
  deliveredRecords = 0;
  redeliveredRecords = 0;
  readonly #broker: Broker;
  readonly #delivery: Delivery;
  readonly #owed: OwedRecords;
  readonly #byPlace = new Map<Subscription, Subscriber>();
  readonly #fails: () => boolean;
  /** Each is worked from its end. All subscribe first, or a queue would delete what a later one wants. */
  readonly #joining: Subscriber[];
  #turn: Subscriber[] = [];
  #waiting: Subscriber[] = [];
  #current: Subscriber | null = null;
  #step: Step = "subscribe";
  #isSettling = false;
  #isReclaimDue = false;
  #unsyncedRecords = 0;
  #syncedAt = 0;

  constructor(context: LoadContext, broker: Broker) {
    super(context);
    const { log, phaseNumber } = context;
    this.#broker = broker;
    this.#delivery = log.workload.delivery!;
    const { failures } = this.#delivery;
    const random = new Random(log.seed, phaseStream("failures", phaseNumber));
    this.#fails = () => failures > 0 && random.next() < failures;
    for (const place of this.places) {
      const resumes = log.owed.get(place.group.key)?.[place.partition.number] === place.position;
      const isInPlace = resumes && place.group.settings.from === "position";
      this.#byPlace.set(place, new Subscriber(place, isInPlace ? null : place.position, log));
      if (place.group.rewindsLeft === 0) this.wake(place);
    }
    const all = [...this.#byPlace.values()];
    this.#owed = new OwedRecords(log, all);
    this.#joining = all.sort((left, right) => right.place.position - left.place.position);
  }

  /** From now on nothing new is fetched, and all that was is seen through to its acknowledgement. */
  settle(): void {
    this.#isSettling = true;
    this.#isReclaimDue = this.#delivery.kind === "queue";
    this.#turn = [...this.#byPlace.values()];
    for (const subscriber of this.#turn) subscriber.fetchesLeft = 0;
  }

  beginTurn(now: number): void {
    if (this.#isSettling) return;
    const lag = this.rewindGroups();
    if (this.#waiting.length > 0) this.noteLag(lag, now);
    this.#turn = this.#waiting.reverse();
    this.#waiting = [];
    for (const subscriber of this.#turn) subscriber.fetchesLeft = subscriber.consumers;
  }

  prepare(): Call | null {
    const joining = this.#joining.pop();
    if (joining !== undefined) return this.#choose(joining, "subscribe");
    for (let subscriber; (subscriber = this.#turn.at(-1)); this.#turn.pop()) {
      const step = this.#nextStep(subscriber);
      if (step !== null) return this.#choose(subscriber, step);
      if (this.#isSettling) this.#owed.note(subscriber);
      if (subscriber.hasUnread) this.#waiting.push(subscriber);
      else if (subscriber.place.isReady) this.rest(subscriber.place);
    }
    if (!this.#isReclaimDue) return null;
    this.#isReclaimDue = false;
    this.#step = "reclaim";
    return this;
  }

  start(): unknown {
    const subscriber = this.#current!;
    const { handle, place } = subscriber;
    switch (this.#step) {
      case "subscribe":
        return subscriber.subscribe(this.#broker);
      case "receive":
        return handle!.receive({ maxBytes: place.group.settings.fetchBytes });
      case "reject":
        return handle!.reject(subscriber.failed);
      case "acknowledge":
        return this.#acknowledge(subscriber);
      case "look-up":
        return place.partition.handle.offsetForTime(place.seekTimestamp!);
      case "reclaim":
        return this.#broker.reclaim();
    }
  }

  finish(answer: unknown, startedAt: number, endedAt: number): void {
    const { log, recorder } = this.context;
    const subscriber = this.#current!;
    const { place } = subscriber;
    switch (this.#step) {
      case "subscribe":
        return subscriber.noteSubscribed();
      case "receive":
        return this.#finishReceive(answer as Received, startedAt, endedAt);
      case "reject":
        return subscriber.noteRejected();
      case "acknowledge": {
        const { length } = subscriber.due.pop()!;
        recorder.add(OPERATION_CODES.acknowledge, Number.NaN, startedAt, endedAt, length);
        return this.#owed.followDeletion(place.partition);
      }
      case "look-up":
        checkTimeLookup(log.source, place.partition, place.seekTimestamp!, answer);
        recorder.add(OPERATION_CODES["time-lookup"], Number.NaN, startedAt, endedAt, 1);
        place.seekTimestamp = null;
        subscriber.seekOffset = (answer as number | null) ?? place.partition.endOffset;
        return;
      case "reclaim":
        for (const partition of log.partitions) this.#owed.followDeletion(partition);
    }
  }

  protected onWake(place: Subscription): void {
    this.#waiting.push(this.#byPlace.get(place)!);
  }

  #nextStep(subscriber: Subscriber): Step | null {
    const rewinds = subscriber.place.seekTimestamp !== null;
    if (subscriber.due.length > 0) return "acknowledge";
    if (subscriber.seekOffset !== null) return "subscribe";
    if (subscriber.fetchesLeft > 0 && subscriber.hasUnread && !rewinds) return "receive";
    if (subscriber.failed.length > 0) return "reject";
    if (subscriber.awaited.length > 0) return "receive";
    subscriber.cutBatches({ isLast: rewinds || this.#isSettling });
    if (subscriber.due.length > 0) return "acknowledge";
    return rewinds && !this.#isSettling ? "look-up" : null;
  }

  #choose(subscriber: Subscriber, step: Step): Call {
    this.#current = subscriber;
    this.#step = step;
    if (step === "subscribe" && subscriber.seekOffset !== null) {
      subscriber.excusedBefore = this.#owed.deletableBefore(subscriber.place.partition);
    }
    return this;
  }

  /** The phase's sync policy holds for acknowledgements as it does for appends. */
  #acknowledge({ handle, due }: Subscriber): unknown {
    const { phase, recorder } = this.context;
    const offsets = due.at(-1)!;
    const answer = handle!.acknowledge(offsets);
    this.#unsyncedRecords += offsets.length;
    if (isSyncDue(phase.sync, this.#unsyncedRecords, recorder.callStartedAt - this.#syncedAt)) {
      this.#broker.syncAcknowledgements();
      this.#unsyncedRecords = 0;
      this.#syncedAt = recorder.now();
    }
    return answer;
  }

  #finishReceive(received: Received, startedAt: number, endedAt: number): void {
    const { log, recorder } = this.context;
    const subscriber = this.#current!;
    const { place } = subscriber;
    const count = received.records.length;
    const from = received.records[0]?.offset ?? place.partition.endOffset;
    log.readBytes += subscriber.check(log, received);
    recorder.add(OPERATION_CODES.scan, Number.NaN, startedAt, endedAt, count);
    subscriber.process(from, from + count, this.#fails);
    if (received.isRedelivery) {
      this.redeliveredRecords += count;
      return;
    }
    // What a queue has deleted was never this group's to read.
    if (this.#delivery.kind === "offsets") this.skipDeleted(place, endedAt);
    this.deliveredRecords += count;
    this.noteRead(place, from + count, endedAt);
    subscriber.mustAsk = false;
    subscriber.fetchesLeft--;
  }
}
