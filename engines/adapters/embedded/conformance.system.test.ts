import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { checkApart, CONTRACT_CASES } from "../../../harness/verify/cases/contract-suite.ts";
import { ENCODED_CASES, ENCODED_GUARD_CASES } from "../../../harness/verify/cases/encoded-cases.ts";
import { checkAgainstModel } from "../../../harness/verify/model-check.ts";
import { assertHolds, series } from "../../../harness/verify/records.ts";
import { TestStore } from "../../../harness/verify/test-store.ts";
import { RealDisk } from "../../disk/real-disk.ts";
import { openEngine } from "../../open-engine.ts";
import { describeBatchCalls } from "../../shared/records/stored-batches.fixture.ts";
import { describePeers } from "./peers.fixture.ts";

function siteOf(name: string, options: object) {
  const open = (dir, disk) => openEngine(name, { ...options, dir, disk });
  return new TestStore(open, new RealDisk(), join(scratchFolder(), "store.1"));
}

describePeers((peer) => {
  describe.for(["record", "batch"])("a key per %s", (granularity) => {
    test.for(Object.keys(CONTRACT_CASES))("%s", async (name) => {
      const store = siteOf(peer.name, { granularity });
      await expect(CONTRACT_CASES[name](store)).resolves.toBeUndefined();
    });

    test.for([1, 2])("agrees with the model, seed %i", async (seed) => {
      const store = siteOf(peer.name, { ...peer.tinyOptions, granularity });
      await expect(checkAgainstModel(store, seed, 500)).resolves.toBeUndefined();
    });
  });

  describeBatchCalls(peer);

  test.for(Object.entries({ ...ENCODED_CASES, ...ENCODED_GUARD_CASES }))(
    "encoded: %s",
    async ([, check]) => {
      await expect(check(siteOf(peer.name, { granularity: "batch" }))).resolves.toBeUndefined();
    },
  );

  test("partitions beyond those with tables of their own stay apart", async () => {
    const store = siteOf(peer.name, {});
    const names = Array.from({ length: 1030 }, (_, index) => ["events", index] as const);
    // RocksDB and LevelDB lay all partitions out alike.
    const isLaidOutAlike = ["rocksdb", "leveldb"].includes(peer.name);
    await expect(
      checkApart(store, isLaidOutAlike ? names.slice(0, 140) : names),
    ).resolves.toBeUndefined();
  });

  test("a store takes appends of either granularity, and of any size", async () => {
    const dir = scratchFolder();
    const batches = [series(1, 5000, 3), series(2, 1, 20 * 2 ** 20), series(3, 7), series(4, 3)];
    for (const [turn, batch] of batches.entries()) {
      const engine = await openEngine(peer.name, {
        dir,
        granularity: turn === 2 ? "batch" : "record",
      });
      const partition = await engine.partition("events", 0);
      await partition.append(batch);
      const records = batches.slice(0, turn + 1).flat();
      await expect(assertHolds(partition, 0, records)).resolves.toBeUndefined();
      await engine.close();
    }
  });

  test("retention trims the time index", async () => {
    const engine = await siteOf(peer.name, {}).open();
    const partition = await engine.partition("events", 0);
    for (let batch = 0; batch < 100; batch++) await partition.append(series(100 * batch, 4));
    const before = await engine.statistics();
    await partition.deleteBefore(301);
    const after = await engine.statistics();
    await engine.close();
    expect(after.details.timeIndexBytes).toBe(before.details.timeIndexBytes / 4);
    expect(Object.values(after.details).concat(after.indexBytes, after.memoryBytes)).not.toContain(
      Number.NaN,
    );
  });
});
