// The clients of one phase, and the rules for when it is over. run-load.ts gives them their turns.

import type { PhaseMark } from "../../results/run.ts";
import type { Client, LoadContext } from "./client.ts";
import { Consumers } from "./consumers.ts";
import type { Groups } from "./groups.ts";
import { LookupClient } from "./lookup-client.ts";
import type { Pace } from "./pace.ts";
import { Producer } from "./producer.ts";
import { RetentionClient } from "./retention-client.ts";
import { ServerConsumers } from "./server-consumers.ts";
import { Subscribers } from "./subscribers.ts";
import { WaitingReaders } from "./waiting-readers.ts";

/** After the last operation has come due, an engine that is behind gets this long to catch up. */
const GRACE_SHARE = 0.25;
const GRACE_MS = 250;

export class Clients {
  readonly inTurnOrder: Client[];
  readonly consumers: Consumers | Subscribers | ServerConsumers | null;
  /** The same as `consumers`, under durable delivery. */
  readonly subscribers: Subscribers | null;
  /** The same as `consumers`, on a server. */
  readonly pollers: ServerConsumers | null;
  readonly producer: Producer | null;
  /** Null where a reader that waits for the disk holds up the others, or all calls overlap anyway. */
  readonly readers: WaitingReaders | null;
  /** Infinity for flat-out work that is sized by counts alone. */
  readonly deadlineMs: number;
  readonly #context: LoadContext;
  readonly #lookups: LookupClient[];
  readonly #retention: RetentionClient | null;
  readonly #paces: Pace[];

  constructor(context: LoadContext) {
    const { produce, consume, lookups, retention } = context.phase;
    this.#context = context;
    const consumes = consume.length > 0;
    this.subscribers = consumes && context.broker ? new Subscribers(context, context.broker) : null;
    this.pollers = consumes && context.server ? new ServerConsumers(context, context.server) : null;
    this.consumers = this.subscribers ?? this.pollers ?? (consumes ? new Consumers(context) : null);
    this.producer = produce && new Producer(context, produce, this.consumers);
    const producerPace = this.producer?.pace ?? null;
    this.#lookups = lookups.map((settings) => new LookupClient(context, settings, producerPace));
    this.#retention = retention && new RetentionClient(context, retention, producerPace);
    const { waitingReads, maxInFlight, recorder } = context;
    this.readers =
      waitingReads && maxInFlight === 1 ? new WaitingReaders(waitingReads, recorder) : null;
    const asReader = (client: Client) => this.readers?.serve(client) ?? client;
    // A subscriber's fetch also changes the state of delivery, so it cannot be left half done.
    const consumers = this.subscribers ?? (this.consumers && asReader(this.consumers));
    const lookupClients = this.#lookups.map(asReader);
    const clients = [this.producer, consumers, ...lookupClients, this.readers, this.#retention];
    this.inTurnOrder = clients.filter((client) => client !== null);
    this.#paces = [this.producer, ...this.#lookups].flatMap((client) => client?.pace ?? []);
    this.deadlineMs = this.#findDeadline();
  }

  get isFixedRate(): boolean {
    return this.#paces.some((pace) => pace.isFixedRate);
  }

  get isMidBatch(): boolean {
    return this.producer?.isMidBatch === true;
  }

  mayGoOn(now: number): boolean {
    return now < this.deadlineMs || this.isMidBatch;
  }

  get isDrained(): boolean {
    const share = this.#context.phase.untilDrained;
    if (share === null || this.consumers === null) return false;
    return this.consumers.backlog <= (1 - share) * this.consumers.backlogAtStart;
  }

  nextDueAt(): number {
    let earliest = Infinity;
    for (const client of this.inTurnOrder) earliest = Math.min(earliest, client.nextDueAt());
    return earliest;
  }

  /** Accounts for what was left undone, and says what that means for the phase's numbers. */
  conclude(now: number): PhaseMark[] {
    for (const client of [this.producer, this.consumers, ...this.#lookups]) client?.abandon(now);
    const marks = new Set<PhaseMark>();
    if (this.#paces.some((pace) => pace.isSaturated)) marks.add("saturated");
    if (this.producer?.isOutOfRoom) marks.add("disk-budget");
    if (this.consumers?.skippedRecords) marks.add("records-skipped");
    if (this.isDrained) return [...marks];

    if (this.#paces.some((pace) => pace.isCutShort) || this.#retention?.isCutShort) {
      marks.add("cut-short");
    }
    if (this.consumers?.isCaughtUp === false) {
      marks.add(this.#whyBehind(this.consumers));
      if ((this.#context.phase.untilDrained ?? 1) === 1) this.consumers.skipToEnd();
    }
    return [...marks];
  }

  #whyBehind({ hasRewindsLeft, backlogAtStart }: Groups): PhaseMark {
    if (this.#context.phase.untilDrained !== null) return "backlog-not-drained";
    if (this.producer === null || hasRewindsLeft) return "cut-short";
    return backlogAtStart === 0 && this.isFixedRate ? "saturated" : "backlog-not-drained";
  }

  #findDeadline(): number {
    const { durationMs, untilDrained } = this.#context.phase;
    const plannedMs = durationMs ?? this.#scheduleMs();
    const mayFallBehind =
      this.isFixedRate || (this.producer !== null && this.inTurnOrder.length > 1);
    if (untilDrained !== null || !mayFallBehind) return plannedMs;
    return plannedMs + Math.max(GRACE_MS, GRACE_SHARE * plannedMs);
  }

  /** Producers set a phase's length. Without them, it has one only if all its clients have a rate. */
  #scheduleMs(): number {
    const schedules = this.#paces.map((pace) => pace.scheduleMs);
    if (this.producer === null) {
      if (this.inTurnOrder.length > schedules.length) return Infinity;
      return Math.max(...schedules.map((lengthMs) => lengthMs ?? Infinity));
    }
    if (!this.producer.pace.isFixedRate) return Infinity;
    return Math.max(...schedules.map((lengthMs) => lengthMs ?? 0));
  }
}
