import { describe, expect, test, vi } from "vitest";
import {
  connect,
  isKafkaSkipped,
  numbered,
  pollFor,
  requestWith,
  sharedBrokers,
  textOf,
} from "./kafka.fixture.ts";

describe.skipIf(isKafkaSkipped)("three Kafka brokers", () => {
  const brokers = sharedBrokers({ count: 3 });

  test("lose, repeat and reorder nothing when a leader is killed under load", async () => {
    const options = { brokers: 3, batchBytes: 0 };
    const request = requestWith({ options, isPrivate: true, partitions: 3 });
    const { engine, partitions, topic } = await connect(brokers.address, request);
    const consumer = await engine.subscribe({
      group: "readers",
      partitions: [0, 1, 2].map((index) => ({ topic: "events", index, offset: 0 })),
      fetchBytes: 2 ** 20,
    });
    const leaderPort = () => engine.cluster.leaderOf({ topic, index: 0 })?.port;
    const doomed = brokers.cluster.brokers.find(({ port }) => port === leaderPort());

    const sent = [0, 0, 0];
    let goal = Infinity;
    const produce = async (index) => {
      while (sent[index] < goal) {
        const offset = sent[index];
        sent[index] += 4;
        expect(await partitions[index].append(numbered(offset, 4))).toBe(offset);
      }
    };
    const producers = Promise.all([0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 0].map(produce));
    const [early] = await pollFor(consumer, 600);
    await brokers.cluster.kill(doomed.id);
    goal = Math.max(...sent) + 400;
    await producers;

    expect(leaderPort()).not.toBe(doomed.port);
    const records = [...(early ?? [])];
    await vi.waitUntil(
      async () => {
        for (const fetched of await consumer.poll()) {
          if (fetched.index === 0) records.push(...fetched.records);
        }
        return records.length >= goal;
      },
      { timeout: 60_000 },
    );
    expect(records.map(({ value }) => textOf(value))).toEqual(
      numbered(0, goal).map(({ value }) => textOf(value)),
    );
  });
});
