// A message broker behind the contract: all that is the same for RabbitMQ and ActiveMQ.
//
//   append → a partition's route ─┬→ the queue of group 0 → a consumer of that group
//                                 └→ the queue of group 1 → …
//
// Each record is one message. A broker has no offsets, so a message's body begins with its own:
//
//   offset (7 bytes) | row

import type {
  NewRecord,
  Partition,
  PartitionName,
  ReadLimit,
  StoredRecord,
} from "../../contract.ts";
import { EngineError, invalid, messageOf } from "../../errors.ts";
import { readUint56, UINT56_BYTES, writeUint56 } from "../../shared/records/integers.ts";
import { rowBytes, RowReader, writeRow } from "../../shared/records/row.ts";
import { DEFAULT_READ_BYTES } from "../../shared/store/arguments.ts";
import type { ConnectRequest, Limits, ServerAddress } from "./definition.ts";
import {
  type ConsumerRequest,
  type Fetched,
  LONGEST_POLL_MS,
  type ServerConsumer,
  type ServerEngine,
} from "./server-engine.ts";

/** What may wait for the broker's answer: enough to keep it busy, and little enough to hold in memory. */
const IN_FLIGHT = { messages: 10_000, bytes: 32 * 2 ** 20, fewestBatches: 2, mostBatches: 1000 };

export const PREFETCH = {
  kind: "count",
  help: "Messages that a queue sends to a consumer ahead of its acknowledgements",
  default: 1000,
  minimum: 1,
  maximum: 32_767,
} as const;

export const QUEUE_LIMITS = {
  read: "a queue has no lookup by offset",
  timeLookup: "a queue has no lookup by time",
  retention: "a queue has no retention: a message goes when it is acknowledged",
  seek: "a queue cannot rewind: a message goes when it is acknowledged",
} as const satisfies Limits;

/** Where one partition's messages go. */
export interface Route extends PartitionName {
  /** Across all topics, from 0. */
  number: number;
  /** Each gets every message. There is one for each group, or one stream for them all. */
  queues: readonly string[];
}

export interface Source {
  route: Route;
  queue: string;
  /** Only a stream can begin here. */
  offset: number;
}

export interface Delivery<Tag> {
  source: Source;
  body: Buffer;
  /** What the broker knows it by. */
  tag: Tag;
}

export interface Listener<Tag> {
  /** For each queue. */
  readonly prefetch: number;
  onDelivery(delivery: Delivery<Tag>): void;
  onFailure(error: Error): void;
}

export interface Subscription<Tag> {
  /** Each step at once. Together they are the oldest that it has not acknowledged, in the order that they came. */
  acknowledge(steps: readonly Delivery<Tag>[][]): void;
  /** Whether the queues are empty. All that they sent before has come by the time that it resolves. */
  isEmpty?(): Promise<boolean>;
  /** Resolves when the broker has handled the acknowledgements, and has taken the rest back. */
  close(): Promise<void>;
}

/** What a broker's protocol has to provide. */
export interface QueueClient<Tag> {
  declare(route: Route): Promise<void>;
  /** Sends at once, and resolves when the broker has acknowledged all the messages. */
  send(route: Route, bodies: readonly Buffer[]): Promise<void>;
  /** On a connection of its own. */
  subscribe(sources: readonly Source[], listener: Listener<Tag>): Promise<Subscription<Tag>>;
  /** Only for a stream. Gives up to `count` messages, and may stop once it has `maxBytes`. */
  read?(source: Source, count: number, maxBytes: number): Promise<Buffer[]>;
  close(): Promise<void>;
}

/**
 * Follows from the request alone, since a broker's clients cannot list its queues. Groups go by number,
 * as their names are the user's text. Messages need a queue even if no group will come for them.
 */
export function routesOf(request: ConnectRequest, isShared: boolean): Route[] {
  const { topics, partitions, groups } = request;
  const length = isShared ? 1 : Math.max(1, groups.length);
  return Array.from({ length: topics.length * partitions }, (_, number) => ({
    topic: topics[Math.floor(number / partitions)]!,
    index: number % partitions,
    number,
    queues: Array.from({ length }, (_, group) => `${stemOf(request)}${number}-${group}`),
  }));
}

/** What every name begins with. Users have given permissions on `loglab-`, with a hyphen. */
export function stemOf({ prefix }: Pick<ConnectRequest, "prefix">): string {
  return prefix.replace(/^loglab_/, "loglab-");
}

/** A queue forgets its messages, so their count is kept here from one connection to the next. */
const endOffsets = new Map<string, number[]>();

const storeKey = ({ host, port, path }: ServerAddress, { prefix }: ConnectRequest) =>
  `${host}:${port}/${path} ${prefix}`;

export function forgetOffsets(address: ServerAddress, request: ConnectRequest): void {
  endOffsets.delete(storeKey(address, request));
}

export class QueueEngine<Tag> implements ServerEngine {
  readonly maxInFlight: number;
  readonly isQueue: boolean;
  readonly #client: QueueClient<Tag>;
  readonly #groups: string[];
  readonly #prefetch: number;
  readonly #routes: Map<string, Route>;
  readonly #endOffsets: number[];
  readonly #partitions = new Map<Route, Promise<QueuePartition<Tag>>>();
  readonly #consumers = new Set<ServerConsumer>();

