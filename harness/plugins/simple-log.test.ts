// The TypeScript example, held to the promises that our own engines make.

import { expect, test } from "vitest";
import { CONTRACT_CASES } from "../verify/contract-suite.ts";
import { checkCrashes } from "../verify/crash-check.ts";
import { checkDamage } from "../verify/damage-check.ts";
import { DISK_CASES } from "../verify/disk-cases.ts";
import { checkFaults } from "../verify/fault-check.ts";
import { checkAgainstModel } from "../verify/model-check.ts";
import { checkLookupsAreIndexed } from "../verify/scaling-check.ts";
import { memorySite } from "../verify/site.ts";
import { loadModule } from "./module.ts";

const open = await loadModule("examples/simple-log.ts");
const newSite = () => memorySite((dir, disk) => open({ dir, disk }));

const CASES = {
  ...CONTRACT_CASES,
  ...DISK_CASES,
  "agrees with the model": (site) => checkAgainstModel(site, 1, 300),
  "lookups use an index": checkLookupsAreIndexed,
};

test.for(Object.keys(CASES))("%s", async (name) => {
  const site = newSite();
  await CASES[name](site);
  expect(site.disk.openHandles).toBe(0);
});

test.for([checkCrashes, checkFaults, checkDamage].map((check) => [check.name, check]))(
  "passes %s",
  async ([, check]) => {
    expect(await check(newSite(), { seed: 1, steps: 30, share: 0.1 })).toBeGreaterThan(0);
  },
);
