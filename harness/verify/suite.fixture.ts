// Runs the checks on one engine under vitest. LOGLAB_SOAK=N multiplies the seeds by N, and
// has the first seed try every crash and fault in place of a sample.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import type { EngineDefinition } from "../../engines/definition.ts";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { openDefinition } from "../../engines/open-definition.ts";
import { crashWorkload } from "./crashes/crash-run.ts";
import { Meter } from "./meter.ts";
import { tryCrashes } from "./crashes/crash-check.ts";
import { damageWorkload, tryDamage } from "./crashes/damage-check.ts";
import { DISK_CASES } from "./cases/disk-cases.ts";
import { ENCODED_CASES, ENCODED_GUARD_CASES } from "./cases/encoded-cases.ts";
import { tryFaults } from "./crashes/fault-check.ts";
import {
  checkLookupsAreIndexed,
  checkMemoryIsBounded,
  checkSpaceComesBack,
} from "./cases/scaling.fixture.ts";
import { CONTRACT_CASES } from "./cases/contract-suite.ts";
import { checkAgainstModel } from "./model-check.ts";
import { memoryStore, type OpenEngine, TestStore } from "./test-store.ts";

interface Variant {
  name: string;
  /** Laid over the definition's `tinyOptions`. */
  options?: Record<string, unknown>;
  /** False for a naive form that never gives space back. */
  reclaimsSpace?: boolean;
  /** False for a naive form whose lookups scan. */
  indexedLookups?: boolean;
  /** False where memory grows with the records, as a hash table's does. */
  boundedMemory?: boolean;
}

const SMALL_CACHE_BYTES = 128 * 1024;
const SOAK = Number(process.env.LOGLAB_SOAK ?? 1);

if (!Number.isInteger(SOAK) || SOAK < 1) {
  throw new Error("LOGLAB_SOAK must be a whole number from 1");
}

function seeds(count: number) {
  return Array.from({ length: count * SOAK }, (_, index) => index + 1);
}

function opener(definition: EngineDefinition, options = {}): OpenEngine {
  return (dir, disk) => openDefinition(definition, { ...options, dir, disk });
}

/** The quick part, for `npm test`: every named case, in memory and with the tiny options. */
export function describeNamedCases(definition: EngineDefinition) {
  describe(`${definition.name} with its tiny options`, () => {
    const { tinyOptions, options } = definition;
    testCases(opener(definition, tinyOptions), { ...CONTRACT_CASES, ...DISK_CASES });
    const byBatch = { ...tinyOptions, ...("granularity" in options && { granularity: "batch" }) };
    testCases(opener(definition, byBatch), { ...ENCODED_CASES, ...ENCODED_GUARD_CASES });
  });
}

/**
 * The rest, for the system tests. The first variant is checked in depth, and the others more lightly.
 * One without options of its own leaves the named cases to `describeNamedCases`.
 */
export function describeEngine(definition: EngineDefinition, variants: readonly Variant[]) {
  describe(`${definition.name} with its defaults on the real disk`, () => {
    test.for(Object.keys(CONTRACT_CASES))("%s", async (name) => {
      const folder = mkdtempSync(join(tmpdir(), "loglab-"));
      onTestFinished(() => rmSync(folder, { recursive: true }));
      const store = new TestStore(opener(definition), new RealDisk(), join(folder, "store"));
      await expect(CONTRACT_CASES[name](store)).resolves.toBeUndefined();
    });
  });

  for (const [position, variant] of variants.entries()) {
    const open = opener(definition, { ...definition.tinyOptions, ...variant.options });
    const isInDepth = position === 0;
    describe(`${definition.name}, ${variant.name}`, () => {
      testCases(open, casesFor(variant, isInDepth));
      testSeeds(open, isInDepth);
      if (variant.boundedMemory !== false) {
        const options = { ...variant.options, cacheBytes: SMALL_CACHE_BYTES };
        testCases(opener(definition, options), {
          "memory stays within cacheBytes": (store) =>
            checkMemoryIsBounded(store, SMALL_CACHE_BYTES),
        });
      }
    });
  }
}

function testCases(open: OpenEngine, cases) {
  test.for(Object.keys(cases))("%s", async (name) => {
    const store = memoryStore(open);
    await cases[name](store);
    expect(store.disk.openHandles, "handles left open").toBe(0);
  });
}

function casesFor(variant: Variant, isInDepth: boolean) {
  const named = { ...CONTRACT_CASES, ...((isInDepth || SOAK > 1) && DISK_CASES) };
  const cases = variant.options === undefined ? {} : named;
  if (variant.reclaimsSpace !== false) cases["retention gives space back"] = checkSpaceComesBack;
  if (variant.indexedLookups !== false) cases["lookups use an index"] = checkLookupsAreIndexed;
  for (const seed of seeds(isInDepth ? 2 : 1)) {
    cases[`agrees with the model, seed ${seed}`] = (store) =>
      checkAgainstModel(store, seed, isInDepth ? 500 : 250);
  }
  return cases;
}

function testSeeds(open: OpenEngine, isInDepth: boolean) {
  const checks = [
    { name: "recovers from crashes", run: tryCrashes, count: "crashStates", points: 80 },
    { name: "survives failing calls", run: tryFaults, count: "faults", points: 25 },
    { name: "detects damage", run: tryDamage, count: "bitFlips", points: 60 },
  ];
  for (const { name, run, count, points } of checks) {
    test.for(seeds(1))(`${name}, seed %i`, async (seed) => {
      const isExhaustive = isInDepth && SOAK > 1 && seed === 1;
      const meter = new Meter();
      const steps = (run === tryDamage ? damageWorkload : crashWorkload)(seed, 40);
      const sample = isInDepth ? points : points / 5;
      await run(memoryStore(open, seed), steps, {
        seed,
        meter,
        points: isExhaustive ? Infinity : sample,
      });
      expect(meter.counts[count]).toBeGreaterThan(0);
    });
  }
}
