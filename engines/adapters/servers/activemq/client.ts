// ActiveMQ through OpenWire, as its docs advise for persistent messages: a batch is one transaction,
// whose sends are not waited for, so that only its commit waits for the journal. A composite
// destination copies each message to every group's queue.

import { randomUUID } from "node:crypto";
import { connect as connectPlainly, isIP, type Socket } from "node:net";
import { connect as connectSecurely } from "node:tls";
import { EngineError } from "../../../errors.ts";
import type { ConnectRequest, ServerAddress } from "../definition.ts";
import {
  type Delivery,
  type Listener,
  type QueueClient,
  reasonOf,
  type Route,
  routesOf,
  type Source,
  type Subscription,
  withDeadline,
} from "../queue-engine.ts";
import {
  FrameReader,
  FrameWriter,
  greeting,
  releaseIn,
  type Structure,
  VERSION,
} from "./openwire.ts";

/** The broker has a thread for each connection, which waits during a commit. Several share one sync. */
const SENDING_CONNECTIONS = 8;

const TRANSACTION = { begin: 0, commit: 2 };
const DESTINATION = { add: 0, remove: 1 };
/** It covers a range of messages. */
const STANDARD_ACK = 2;
const DEFAULT_PRIORITY = 4;
const SESSION = 1;

interface Waiter {
  resolve(): void;
  reject(error: Error): void;
}

/** Stands for the broker's greeting among the answers that are awaited. No command has this id. */
const GREETING_ID = -1;

/** A connection with one session. Once anything has gone wrong on it, every request rejects. */
export class Connection {
  readonly name = `ID:loglab-${randomUUID()}`;
  readonly id: Structure = { type: "connectionId", value: this.name };
  release: string | null = null;
  onDispatch: (dispatch: Structure<"messageDispatch">) => void = () => {};
  onFailure: (error: Error) => void = () => {};
  readonly #socket: Socket;
  readonly #writer = new FrameWriter();
  readonly #waiters = new Map<number, Waiter>();
  #lastCommandId = 0;
  #failure: Error | null = null;

