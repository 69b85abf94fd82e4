import { readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { builtInPath } from "./format/file-kind.ts";
import { loadWorkload } from "./load.ts";
import { listPresets, WORKLOAD_FILES } from "./presets.ts";
import { estimateVolume } from "./size.ts";

const PRESET_NAMES = WORKLOAD_FILES.builtIn.names;
const presetPath = (name: string) => builtInPath(WORKLOAD_FILES, name);

test("the list and the folder hold the same presets", () => {
  const files = readdirSync(dirname(presetPath("tour")));
  expect(files.sort()).toEqual(PRESET_NAMES.map((name) => `${name}.yaml`).sort());
});

test.each(listPresets())("$name asks a question and loads cleanly", ({ name, description }) => {
  const { workload, warnings } = loadWorkload(name.toUpperCase());
  expect(readFileSync(presetPath(name), "utf8")).toMatch(/^# .*\?\n/);
  expect(description).not.toBe("");
  expect(workload).toMatchObject({ name, description });
  expect(warnings).toEqual([]);
  expect(JSON.parse(JSON.stringify(workload))).toEqual(workload);
  expect(estimateVolume(workload).isOpenEnded).toBe(false);
});

test.each(PRESET_NAMES)("%s takes the common keys from --set", (name) => {
  const set = ["records=10k", "batch=7", "valueBytes=33", "partitions=3", "sync=batch"];
  const { workload, warnings } = loadWorkload(name, { set: [...set, "cacheBytes=1MiB"] });
  expect(warnings).toEqual([]);
  expect(workload).toMatchObject({ partitions: 3, valueBytes: { min: 33, max: 33 } });
  expect(workload.cacheBytes + (workload.delivery?.cacheBytes ?? 0)).toBe(2 ** 20);
  for (const phase of workload.phases.filter(({ produce }) => produce !== null)) {
    const records = phase.untilDrained === null ? 10_000 : null;
    expect(phase).toMatchObject({ produce: { records, batch: 7 }, sync: { kind: "batch" } });
  }
});

test.each(["every-operation", "steady-state"])(
  "%s holds four times its cache, in 8 partitions",
  (name) => {
    const { workload } = loadWorkload(name);
    const { partitions, cacheBytes, phases } = workload;
    const retained = (phases.at(-1)?.retention?.bytes ?? Infinity) * partitions;
    expect(partitions).toBeGreaterThanOrEqual(8);
    expect(Math.min(retained, estimateVolume(workload).peakBytes)).toBeGreaterThanOrEqual(
      4 * (cacheBytes ?? Infinity),
    );
  },
);
