// The TypeScript example, held to the promises that our own engines make.

import { expect, test } from "vitest";
import { CONTRACT_CASES } from "../../../harness/verify/cases/contract-suite.ts";
import { tryCrashes } from "../../../harness/verify/crashes/crash-check.ts";
import { crashWorkload } from "../../../harness/verify/crashes/crash-run.ts";
import { damageWorkload, tryDamage } from "../../../harness/verify/crashes/damage-check.ts";
import { DISK_CASES } from "../../../harness/verify/cases/disk-cases.ts";
import { tryFaults } from "../../../harness/verify/crashes/fault-check.ts";
import { checkAgainstModel } from "../../../harness/verify/model-check.ts";
import { checkLookupsAreIndexed } from "../../../harness/verify/cases/scaling.fixture.ts";
import { Meter } from "../../../harness/verify/meter.ts";
import { memoryStore } from "../../../harness/verify/test-store.ts";
import { loadModule } from "../../../harness/trial/modules/load-module.ts";

const open = await loadModule("examples/simple-log.ts");
const newStore = () => memoryStore((dir, disk) => open({ dir, disk }));

const CASES = {
  ...CONTRACT_CASES,
  ...DISK_CASES,
  "agrees with the model": (store) => checkAgainstModel(store, 1, 300),
  "lookups use an index": checkLookupsAreIndexed,
};

test.for(Object.keys(CASES))("%s", async (name) => {
  const store = newStore();
  await CASES[name](store);
  expect(store.disk.openHandles).toBe(0);
});

test.for([
  ["crashStates", tryCrashes, crashWorkload],
  ["faults", tryFaults, crashWorkload],
  ["bitFlips", tryDamage, damageWorkload],
])("it keeps its promises through %s", async ([count, check, workload]) => {
  const meter = new Meter();
  await check(newStore(), workload(1, 30), { seed: 1, meter, points: 40 });
  expect(meter.counts[count]).toBeGreaterThan(0);
});
