// A publisher and a consumer, who do on RabbitMQ what a workload's clients do on an engine.

import { once } from "node:events";
import type { Channel, ConfirmChannel, ConsumeMessage } from "amqplib";
import type { RecordSource } from "../../../workloads/operations/record-source.ts";
import type { Topology } from "./broker.ts";

/** Messages that may wait for a confirm, and for an acknowledgement: about what one fetch of ours holds. */
export const WINDOW_MESSAGES = 10_000;

/** The id of a message that is no record. Whatever a queue still had has come before it. */
export const END_MARK = "end";

export class WrongDelivery extends Error {}

interface Publishing {
  records: number;
  batch: number;
  onSending: (batchNumber: number) => void;
  onConfirmed: (batchNumber: number, count: number) => void;
}

/** Returns when the broker has confirmed every message. A message's id is its offset. */
export async function publishAll(
  channel: ConfirmChannel,
  { exchange }: Topology,
  source: RecordSource,
  { records, batch, onSending, onConfirmed }: Publishing,
): Promise<void> {
  const unconfirmed: Promise<void>[] = [];
  for (let number = 0, first = 0; first < records; number++, first += batch) {
    if (unconfirmed.length * batch >= WINDOW_MESSAGES) await unconfirmed.shift();
    const count = Math.min(batch, records - first);
    let hasRoom = true;
    onSending(number);
    const confirmed = new Promise<void>((resolve, reject) => {
      let left = count;
      const onAnswer = (error: unknown) => {
        if (error) reject(new Error("the broker did not accept a message"));
        else if (--left === 0) resolve(onConfirmed(number, count));
      };
      for (let offset = first; offset < first + count; offset++) {
        const { buffer, byteOffset, length } = source.templateAt(0, offset).value!;
        const options = { persistent: true, messageId: `${offset}` };
        const content = Buffer.from(buffer, byteOffset, length);
        hasRoom = channel.publish(exchange, "", content, options, onAnswer);
      }
    });
    // It is awaited later, and may fail before then.
    confirmed.catch(() => {});
    unconfirmed.push(confirmed);
    // Either way the consumers, who share this thread, get a turn.
    await (hasRoom ? new Promise(setImmediate) : once(channel, "drain"));
  }
  await Promise.all(unconfirmed);
}

interface Consuming {
  queue: string;
  /** Null to take whatever there is, up to the end mark. */
  records: number | null;
  acknowledgeEvery: number;
  onRecord: (offset: number) => void;
}

/** Subscribes from the start. `finished` gives the count of records, once all are acknowledged. */
export async function consumeAll(
  channel: Channel,
  { type }: Topology,
  source: RecordSource,
  { queue, records, acknowledgeEvery, onRecord }: Consuming,
): Promise<{ finished: Promise<number> }> {
  let count = 0;
  let next = records === null ? null : 0;
  let onMessage: (message: ConsumeMessage | null) => void;
  const received = new Promise<void>((resolve, reject) => {
    onMessage = (message) => {
      try {
        if (message === null) throw new Error("the broker cancelled a consumer");
        const isMark = records === null && message.properties.messageId === END_MARK;
        if (!isMark) {
          next = checkMessage(source, message, next) + 1;
          count++;
          onRecord(next - 1);
        }
        const isLast = isMark || count === records;
        if (isLast || count % acknowledgeEvery === 0) channel.ack(message, acknowledgeEvery > 1);
        if (isLast) resolve();
      } catch (error) {
        reject(error);
      }
    };
  });
  received.catch(() => {});
  await channel.prefetch(WINDOW_MESSAGES);
  const start = type === "stream" ? { "x-stream-offset": "first" } : {};
  const { consumerTag } = await channel.consume(queue, onMessage!, { arguments: start });
  // An acknowledgement gets no answer. This does, and only after those before it were handled.
  const finished = received.then(() => channel.cancel(consumerTag)).then(() => count);
  finished.catch(() => {});
  return { finished };
}

/** Returns the message's offset. `expected` is null where any may come first. */
export function checkMessage(
  source: RecordSource,
  { content, properties }: Pick<ConsumeMessage, "content" | "properties">,
  expected: number | null,
): number {
  const id = String(properties.messageId);
  const offset = /^\d{1,15}$/.test(id) ? Number(id) : null;
  if (offset === null) throw new WrongDelivery("a message came that was never published");
  if (offset !== (expected ?? offset)) {
    throw new WrongDelivery(`message ${offset} came in place of message ${expected}`);
  }
  if (!content.equals(source.templateAt(0, offset).value!)) {
    throw new WrongDelivery(`message ${offset} is not the one published`);
  }
  return offset;
}