  static async open(address: ServerAddress, deadlineMs: number): Promise<Connection> {
    const connection = new Connection(address);
    try {
      await withDeadline(deadlineMs, () => connection.#logIn(address));
      return connection;
    } catch (error) {
      connection.#socket.destroy();
      const reason = reasonOf(error);
      throw new EngineError(
        "IO",
        reason.includes("SecurityException")
          ? "the broker refused the user name or password."
          : `could not connect (${reason}). Check that ActiveMQ listens for OpenWire there.`,
      );
    }
  }

  private constructor({ host, port, tls }: ServerAddress) {
    const reader = new FrameReader();
    this.#socket =
      tls === null
        ? connectPlainly({ host, port })
        : connectSecurely({ host, port, ...tls, ...(!isIP(host) && { servername: host }) });
    this.#socket.setNoDelay(true);
    this.#socket.on("error", (error) => this.#fail(`the connection failed: ${reasonOf(error)}`));
    this.#socket.on("close", () => this.#fail("it closed the connection"));
    this.#socket.on("data", (chunk: Buffer) => {
      try {
        for (const command of reader.read(chunk)) this.#receive(command);
      } catch (error) {
        this.#fail(reasonOf(error));
      }
    });
  }

  /** The command leaves with the next `flush` or `request`. If it fails, so does the connection. */
  post(command: Structure): void {
    this.#writer.add(command);
  }

  flush(): void {
    if (this.#failure !== null) throw this.#failure;
    this.#socket.write(this.#writer.take());
  }

  request(command: Structure): Promise<void> {
    const commandId = ++this.#lastCommandId;
    return this.#ask({ ...command, commandId, responseRequired: true } as Structure, commandId);
  }

  /** Resolves when the broker has handled all that was sent, and has let go of the connection's consumers. */
  async close(): Promise<void> {
    if (this.#failure !== null) return;
    await this.request({ type: "removeInfo", objectId: this.id, lastDeliveredSequenceId: -1 });
    this.#failure = new EngineError("CLOSED", "the connection to ActiveMQ is closed");
    this.post({ type: "shutdownInfo" });
    this.#socket.end(this.#writer.take());
  }

  hangUp(): void {
    this.#socket.destroy();
  }

  async #logIn({ username, password }: ServerAddress): Promise<void> {
    await this.#ask(greeting(), GREETING_ID);
    const login = username === "" && password === "" ? {} : { userName: username, password };
    await this.request({
      type: "connectionInfo",
      connectionId: this.id,
      clientId: this.name,
      ...login,
    });
    const sessionId: Structure = { type: "sessionId", connection: this.name, value: SESSION };
    await this.request({ type: "sessionInfo", sessionId });
  }

  #ask(command: Structure, id: number): Promise<void> {
    return new Promise((resolve, reject) => {
      this.post(command);
      this.flush();
      this.#waiters.set(id, { resolve, reject });
    });
  }

  #receive(command: Structure): void {
    switch (command.type) {
      case "messageDispatch":
        return this.onDispatch(command);
      case "response":
        return this.#answer(command.correlationId!);
      case "exceptionResponse":
      case "connectionError":
        return this.#fail(command.exception ?? "it gave no reason");
      case "wireFormatInfo":
        if (command.version! < VERSION) return this.#fail("it is older than ActiveMQ 5.14");
        this.release = releaseIn(command);
        return this.#answer(GREETING_ID);
      default:
    }
  }

  #answer(id: number): void {
    this.#waiters.get(id)?.resolve();
    this.#waiters.delete(id);
  }

  #fail(problem: string): void {
    if (this.#failure !== null) return;
    this.#failure = new EngineError("IO", `ActiveMQ: ${problem}`);
    this.#socket.destroy();
    for (const waiter of this.#waiters.values()) waiter.reject(this.#failure);
    this.#waiters.clear();
    this.onFailure(this.#failure);
  }
}

const queueNamed = (name: string): Structure => ({ type: "queue", name });

class Sender {
  readonly connection: Connection;
  readonly #producerId: Structure;
  #transactions = 0;
  #messages = 0;

  constructor(connection: Connection) {
    this.connection = connection;
    this.#producerId = {
      type: "producerId",
      connection: connection.name,
      session: SESSION,
      value: 1,
    };
    connection.post({ type: "producerInfo", producerId: this.#producerId });
  }

  send({ queues }: Route, bodies: readonly Buffer[]): Promise<void> {
    const { connection } = this;
    const producerId = this.#producerId;
    const connectionId = connection.id;
    const destination = queueNamed(queues.join(","));
    const transactionId: Structure = {
      type: "transactionId",
      value: ++this.#transactions,
      connectionId,
    };
    const transaction = { type: "transactionInfo", connectionId, transactionId } as const;
    connection.post({ ...transaction, operation: TRANSACTION.begin });
    for (const content of bodies) {
      connection.post({
        type: "bytesMessage",
        producerId,
        destination,
        transactionId,
        messageId: { type: "messageId", producerId, sequence: ++this.#messages },
        persistent: true,
        priority: DEFAULT_PRIORITY,
        content,
      });
    }
    return connection.request({ ...transaction, operation: TRANSACTION.commit });
  }
}

/** A delivery's tag is its message's id. */
export async function openClient(
  address: ServerAddress,
  request: ConnectRequest,
): Promise<QueueClient<Structure>> {
  const senders: Sender[] = [];
  const senderOf = ({ number }: Route) => senders[number % senders.length]!;
  const close = async () => {
    await Promise.allSettled(senders.map(({ connection }) => connection.close()));
  };
  try {
    const count = Math.min(SENDING_CONNECTIONS, request.topics.length * request.partitions);
    while (senders.length < count) {
      senders.push(new Sender(await Connection.open(address, request.timeoutMs)));
    }
  } catch (error) {
    await close();
    throw error;
  }
  return {
    async declare(route) {
      const { connection } = senderOf(route);
      for (const queue of route.queues) await changeQueue(connection, queue, DESTINATION.add);
    },
    send: (route, bodies) => senderOf(route).send(route, bodies),
    subscribe: async (sources, listener) =>
      subscribe(await Connection.open(address, request.timeoutMs), sources, listener),
    close,
  };
}

async function subscribe(
  connection: Connection,
  sources: readonly Source[],
  listener: Listener<Structure>,
): Promise<Subscription<Structure>> {
  const consumers = new Map(
    sources.map((source, value) => {
      const consumerId = {
        type: "consumerId",
        connection: connection.name,
        session: SESSION,
        value,
      } as const;
      return [source, { consumerId, destination: queueNamed(source.queue) }];
    }),
  );
  connection.onFailure = (error) => listener.onFailure(error);
  connection.onDispatch = ({ consumerId, message }) => {
    if (consumerId?.type !== "consumerId" || message?.type !== "bytesMessage") return;
    const body = message.content ?? Buffer.alloc(0);
    listener.onDelivery({ source: sources[consumerId.value!]!, body, tag: message.messageId! });
  };
  const settings = { prefetchSize: listener.prefetch, dispatchAsync: true };
  await Promise.all(
    Array.from(consumers.values(), (consumer) =>
      connection.request({ type: "consumerInfo", ...consumer, ...settings }),
    ),
  );
  const acknowledge = (step: readonly Delivery<Structure>[]) => {
    const bySource = new Map<Source, Structure[]>();
    for (const { source, tag } of step) {
      if (!bySource.has(source)) bySource.set(source, []);
      bySource.get(source)!.push(tag);
    }
    for (const [source, range] of bySource) {
      connection.post({
        type: "messageAck",
        ...consumers.get(source)!,
        ackType: STANDARD_ACK,
        firstMessageId: range[0]!,
        lastMessageId: range.at(-1)!,
        messageCount: range.length,
      });
    }
  };
  return {
    acknowledge(steps) {
      steps.forEach(acknowledge);
      connection.flush();
    },
    close: () => connection.close(),
  };
}

function changeQueue(connection: Connection, name: string, operation: number): Promise<void> {
  return connection.request({
    type: "destinationInfo",
    connectionId: connection.id,
    destination: queueNamed(name),
    operation,
    // With 0, it would refuse to remove a queue that the consumer of a killed trial still holds.
    timeout: 1,
  });
}

/** To remove a queue that is not there is no error in ActiveMQ. */
export async function removeAll(address: ServerAddress, request: ConnectRequest): Promise<void> {
  const connection = await Connection.open(address, request.timeoutMs);
  const step = (work: () => Promise<void>) => withDeadline(request.timeoutMs, work);
  try {
    for (const { queues } of routesOf(request, false)) {
      for (const queue of queues)
        await step(() => changeQueue(connection, queue, DESTINATION.remove));
    }
    await step(() => connection.close());
  } catch (error) {
    connection.hangUp();
    throw error;
  }
}
