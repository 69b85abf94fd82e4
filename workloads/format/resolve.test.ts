import { expect, test } from "vitest";
import { CACHE_BYTES } from "../../engines/options.ts";
import { loadText, refusal } from "../load.fixture.ts";
import { loadWorkload } from "../load.ts";
import { shareOf } from "../shares.ts";

const load = (preset, ...set) => loadWorkload(preset, { set });

test("positions in memory leave no trace in a workload", () => {
  expect(load("tail", "delivery=memory").workload).toStrictEqual(load("tail").workload);
  expect(load("tail").workload).not.toHaveProperty("delivery");
});

test.each(["offsets", "queue"])(
  "%s takes its cache out of the engine's, among workers too",
  (kind) => {
    const text = `{ delivery: ${kind}, partitions: 2, workers: 2, phases: { name: a, produce: 10, consume: true } }`;
    const { workload } = loadText(text);
    const budget = ({ cacheBytes, delivery }) => cacheBytes + delivery.cacheBytes;
    expect(budget(workload)).toBe(CACHE_BYTES.default);
    expect(budget(shareOf(workload, 1))).toBe(CACHE_BYTES.default / 2);
  },
);

test("naming the kind keeps the other keys", () => {
  const { workload } = load("queue-cost", "delivery.acknowledgeEvery=7", "delivery=offsets");
  expect(workload.delivery).toMatchObject({ kind: "offsets", acknowledgeEvery: 7 });
});

test("a phase that only acknowledges has a sync policy", () => {
  expect(load("queue-replay", "sync=batch").workload.phases[1].sync).toEqual({ kind: "batch" });
});

test("only a queue has more consumers than partitions", () => {
  const consumers = (kind) =>
    load("queue-cost", `delivery=${kind}`, "phases.consume.consumers=4").workload.phases[0]
      .consume[0];
  expect(consumers("queue").competitors).toBe(4);
  expect(consumers("offsets").consumers).toBe(1);
});

test.each([
  ["append", "delivery=queue", /--set delivery=queue.*no phase consumes/],
  ["steady-state", "delivery=queue", /can have no retention/],
  ["tail", "delivery=qeue", /Did you mean "?queue/],
  ["tail", "delivery.failures=1%", /"kind" is missing/],
  ["queue-cost", "delivery.failures=100%", /the limit is 90%/],
  ["queue-cost", "delivery.acknowledgeEvery=0", /more than 0/],
])("%s refuses %s", (preset, setting, message) => {
  expect(refusal(() => load(preset, setting))).toMatch(message);
});
