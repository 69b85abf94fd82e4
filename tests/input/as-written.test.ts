import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { refusal } from "../../workloads/load.fixture.ts";
import { loadWorkload } from "../../workloads/load.ts";
import { loadScenario } from "../../harness/experiments/cluster/scenario.ts";
import { KIND_NAMES, KINDS, type KindName, loadContent, loadLines } from "./kinds.fixture.ts";

const SAMPLES = [
  {
    title: "a workload",
    kind: "workload",
    clean: `description: Café
valueBytes:
  min: 100
  max: 2000
phases:
  - name: go
    produce:
      records: 500
    cache: as-is
`,
    expected: { valueBytes: { min: 100, max: 2000 }, phases: [{ produce: { records: 500 } }] },
  },
  {
    title: "an OpenMessaging workload",
    kind: "workload",
    clean: `name: Café
topics: 2
partitionsPerTopic: 4
messageSize: 100
keyDistributor: NO_KEY
producerRate: 500
testDurationMinutes: 5
`,
    expected: { topics: 2, partitions: 4, phases: [{}, { durationMs: 300_000 }] },
  },
  {
    title: "a device profile",
    kind: "device",
    clean: `description: Café
base: sata-ssd
readIops:
  value: 5000
flushMs: 2
`,
    expected: { figures: { readIops: { value: 5000 }, writeIops: { value: 21_940 } } },
  },
  {
    title: "a scenario",
    kind: "scenario",
    clean: `description: Café
minInSync: 2
placement: ring
events:
  - at: 1s
    powerCut: 1
`,
    expected: { minInSync: 2, events: [{ atMs: 1000, action: "powerCut", broker: 1 }] },
  },
] as const;

const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");
const json = (text: string, more = {}) => JSON.stringify({ ...more, ...parse(text) }, null, "\t");
const crlf = (text: string) => text.replaceAll("\n", "\r\n");
const inKeys = (change: (key: string) => string) => (text: string) =>
  text.replace(/\w+(?=:)/g, change);

const SAVED_AS: Record<string, (clean: string) => string | Uint8Array> = {
  "a byte-order mark": (text) => `\ufeff${text}`,
  CRLF: crlf,
  CR: (text) => text.replaceAll("\n", "\r"),
  "UTF-16 LE": (text) => utf16(crlf(text)),
  "UTF-16 BE": (text) => utf16(text).swap16(),
  "no-break spaces": (text) => text.replaceAll(" ", "\u00a0"),
  "keys in capitals": inKeys((key) => key.toUpperCase()),
  "keys in snake case": inKeys((key) => key.replace(/[A-Z]/g, "_$&").toLowerCase()),
  "names in other case": (text) =>
    text.replace(/as-is|sata-ssd|ring/, (word) => word.toUpperCase()).replace("NO_KEY", "no_key"),
  "quoted numbers": (text) => text.replace(/\d+$/gm, '"$&"'),
  JSON: json,
  "JSON from PowerShell": (text) => utf16(crlf(json(text))),
  "JSON with $schema": (text) => json(text, { $schema: "./any.schema.json" }),
  "a schema's comment": (text) => `# yaml-language-server: $schema=./any.schema.json\n${text}`,
};

/** The message, from its line number on. */
function messageOf(action: () => unknown): string {
  const [, rest] = refusal(action).split("/mon é.yaml:");
  return rest ?? "the message names no file";
}

describe.each(SAMPLES)("$title", ({ kind, clean, expected }) => {
  test("is read rightly when it is clean", () => {
    expect(loadContent(kind, clean)).toMatchObject({
      name: "mon é",
      description: "Café",
      ...expected,
    });
  });

  test.each(Object.entries(SAVED_AS))("with %s gives the same", (_, save) => {
    expect(loadContent(kind, save(clean))).toEqual(loadContent(kind, clean));
  });

  test("in another encoding is refused at its first unreadable letter", () => {
    for (const bytes of [Buffer.from(clean, "latin1"), Buffer.from(clean, "utf16le")]) {
      expect(messageOf(() => loadContent(kind, bytes))).toMatch(/^1:\d+: .* as UTF-8/);
    }
  });

  const lines = clean.trimEnd().split("\n");
  const keys = lines.map((line, index) => ({ key: /\w+(?=:)/.exec(line)![0], line: index + 1 }));

  test.each(keys)("with $key misspelt gets a suggestion, on line $line", ({ key, line }) => {
    const misspelt = key[1]! + key[0]! + key.slice(2);
    const text = lines.with(line - 1, lines[line - 1]!.replace(key, misspelt)).join("\n");
    expect(messageOf(() => loadContent(kind, crlf(text)))).toMatch(
      new RegExp(`^${line}:\\d+: ${misspelt}: unknown .*Did you mean "${key}"`),
    );
  });

  test.each(keys)("with $key in two letter cases is refused", ({ key, line }) => {
    const indent = " ".repeat(lines[line - 1]!.indexOf(key));
    const pair = `${lines[line - 1]!.replace(key, key.toUpperCase()).replace(/:$/, ": {}")}\n`;
    const text = lines.with(line - 1, pair + indent + lines[line - 1]!.slice(indent.length));
    expect(messageOf(() => loadContent(kind, text.join("\n")))).toMatch(
      new RegExp(`^${line + 1}:.*"${key}" is given twice`),
    );
  });
});

