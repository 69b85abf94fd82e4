import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { loadProfile } from "../../devices/load-profile.ts";
import { readBaseline, toCounts, toReadings, writeBaseline } from "./baseline-file.ts";
import { fingerprintOf } from "./baseline.ts";

const COUNTS = {
  null: { sync_calls: 3, device_time: 1e-7 },
  "(whole trial)": { bytes_written: 0 },
};
const BASELINE = {
  formatVersion: 1,
  flags: { engine: ["exec:./log # 1"], workload: ["append"], device: ["real"], seed: "1" },
  workloads: { append: { fingerprint: "0123e4", summary: ["a: b"], engines: { log: COUNTS } } },
};

function readAfter(edit) {
  const path = join(scratchFolder(), "counts.yaml");
  writeBaseline(path, BASELINE);
  writeFileSync(path, edit(readFileSync(path, "utf8")));
  return readBaseline(path);
}

test("a baseline reads back as it was written, also from a checkout with CRLF", () => {
  expect(readAfter((text) => text.replaceAll("\n", "\r\n"))).toEqual(BASELINE);
  expect(toCounts(toReadings(COUNTS))).toEqual(COUNTS);
});

test.each([
  ["formatVersion: 1", "formatVersion: 2", /baseline format 2.*upgrade/],
  ["formatVersion: 1", "name: tour", /is not a baseline/],
  ["sync_calls: 3", "sync_calls: many", /counts.yaml:\d+:\d+: sync_calls: .*must be a number/],
  ["sync_calls: 3", "syncs: 3", /counts.yaml:\d+:\d+: .*syncs/],
  ["flags:", "<<<<<<< HEAD\nflags:", /counts.yaml:\d+/],
])("%s changed to %s is refused", (from, to, message) => {
  expect(() => readAfter((text) => text.replace(from, to))).toThrow(message);
});

test("a baseline of nearly 1 MiB reads back, and a larger one is not written", () => {
  const path = join(scratchFolder(), "counts.yaml");
  const phase = { seeks: 1, sync_calls: 1, read_calls: 1, bytes_read: 1, write_amplification: 1 };
  const sized = (length) => {
    const log = Object.fromEntries(Array.from({ length }, (_, at) => [`append-${at}`, phase]));
    return {
      ...BASELINE,
      workloads: { append: { ...BASELINE.workloads.append, engines: { log } } },
    };
  };
  writeBaseline(path, sized(6800));
  expect(() => writeBaseline(path, sized(8000))).toThrow("too large to read back");
  expect(readFileSync(path).length).toBeGreaterThan(950_000);
  expect(Object.keys(readBaseline(path).workloads.append.engines.log)).toHaveLength(6800);
});

test("a fingerprint follows every figure of a device, and none of the words about it", () => {
  const printAfter = (change) => {
    const profile = structuredClone(loadProfile("hdd"));
    const simulation = { profile, summary: ["A disk"], memoryBytes: 1 };
    change(simulation);
    return fingerprintOf({ fingerprint: "0123456789abcdef", device: { simulation } });
  };
  const unchanged = printAfter(() => {});
  expect(printAfter(({ summary }) => summary.push("It spins."))).toBe(unchanged);
  expect(printAfter(({ profile }) => (profile.figures.callMs.value *= 2))).not.toBe(unchanged);
  expect(printAfter((simulation) => simulation.memoryBytes++)).not.toBe(unchanged);
});
