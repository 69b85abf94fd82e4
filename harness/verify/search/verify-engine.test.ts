// `verify` passes each engine, and notices when its disk is made to cheat.

import { describe, expect, test } from "vitest";
import { ENGINES } from "../../../engines/registry.ts";
import { Random } from "../../../workloads/random.ts";
import { findDesign } from "../../trial/designs.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { altered } from "../altered.fixture.ts";
import { EngineUnderTest, varyOptions } from "./engine-under-test.ts";
import { verifyEngine } from "./verify-engine.ts";

const COUNTS = { operations: 100, crashStates: 50, faults: 6, bitFlips: 10 };

const FIRST_ROUND = { budget: { kind: "round", round: 1 } };

function verify(design, checks, { given = {}, budget = { kind: "counts", counts: COUNTS } } = {}) {
  return verifyEngine(design, given, { seed: 1, checks, budget, scratchDir: scratchFolder() });
}

/** The engine on a `Disk` wrapper that replaces some calls of the disk or of its files. */
function onCheatingDisk(name, { disk = () => ({}), file = () => ({}) }) {
  const design = findDesign(name);
  const wrap = (inner) =>
    altered(inner, () => ({
      open: (...given) => altered(inner.open(...given), file),
      ...disk(inner),
    }));
  return { ...design, open: (options) => design.open({ ...options, disk: wrap(options.disk) }) };
}

const CORRUPT_READS = {
  file: (own) => ({
    read(target, start, length, position) {
      const bytesRead = own.read(target, start, length, position);
      // Spares the store's identity, so that the damage has to be met in the engine's own files.
      if (bytesRead > 60) target[start + (bytesRead >> 1)] ^= 4;
      return bytesRead;
    },
  }),
};

describe.for(ENGINES.map(({ name }) => name))("%s", (name) => {
  test("passes a quick seeded run, which tries what it is asked to", async () => {
    const report = await verify(findDesign(name), ["model", "crashes", "faults", "damage"]);
    expect(report).toMatchObject({ failures: [], advice: [], notRun: [] });
    // The last crash point is judged to its end, which takes up to three states.
    expect(report.counts).toMatchObject({ ...COUNTS, crashStates: expect.closeTo(51, -0.5) });
  });

  test.for([
    { cheat: "file syncs", file: () => ({ sync() {} }) },
    { cheat: "directory syncs", disk: () => ({ syncDirectory() {} }) },
  ])("fails if $cheat are dropped, with a short sequence", async (cheat) => {
    const { failures } = await verify(onCheatingDisk(name, cheat), ["crashes"]);
    expect(failures).toHaveLength(1);
    expect([failures[0].fault, failures[0].problem, ...failures[0].operations].join()).toMatch(
      /power cut/,
    );
    expect(failures[0].operations.length).toBeLessThanOrEqual(5);
  });

  // CORRUPT is the right answer to damage, but verify did no damage, and the records are owed.
  test("fails if reads are corrupted, even though it says CORRUPT", async () => {
    const { failures } = await verify(onCheatingDisk(name, CORRUPT_READS), ["model"], FIRST_ROUND);
    expect(failures).toMatchObject([
      { fault: null, problem: expect.stringMatching(/\(CORRUPT\)$/) },
    ]);
  });

  test("fails if reads are corrupted after their checksums were checked", async () => {
    const design = findDesign(name);
    const corrupting = (own) => ({
      read(...given) {
        return own.read(...given).map(({ offset, timestamp, key, value, headers }) => ({
          offset,
          timestamp,
          key,
          value: value?.toReversed() ?? null,
          headers,
        }));
      },
    });
    const open = async (options) =>
      altered(await design.open(options), (own) => ({
        partition: (...given) => altered(own.partition(...given), corrupting),
      }));
    const { failures } = await verify({ ...design, open }, ["model"], FIRST_ROUND);
    expect(failures).toMatchObject([{ problem: expect.stringMatching(/^offset \d+ holds/) }]);
    expect(failures[0].operations).toHaveLength(3);
  });
});

test("a flipped bit is noticed in an engine that secretly skips its checksums", async () => {
  const design = findDesign("btree");
  const open = (options) => design.open({ ...options, verifyChecksums: false });
  const { failures } = await verify({ ...design, open }, ["damage"], FIRST_ROUND);
  expect(failures).toMatchObject([{ fault: expect.stringMatching(/flipped$/) }]);
});

test("a failure is the same from its round alone, whatever budget found it", async () => {
  // Only a varied option brings this bug out, so the first round passes.
  const design = findDesign("btree");
  const cheating = onCheatingDisk("btree", { disk: () => ({ syncDirectory() {} }) });
  const open = (options) => (options.granularity === undefined ? design : cheating).open(options);
  const budget = { kind: "time", milliseconds: 100_000 };
  const { failures } = await verify({ ...design, open }, ["crashes"], { budget });
  expect(failures[0].round).toBeGreaterThan(1);
  expect(failures[0].operations.length).toBeLessThan(failures[0].originalOperationCount);
  const again = await verify({ ...design, open }, ["crashes"], {
    budget: { kind: "round", round: failures[0].round },
  });
  expect(again.failures).toEqual(failures);
});

test("without checksums, damage is reported as not promised", async () => {
  const report = await verify(findDesign("btree"), ["damage"], {
    given: { verifyChecksums: false },
  });
  expect(report.notRun).toEqual([
    { check: "damage", reason: expect.stringMatching(/not promised/) },
  ]);
});

test.for(ENGINES)(
  "every option of $name varies, but those that change the promises",
  ({ name, options }) => {
    const draws = Array.from({ length: 40 }, (_, seed) =>
      varyOptions(findDesign(name), new Random(seed)),
    );
    const fixed = Object.keys(options).filter(
      (option) => new Set(draws.map((draw) => draw[option])).size === 1,
    );
    expect(fixed).toEqual(
      Object.keys(options).filter((option) => /^(adopt|mmap|verifyChecksums)$/.test(option)),
    );
  },
);

test("a given option is never varied, and may push a tiny one aside", async () => {
  const given = { memtableBytes: 2 ** 20, compaction: "tiered" };
  const engine = await EngineUnderTest.prepare(findDesign("lsm"), given, scratchFolder());
  expect(engine.tinyOptions).toMatchObject({ ...given, blockBytes: 128 });
  for (const seed of [1, 2, 3]) expect(await engine.optionsFor(seed)).toMatchObject(given);
});
