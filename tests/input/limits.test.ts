import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { refusal, writeFiles } from "../../workloads/load.fixture.ts";
import { loadWorkload } from "../../workloads/load.ts";
import { loadScenario } from "../../harness/experiments/cluster/scenario.ts";
import { KIND_NAMES, KINDS, type KindName, loadContent, loadLines } from "./kinds.fixture.ts";

const MIB = 2 ** 20;
const DAY_MS = 86_400_000;
const OVER = /limit|must be one line|not in the range/;
const manual = readFileSync(new URL("../../docs/reference/workloads.md", import.meta.url), "utf8");

const list = (length: number, item: (index: number) => string) =>
  `[${Array.from({ length }, (_, index) => item(index)).join()}]`;

describe.each(KIND_NAMES)("the file of a %s", (kind) => {
  // No format has a place for so much, so within a limit the first complaint is about the key.
  const complaint = (value: string) => refusal(() => loadLines(kind, `extra: ${value}`));
  const nested = (levels: number, inner = "0") => "[".repeat(levels) + inner + "]".repeat(levels);

  test("may have 1 MiB", () => {
    const padded = (bytes: number) => `${KINDS[kind].least}#`.padEnd(bytes, "x");
    expect(loadContent(kind, padded(MIB))).toEqual(loadLines(kind, ""));
    expect(refusal(() => loadContent(kind, padded(MIB + 1)))).toContain("limit of 1 MiB");
  });

  test("may have 20 levels, with or without aliases", () => {
    expect(complaint(nested(19))).toContain("unknown key");
    expect(complaint(nested(20))).toContain("limit of 20 levels");
    expect(complaint(`[&a ${nested(9)}, ${nested(9, "*a")}]`)).toContain("unknown key");
    expect(complaint(`[&a ${nested(9)}, ${nested(10, "*a")}]`)).toContain("limit of 20 levels");
  });

  test("may have 100,000 values with its aliases written out", () => {
    // The file, its two keys, this list, and 249 lists of 401 values each make 99,852.
    const many = (rest: number) =>
      `[&a ${list(400, () => "0")}, ${"*a,".repeat(248)} ${"0,".repeat(rest)}]`;
    const rest = kind === "workload" ? 146 : 148;
    expect(complaint(many(rest))).toContain("unknown key");
    expect(complaint(many(rest + 1))).toContain("more than 100,000 values");
  });
});

const phase = (keys: string) => `phases: [{ name: fill, produce: 1M }, { name: go, ${keys} }]`;
const QUIET = "rate: 10\nduration: 1s";

