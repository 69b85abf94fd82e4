import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { STORES_DIR } from "../../../tests/kept-stores/kept-stores.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { openEngine } from "../../open-engine.ts";
import { btreeEngine } from "../../btree/definition.ts";
import { hashIndexEngine } from "../../hash-index/definition.ts";
import { lsmEngine } from "../../lsm/definition.ts";
import { seededDisk } from "../../disk/memory-disk.fixture.ts";
import { inspect, openTiny, stepsOf } from "../ordered/sample-store.fixture.ts";
import { appendMixed, describeBatchCalls, RECORDS, START } from "./stored-batches.fixture.ts";

const PER_BATCH = { granularity: "batch" };

async function fetchFromKept(folder, options) {
  const dir = join(scratchFolder(), "store");
  cpSync(join(STORES_DIR, folder), dir, { recursive: true });
  const engine = await openEngine(folder.split(".")[0], { ...options, dir });
  const partition = await engine.partition("orders", 0);
  const batches = [];
  for (let offset = partition.startOffset; offset < partition.endOffset; offset++) {
    batches.push(Buffer.from(await partition.fetch(offset, 0)).toString("hex"));
  }
  await engine.close();
  return batches;
}

describe.for([hashIndexEngine, btreeEngine, lsmEngine])("$name", (definition) => {
  describeBatchCalls(definition);

  test.for(["closed", "killed"])(
    "format 1's batches, %s, are fetched as the log's",
    async (end) => {
      expect(await fetchFromKept(`${definition.name}.1.batch.${end}`, PER_BATCH)).toEqual(
        await fetchFromKept(`segmented-log.1.${end}`, {}),
      );
    },
  );

  test("compressed batches are recovered, inspected and explained", async () => {
    const disk = seededDisk();
    const { engine } = openTiny(definition, disk, PER_BATCH);
    await appendMixed(engine.partition("events", 0, { startOffset: START }));
    const killed = disk.afterKill();
    const { damage, factsOf } = inspect(definition, killed, "records");
    expect(damage).toEqual([]);
    expect(new Set(factsOf("record").map(({ offset }) => offset)).size).toBe(RECORDS.length);

    const recovered = openTiny(definition, killed, PER_BATCH);
    recovered.engine.checkInvariants();
    const partition = recovered.engine.partition("events", 0);
    expect(partition.endOffset).toBe(START + RECORDS.length);
    const { offset, timestamp } = RECORDS[11];
    const steps = stepsOf(definition, recovered, () => partition.offsetForTime(timestamp));
    expect(steps.at(-1).facts).toEqual({ offset, recordsScanned: 8 });
  });
});