  constructor(client: QueueClient<Tag>, address: ServerAddress, request: ConnectRequest) {
    const { records, bytes } = request.largestBatch;
    const fitting = Math.min(IN_FLIGHT.messages / records, IN_FLIGHT.bytes / bytes);
    this.isQueue = client.read === undefined;
    const routes = routesOf(request, !this.isQueue);
    const key = storeKey(address, request);
    if (!endOffsets.has(key)) endOffsets.set(key, Array<number>(routes.length).fill(0));
    this.maxInFlight = Math.max(
      IN_FLIGHT.fewestBatches,
      Math.min(IN_FLIGHT.mostBatches, Math.floor(fitting)),
    );
    this.#client = client;
    this.#groups = [...request.groups];
    this.#prefetch = request.options.prefetch as number;
    this.#routes = new Map(routes.map((route) => [`${route.topic}-${route.index}`, route]));
    this.#endOffsets = endOffsets.get(key)!;
  }

  async partition(topic: string, index: number): Promise<Partition> {
    const route = this.#routeOf({ topic, index });
    const declare = async () => {
      await this.#client.declare(route);
      return new QueuePartition(this.#client, route, this.#endOffsets);
    };
    if (!this.#partitions.has(route)) this.#partitions.set(route, declare());
    return this.#partitions.get(route)!;
  }

  async subscribe(request: ConsumerRequest): Promise<ServerConsumer> {
    // A group that has no queue of its own asks an earlier group's for what is left.
    if (!this.#groups.includes(request.group)) this.#groups.push(request.group);
    const group = this.#groups.indexOf(request.group);
    const sources = request.partitions.map(({ offset, ...name }) => {
      const route = this.#routeOf(name);
      return { route, queue: route.queues[group % route.queues.length]!, offset };
    });
    const consumer = new QueueConsumer<Tag>(request, this.#prefetch);
    await consumer.start(this.#client, sources);
    this.#consumers.add(consumer);
    return consumer;
  }

  /** A client cannot ask a broker to sync. Where acknowledgements follow a sync, waiting for them is one. */
  async sync(): Promise<void> {
    for (const partition of this.#partitions.values()) await (await partition).acknowledged;
  }

  async close(): Promise<void> {
    const consumers = [...this.#consumers];
    this.#consumers.clear();
    await Promise.allSettled(consumers.map((consumer) => consumer.close()));
    await this.#client.close();
  }

  #routeOf({ topic, index }: PartitionName): Route {
    const route = this.#routes.get(`${topic}-${index}`);
    if (route === undefined) throw invalid(`${topic}-${index} was not named on connecting`);
    return route;
  }
}

class QueuePartition<Tag> implements Partition {
  readonly startOffset = 0;
  /** Settles when every append so far has. After a failure the offsets have a gap, so all later ones fail. */
  acknowledged: Promise<unknown> = Promise.resolve();
  readonly #client: QueueClient<Tag>;
  readonly #route: Route;
  readonly #endOffsets: number[];
  #nextOffset: number;

  constructor(client: QueueClient<Tag>, route: Route, endOffsets: number[]) {
    this.#client = client;
    this.#route = route;
    this.#endOffsets = endOffsets;
    this.#nextOffset = this.endOffset;
  }

  get endOffset(): number {
    return this.#endOffsets[this.#route.number]!;
  }

  append(records: readonly NewRecord[]): Promise<number> {
    const first = this.#nextOffset;
    const end = (this.#nextOffset += records.length);
    const bodies = records.map((record, index) => encode(record, first + index));
    const sent = this.#client.send(this.#route, bodies);
    const appended = Promise.all([this.acknowledged, sent]).then(() => {
      this.#endOffsets[this.#route.number] = end;
      return first;
    });
    this.acknowledged = appended;
    return appended;
  }

  async read(offset: number, limit: ReadLimit = {}): Promise<StoredRecord[]> {
    const { maxRecords = Infinity, maxBytes = DEFAULT_READ_BYTES } = limit;
    const route = this.#route;
    if (this.#client.read === undefined) throw invalid(QUEUE_LIMITS.read);
    if (offset < 0 || offset > this.endOffset) {
      const problem = `offset ${offset} is not between 0 and ${this.endOffset}`;
      throw new EngineError("OFFSET_OUT_OF_RANGE", problem);
    }
    const count = Math.min(maxRecords, this.endOffset - offset);
    if (count === 0) return [];
    const source = { route, queue: route.queues[0]!, offset };
    const records: StoredRecord[] = [];
    let bytes = 0;
    for (const body of await this.#client.read(source, count, maxBytes)) {
      const record = decode(body);
      bytes += row.payloadBytes;
      if (bytes > maxBytes && records.length > 0) break;
      records.push(record);
    }
    return records;
  }

  offsetForTime(): never {
    throw invalid(QUEUE_LIMITS.timeLookup);
  }

  deleteBefore(): never {
    throw invalid(QUEUE_LIMITS.retention);
  }
}

/** The broker pushes messages. They wait here until a poll takes them. */
class QueueConsumer<Tag> implements ServerConsumer, Listener<Tag> {
  readonly prefetch: number;
  isDrained?: () => Promise<boolean>;
  readonly #request: ConsumerRequest;
  readonly #arrived: Delivery<Tag>[] = [];
  /** By polls, and not yet acknowledged. */
  #given: Delivery<Tag>[] = [];
  #subscription: Subscription<Tag> | null = null;
  #failure: Error | null = null;
  #wake: (() => void) | null = null;

  constructor(request: ConsumerRequest, prefetch: number) {
    const { acknowledgeEvery = 1 } = request;
    if (acknowledgeEvery > PREFETCH.maximum) {
      throw invalid(`a broker can acknowledge at most ${PREFETCH.maximum} messages at once`);
    }
    // With room for only one step, the queue would stand still while that is acknowledged.
    const twoSteps = request.acknowledgeEvery === undefined ? 0 : 2 * acknowledgeEvery;
    this.prefetch = Math.min(PREFETCH.maximum, Math.max(prefetch, twoSteps));
    this.#request = request;
  }

  async start(client: QueueClient<Tag>, sources: readonly Source[]): Promise<void> {
    const subscription = (this.#subscription = await client.subscribe(sources, this));
    if (subscription.isEmpty === undefined) return;
    this.isDrained = async () => (await subscription.isEmpty!()) && this.#arrived.length === 0;
  }

  onDelivery(delivery: Delivery<Tag>): void {
    // Not at once, so that a poll gets all that one read of the socket has brought.
    if (this.#arrived.push(delivery) === 1) setImmediate(() => this.#wake?.());
  }

  onFailure(error: Error): void {
    this.#failure ??= error;
    this.#wake?.();
  }

  async poll(): Promise<Fetched[]> {
    this.#acknowledge({ isLast: false });
    if (this.#arrived.length === 0 && this.#subscription !== null) await this.#wait();
    if (this.#failure !== null) throw this.#failure;
    return this.#subscription === null ? [] : this.#take();
  }

  async close(): Promise<void> {
    const subscription = this.#subscription;
    try {
      this.#acknowledge({ isLast: true });
    } finally {
      this.#subscription = null;
      this.#wake?.();
      await subscription?.close();
    }
  }

  #acknowledge({ isLast }: { isLast: boolean }): void {
    if (this.#subscription === null) return;
    if (this.#failure !== null) throw this.#failure;
    const given = this.#given;
    const { acknowledgeEvery: size = Math.max(1, given.length) } = this.#request;
    const length = (isLast ? Math.ceil : Math.floor)(given.length / size);
    if (length === 0) return;
    this.#given = given.slice(length * size);
    this.#subscription.acknowledge(
      Array.from({ length }, (_, step) => given.slice(step * size, (step + 1) * size)),
    );
  }

  async #wait(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      timer = setTimeout(resolve, LONGEST_POLL_MS);
    });
    this.#wake = null;
    clearTimeout(timer);
  }

  #take(): Fetched[] {
    const byRoute = new Map<Route, StoredRecord[]>();
    let count = 0;
    for (let bytes = 0; count < this.#arrived.length && bytes < this.#request.fetchBytes; count++) {
      const { source, body } = this.#arrived[count]!;
      if (!byRoute.has(source.route)) byRoute.set(source.route, []);
      byRoute.get(source.route)!.push(decode(body));
      bytes += row.payloadBytes;
    }
    this.#given = this.#given.concat(this.#arrived.splice(0, count));
    return Array.from(byRoute, ([{ topic, index }, records]) => ({ topic, index, records }));
  }
}

const row = new RowReader();

function encode(record: NewRecord, offset: number): Buffer {
  const body = Buffer.allocUnsafe(UINT56_BYTES + rowBytes(record));
  writeUint56(body, 0, offset);
  writeRow(body, UINT56_BYTES, record);
  return body;
}

/** Leaves the record's size in `row`. */
function decode(body: Buffer): StoredRecord {
  const isRecord =
    body.length > 2 * UINT56_BYTES &&
    row.parse(body, UINT56_BYTES, body.length) &&
    row.end === body.length;
  if (!isRecord) throw new EngineError("CORRUPT", "a message came that was never published");
  return row.toRecordIn(readUint56(body, 0), body.buffer, body.byteOffset);
}

/** The signal tells the work to hang up if it takes too long. */
export async function withDeadline<Result>(
  deadlineMs: number,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const hangUp = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(new EngineError("IO", `no answer within ${deadlineMs / 1000} s`));
      hangUp.abort();
    }, deadlineMs);
  });
  return Promise.race([work(hangUp.signal), deadline]).finally(() => clearTimeout(timer));
}

/** Node reports a host with several addresses as one error with no message of its own. */
export function reasonOf(error: unknown): string {
  return error instanceof AggregateError ? error.errors.map(reasonOf).join("; ") : messageOf(error);
}
