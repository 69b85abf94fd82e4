// Runs every check on one engine under vitest. LOGLAB_SOAK=N multiplies the seeds by N.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import type { EngineDefinition } from "../../engines/definition.ts";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { openDefinition } from "../../engines/open-engine.ts";
import { CONTRACT_CASES } from "./contract-suite.ts";
import { checkAgainstModel } from "./model-check.ts";
import { checkSpaceComesBack } from "./retention-cases.ts";
import { memorySite, type OpenEngine, Site } from "./site.ts";

export interface Variant {
  name: string;
  /** Laid over the definition's `tinyOptions`. */
  options?: Record<string, unknown>;
  /** False for a naive form that never gives space back. */
  reclaimsSpace?: boolean;
  /** False for a naive form whose lookups scan. */
  indexedLookups?: boolean;
  /** False where memory grows with the records, as a hash table's does. */
  boundedMemory?: boolean;
  /** The files that can be rebuilt, so that no damage to them may change an answer. */
  derivedFiles?: RegExp;
}

const SOAK = Number(process.env.LOGLAB_SOAK ?? 1);

function seeds(count: number) {
  return Array.from({ length: count * SOAK }, (_, index) => index + 1);
}

function opener(definition: EngineDefinition, options = {}): OpenEngine {
  return (dir, disk) => openDefinition(definition, { ...options, dir, disk });
}

/** The first variant is checked in depth, and the others more lightly. */
export function describeEngine(definition: EngineDefinition, variants: readonly Variant[]) {
  describe(`${definition.name} with its defaults on the real disk`, () => {
    test.for(Object.keys(CONTRACT_CASES))("%s", async (name) => {
      const folder = mkdtempSync(join(tmpdir(), "loglab-"));
      onTestFinished(() => rmSync(folder, { recursive: true }));
      const site = new Site(opener(definition), new RealDisk(), join(folder, "store"));
      await expect(CONTRACT_CASES[name](site)).resolves.toBeUndefined();
    });
  });

  for (const [position, variant] of variants.entries()) {
    const open = opener(definition, { ...definition.tinyOptions, ...variant.options });
    const cases = casesFor(variant, position === 0);
    describe(`${definition.name}, ${variant.name}`, () => {
      test.for(Object.keys(cases))("%s", async (name) => {
        const site = memorySite(open);
        await cases[name](site);
        expect(site.disk.openHandles, "handles left open").toBe(0);
      });
    });
  }
}

function casesFor(variant: Variant, isInDepth: boolean) {
  const cases = { ...CONTRACT_CASES };
  if (variant.reclaimsSpace !== false) cases["retention gives space back"] = checkSpaceComesBack;
  for (const seed of seeds(isInDepth ? 6 : 2)) {
    cases[`agrees with the model, seed ${seed}`] = (site) => checkAgainstModel(site, seed, 500);
  }
  return cases;
}
