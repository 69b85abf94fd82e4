import { expect, test } from "vitest";
import { MemoryDisk } from "../../../engines/disk/memory-disk.ts";
import { valuesOf } from "../../devices/profile.ts";
import { MiB, profileWith, simulate } from "../../devices/simulation.fixture.ts";
import { fitFigures } from "./fit.ts";
import { Probes } from "./probes.ts";
import { validate } from "./validate.ts";

/** A simulated disk in the place of the real one, so that the right answers are known. */
function simulatedTarget(name, options) {
  const { disk, clock, figures } = simulate(name, { cache: 1024 * MiB, ...options });
  disk.onRequest = null;
  const target = {
    disk,
    dir: "/",
    now: () => clock.now(),
    spend: (durationMs) => clock.waitUntil(clock.now() + durationMs),
    evict: () => disk.evict(),
    readQueued: async () => figures.readIops,
    pause: async () => {},
  };
  return { target, figures };
}

test.each(["hdd", "sata-ssd", "nvme", "cloud"])(
  "probing a simulated %s finds its profile",
  async (name) => {
    const { target, figures } = simulatedTarget(name);
    const sizes = { rounds: 1, fileBytes: 256 * MiB, probeMs: name === "hdd" ? 2000 : 40 };
    const found = valuesOf({ figures: fitFigures(await new Probes(target, sizes).run()) });
    expect("turnMs" in found).toBe(name === "hdd");
    const off = Object.entries(found).filter(
      ([figure, value]) => Math.abs(value - figures[figure]) > 0.15 * figures[figure] + 1e-4,
    );
    expect(off).toEqual([]);
  },
);

test("validation finds no error in the right profile, except where the wrong figure matters", async () => {
  const { target } = simulatedTarget("cloud", { inner: new MemoryDisk(() => 0) });
  const profile = profileWith("cloud", { readLatencyMs: 3 });
  const sizes = { rounds: 1, scale: 0.01, pageCacheBytes: 1024 * MiB };
  const { predictions } = await validate(target, profile, sizes);
  expect(predictions).toHaveLength(4 * 7);
  const errorsOf = (pattern) =>
    predictions.filter(({ workload }) => pattern.test(workload)).map(({ error }) => error);
  expect(Math.min(...errorsOf(/^cold lookups/))).toBeGreaterThan(1);
  expect(Math.max(...errorsOf(/^(?!cold)/).map(Math.abs))).toBeLessThan(0.0005);
});