/** A limit, as the manual states it, and lines that ask for so much. */
const EDGES: [KindName, number, string, (amount: number) => string][] = [
  ["workload", 10_000, "10,000 characters", (n) => `description: ${"x".repeat(n)}`],
  ["device", 200, "200 characters", (n) => `name: ${"x".repeat(n)}`],
  ["workload", 100, "100", (n) => `phases: ${list(n, (at) => `{ name: p${at}, produce: 1 }`)}`],
  ["workload", 10_000, "10,000", (n) => `partitions: ${n}`],
  ["workload", 100, "10,000", (n) => `topics: 100\npartitions: ${n}`],
  ["workload", 64, "64", (n) => `workers: ${n}\npartitions: 70\n${phase("consume: 1")}`],
  ["workload", 32 * MIB, "32 MiB", (n) => `batch: 1\nvalueBytes: ${n}`],
  ["workload", MIB, "32 MiB", (n) => `batch: 32\nvalueBytes: { min: 1, max: ${n} }`],
  ["workload", 100_000, "100,000", (n) => `batch: ${n}`],
  ["workload", 10_000, "10,000", (n) => `producers: ${n}`],
  ["workload", 10_000, "10,000", (n) => phase(`consume: { consumers: ${n} }`)],
  ["workload", 1000, "1,000,000", (n) => `partitions: 1000\n${phase(`consume: ${n}`)}`],
  ["workload", 1000, "1,000", (n) => phase(`consume: ${list(n, (at) => `{ name: g${at} }`)}`)],
  ["workload", 256 * MIB, "256 MiB", (n) => phase(`consume: { fetchBytes: ${n} }`)],
  ["workload", 1e6, "1,000,000", (n) => `keys: ${n}`],
  ["workload", 1024, "1 KiB", (n) => `keys: { bytes: ${n} }`],
  ["workload", 1e6, "1,000,000", (n) => `payload: { poolSize: ${n} }`],
  ["workload", 2 ** 19, "1 GiB", (n) => `valueBytes: 2KiB\npayload: { poolSize: ${n} }`],
  ["workload", 1e6, "1,000,000", (n) => phase(`retention: { keep: 0, steps: ${n} }`)],
  ["workload", 1e12, "10^12", (n) => phase(`produce: ${n}`)],
  ["workload", 3650 * DAY_MS, "3,650 days", (n) => phase(`produce: true, duration: ${n}ms`)],
  ["workload", 3650 * DAY_MS, "3,650 days", (n) => `rate: 5\nlinger: ${n}ms`],
  ["device", 1e12, "1 TB/s", (n) => `readBytesPerSecond: ${n}`],
  ["device", 1e9, "10^9", (n) => `readIops: ${n}`],
  ["device", DAY_MS, "a day", (n) => `flushMs: ${n}`],
  ["device", 2 ** 30, "1 GiB", (n) => `readAheadBytes: ${n}`],
  ["scenario", 50, "50", (n) => `brokers: ${n}`],
  ["scenario", 250, "500", (n) => `topics: 2\npartitions: ${n}`],
  ["scenario", 200, "200", (n) => `events: { at: 0, powerCut: ${list(n, () => "0")} }`],
  ["scenario", 3_600_000, "1 hour", (n) => `rate: 10\nduration: ${n}ms`],
  ["scenario", MIB - 8, "1 MiB", (n) => `${QUIET}\nbatch: 1\nvalueBytes: ${n}`],
  ["scenario", 1e6, "3,000,000", (n) => `duration: 1s\nvalueBytes: 8\nrate: ${n}`],
  ["scenario", 200_000, "600,000", (n) => `duration: 1s\nbatch: 1\nrate: ${n}`],
  [
    "scenario",
    2 ** 17,
    "256 MiB",
    (n) => `duration: 1s\nreplicas: 2\nvalueBytes: 1016\nrate: ${n}`,
  ],
  ["scenario", 50_000, "100,000", (n) => `maxLag: 1ms\nduration: ${n}ms`],
];

test.each(EDGES)("a %s takes %d, of a limit of %s, and no more", (kind, most, stated, lines) => {
  expect(loadLines(kind, lines(most))).toHaveProperty("name");
  const message = refusal(() => loadLines(kind, lines(most + 1)));
  expect(message).toMatch(/mon é\.yaml:\d+:\d+: /);
  expect(message).toMatch(OVER);
  expect(manual.slice(manual.indexOf("## Limits"))).toContain(stated);
});

const keys = "topics: 1\npartitionsPerTopic: 1\nmessageSize: 1\nproducerRate: 1";
const openMessaging = () => writeFiles({ "theirs.yaml": `${keys}\ntestDurationMinutes: 1` });

test.each<[string, number, (set: string[]) => unknown]>([
  ["partitions", 10_000, (set) => loadWorkload("append", { set })],
  ["valueBytes", 32 * MIB, (set) => loadWorkload("append", { set: ["batch=1", ...set] })],
  ["partitionsPerTopic", 10_000, (set) => loadWorkload(openMessaging(), { set })],
  ["messageSize", 32 * MIB, (set) => loadWorkload(openMessaging(), { set })],
  ["partitions", 500, (set) => loadScenario("acks-1", set)],
])("--set %s takes %d, and no more", (key, most, load) => {
  expect(load([`${key}=${most}`])).toBeDefined();
  expect(refusal(() => load([`${key}=${most + 1}`]))).toMatch(
    new RegExp(`^--set ${key}=${most + 1}: .*over the limit`),
  );
});

test("a flag's YAML has the limits of a file's", () => {
  const set = [`keys=${"[".repeat(30)}${"]".repeat(30)}`];
  expect(refusal(() => loadWorkload("append", { set }))).toContain("limit of 20 levels");
});
