import type { PhaseMark } from "../../results/run.ts";
import type { Client, Scene } from "./client.ts";
import { Consumers } from "./consumers.ts";
import type { Groups } from "./groups.ts";
import { LookupClient } from "./lookup-client.ts";
import type { Pace } from "./pace.ts";
import { Producer } from "./producer.ts";
import { RetentionClient } from "./retention-client.ts";
import { Subscribers } from "./subscribers.ts";

/** After the last operation has come due, an engine that is behind gets this long to catch up. */
const GRACE_SHARE = 0.25;
const GRACE_MS = 250;

/** The clients of one phase, and the rules for when it is over. */
export class Cast {
  /** In the order of their turns. */
  readonly clients: Client[];
  readonly consumers: Consumers | Subscribers | null;
  /** The same as `consumers`, under durable delivery. */
  readonly subscribers: Subscribers | null;
  /** Infinity for flat-out work that is sized by counts alone. */
  readonly deadlineMs: number;
  readonly #scene: Scene;
  readonly #producer: Producer | null;
  readonly #lookups: LookupClient[];
  readonly #retention: RetentionClient | null;
  readonly #paces: Pace[];

  constructor(scene: Scene) {
    const { produce, consume, lookups, retention } = scene.phase;
    this.#scene = scene;
    const consumes = consume.length > 0;
    this.subscribers = consumes && scene.broker ? new Subscribers(scene, scene.broker) : null;
    this.consumers = this.subscribers ?? (consumes ? new Consumers(scene) : null);
    this.#producer = produce && new Producer(scene, produce, this.consumers);
    const producerPace = this.#producer?.pace ?? null;
    this.#lookups = lookups.map((settings) => new LookupClient(scene, settings, producerPace));
    this.#retention = retention && new RetentionClient(scene, retention, producerPace);
    const clients = [this.#producer, this.consumers, ...this.#lookups, this.#retention];
    this.clients = clients.filter((client) => client !== null);
    this.#paces = [this.#producer, ...this.#lookups].flatMap((client) => client?.pace ?? []);
    this.deadlineMs = this.#findDeadline();
  }

  get isFixedRate(): boolean {
    return this.#paces.some((pace) => pace.isFixedRate);
  }

  mayGoOn(now: number): boolean {
    return now < this.deadlineMs || this.#producer?.isMidBatch === true;
  }

  get isDrained(): boolean {
    const share = this.#scene.phase.untilDrained;
    if (share === null || this.consumers === null) return false;
    return this.consumers.backlog <= (1 - share) * this.consumers.backlogAtStart;
  }

  nextDueAt(): number {
    let earliest = Infinity;
    for (const client of this.clients) earliest = Math.min(earliest, client.nextDueAt());
    return earliest;
  }

  /** Accounts for what was left undone, and says what that means for the phase's numbers. */
  conclude(now: number): PhaseMark[] {
    for (const client of [this.#producer, this.consumers, ...this.#lookups]) client?.abandon(now);
    const marks = new Set<PhaseMark>();
    if (this.#paces.some((pace) => pace.isSaturated)) marks.add("saturated");
    if (this.#producer?.isOutOfRoom) marks.add("disk-budget");
    if (this.consumers?.skippedRecords) marks.add("records-skipped");
    if (this.isDrained) return [...marks];

    if (this.#paces.some((pace) => pace.isCutShort) || this.#retention?.isCutShort) {
      marks.add("cut-short");
    }
    if (this.consumers?.isCaughtUp === false) {
      marks.add(this.#whyBehind(this.consumers));
      if ((this.#scene.phase.untilDrained ?? 1) === 1) this.consumers.skipToEnd();
    }
    return [...marks];
  }

  #whyBehind({ hasRewindsLeft, backlogAtStart }: Groups): PhaseMark {
    if (this.#scene.phase.untilDrained !== null) return "backlog-not-drained";
    if (this.#producer === null || hasRewindsLeft) return "cut-short";
    return backlogAtStart === 0 && this.isFixedRate ? "saturated" : "backlog-not-drained";
  }

  #findDeadline(): number {
    const { durationMs, untilDrained } = this.#scene.phase;
    const plannedMs = durationMs ?? this.#scheduleMs();
    const mayFallBehind = this.isFixedRate || (this.#producer !== null && this.clients.length > 1);
    if (untilDrained !== null || !mayFallBehind) return plannedMs;
    return plannedMs + Math.max(GRACE_MS, GRACE_SHARE * plannedMs);
  }

  /** Producers set a phase's length. Without them, it has one only if all its clients have a rate. */
  #scheduleMs(): number {
    const schedules = this.#paces.map((pace) => pace.scheduleMs);
    if (this.#producer === null) {
      if (this.clients.length > schedules.length) return Infinity;
      return Math.max(...schedules.map((lengthMs) => lengthMs ?? Infinity));
    }
    if (!this.#producer.pace.isFixedRate) return Infinity;
    return Math.max(...schedules.map((lengthMs) => lengthMs ?? 0));
  }
}
