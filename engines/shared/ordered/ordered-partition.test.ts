import { describe, expect, test } from "vitest";
import { btreeEngine } from "../../btree/definition.ts";
import { FaultyDisk } from "../../disk/faulty-disk.ts";
import { seededDisk } from "../../disk/memory-disk.fixture.ts";
import { lsmEngine } from "../../lsm/definition.ts";
import { fill, openStore } from "../segments/test-store.fixture.ts";

const KEY_BY_KEY = { rangeDeletes: false, cacheBytes: 2 ** 20 };

describe.for([btreeEngine, lsmEngine])("$name, deleting key by key", (definition) => {
  test("logs a long deletion in frames of bounded size", () => {
    const disk = seededDisk();
    let frames = 0;
    const countFrames = ({ kind, path }) => {
      if (kind === "write" && path.endsWith(".wal")) frames++;
      return undefined;
    };
    const { partition } = openStore(definition, KEY_BY_KEY, new FaultyDisk(disk, countFrames));
    fill(partition, 20, 1000);
    frames = 0;
    partition.deleteBefore(20_000);
    expect(frames).toBeGreaterThanOrEqual(10);
  });

  test.for([1, 3])("leaves a whole log if it is killed on the way, in batches of %i", (size) => {
    const disk = seededDisk();
    const kills = [];
    let isDeleting = false;
    const killBeforeEachFrame = ({ kind, path }) => {
      if (isDeleting && kind === "write" && path.endsWith(".wal")) kills.push(disk.afterKill());
      return undefined;
    };
    const options = { ...KEY_BY_KEY, granularity: size === 1 ? "record" : "batch" };
    const first = openStore(definition, options, new FaultyDisk(disk, killBeforeEachFrame));
    fill(first.partition, 2500, size);
    const target = first.partition.endOffset - 1;
    isDeleting = true;
    first.partition.deleteBefore(target);
    const starts = [...kills, disk.afterKill()].map((killed) => {
      const { engine, partition } = openStore(definition, options, killed);
      engine.checkInvariants();
      expect(partition.offsetForTime(0)).toBe(partition.startOffset);
      expect(partition.endOffset).toBe(target + 1);
      return partition.startOffset;
    });
    expect(new Set(starts).size).toBeGreaterThan(2);
    expect(starts.at(-1)).toBe(target);
  });
});
