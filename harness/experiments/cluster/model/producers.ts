// The clients. Batches fall due at a fixed rate, each for a partition drawn at random. A partition
// has one request in flight, with all the batches that were waiting, and never gives a batch up.
// A leader drops a batch that it already has, which Kafka does only for an idempotent producer.

import type { Random } from "../../../../workloads/random.ts";
import { Host } from "./network.ts";
import type { Metadata } from "./protocol.ts";
import type { Batch, World, Scenario } from "./world.ts";

/** Kafka's `retry.backoff.ms`. */
const BACKOFF_MS = 100;

export interface Outbox {
  /** Every record whose sequence is below this has been acknowledged. */
  acknowledged: number;
  /** The rest, oldest first. */
  waiting: Batch[];
  /** The batches in flight. An answer to any other request is too late. */
  request: Batch[] | null;
}

/** As in a workload, those who are behind at the end get a quarter of the time again. */
export function deadlineOf({ durationMs }: Scenario): number {
  return durationMs + Math.max(250, durationMs / 4);
}

export class Producers extends Host {
  /** By partition. */
  readonly outboxes: Outbox[];
  onAcknowledged: (batch: Batch) => void = () => {};
  readonly #world: World;
  readonly #random: Random;
  #metadata: Metadata = { brokers: [], partitions: [] };

  constructor(world: World, random: Random) {
    super(world.queue);
    this.#world = world;
    this.#random = random;
    this.outboxes = world.placement.map(() => ({ acknowledged: 0, waiting: [], request: null }));
    this.#schedule(0);
  }

  onMetadata(metadata: Metadata): void {
    const known = this.#metadata.partitions;
    this.#metadata = metadata;
    for (const [partition, { epoch }] of metadata.partitions.entries()) {
      if (epoch !== known[partition]?.epoch) this.#send(partition);
    }
  }

  #schedule(number: number): void {
    const { batch, rate, durationMs } = this.#world.scenario;
    const dueMs = (number * batch * 1000) / rate;
    if (dueMs >= durationMs) return;
    this.queue.at(dueMs, () => {
      const partition = this.#random.below(this.outboxes.length);
      const { acknowledged, waiting, request } = this.outboxes[partition]!;
      waiting.push({ sequence: acknowledged + waiting.length * batch, dueMs });
      if (request === null) this.#send(partition);
      this.#schedule(number + 1);
    });
  }

  /** Takes the place of any request in flight. */
  #send(partition: number): void {
    const { scenario, network, records } = this.#world;
    const outbox = this.outboxes[partition]!;
    const { leader } = this.#metadata.partitions[partition]!;
    outbox.request = null;
    const isOver = outbox.waiting.length === 0 || this.#isPastDeadline;
    if (leader === null || isOver) return;
    const broker = this.#metadata.brokers[leader]!;
    const request = outbox.waiting.slice(0, records.mostAtOnce / scenario.batch);
    outbox.request = request;
    const reply = (isAcknowledged: boolean) =>
      network.send(broker, this, 0, () => this.#onReply(partition, request, isAcknowledged));
    const bytes = request.length * scenario.batch * records.bytesEach;
    network.send(this, broker, bytes, () => broker.onProduce(partition, request, reply));
  }

  #onReply(partition: number, request: Batch[], isAcknowledged: boolean): void {
    const outbox = this.outboxes[partition]!;
    if (outbox.request !== request || this.#isPastDeadline) return;
    if (!isAcknowledged) {
      return this.queue.after(BACKOFF_MS, () => {
        if (outbox.request === request) this.#send(partition);
      });
    }
    outbox.waiting.splice(0, request.length);
    outbox.acknowledged += request.length * this.#world.scenario.batch;
    for (const batch of request) this.onAcknowledged(batch);
    this.#send(partition);
  }

  get #isPastDeadline(): boolean {
    return this.nowMs > deadlineOf(this.#world.scenario);
  }
}
