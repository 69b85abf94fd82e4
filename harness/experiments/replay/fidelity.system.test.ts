import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { RecordSource } from "../../../workloads/operations/record-source.ts";
import {
  appendedBy,
  mixedBatches,
  recordAt,
  replayOf,
  shapeOf,
  writePartition,
} from "./replay.fixture.ts";

const FIXTURES = process.env.LOGLAB_FIXTURES;

const shifted = (records, byMs) =>
  records.map((each) => ({ ...each, timestamp: each.timestamp + byMs }));

describe("what an engine is given", () => {
  test("equals the source batch for batch, and each later pass is stamped after the last", async () => {
    const source = mixedBatches(40);
    const shapes = source.map((records) => records.map(shapeOf));
    const { workload } = replayOf(writePartition(source), [`records=${2 * source.flat().length}`]);
    const { batches } = await appendedBy(workload, ["append"]);
    const { passShiftMs } = workload.traffic;
    const again = shapes.map((records) => shifted(records, passShiftMs));
    expect(batches.map(({ records }) => records)).toEqual([...shapes, ...again]);
    const times = shapes.flat().map(({ timestamp }) => timestamp);
    expect(Math.min(...times) + passShiftMs).toBeGreaterThan(Math.max(...times));
  });

  test.skipIf(!FIXTURES).each(["multi", "zstd", "compacted", "out-of-order-time"])(
    "equals what Kafka says it wrote in %s",
    async (name) => {
      const folder = join(FIXTURES, "kafka-partitions", name);
      const { batches, records } = JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"));
      const decode = (text) => (text === null ? null : Buffer.from(text, "base64"));
      const shapesIn = ({ baseOffset, lastOffset }) =>
        records
          .filter(({ offset }) => offset >= baseOffset && offset <= lastOffset)
          .map(({ timestamp, key, value, headers = [] }) => {
            const decoded = headers.map((each) => ({ key: each.key, value: decode(each.value) }));
            return shapeOf({ timestamp, key: decode(key), value: decode(value), headers: decoded });
          });
      const { workload, summary } = replayOf(join(folder, "events-0"), [
        `records=${records.length}`,
      ]);
      const appended = await appendedBy(workload, ["append"]);
      expect(appended.batches.map((batch) => batch.records)).toEqual(
        batches.map(shapesIn).filter((shapes) => shapes.length > 0),
      );
      expect(summary.includes("expanded size")).toBe(name === "zstd");
    },
  );

  test("barely compresses, even where short traffic is repeated", () => {
    const { workload } = replayOf(writePartition([[recordAt(0, 100), recordAt(1, 100)]]));
    const values = new RecordSource(workload, 1).batchAt(0, 19_000, 2000).map(({ value }) => value);
    expect(gzipSync(Buffer.concat(values)).length).toBeGreaterThan(0.99 * 200_000);
  });

  test("shares its bytes among records, but never within a batch", () => {
    const large = (time) => Array.from({ length: 30 }, () => recordAt(time, 100_000));
    const source = new RecordSource(replayOf(writePartition([large(0), large(1)])).workload, 1);
    const valuesFrom = (offset, count) =>
      new Set(source.batchAt(0, offset, count).map(({ value }) => value));
    expect([valuesFrom(0, 30).size, valuesFrom(30, 30).size, valuesFrom(0, 60).size]).toEqual([
      30, 30, 30,
    ]);
  });
});

test("the expected answer to a time lookup is the lowest offset, in any pass", () => {
  const source = new RecordSource(replayOf(writePartition(mixedBatches(10))).workload, 1);
  const times = Array.from({ length: 150 }, (_, offset) => source.timestampAt(0, offset));
  for (const from of [0, 47]) {
    for (const time of times.map((each) => each + (each % 2))) {
      const found = times.findIndex((each, offset) => offset >= from && each >= time);
      expect(source.offsetForTime(0, time, from, 150)).toBe(found === -1 ? null : found);
    }
  }
});
