// RabbitMQ through AMQP 0-9-1: durable queues behind a direct exchange, persistent messages,
// publisher confirms that are not waited for one by one, a prefetch, and one acknowledgement for many.

import type { Channel, ChannelModel, ConfirmChannel, ConsumeMessage } from "amqplib";
import { EngineError } from "../../../errors.ts";
import type { ConnectRequest, ServerAddress } from "../definition.ts";
import {
  type Listener,
  type QueueClient,
  reasonOf,
  type Route,
  routesOf,
  type Source,
  stemOf,
  type Subscription,
  withDeadline,
} from "../queue-engine.ts";
import { type QueueType, queueArguments } from "./queue-types.ts";

/** A channel is one Erlang process, so partitions on different channels can use different cores. */
const PUBLISHING_CHANNELS = 8;

/** A message that reaches no queue would be confirmed all the same, unless it is mandatory. */
const PUBLISHING = { persistent: true, mandatory: true };

/** A connection on which every failure has its first cause, and not just "channel closed". */
export class Connection {
  readonly product: string;
  readonly version: string;
  readonly #model: ChannelModel;
  #failure: Error | null = null;
  #isClosing = false;
  readonly #watchers = new Set<(error: Error) => void>();

  static async open(address: ServerAddress, deadlineMs: number): Promise<Connection> {
    const { connect } = await import("amqplib");
    const { host, port, tls, username, password, path } = address;
    const isGuest = username === "" && password === "";
    const where = {
      protocol: tls === null ? "amqp" : "amqps",
      hostname: host,
      port,
      vhost: encodeURIComponent(path),
      username: isGuest ? "guest" : username,
      password: isGuest ? "guest" : password,
    };
    const model = await withDeadline(deadlineMs, (signal) => {
      const socketOptions = { ...tls, noDelay: true, signal };
      return connect(where, socketOptions);
    }).catch((error: unknown) => {
      throw new EngineError("IO", whyNotConnected(reasonOf(error)));
    });
    return new Connection(model);
  }

  private constructor(model: ChannelModel) {
    ({ product: this.product, version: this.version } = model.connection.serverProperties);
    this.#model = model;
    model.on("error", (error) => this.fail(`lost the connection (${reasonOf(error)})`));
    model.on("close", (error) => this.fail(`closed the connection (${reasonOf(error)})`));
    model.on("blocked", (reason) => this.fail(`stopped taking messages (${reason})`));
  }

