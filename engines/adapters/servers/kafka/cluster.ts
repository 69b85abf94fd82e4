// What a client knows of a Kafka cluster: its brokers, the leader of each partition, and how to reach them.
//
// The library gives us connections, with TLS and SASL, and the messages that are off the hot path.
// A request goes to the leader that we last heard of. If that is wrong, we ask again and retry.

import { isIP } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Broker,
  Connection,
  type ConnectionOptions,
  metadataV9,
  MultipleErrors,
  NetworkError,
  ProtocolError,
  TimeoutError,
} from "@platformatic/kafka";
import type { PartitionName } from "../../../contract.ts";
import { EngineError, messageOf } from "../../../errors.ts";

export interface ClusterAccess extends Pick<ConnectionOptions, "tls" | "sasl"> {
  /** Any one of these is enough to find the rest. */
  bootstrap: readonly Broker[];
  /** How long a call is retried before it fails, as Kafka's `delivery.timeout.ms`. */
  timeoutMs: number;
  /** A shorter limit, for when no broker answers at all. */
  unreachableMs?: number;
}

/** Kafka's own `retry.backoff.ms`. */
const RETRY_BACKOFF_MS = 100;

const TOO_LARGE = ["MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE"];

export class Cluster {
  readonly access: ClusterAccess;
  readonly #connections: Connections;
  #brokers: ReadonlyMap<number, Broker> = new Map();
  #controllerId = -1;
  /** For each topic in use, the id of each partition's leader, or -1. */
  readonly #leaders = new Map<string, number[]>();
  #refreshing: Promise<void> | null = null;
  #unreachableSince = Infinity;
  #isClosed = false;

  private constructor(access: ClusterAccess) {
    this.access = access;
    this.#connections = new Connections(access);
  }

  /** Does not retry, so that a wrong address or password is told at once. */
  static async connect(access: ClusterAccess): Promise<Cluster> {
    const cluster = new Cluster(access);
    const silence = setTimeout(() => cluster.close(), access.unreachableMs ?? access.timeoutMs);
    try {
      await cluster.refresh().finally(() => clearTimeout(silence));
    } catch (error) {
      cluster.close();
      // A broker hangs up on a client that does not greet it as its listener expects.
      const hasHungUp = error instanceof NetworkError && rootCause(error) === error;
      if (!hasHungUp) throw failure("connect", error);
      const addresses = access.bootstrap.map(addressOf).join(", ");
      const hint = "it may need TLS (kafkas://), or a user and a password";
      throw new EngineError("IO", `kafka cannot connect: ${addresses} gave no answer; ${hint}`);
    }
    return cluster;
  }

