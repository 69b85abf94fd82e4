import { expect, test } from "vitest";
import { valuesOf } from "../../devices/profile.ts";
import { MiB, simulate } from "../../devices/simulation.fixture.ts";
import { fitFigures } from "./fit.ts";
import { Probes } from "./probes.ts";

/** A simulated disk in the place of the real one, so that the right answers are known. */
function simulatedTarget(name) {
  const { disk, clock, figures } = simulate(name, { cache: 1024 * MiB });
  disk.onRequest = null;
  const target = {
    disk,
    dir: "/",
    now: () => clock.now(),
    spend: (durationMs) => clock.waitUntil(clock.now() + durationMs),
    evict: () => disk.evict(),
    readQueued: async () => figures.readIops,
    touchMemory() {},
    pause: async () => {},
  };
  return { target, figures };
}

test.each(["hdd", "sata-ssd", "nvme", "cloud"])(
  "probing a simulated %s finds its profile",
  async (name) => {
    const { target, figures } = simulatedTarget(name);
    const sizes = { fileBytes: 256 * MiB, probeMs: name === "hdd" ? 2000 : 40 };
    const probes = new Probes(target, sizes);
    await probes.prepare();
    const found = valuesOf({ figures: fitFigures([await probes.round("probing")]) });
    expect("turnMs" in found).toBe(name === "hdd");
    // It is 0 in these profiles, and what is left of a difference between two latencies.
    const scaleOf = (figure) =>
      figure === "readPageMs" ? figures.readLatencyMs / 3 : figures[figure];
    const off = Object.entries(found).filter(
      ([figure, value]) => Math.abs(value - figures[figure]) > 0.15 * scaleOf(figure) + 1e-4,
    );
    expect(off).toEqual([]);
  },
);
