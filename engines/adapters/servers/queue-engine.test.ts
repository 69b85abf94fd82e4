import { expect, test } from "vitest";
import { loopbackAddress } from "./definition.ts";
import { recordsAt, requestFor, subscribe } from "./queue-engine.fixture.ts";
import { QueueEngine, routesOf } from "./queue-engine.ts";
import { RABBITMQ } from "./rabbitmq/rabbitmq.ts";

/** An engine on a broker that does only what the test makes it do. */
async function onMockBroker(more) {
  const broker = { sends: [], steps: [] };
  const client = {
    declare: async () => {},
    close: async () => {},
    send: (_route, bodies) =>
      new Promise((resolve, reject) => broker.sends.push({ bodies, resolve, reject })),
    async subscribe([source], listener) {
      broker.deliver = (body) => listener.onDelivery({ source, body });
      const acknowledge = (steps) => broker.steps.push(...steps.map(({ length }) => length));
      return { acknowledge, close: async () => {} };
    },
  };
  const engine = new QueueEngine(client, loopbackAddress(1), requestFor(RABBITMQ));
  const partition = await engine.partition("events", 0);
  return { broker, partition, consumer: await subscribe(engine, "first/0", more) };
}

test("a message must be one that was published", async () => {
  const { broker, partition, consumer } = await onMockBroker();
  void partition.append(recordsAt(0, 5, 6));
  const [body] = broker.sends[0].bodies;
  for (const wrong of [Buffer.alloc(0), body.subarray(0, -1), Buffer.concat([body, body])]) {
    const other = await onMockBroker();
    other.broker.deliver(wrong);
    await expect(other.consumer.poll()).rejects.toMatchObject({ code: "CORRUPT" });
  }
  broker.deliver(body);
  expect(await consumer.poll()).toMatchObject([{ index: 0, records: [{ offset: 0 }] }]);
});

test("the next poll acknowledges whole steps, and closing the rest", async () => {
  const { broker, partition, consumer } = await onMockBroker({ acknowledgeEvery: 4 });
  void partition.append(recordsAt(0, 10, 21));
  const { bodies } = broker.sends[0];
  bodies.slice(0, 10).forEach(broker.deliver);
  await consumer.poll();
  expect(broker.steps).toEqual([]);
  broker.deliver(bodies[10]);
  await consumer.poll();
  expect(broker.steps).toEqual([4, 4]);
  await consumer.close();
  expect(broker.steps).toEqual([4, 4, 3]);
});

test("no append counts once an earlier one has been refused", async () => {
  const { broker, partition } = await onMockBroker();
  const appends = [0, 1, 2].map(async (at) => partition.append(recordsAt(0, at, at + 1)));
  broker.sends[2].resolve();
  broker.sends[0].resolve();
  broker.sends[1].reject(new Error("refused"));
  const statuses = (await Promise.allSettled(appends)).map(({ status }) => status);
  expect(statuses).toEqual(["fulfilled", "rejected", "rejected"]);
  expect(partition.endOffset).toBe(1);
});

test("names begin with loglab-, and hold none of the user's text", () => {
  const request = { ...requestFor(RABBITMQ), prefix: "loglab_ab_" };
  const names = routesOf(request, false).flatMap(({ queues }) => queues);
  expect(names).toEqual(["0-0", "0-1", "1-0", "1-1"].map((end) => `loglab-ab_${end}`));
});
