// The cluster's clock and its network.
//
// A message waits its turn at the sender's card, crosses the wire, and waits at the receiver's.
// Between two hosts, messages keep their order, and only a death loses one.

import type { Random } from "../../../../workloads/random.ts";
import { msFor } from "../../../devices/profile.ts";

/** Headers, and all of a message that carries no records. */
const ENVELOPE_BYTES = 100;
/** Each crossing takes up to this share more or less than the delay. */
const JITTER = 0.25;

interface Scheduled {
  atMs: number;
  action: () => void;
}

/** The cluster's clock, which jumps from one event to the next. Ties go to the first scheduled. */
export class EventQueue {
  nowMs = 0;
  /** Latest first. Few are pending at once, so a sorted list does as well as a heap. */
  readonly #pending: Scheduled[] = [];

  at(atMs: number, action: () => void): void {
    const place = this.#pending.findLastIndex((other) => other.atMs > atMs) + 1;
    this.#pending.splice(place, 0, { atMs, action });
  }

  after(delayMs: number, action: () => void): void {
    this.at(this.nowMs + delayMs, action);
  }

  /** Runs the next event. False if there is none. */
  step(): boolean {
    const next = this.#pending.pop();
    if (next === undefined) return false;
    this.nowMs = next.atMs;
    next.action();
    return true;
  }
}

/** The controller, or the producers together: never busy, never dead, and with no limit on bytes. */
export class Host {
  diedAtMs = Infinity;
  sendingUntilMs = 0;
  receivingUntilMs = 0;
  readonly lastArrivalMs = new Map<Host, number>();
  /** Each way. */
  readonly bytesPerSecond: number;
  protected readonly queue: EventQueue;

  constructor(queue: EventQueue, bytesPerSecond = Infinity) {
    this.queue = queue;
    this.bytesPerSecond = bytesPerSecond;
  }

  get nowMs(): number {
    return this.queue.nowMs;
  }

  get isUp(): boolean {
    return this.diedAtMs === Infinity;
  }

  receive(job: () => void): void {
    job();
  }
}

export class Network {
  readonly #queue: EventQueue;
  readonly #delayMs: number;
  readonly #random: Random;

  constructor(queue: EventQueue, delayMs: number, random: Random) {
    this.#queue = queue;
    this.#delayMs = delayMs;
    this.#random = random;
  }

  /** `job` is what the receiver does with the message. */
  send(from: Host, to: Host, recordBytes: number, job: () => void): void {
    const bytes = ENVELOPE_BYTES + recordBytes;
    const sentMs = Math.max(from.nowMs, from.sendingUntilMs) + msFor(bytes, from.bytesPerSecond);
    from.sendingUntilMs = sentMs;
    const crossingMs = this.#delayMs * (1 + JITTER * (2 * this.#random.next() - 1));
    const arrivalMs = Math.max(sentMs + crossingMs, from.lastArrivalMs.get(to) ?? 0);
    from.lastArrivalMs.set(to, arrivalMs);
    this.#queue.at(arrivalMs, () => {
      if (from.diedAtMs < sentMs) return;
      // The bytes come in while they are being sent, so only others' messages make them wait.
      const startMs = sentMs - msFor(bytes, from.bytesPerSecond) + crossingMs;
      const inMs = Math.max(startMs, to.receivingUntilMs) + msFor(bytes, to.bytesPerSecond);
      to.receivingUntilMs = Math.max(arrivalMs, inMs);
      this.#queue.at(to.receivingUntilMs, () => to.receive(job));
    });
  }
}