  get brokers(): Broker[] {
    return [...this.#brokers.values()];
  }

  get controllerId(): number {
    return this.#controllerId;
  }

  /** From now on, `refresh` asks for this topic's leaders. */
  track(topic: string): void {
    if (!this.#leaders.has(topic)) this.#leaders.set(topic, []);
  }

  /** Of a tracked topic; 0 if it does not exist. */
  partitionCount(topic: string): number {
    return this.#leaders.get(topic)?.length ?? 0;
  }

  /** Undefined during an election. */
  leaderOf({ topic, index }: PartitionName): Broker | undefined {
    return this.#brokers.get(this.#leaders.get(topic)?.[index] ?? -1);
  }

  toLeader(partition: PartitionName, connections = this.#connections): Promise<Connection> {
    const leader = this.leaderOf(partition);
    if (leader === undefined) return Promise.reject(new ProtocolError("LEADER_NOT_AVAILABLE"));
    return connections.to(leader);
  }

  /** The broker that takes requests to create and delete topics. */
  toController(): Promise<Connection> {
    return this.to(this.#brokers.get(this.#controllerId) ?? this.access.bootstrap[0]!);
  }

  to(broker: Broker): Promise<Connection> {
    return this.#connections.to(broker);
  }

  /** Calls that overlap share one request. */
  refresh(): Promise<void> {
    return (this.#refreshing ??= this.#askAnyBroker().finally(() => (this.#refreshing = null)));
  }

  /** What comes between two attempts. If no broker answers, the next attempt will say why. */
  async backOff(): Promise<void> {
    await sleep(RETRY_BACKOFF_MS);
    if (!this.#isClosed) await this.refresh().catch(() => {});
  }

  /** Whether to give up on a call that began at this time. */
  isOverdue(startedAt: number): boolean {
    const { timeoutMs, unreachableMs = timeoutMs } = this.access;
    const deadline = Math.min(startedAt + timeoutMs, this.#unreachableSince + unreachableMs);
    return this.#isClosed || performance.now() > deadline;
  }

  /** Repeats `attempt` while it fails in a way that may pass. `action` completes "cannot …". */
  async retrying<Result>(action: string, attempt: () => Promise<Result>): Promise<Result> {
    const startedAt = performance.now();
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (this.isOverdue(startedAt) || !mayPass(error)) throw failure(action, error);
      }
      await this.backOff();
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#connections.close();
  }

  async #askAnyBroker(): Promise<void> {
    const startedAt = performance.now();
    let lastError: unknown;
    for (const broker of [...this.brokers, ...this.access.bootstrap]) {
      try {
        const topics = [...this.#leaders.keys()];
        // A topic that is missing or has no leader is an error to the library, and news to us.
        const metadata = await metadataV9.api
          .async(await this.to(broker), topics, false, false)
          .catch(responseOf<metadataV9.MetadataResponse>);
        return this.#learn(metadata);
      } catch (error) {
        lastError = error;
      }
    }
    this.#unreachableSince = Math.min(this.#unreachableSince, startedAt);
    throw lastError;
  }

  #learn({ brokers, controllerId, topics }: metadataV9.MetadataResponse): void {
    this.#brokers = new Map(brokers.map(({ nodeId, host, port }) => [nodeId, { host, port }]));
    this.#controllerId = controllerId;
    this.#unreachableSince = Infinity;
    for (const { name, partitions } of topics) {
      const leaders: number[] = [];
      for (const { partitionIndex, leaderId } of partitions) leaders[partitionIndex] = leaderId;
      this.#leaders.set(name!, leaders);
    }
  }
}

/**
 * One connection to each broker, opened on demand. A broker answers a connection's requests one at a
 * time, so the producer and each consumer have a set of their own.
 */
export class Connections {
  readonly #access: ClusterAccess;
  readonly #open = new Map<string, { connection: Connection; ready: Promise<Connection> }>();
  #isClosed = false;

  constructor(access: ClusterAccess) {
    this.#access = access;
  }

  to(broker: Broker): Promise<Connection> {
    if (this.#isClosed) return Promise.reject(new EngineError("CLOSED", "the client is closed"));
    return (this.#open.get(addressOf(broker)) ?? this.#connect(broker)).ready;
  }

  /** Requests that are in flight fail. */
  close(): void {
    this.#isClosed = true;
    // With an error, since the library does not notice that a socket which is still connecting has closed.
    const reason = new Error("the connection was given up");
    for (const { connection } of this.#open.values()) connection.socket.destroy(reason);
  }

  #connect(broker: Broker) {
    const { tls, sasl, timeoutMs, unreachableMs = timeoutMs } = this.#access;
    const connection = new Connection("loglab", {
      ...(tls && { tls, tlsServerName: !isIP(broker.host) }),
      ...(sasl && { sasl }),
      connectTimeout: unreachableMs,
      // A silent broker is found by the socket's timer below: after its own, the library would
      // keep the connection, and never read from it again.
      requestTimeout: 2 * timeoutMs,
      maxInflights: 2 ** 16,
    });
    const forget = () => {
      if (this.#open.get(addressOf(broker)) === entry) this.#open.delete(addressOf(broker));
      connection.socket.destroy();
    };
    connection.on("error", forget).on("close", forget);
    const ready = Promise.resolve(connection.connect(broker.host, broker.port)).then(() => {
      connection.socket.setTimeout(timeoutMs, forget);
      return connection;
    });
    ready.catch(forget);
    const entry = { connection, ready };
    this.#open.set(addressOf(broker), entry);
    return entry;
  }
}

export function addressOf({ host, port }: Broker): string {
  return `${host}:${port}`;
}

/** Items by their topic, which is how Kafka's requests list partitions. */
export function byTopic<Item extends PartitionName>(items: Iterable<Item>): [string, Item[]][] {
  const topics = new Map<string, Item[]>();
  for (const item of items) {
    const listed = topics.get(item.topic);
    if (listed === undefined) topics.set(item.topic, [item]);
    else listed.push(item);
  }
  return [...topics];
}

/** The library throws if any part of a response has an error. This gives the response all the same. */
export function responseOf<Response>(error: unknown): Response {
  if (error instanceof MultipleErrors && "response" in error) return error.response as Response;
  throw error;
}

/** Kafka's name for what the broker refused, such as NOT_LEADER_OR_FOLLOWER. */
export function refusalOf(error: unknown): string | undefined {
  const cause = rootCause(error);
  return cause instanceof ProtocolError ? String(cause.apiId) : undefined;
}

/** Kafka's protocol says which refusals are worth a retry. So is any trouble with the network. */
export function mayPass(error: unknown): boolean {
  const cause = rootCause(error);
  if (cause instanceof ProtocolError) return cause.canRetry === true;
  return error instanceof NetworkError || error instanceof TimeoutError;
}

export function failure(action: string, error: unknown): EngineError {
  if (error instanceof EngineError) return error;
  const cause = rootCause(error);
  const refusal = refusalOf(cause);
  let reason = messageOf(cause);
  if (cause instanceof ProtocolError) reason = `${cause.serverErrorMessage ?? reason} (${refusal})`;
  if (cause !== error && error instanceof NetworkError) reason = `${error.message} ${reason}`;
  const isOutOfRange = refusal === "OFFSET_OUT_OF_RANGE";
  const code = isOutOfRange ? refusal : TOO_LARGE.includes(refusal ?? "") ? "TOO_LARGE" : "IO";
  return new EngineError(code, `kafka cannot ${action}: ${reason}`);
}

function rootCause(error: unknown): unknown {
  const cause: unknown =
    error instanceof AggregateError ? error.errors[0] : (error as Error | undefined)?.cause;
  return cause === undefined ? error : rootCause(cause);
}
