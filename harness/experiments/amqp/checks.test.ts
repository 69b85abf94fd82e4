import { expect, test } from "vitest";
import { amqpPlan } from "./amqp-plan.ts";
import { classicQueueOf, hasStreams } from "./broker.ts";
import { checkMessage, WrongDelivery } from "./traffic.ts";

const source = { templateAt: (_, offset) => ({ value: Buffer.from(`value ${offset}`) }) };
const message = (messageId, text) => ({ properties: { messageId }, content: Buffer.from(text) });

test("a message must be the next one, with every byte", () => {
  expect(checkMessage(source, message("7", "value 7"), 7)).toBe(7);
  expect(checkMessage(source, message("7", "value 7"), null)).toBe(7);
  const wrong = [message("8", "value 8"), message("7", "valve 7"), message(undefined, "value 7")];
  for (const each of wrong) expect(() => checkMessage(source, each, 7)).toThrow(WrongDelivery);
});

test("streams came with RabbitMQ 3.9", () => {
  const versions = ["3.8.35", "3.9.0", "3.10.8", "4.0.1", undefined];
  expect(versions.filter((version) => hasStreams("RabbitMQ", version))).toEqual(
    versions.slice(1, 4),
  );
  expect(hasStreams("qpid", "9.1.0")).toBe(false);
});

test.for([
  ["3.9.29", {}, /until a message is synced/],
  ["3.10.8", { "x-queue-version": 1 }, /until a message is synced/],
  ["3.13.7", { "x-queue-version": 1 }, /until a message is synced/],
  ["4.0.0-rc.1", {}, /wait for no sync/],
  ["4.2.5", {}, /wait for no sync/],
])("the terms of a classic queue on RabbitMQ %s", ([version, queueArguments, term]) => {
  const request = {
    experiment: "queue-cost",
    records: 10,
    groups: 1,
    acknowledgeEvery: 1,
    repeat: 1,
  };
  const [classic, stream] = amqpPlan({ address: {}, version }, request).engines;
  expect(classic.terms[0]).toMatch(term);
  expect(stream.terms[0]).toMatch(/wait for no sync/);
  expect(classicQueueOf(version).arguments).toEqual(queueArguments);
});
