// Crashes and faults that have broken other logs, each by name. They need the disk in memory.

import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import type { Engine } from "../../../engines/contract.ts";
import { type DiskCall, type FaultPlan, FaultyDisk } from "../../../engines/disk/faulty-disk.ts";
import { systemCode } from "../../../engines/errors.ts";
import { type Cases, type MemoryStore, solePartition, withPartition } from "../test-store.ts";
import { checkCrashesInCreation, checkCrashesInLongTail } from "../crashes/crash-check.ts";
import { checkDamageAfterKill, checkWholeFileDamage } from "../crashes/damage-check.ts";
import { checkApart, checkCaseApart } from "./contract-suite.ts";
import { during, tolerate } from "../failures.ts";
import { checkAgainstModel } from "../model-check.ts";
import { appendInBatches, assertHolds, series, stamped } from "../records.ts";

/** An engine that fails one of these loses or invents records, so a plug-in must pass them too. */
export const LOSS_CASES: Cases<MemoryStore> = {
  "an append survives a kill at once": (store) =>
    withPartition(store, async (partition) => {
      for (let count = 3; count <= 60; count += 3) {
        await partition.append(series(count - 3, 3, 150));
        await withPartition(store.on(store.disk.afterKill()), (recovered) =>
          assertHolds(recovered, 0, series(0, count, 150)),
        );
      }
    }),

  "a sync covers the names of new files": (store) =>
    withPartition(store, async (partition, engine) => {
      for (let count = 1; count <= 30; count++) {
        await partition.append(series(count - 1, 1, 600));
        await engine.sync();
        await withPartition(store.on(store.disk.afterPowerCut("lose-all")), (recovered) =>
          assertHolds(recovered, 0, series(0, count, 600)),
        );
      }
    }),

  "a store and its partitions survive a crash while they are made": checkCrashesInCreation,

  "a synced offset is never reused, even in an emptied log": (store) =>
    withPartition(store, async (partition, engine) => {
      await appendInBatches(partition, series(0, 40, 200), 4);
      await engine.sync();
      await partition.deleteBefore(40);
      await engine.maintain?.(2 ** 20);
      for (const outcome of [
        "lose-all",
        "keep-all",
        ...Array<"mixture">(20).fill("mixture"),
      ] as const) {
        await withPartition(store.on(store.disk.afterPowerCut(outcome)), async (recovered) => {
          assert.equal(await recovered.append(series(0, 1)), 40);
        });
      }
    }),

  "the start never outruns the end": (store) =>
    withPartition(store, async (partition) => {
      await partition.append(series(0, 10, 200));
      await partition.deleteBefore(10);
      for (let cut = 0; cut < 40; cut++) {
        await withPartition(store.on(store.disk.afterPowerCut("mixture")), async (recovered) => {
          const { startOffset, endOffset } = recovered;
          assert.ok(
            startOffset <= endOffset,
            `it starts at ${startOffset} and ends at ${endOffset}`,
          );
          await assertHolds(
            recovered,
            startOffset,
            series(0, 10, 200).slice(startOffset, endOffset),
          );
        });
      }
    }),

  "a torn tail is removed, wherever it is torn": async (store) => {
    for (let keptBytes = 0, isTorn = true; isTorn; keptBytes += 1 + (keptBytes >> 8)) {
      isTorn = await during(`torn after ${keptBytes} bytes`, () =>
        checkTornTail(store.onNewDisk(1), keptBytes),
      );
    }
  },

  "a whole batch behind a torn one never comes back": checkCrashesInLongTail,
};