const at = (path: string, value: object): unknown =>
  path.split(".").reduce<unknown>((parent, key) => Reflect.get(parent as object, key), value);

/** For each kind of file, a key of each kind of quantity, and where its value ends up. */
const QUANTITY_KEYS = {
  count: [
    ["workload", "timestamps: { recordsPerSecond: % }", "timestamps.recordsPerSecond"],
    ["device", "readIops: %", "figures.readIops.value"],
    ["scenario", "duration: 1ms\nrate: %", "rate"],
  ],
  size: [
    ["workload", "cacheBytes: %", "cacheBytes"],
    ["device", "readAheadBytes: %", "figures.readAheadBytes.value"],
    ["scenario", "bandwidth: %", "bytesPerSecond"],
  ],
  time: [
    ["workload", "timestamps: { disorder: 1, maxDelay: % }", "timestamps.maxDelayMs"],
    ["device", "dirtyExpiryMs: %", "figures.dirtyExpiryMs.value"],
    ["scenario", "maxLag: %", "maxLagMs"],
  ],
} as const;

test.each([
  ["count", "100k", 100_000],
  ["count", "1_000_000", 1e6],
  ["count", "1e6", 1e6],
  ["count", "'2.5 M'", 2.5e6],
  ["size", "64MiB", 64 * 2 ** 20],
  ["size", "64 MB", 64e6],
  ["size", '"4096"', 4096],
  ["time", "90s", 90_000],
  ["time", "1.5 MIN", 90_000],
  ["time", "0.025d", 2_160_000],
] as const)("the %s %s is %d in every kind of file", (quantity, text, value) => {
  const read = QUANTITY_KEYS[quantity].map(([kind, lines, path]) =>
    at(path, loadLines(kind, lines.replace("%", text))),
  );
  expect(read).toEqual([value, value, value]);
});

test.each<[KindName, string, RegExp]>([
  ["workload", "topics: 1\nrecords: 1,5", /^2:1: records: "1,5" is ambiguous/],
  ["workload", "keys: { count: 1,500 }", /^1:9: count: "1,500" is ambiguous/],
  ["workload", "engineOptions: { lsm: { a: 1,5MiB } }", /^1:25: a: "1,5MiB" is ambiguous/],
  ["workload", "engineOptions: { lsm: {}, LSM: {} }", /^1:27: LSM: "lsm" is given twice/],
  ["workload", "engineOptions: { lsm: { ab: 1, aB: 2 } }", /^1:32: aB: "ab" is given twice/],
  ["device", "flushMs: 1,5 ms", /^1:1: flushMs: "1,5 ms" is ambiguous/],
  ["device", "flushMs: { value: 1,5 }", /^1:12: value: "1,5" is ambiguous/],
  ["device", "readIops: 16.000", /^1:1: readIops: "16.000" is ambiguous/],
  ["scenario", "duration: 1,5s", /^1:1: duration: "1,5s" is ambiguous/],
  ["scenario", "events:\n  - { at: 1,5s, kill: 0 }", /^2:7: at: "1,5s" is ambiguous/],
  ["scenario", "duration: 30", /^1:1: duration: "30" needs a unit/],
  ["scenario", "bandwidth: 1Gb/s", /^1:1: bandwidth: "1Gb\/s" may mean bits or bytes/],
])("in a %s, %j is refused with its line and cause", (kind, lines, message) => {
  expect(messageOf(() => loadLines(kind, lines))).toMatch(message);
});

test("a decimal comma in JSON is not taken for the end of a value", () => {
  const text = '{\n  "base": "nvme",\n  "flushMs": 1,5,\n  "readIops": 9\n}';
  expect(messageOf(() => loadContent("device", text))).toMatch(/^3:3: flushMs: "1,5" is ambig/);
});

test("--set takes what a file takes", () => {
  const set = ["RECORDS=1e3", "value_bytes=2 KiB", "Phases.Retention.Retention.AGE='7d'"];
  const { valueBytes, phases } = loadWorkload("Tour", { set }).workload;
  expect([phases[0]?.produce?.records, valueBytes.max, phases[4]?.retention?.ageMs]).toEqual([
    1000, 2048, 604_800_000,
  ]);
  expect(loadScenario("ACKS_ALL", ["Min-In-Sync=2", "sync=Batch", "delay=250us"])).toMatchObject({
    minInSync: 2,
    sync: "batch",
    delayMs: 0.25,
  });
  expect(refusal(() => loadWorkload("append", { set: ["keys={count: 1,5}"] }))).toMatch(
    /^--set keys=\{count: 1,5\}: "1,5" is ambiguous/,
  );
});

describe.each(KIND_NAMES)("a %s", (kind) => {
  const { files, load } = KINDS[kind];

  test("that is built in is found in any letter case", () => {
    for (const name of files.builtIn.names) expect(load(name.toUpperCase())).toEqual(load(name));
  });

  test("is of version 1 unless it says otherwise", () => {
    expect(loadLines(kind, "formatVersion: 1")).toEqual(loadLines(kind, ""));
  });

  test("of a newer version is refused as that, and not for its new keys", () => {
    expect(messageOf(() => loadLines(kind, "novelty: 1\nformat_version: 2"))).toBe(
      `2:1: format_version: this loglab reads ${files.noun}s up to version 1, not "2". Upgrade loglab.`,
    );
  });
});
