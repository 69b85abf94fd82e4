// The Python example, and with it our side of the protocol.

import { readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RealDisk } from "../../disk/real-disk.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { TestStore, withPartition } from "../../../harness/verify/test-store.ts";
import { CONTRACT_CASES } from "../../../harness/verify/cases/contract-suite.ts";
import { checkAgainstModel } from "../../../harness/verify/model-check.ts";
import { assertHolds, series } from "../../../harness/verify/records.ts";
import { openExecEngine } from "./exec-engine.ts";
import { pythonExample } from "./plugins.fixture.ts";

const COMMAND = pythonExample();

function newStore() {
  const open = (dir) => openExecEngine(COMMAND, { dir });
  return new TestStore(open, new RealDisk(), join(scratchFolder(), "store"));
}

test.for(Object.keys(CONTRACT_CASES))("%s", async (name) => {
  await expect(CONTRACT_CASES[name](newStore())).resolves.toBeUndefined();
});

test("it agrees with the model", async () => {
  await expect(checkAgainstModel(newStore(), 1, 500)).resolves.toBeUndefined();
});

test("a kill keeps every acknowledged batch, and a torn one is dropped", async () => {
  const store = newStore();
  const appendAndKill = async (...batches) => {
    const engine = await store.open();
    const partition = await engine.partition("events", 0);
    for (const batch of batches) await partition.append(batch);
    process.kill(engine.meters.pid, "SIGKILL");
    await expect(engine.close()).rejects.toMatchObject({ code: "IO" });
  };
  await appendAndKill(series(0, 3), series(3, 3));
  await withPartition(store, (recovered) => assertHolds(recovered, 0, series(0, 6)));

  // Only what no sync has covered can tear. Those six were synced when the store was closed.
  await appendAndKill(series(6, 3));
  const [{ path, sizeBytes }] = store.files();
  truncateSync(path, sizeBytes - 1);
  await withPartition(store, (recovered) => recovered.append(series(9, 1)));
  const expected = [...series(0, 6), ...series(9, 1)];
  await withPartition(store, (recovered) => assertHolds(recovered, 0, expected));
});

test("its totals match its file, and damage is CORRUPT with a place", async () => {
  const store = newStore();
  const engine = await store.open();
  await (await engine.partition("events", 0)).append(series(0, 50));
  await engine.close();
  const [{ path }] = store.files();
  expect(engine.meters).toMatchObject({ bytesWritten: statSync(path).size, syncs: 4 });

  const bytes = readFileSync(path);
  bytes[10] ^= 1;
  writeFileSync(path, bytes);
  await expect(store.open()).rejects.toMatchObject({ code: "CORRUPT", file: path, position: 0 });
});
