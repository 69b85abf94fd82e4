import assert from "node:assert/strict";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Leadership } from "./leadership.ts";
import { anyScenario, anySetup, busyLeaderDies, lostIn, play } from "./model.fixture.ts";
import { Records } from "./world.ts";

const RANDOM_RUNS = 12;
const PINNED_SETUP = { design: "segmented-log", device: "nvme", seed: 1 };

const LOSSLESS = [
  ["while an in-sync replica stays up", {}, lostWhileOneWasUp],
  ["to kills, even of every replica", { stops: ["kill"] }, lostIn],
  ["at all, with a sync for every batch", { sync: ["batch"], stops: ["powerCut", "kill"] }, lostIn],
];

afterEach(() => vi.restoreAllMocks());

/** Begins with a counterexample to each broken model below, so that luck never lets one pass. */
function forAny(kinds, randomRuns, check) {
  const property = fc.asyncProperty(anyScenario(kinds), anySetup, async (scenario, setup) =>
    check(await play(scenario, setup)),
  );
  return fc.assert(property, {
    examples: [[busyLeaderDies(kinds), PINNED_SETUP]],
    numRuns: 1 + randomRuns,
    endOnFailure: randomRuns === 0,
    includeErrorInReport: true,
  });
}

function assertSoundLogs(randomRuns) {
  return forAny({ sync: ["never", "batch"] }, randomRuns, ({ audits }) => {
    for (const promise of ["isOrdered", "isIntact", "replicasAgree"]) {
      for (const audit of audits) assert.ok(audit[promise], promise);
    }
  });
}

function assertNoLoss(kinds, count, randomRuns) {
  return forAny({ acks: ["all"], ...kinds }, randomRuns, (outcome) => {
    assert.equal(count(outcome), 0, "records lost");
  });
}

function lostWhileOneWasUp({ audits }) {
  return lostIn({ audits: audits.filter(({ keptInSyncReplica }) => keptInSyncReplica) });
}

describe("in any scenario", () => {
  test("order holds within a partition, and replicas agree after repair", async () => {
    await expect(assertSoundLogs(RANDOM_RUNS)).resolves.toBeUndefined();
  });

  test.each(LOSSLESS)("acks=all loses nothing %s", async (_name, kinds, count) => {
    await expect(assertNoLoss(kinds, count, RANDOM_RUNS)).resolves.toBeUndefined();
  });
});

test("with acks=1, a search finds a loss although an in-sync replica stays up", async () => {
  const property = fc.asyncProperty(
    anyScenario({ acks: ["1"] }),
    anySetup,
    async (scenario, setup) => lostWhileOneWasUp(await play(scenario, setup)) === 0,
  );
  const search = { seed: 1, numRuns: RANDOM_RUNS, endOnFailure: true };
  const { counterexample } = await fc.check(property, search);
  expect(lostWhileOneWasUp(await play(...counterexample))).toBeGreaterThan(0);
});

describe("the pinned example alone catches a model", () => {
  test("that repairs nothing", async () => {
    vi.spyOn(Leadership.prototype, "divergenceOf").mockReturnValue(null);
    await expect(assertSoundLogs(0)).rejects.toThrow("replicasAgree");
  });

  test("that stores a batch backwards", async () => {
    // oxlint-disable-next-line typescript/unbound-method -- it is called with its object
    const { of } = Records.prototype;
    vi.spyOn(Records.prototype, "of").mockImplementation(function (...given) {
      return of.apply(this, given).toReversed();
    });
    await expect(assertSoundLogs(0)).rejects.toThrow("isOrdered");
  });

  test.each(LOSSLESS)("that answers early, and should lose nothing %s", async (_, kinds, count) => {
    // oxlint-disable-next-line typescript/unbound-method -- it is called with its object
    const { produce } = Leadership.prototype;
    vi.spyOn(Leadership.prototype, "produce").mockImplementation(function (batches, reply) {
      produce.call(this, batches, () => {});
      reply(this.hasEnoughInSync);
    });
    await expect(assertNoLoss(kinds, count, 0)).rejects.toThrow("records lost");
  });
});
