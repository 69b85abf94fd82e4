import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { openKafkaPartition } from "../../adapters/kafka-files/open-kafka-partition.ts";
import { openEngine } from "../../open-engine.ts";

const refusal = (message) =>
  expect.objectContaining({ code: "INVALID", message: expect.stringContaining(message) });

async function filled() {
  const dir = scratchFolder();
  const engine = await openEngine("segmented-log", { dir });
  onTestFinished(() => engine.close());
  const partition = engine.partition("events", 0);
  partition.append([1, 2, 3].map((timestamp) => ({ timestamp, value: null })));
  await engine.sync();
  return { dir, engine, partition };
}

test.for([[2], [null], [[]], [new Map([["maxRecords", 2]])], [{ limit: 2 }]])(
  "%o as options is refused, with the right form",
  async ([options]) => {
    const { dir, engine, partition } = await filled();
    const ofKafka = openKafkaPartition(join(dir, "events-0"));
    onTestFinished(() => ofKafka.close());
    for (const reader of [partition, ofKafka]) {
      expect(() => reader.read(0, options)).toThrow(
        refusal("read(offset, { maxRecords, maxBytes })"),
      );
    }
    expect(() => engine.partition("other", 0, options)).toThrow(
      refusal("partition(topic, index, { startOffset })"),
    );
    expect(() => partition.expire(options)).toThrow(
      refusal("expire({ retentionMs, retentionBytes, now })"),
    );
    expect(engine.partitions()).toHaveLength(1);
  },
);

test("a limit may be absent, partly undefined or an instance of a class", async () => {
  const { partition } = await filled();
  class Two {
    maxRecords = 2;
  }
  const limits = [undefined, {}, { maxRecords: undefined }, new Two()];
  expect(limits.map((limit) => partition.read(0, limit).length)).toEqual([3, 3, 3, 2]);
});

test.for([
  [(dir) => dir, 'needs the option "dir"'],
  [(dir) => ({ dir, cache: 1 }), 'no option "cache"'],
  [(dir) => ({ dir, onEvent: "roll" }), "onEvent must be a function"],
  [(dir) => ({ dir, disk: "ssd" }), "disk must be a Disk"],
])("openEngine refuses bad options %#", async ([optionsIn, message]) => {
  await expect(openEngine("btree", optionsIn(scratchFolder()))).rejects.toThrow(refusal(message));
});
