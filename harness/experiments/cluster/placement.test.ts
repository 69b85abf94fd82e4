import fc from "fast-check";
import { expect, test } from "vitest";
import { describeTopics } from "../../../report/cluster/article.ts";
import { Random } from "../../../workloads/random.ts";
import { leadersPerBroker, PLACEMENT_RULES, placeReplicas } from "./placement.ts";

const LAYOUT = { brokers: 5, partitions: 20, replicas: 3 };

test("striped, the busiest broker leads 5, 6, 7 or 8 after a death as often as in Kafka", () => {
  const busiest = Array.from({ length: 10_000 }, (_, seed) =>
    Math.max(...leadersPerBroker(placeReplicas("striped", LAYOUT, new Random(seed)), 5, [0])),
  );
  expect(new Set(busiest)).toEqual(new Set([5, 6, 7, 8]));
  // Kafka's own class over 10,000 seeds. Both are samples, and these figures are rounded.
  for (const [leaders, percent] of Object.entries({ 5: 10, 6: 70, 7: 18, 8: 2 })) {
    const found = busiest.filter((count) => count === Number(leaders)).length / 100;
    expect(Math.abs(found - percent), `${leaders} leaders`).toBeLessThan(1.5);
  }
});

test("striped, each lap is a ring: the first in order, from any broker", () => {
  const starts = new Set();
  for (let seed = 0; seed < 50; seed++) {
    const placed = placeReplicas("striped", LAYOUT, new Random(seed));
    const [start] = placed[0];
    starts.add(start);
    expect(placed[0]).toEqual([0, 1, 2].map((place) => (start + place) % 5));
    for (const [at, replicas] of placed.entries()) {
      const next = placed[at % 5 === 4 ? at - 4 : at + 1];
      expect(replicas.slice(1)).toEqual(next.slice(0, 2));
    }
  }
  expect(starts.size).toBe(5);
});

test("the ring puts replica j of partition i on broker (i + j) mod N", () => {
  const placed = placeReplicas("ring", { brokers: 4, partitions: 9, replicas: 3 });
  expect(placed).toEqual(placed.map((_, i) => [0, 1, 2].map((j) => (i + j) % 4)));
});

test("the staggered rule gives the example in Kafka's AdminUtils", () => {
  const placed = placeReplicas("staggered", { brokers: 5, partitions: 10, replicas: 3 });
  expect(placed.map((brokers) => brokers.join(""))).toEqual(
    "012 123 234 340 401 023 134 240 301 412".split(" "),
  );
});

test("no broker holds a partition twice, and leaders differ by one at most", () => {
  const size = (max) => fc.integer({ min: 1, max });
  const rules = fc.constantFrom(...PLACEMENT_RULES);
  fc.assert(
    fc.property(
      rules,
      size(9),
      size(40),
      size(9),
      fc.nat(8),
      (rule, brokers, partitions, most, topic) => {
        const replicas = Math.min(most, brokers);
        const placed = placeReplicas(
          rule,
          { brokers, partitions, replicas },
          new Random(topic),
          topic,
        );
        for (const holders of placed) expect(new Set(holders).size).toBe(replicas);
        const leaders = leadersPerBroker(placed, brokers);
        expect(Math.max(...leaders) - Math.min(...leaders)).toBeLessThanOrEqual(1);
      },
    ),
  );
});

test("a dead broker's load goes to one neighbour on the ring, and to all when staggered", () => {
  expect(leadersPerBroker(placeReplicas("ring", LAYOUT), 5, [0])).toEqual([0, 8, 4, 4, 4]);
  expect(leadersPerBroker(placeReplicas("staggered", LAYOUT), 5, [0])).toEqual([0, 5, 5, 5, 5]);
});

test("a placement is laid out as kafka-topics --describe does", () => {
  const placement = [
    { topic: "a", partition: 0, leader: 1, replicas: [0, 1], inSync: [1] },
    { topic: "a", partition: 1, leader: null, replicas: [2, 0], inSync: [0] },
  ];
  expect(describeTopics(placement, 2).map((fields) => fields.join("\t"))).toEqual([
    "Topic: a\tPartitionCount: 2\tReplicationFactor: 2\tConfigs: min.insync.replicas=2",
    "\tTopic: a\tPartition: 0\tLeader: 1\tReplicas: 0,1\tIsr: 1",
    "\tTopic: a\tPartition: 1\tLeader: none\tReplicas: 2,0\tIsr: 0",
  ]);
});
