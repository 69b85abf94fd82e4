// What `verify` holds against a plug-in, what it only advises, and what a short time may leave out.

import { expect, test } from "vitest";
import { findDesign } from "../../trial/designs.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { altered } from "../altered.fixture.ts";
import { DISK_CASES } from "../cases/disk-cases.ts";
import { verifyEngine } from "./verify-engine.ts";

const LOG = findDesign("segmented-log");
const FIRST_ROUND = { kind: "round", round: 1 };
const NO_TIME = { kind: "time", milliseconds: 0 };

const none = () => ({});

function verify(design, checks, budget, seed = 1) {
  return verifyEngine(design, {}, { seed, checks, budget, scratchDir: scratchFolder() });
}

/** Our log as a plug-in, with some methods of its own or of its partitions replaced. */
function plugInWith({ engine = none, partition = none }) {
  const open = async (options) =>
    altered(await LOG.open(options), (own) => ({
      partition: (...name) => altered(own.partition(...name), partition),
      ...engine(own),
    }));
  return { ...LOG, kind: "module", open };
}

const NEVER_SYNCS = plugInWith({ engine: () => ({ sync() {} }) });

test("with no time at all, the named cases run whole, and every other check makes some tries", async () => {
  const checks = ["fault-cases", "model", "crashes", "faults", "damage"];
  const { counts, notRun } = await verify(findDesign("btree"), checks, NO_TIME);
  expect([counts.faultCases, notRun]).toEqual([Object.keys(DISK_CASES).length, []]);
  for (const name of ["operations", "crashStates", "faults", "bitFlips"]) {
    expect(counts[name]).toBeGreaterThan(0);
  }
});

test("a plug-in that loses synced records in a named case fails, and is not just advised", async () => {
  const { failures } = await verify(NEVER_SYNCS, ["fault-cases"], { kind: "round", round: 5 });
  expect(failures.map((failure) => failure.case)).toContain("a sync covers the names of new files");
});

test.for([1, 2, 3, 4])("a sync that does nothing shrinks to just that, seed %i", async (seed) => {
  const { failures } = await verify(NEVER_SYNCS, ["crashes"], FIRST_ROUND, seed);
  expect(failures[0].operations).toEqual(["open", expect.any(String), "sync"]);
});

test("a plug-in that turns CORRUPT into a wrong answer to a time lookup fails", async () => {
  const partition = (own) => ({
    offsetForTime(time) {
      try {
        return own.offsetForTime(time);
      } catch {
        return null;
      }
    },
  });
  const { failures } = await verify(plugInWith({ partition }), ["damage"], FIRST_ROUND);
  expect(failures).toMatchObject([
    { problem: expect.stringMatching(/^offsetForTime.* gave null/) },
  ]);
});
