import { describe, expect, test } from "vitest";
import { btreeEngine } from "../../btree/definition.ts";
import { hashIndexEngine } from "../../hash-index/definition.ts";
import { lsmEngine } from "../../lsm/definition.ts";
import { seededDisk } from "../../disk/memory-disk.fixture.ts";
import { inspect, openTiny, stepsOf } from "../ordered/sample-store.fixture.ts";
import { appendMixed, describeBatchCalls, RECORDS, START } from "./stored-batches.fixture.ts";

const PER_BATCH = { granularity: "batch" };

describe.for([hashIndexEngine, btreeEngine, lsmEngine])("$name", (definition) => {
  describeBatchCalls(definition);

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
