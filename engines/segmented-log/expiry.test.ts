import { expect, test } from "vitest";
import { openStore, withCode } from "../shared/segments/test-store.fixture.ts";
import { segmentedLogEngine } from "./definition.ts";

/** A batch of one record without key or value. */
const SEGMENT_BYTES = 68;

/** A segment for each timestamp. */
function logOf(timestamps, segmentBytes = SEGMENT_BYTES) {
  const store = openStore(segmentedLogEngine, { segmentBytes });
  for (const timestamp of timestamps) store.partition.append([{ timestamp, value: null }]);
  return store;
}

test.for([
  [{}, 0],
  [{ retentionMs: -1, retentionBytes: -1, now: 1000 }, 0],
  [{ retentionMs: Infinity, retentionBytes: Infinity, now: 1000 }, 0],
  [{ retentionBytes: 2 * SEGMENT_BYTES }, 2],
  [{ retentionBytes: 2 * SEGMENT_BYTES + 1 }, 1],
  [{ retentionBytes: 0 }, 4],
  [{ retentionMs: 5, now: 15 }, 0],
  [{ retentionMs: 5, now: 16 }, 1],
  [{ retentionMs: 5, now: 40 }, 1],
  [{ retentionMs: 5, retentionBytes: 2 * SEGMENT_BYTES, now: 26 }, 3],
  [{ retentionMs: 0, now: 100 }, 4],
])("%o deletes %i of the segments stamped 10, 90, 20 and 30", ([retention, count]) => {
  const { engine, partition, disk } = logOf([10, 90, 20, 30]);
  expect(partition.expire(retention)).toBe(count);
  expect(partition.expire(retention)).toBe(0);
  engine.sync();
  const { startOffset, endOffset } = openStore(
    segmentedLogEngine,
    {},
    disk.afterPowerCut("lose-all"),
  ).partition;
  expect([startOffset, endOffset]).toEqual([count, 4]);
});

test("a last segment whose records are all deleted still expires", () => {
  const { engine, partition } = logOf([10], 4096);
  partition.deleteBefore(1);
  expect(partition.expire({ retentionBytes: 0 })).toBe(1);
  expect(engine.statistics().details.dataBytes).toBe(0);
});

test("a bad rule is INVALID, and a closed store CLOSED", () => {
  const { engine, partition } = logOf([10]);
  expect(() => partition.expire({ retentionMs: 5 })).toThrow(withCode("INVALID", /now/));
  for (const rule of [
    undefined,
    5,
    { retentionBytes: -2 },
    { retentionMs: "1h", now: 0 },
    { retentionMS: 5, now: 9 },
  ]) {
    expect(() => partition.expire(rule)).toThrow(withCode("INVALID", /retention/));
  }
  expect(partition.read(0)).toHaveLength(1);
  engine.close();
  expect(() => partition.expire({})).toThrow(withCode("CLOSED"));
});
