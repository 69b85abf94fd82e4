import assert from "node:assert/strict";
import type { Engine, Partition } from "../../../engines/contract.ts";
import type { TestStore } from "../test-store.ts";

/** Checks by name. Each gets an empty store of its own, and throws if the engine is at fault. */
export type Cases<OwnStore = TestStore> = Readonly<
  Record<string, (store: OwnStore) => Promise<void>>
>;

type PartitionUse = (partition: Partition, engine: Engine) => Promise<void>;

/** The partition of the cases that need only one. */
export async function solePartition(engine: Engine, startOffset = 0): Promise<Partition> {
  return engine.partition("events", 0, { startOffset });
}

export async function withPartition(store: TestStore, use: PartitionUse): Promise<void> {
  await store.session(async (engine) => use(await solePartition(engine), engine));
}

/** Runs `check` on the partition that `fill` left, and again after reopening. */
export async function checkTwice(
  store: TestStore,
  fill: PartitionUse,
  check: PartitionUse,
): Promise<void> {
  await withPartition(store, async (partition, engine) => {
    await fill(partition, engine);
    await check(partition, engine);
  });
  await withPartition(store, async (partition, engine) => {
    await check(partition, engine);
    await engine.checkInvariants?.();
  });
}

export async function finishDeferredWork(engine: Engine): Promise<void> {
  for (let calls = 0; await engine.maintain?.(2 ** 20); calls++) {
    assert.ok(calls < 10_000, "maintain never runs out of work");
  }
}