export const DISK_CASES: Cases<MemoryStore> = {
  ...LOSS_CASES,

  "a removed, cut or garbled index changes no answer, and any other file is CORRUPT":
    checkWholeFileDamage,

  "after a kill, damage to anything synced is CORRUPT": checkDamageAfterKill,

  "files that the engine did not make are left alone": checkStrangersStay,

  "a full disk is IO with its cause, and leaves no fragment": async (store) => {
    const [first, second, third] = [series(1, 2), series(10, 3, 100), series(20, 2)];
    let isFull = false;
    const disk = new FaultyDisk(store.disk, ({ kind }) =>
      isFull && kind === "write" ? { code: "ENOSPC", maxBytes: 90 } : undefined,
    );
    const engine = await store.open(disk);
    const partition = await solePartition(engine);
    await partition.append(first);
    await engine.sync();
    isFull = true;
    const error = await tolerate(["IO"], () => partition.append(second));
    assert.equal(systemCode(error?.cause), "ENOSPC", "the append must fail, and give the cause");
    isFull = false;
    let thirdOffset = -1;
    const appendThird = async (to: Engine) => {
      thirdOffset = await (await solePartition(to)).append(third);
    };
    const refusal = await tolerate(["IO"], () => appendThird(engine));
    await tolerate(refusal === null ? [] : ["IO"], () => engine.close());
    if (refusal !== null) await store.session(appendThird);
    const expected = [...first, ...(thirdOffset === first.length ? [] : second), ...third];
    const afterCut = store.on(store.disk.afterPowerCut("lose-all"));
    await withPartition(afterCut, (reopened) => assertHolds(reopened, 0, expected));
  },

  "reads and writes that move 7 bytes at a time lose nothing": (store) =>
    checkAgainstModel(store.on(new FaultyDisk(store.disk, () => ({ maxBytes: 7 }))), 1, 60),

  "64 handles are enough for 200 partitions": (store) =>
    withFewHandles(store, (own) =>
      checkApart(
        own,
        Array.from({ length: 200 }, (_, index) => ["events", index]),
      ),
    ),

  "64 handles are enough for 200 large batches": (store) =>
    withFewHandles(store, async (own) => {
      const records = series(0, 200, 2500);
      await withPartition(own, (partition) => appendInBatches(partition, records, 1));
      await withPartition(own, (partition) => assertHolds(partition, 0, records));
    }),

  "topics stay apart on a file system that ignores case": (store) =>
    checkCaseApart(store.onNewDisk(1, { ignoresCase: true })),

  "one seed gives one trace of calls": async (store) => {
    const traces: DiskCall[][] = [[], []];
    for (const trace of traces) {
      const watched = new FaultyDisk(store.onNewDisk(1).disk, (call) => void trace.push(call));
      await checkAgainstModel(store.on(watched), 1, 100);
    }
    assert.deepEqual(traces[0], traces[1]);
  },
};

/** In every folder go a note, and a backup and a draft of each file; then the store is used and crashed. */
async function checkStrangersStay(store: MemoryStore): Promise<void> {
  const strangers: string[] = [];
  await withPartition(store, (partition) => appendInBatches(partition, series(0, 20, 200), 4));
  for (const { path } of store.files()) {
    strangers.push(`${path}.bak`, `${path}.old.tmp`, join(dirname(path), "notes.tmp"));
  }
  for (const path of strangers) {
    const file = store.disk.open(path, "create");
    file.write(Uint8Array.of(1, 2, 3), 0, 3, 0);
    file.close();
  }
  await withPartition(store, async (partition) => {
    await appendInBatches(partition, series(20, 20, 200), 4);
    const killed = store.on(store.disk.afterKill());
    await withPartition(killed, async (recovered) => recovered.deleteBefore(40));
    for (const path of strangers)
      assert.equal(killed.disk.stat(path)?.sizeBytes, 3, `${path} is gone or changed`);
  });
}

/** Once with the limit known, and once in a process whose other parts hold most descriptors. */
async function withFewHandles(
  store: MemoryStore,
  check: (own: MemoryStore) => Promise<void>,
): Promise<void> {
  for (const openFileLimit of [64, 1024]) {
    const own = store.onNewDisk(1, { handleLimit: 64, openFileLimit });
    await check(own);
    assert.equal(own.disk.openHandles, 0, "handles are left open");
  }
}

/** Returns whether the batch was torn, which it is not once `keptBytes` covers all of it. */
async function checkTornTail(store: MemoryStore, keptBytes: number): Promise<boolean> {
  let plan: FaultPlan = () => undefined;
  const disk = new FaultyDisk(store.disk, (call) => plan(call));
  const engine = await store.open(disk);
  const partition = await solePartition(engine);
  await partition.append(stamped([1]));
  await engine.sync();

  // Writes go a byte at a time, so that the crash can come between any two.
  let bytesLeft = keptBytes;
  let torn: MemoryStore | undefined;
  plan = ({ kind }) => {
    if (kind !== "write" || torn !== undefined) return undefined;
    if (bytesLeft-- === 0) torn = store.on(store.disk.afterPowerCut("keep-all"));
    return { maxBytes: 1 };
  };
  await partition.append(stamped([2, 3]));
  if (torn === undefined) return false;

  let offset = -1;
  await withPartition(torn, async (recovered) => {
    offset = await recovered.append(stamped([4]));
  });
  const expected = stamped(offset === 1 ? [1, 4] : [1, 2, 3, 4]);
  await withPartition(torn, (recovered) => assertHolds(recovered, 0, expected));
  return true;
}
