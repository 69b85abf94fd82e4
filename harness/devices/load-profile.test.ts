import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { InputError } from "../../workloads/input-error.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import {
  describeProfile,
  FIGURE_NAMES,
  listProfiles,
  loadProfile,
  profileText,
} from "./load-profile.ts";

const START = "formatVersion: 1\nbase: nvme\n";

function load(content) {
  const path = join(scratchFolder(), "mine.yaml");
  writeFileSync(path, content);
  return loadProfile(path);
}

test.each(listProfiles())("$name is plain JSON, and accounts for every figure", ({ name }) => {
  const profile = loadProfile(name);
  expect(JSON.parse(JSON.stringify(profile))).toEqual(profile);
  expect(profile.name).toBe(name);
  for (const { note } of Object.values(profile.figures)) expect(note).not.toMatch(/^No source/);
  for (const syntax of ["yaml", "json"]) {
    expect(load(profileText(profile, syntax)).figures.flushMs).toEqual(profile.figures.flushMs);
  }
});

test("a figure without a source is reported as assumed", () => {
  const profile = load(`${START}readIops: 5k\nflushMs: { value: 1ms, measured: with fio }`);
  expect(profile.name).toBe("mine");
  const lines = describeProfile(profile);
  expect(lines.at(-2)).toMatch(/^Measured: flushMs, callMs/);
  expect(lines.at(-1)).toMatch(
    /^Assumed: readIops, readPageMs, largestRequestBytes, journalCommitMs/,
  );
});

test.each([
  ["readLatencyMs: 0.25", "readLatencyMs", 0.25],
  ["read_latency_ms: 250us", "readLatencyMs", 0.25],
  ["readLatencyMs: 250 µs", "readLatencyMs", 0.25],
  ["callMs: 500ns", "callMs", 0.0005],
  ["readBytesPerSecond: 1.5 GB/s", "readBytesPerSecond", 1.5e9],
  ["readBytesPerSecond: 125MiB", "readBytesPerSecond", 125 * 2 ** 20],
  ["readBytesPerSecond: 500 MBps", "readBytesPerSecond", 5e8],
  ["writeIops: 16k IOPS", "writeIops", 16_000],
  ["dirtyLimitShare: 40%", "dirtyLimitShare", 0.4],
])("reads %s", (line, name, value) => {
  expect(load(START + line).figures[name].value).toBe(value);
});

test.each([
  ["", /1:1: this file is empty/],
  ["formatVersion: 2\nnewKey: 1", /1:1: .*version 1, not "2". Upgrade/],
  ["formatVersion: 1\nreadIops: 5", /lacks readBytesPerSecond, writeBytesPerSecond, writeIops/],
  [`${START}readIosp: 5`, /3:1: .*unknown key "readIosp". Did you mean "readIops"/],
  [`${START}readIops: { value: 5, sorce: x }`, /3:23: .*Did you mean "source"/],
  [`${START}readIops: { source: x }`, /3:1: readIops: the key "value" is missing/],
  [`${START}readIops: { value: 5, source: x, assumed: y }`, /both "source" and "assumed"/],
  [`${START}readIops: 0`, /3:1: readIops: "0" is not in the range/],
  [`${START}callMs: 0`, /3:1: callMs: "0" is not in the range/],
  [`${START}readBytesPerSecond: 500`, /3:1: .*Check its unit/],
  [`${START}readBytesPerSecond: 6Gb/s`, /3:1: .*may mean bits/],
  [`${START}readLatencyMs: 1,5`, /3:1: .*ambiguous/],
  [`${START}turnMs: 8`, /lacks shortestSeekMs/],
  [`${START}backgroundDirtyShare: 50%`, /3:1: .*must start below the limit/],
  ["formatVersion: 1\nbase: hdd\nreadLatencyMs: 2", /3:1: .*at least half a turn/],
  ["formatVersion: 1\nbase: nvm", /2:1: .*Did you mean "nvme"/],
])("refuses %j", (content, message) => {
  expect(() => load(content)).toThrow(InputError);
  expect(() => load(content)).toThrow(message);
});

test("an unknown name gets the nearest, and a missing file says so", () => {
  expect(() => loadProfile("ssd")).toThrow('Did you mean "sata-ssd"?');
  expect(() => loadProfile("./none.yaml")).toThrow("./none.yaml does not exist");
});

test("the manual names every figure, and its example loads", () => {
  const manual = readFileSync(new URL("../../docs/learn/devices.md", import.meta.url), "utf8");
  for (const name of FIGURE_NAMES) expect(manual).toContain(`\`${name}\``);
  const [, example] = /```yaml\n(.*?)```/s.exec(manual);
  expect(load(example).figures.readIops.basis).toBe("source");
});
