import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { defineWorkload } from "../../workloads/load.ts";
import { optionsFor } from "./engine-options.ts";
import { makePlan } from "./plan.ts";

async function planned(engineOptions, engine) {
  const path = join(scratchFolder(), "w.yaml");
  writeFileSync(path, `phases: { name: fill, produce: 10 }\nengineOptions:\n${engineOptions}`);
  const request = { workloads: [path], engines: [engine], devices: ["real"], replays: [], set: [] };
  const defaults = { pageCacheBytes: null, durationMs: null, repeat: 1, freeBytes: 1e12 };
  return makePlan({ ...request, ...defaults });
}

test("engines and options in another letter case give the clean plan", async () => {
  expect(
    await planned("  B_Tree: { page_bytes: 8KiB }", "BTREE:CACHEBYTES=4MiB:Label=tree"),
  ).toEqual(await planned("  btree: { pageBytes: 8KiB }", "btree:cacheBytes=4MiB:label=tree"));
});

test.each([
  ["  BTree:\n    PAGE_BYTES: lots", /w.yaml:4:\d+: pageBytes: /],
  ["  btree:\n    pageBytes: 8KiB\n    page_bytes: 4KiB", /w.yaml:[45]:\d+: .*(twice|already)/],
])("%j is refused with its line", async (engineOptions, message) => {
  await expect(planned(engineOptions, "btree")).rejects.toThrow(message);
});

test("kafka-log gets a workload's options for segmented-log, unless it has its own", async () => {
  const engineOptions = {
    "segmented-log": { segmentBytes: "1MiB", indexIntervalBytes: 64, index: false },
    "kafka-log": { indexIntervalBytes: 128 },
  };
  const loaded = defineWorkload("test", { engineOptions, phases: [{ name: "any", produce: 1 }] });
  const options = await optionsFor({ id: "kafka-log", design: "kafka-log", options: {} }, loaded);
  expect(options).toMatchObject({ segmentBytes: 2 ** 20, indexIntervalBytes: 128 });
});
