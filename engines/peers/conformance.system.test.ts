import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CONTRACT_CASES } from "../../harness/verify/contract-suite.ts";
import { checkAgainstModel } from "../../harness/verify/model-check.ts";
import { Site } from "../../harness/verify/site.ts";
import { RealDisk } from "../disk/real-disk.ts";
import { openEngine } from "../open-engine.ts";
import { describePeers, temporaryFolder } from "./peers.fixture.ts";

function siteOf(name: string, options: object) {
  const open = (dir, disk) => openEngine(name, { ...options, dir, disk });
  return new Site(open, new RealDisk(), join(temporaryFolder(), "store.1"));
}

describePeers((peer) => {
  describe.for(["record", "batch"])("a key per %s", (granularity) => {
    test.for(Object.keys(CONTRACT_CASES))("%s", async (name) => {
      const site = siteOf(peer.name, { granularity });
      await expect(CONTRACT_CASES[name](site)).resolves.toBeUndefined();
    });

    test.for([1, 2, 3])("agrees with the model, seed %i", async (seed) => {
      const site = siteOf(peer.name, { ...peer.tinyOptions, granularity });
      await expect(checkAgainstModel(site, seed, 500)).resolves.toBeUndefined();
    });
  });
});
