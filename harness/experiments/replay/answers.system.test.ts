import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hooked, realEngine, trialOf } from "../../trial/trial.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { mixedBatches, replayOf, writePartition } from "./replay.fixture.ts";

describe("every answer is checked", () => {
  const brief = (dir) =>
    replayOf(dir, ["records=500", "lookups=200", "phases.recorded-pace.produce.records=100"])
      .workload;

  test("a real engine passes on more partitions than a rehearsal has", async () => {
    const broker = scratchFolder();
    for (let index = 0; index < 9; index++) {
      writePartition(mixedBatches(2 + index), { dir: join(broker, `events-${index}`) });
    }
    const results = await trialOf(brief(broker), realEngine("segmented-log"));
    expect(Object.keys(results)).toEqual([
      "append",
      "offset-lookup",
      "time-lookup",
      "scan",
      "recorded-pace",
      "reopen",
    ]);
  });

  test.each([
    ["drops headers", (record) => ({ ...record, headers: [] })],
    [
      "renames headers",
      (record) => ({
        ...record,
        headers: record.headers?.map(({ key, value }) => ({ key: key.toUpperCase(), value })),
      }),
    ],
    [
      "turns tombstones into empty values",
      (record) => ({ ...record, value: record.value ?? new Uint8Array(0) }),
    ],
  ])("an engine that %s fails", async (_, spoil) => {
    const engine = hooked(realEngine("segmented-log"), {
      append(call, records) {
        records.forEach((record, index) => (records[index] = spoil(record)));
        return call();
      },
    });
    await expect(trialOf(brief(writePartition(mixedBatches(20))), engine)).rejects.toThrow(
      "wrong answer",
    );
  });
});