  fail(problem: string): void {
    if (this.#failure !== null || this.#isClosing) return;
    this.#failure = new EngineError("IO", `RabbitMQ ${problem}`);
    for (const watcher of this.#watchers) watcher(this.#failure);
  }

  watch(onFailure: (error: Error) => void): void {
    this.#watchers.add(onFailure);
  }

  /** Rejects as soon as the connection fails, whatever the work is waiting for. */
  guard<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#failure !== null) throw this.#failure;
      const working = work();
      this.#watchers.add(reject);
      void working
        .then(resolve, (error: unknown) => reject(this.#failure ?? error))
        .finally(() => this.#watchers.delete(reject));
    });
  }

  async channel(): Promise<Channel> {
    return this.#watched(await this.guard(() => this.#model.createChannel()));
  }

  async confirmChannel(): Promise<ConfirmChannel> {
    const channel = this.#watched(await this.guard(() => this.#model.createConfirmChannel()));
    return channel.on("return", () => this.fail("has no queue for a message"));
  }

  async close(): Promise<void> {
    if (this.#isClosing) return;
    this.#isClosing = true;
    // It may have gone already, and a broker that has stopped reading would never answer.
    const closed = this.#model.close().catch(() => {});
    if (this.#failure === null) await closed;
    this.#failure ??= new EngineError("CLOSED", "the connection to RabbitMQ is closed");
  }

  #watched<Kind extends Channel>(channel: Kind): Kind {
    channel.on("error", (error) => this.fail(`refused a request (${reasonOf(error)})`));
    return channel;
  }
}

function whyNotConnected(message: string): string {
  if (message.includes("ACCESS-REFUSED")) return "the broker refused the user name or password.";
  if (message.includes("ConnectionOpenOk")) {
    return "the broker refused the vhost. Check that it exists, and that this user may use it.";
  }
  return `could not connect (${message}). Check that RabbitMQ listens for AMQP there.`;
}

const exchangeOf = (request: ConnectRequest) => `${stemOf(request)}exchange`;

export async function openClient(
  address: ServerAddress,
  request: ConnectRequest,
): Promise<QueueClient<ConsumeMessage>> {
  const type = request.options.type as QueueType;
  const prefetch = request.options.prefetch as number;
  const exchange = exchangeOf(request);
  const connection = await Connection.open(address, request.timeoutMs);
  const channels: ConfirmChannel[] = [];
  const channelOf = ({ number }: Route) => channels[number % channels.length]!;
  try {
    const count = Math.min(PUBLISHING_CHANNELS, request.topics.length * request.partitions);
    while (channels.length < count) channels.push(await connection.confirmChannel());
    await connection.guard(() =>
      channels[0]!.assertExchange(exchange, "direct", { durable: true }),
    );
  } catch (error) {
    await connection.close();
    throw error;
  }

  const consume = async (channel: Channel, source: Source, take: Take, owner: Connection) => {
    const start =
      type === "stream" ? { "x-stream-offset": { "!": "long", value: source.offset } } : {};
    const onMessage = (message: ConsumeMessage | null) =>
      message === null ? owner.fail("cancelled a consumer") : take(message);
    return (await channel.consume(source.queue, onMessage, { arguments: start })).consumerTag;
  };

  const declare = async (route: Route) => {
    const settings = { durable: true, arguments: queueArguments(type, connection.version) };
    for (const queue of route.queues) {
      await channelOf(route).assertQueue(queue, settings);
      await channelOf(route).bindQueue(queue, exchange, `${route.number}`);
    }
  };

  const send = (route: Route, bodies: readonly Buffer[]) =>
    new Promise<void>((resolve, reject) => {
      const [channel, key] = [channelOf(route), `${route.number}`];
      let unconfirmed = bodies.length;
      const onAnswer = (error: unknown) => {
        if (error) reject(new EngineError("IO", "RabbitMQ did not accept a message"));
        else if (--unconfirmed === 0) resolve();
      };
      for (const body of bodies) channel.publish(exchange, key, body, PUBLISHING, onAnswer);
      if (bodies.length === 0) resolve();
    });

  const subscribe = async (
    sources: readonly Source[],
    listener: Listener<ConsumeMessage>,
  ): Promise<Subscription<ConsumeMessage>> => {
    const own = await Connection.open(address, request.timeoutMs);
    own.watch((error) => listener.onFailure(error));
    try {
      const channel = await own.channel();
      await own.guard(async () => {
        await channel.prefetch(listener.prefetch);
        for (const source of sources) {
          const take: Take = (tag) => listener.onDelivery({ source, body: tag.content, tag });
          await consume(channel, source, take, own);
        }
      });
      return {
        acknowledge(steps) {
          for (const step of steps) channel.ack(step.at(-1)!.tag, step.length > 1);
        },
        ...(type !== "stream" && { isEmpty: () => own.guard(() => areEmpty(channel, sources)) }),
        // An acknowledgement gets no answer. This does, and only after those before it were handled.
        close: () => own.guard(() => channel.close()).finally(() => own.close()),
      };
    } catch (error) {
      await own.close();
      throw error;
    }
  };

  /** AMQP has no request for a stream's messages, so a read is a short subscription. */
  const read = async (source: Source, count: number, maxBytes: number) => {
    const channel = await connection.channel();
    const most = Math.min(count, prefetch);
    const bodies: Buffer[] = [];
    let bytes = 0;
    await channel.prefetch(most);
    await new Promise<void>((resolve, reject) => {
      const take: Take = ({ content }) => {
        bytes += content.length;
        if (bodies.push(content) === most || bytes >= maxBytes) resolve();
      };
      consume(channel, source, take, connection).catch(reject);
    });
    await channel.close();
    return bodies.slice(0, most);
  };

  return {
    declare: (route) => connection.guard(() => declare(route)),
    send: (route, bodies) => connection.guard(() => send(route, bodies)),
    subscribe,
    ...(type === "stream" && { read: (...what) => connection.guard(() => read(...what)) }),
    close: () => connection.close(),
  };
}

async function areEmpty(channel: Channel, sources: readonly Source[]): Promise<boolean> {
  // An answer can overtake the deliveries that wait in the channel, but the next one cannot.
  for (const { queue } of [...sources, ...sources.slice(-1)]) {
    if ((await channel.checkQueue(queue)).messageCount > 0) return false;
  }
  return true;
}

type Take = (message: ConsumeMessage) => void;

/** To delete what is not there is no error in RabbitMQ. */
export async function removeAll(address: ServerAddress, request: ConnectRequest): Promise<void> {
  const connection = await Connection.open(address, request.timeoutMs);
  const step = (work: () => Promise<unknown>) =>
    withDeadline(request.timeoutMs, () => connection.guard(work));
  try {
    const channel = await connection.channel();
    await step(() => channel.deleteExchange(exchangeOf(request)));
    for (const { queues } of routesOf(request, request.options.type === "stream")) {
      for (const queue of queues) await step(() => channel.deleteQueue(queue));
    }
  } catch (error) {
    connection.fail(reasonOf(error));
    throw error;
  } finally {
    await connection.close();
  }
}
