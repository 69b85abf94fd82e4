// All of the contract's cases, and first those for a store as a whole: names, opening and closing.

import assert from "node:assert/strict";
import { assertFails } from "../failures.ts";
import { assertBounds, assertHolds, series } from "../records.ts";
import { type Cases, solePartition, type TestStore, withPartition } from "../test-store.ts";
import { GUARD_CASES } from "./guard-cases.ts";
import { READ_CASES } from "./read-cases.ts";
import { APPEND_CASES, EMPTY_BATCH, RETENTION_CASES } from "./write-cases.ts";

type Name = readonly [topic: string, index: number];

const AFTER_CLOSE = "every call after close is CLOSED, but a second close does nothing";

const ENGINE_CASES: Cases = {
  "a new store is empty, also after reopening": async (store) => {
    await store.session(async (engine) => engine.sync());
    await store.session(async (engine) => {
      assert.deepEqual((await engine.partitions?.()) ?? [], []);
      await assertHolds(await solePartition(engine), 0, []);
    });
  },

  "startOffset counts only when a partition is created": async (store) => {
    await store.session(async (engine) => {
      assertBounds(await solePartition(engine, 70), 70, 70);
      assertBounds(await solePartition(engine, 5), 70, 70);
      assertBounds(await engine.partition("events", 1), 0, 0);
    });
    await store.session(async (engine) => {
      assertBounds(await engine.partition("events", 1, { startOffset: 9 }), 0, 0);
      assert.equal(await (await solePartition(engine, 900)).append(series(1, 2)), 70);
    });
  },

  "many topics and partitions stay apart": (store) =>
    checkApart(
      store,
      ["a", "a-1", "a-1-1", "a.b", "a_b", "...", "-", "0", "loglab.store", "a.tmp"].flatMap(
        (topic) => [0, 1, 10, 256].map((index): Name => [topic, index]),
      ),
    ),

  "the longest topics take the highest index": (store) =>
    checkApart(store, [
      ["x".repeat(249), 2 ** 31 - 1],
      ["x".repeat(249), 2 ** 31 - 2],
      [`${"x".repeat(248)}y`, 2 ** 31 - 1],
      ["X".repeat(249), 2 ** 31 - 1],
    ]),

  "topics that differ only in case stay apart": checkCaseApart,

  [AFTER_CLOSE]: async (store) => {
    const engine = await store.open();
    const partition = await solePartition(engine);
    await partition.append(series(1, 3));
    await engine.close();
    await assertFails("CLOSED", () => solePartition(engine));
    await assertFails("CLOSED", () => engine.sync());
    await assertFails("CLOSED", () => partition.append(series(4, 1)));
    await assertFails("CLOSED", () => partition.read(0));
    await assertFails("CLOSED", () => partition.offsetForTime(0));
    await assertFails("CLOSED", () => partition.deleteBefore(1));
    await withPartition(store, async (reopened) => {
      await engine.close();
      await assertHolds(reopened, 0, series(1, 3));
    });
  },
};

/** Our own engines and the peers pass them all. To a plug-in, the guards are only advice. */
export const CONTRACT_CASES: Cases = {
  ...ENGINE_CASES,
  ...APPEND_CASES,
  ...READ_CASES,
  ...RETENTION_CASES,
  ...GUARD_CASES,
};

/** Whether the caller makes a mistake in this case, which the harness never does in a run. */
export function isAboutMisuse(name: string): boolean {
  return name in GUARD_CASES || name === AFTER_CLOSE || name === EMPTY_BATCH;
}

export function checkCaseApart(store: TestStore): Promise<void> {
  return checkApart(store, [
    ["orders", 0],
    ["Orders", 0],
    ["ORDERS", 0],
  ]);
}

/** Each partition keeps its own records and start, and is listed under its own name. */
export async function checkApart(store: TestStore, names: readonly Name[]): Promise<void> {
  const recordsOf = (position: number) => series(100 * position, 4);
  await store.session(async (engine) => {
    for (const half of [0, 2]) {
      for (const [position, name] of names.entries()) {
        const partition = await engine.partition(...name);
        await partition.append(recordsOf(position).slice(half, half + 2));
        await partition.deleteBefore(position % 3);
      }
    }
  });
  await store.session(async (engine) => {
    const sorted = names
      .map(([topic, index]) => ({ topic, index }))
      .sort((a, b) => (a.topic === b.topic ? a.index - b.index : a.topic < b.topic ? -1 : 1));
    assert.deepEqual((await engine.partitions?.()) ?? sorted, sorted);
    for (const [position, name] of names.entries()) {
      const start = position % 3;
      await assertHolds(await engine.partition(...name), start, recordsOf(position).slice(start));
    }
    await engine.checkInvariants?.();
  });
}
