import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { builtInPath } from "../../workloads/format/file-kind.ts";
import { InputError } from "../../workloads/input-error.ts";
import { profileText } from "../../harness/devices/load-profile.ts";
import { jsonSchemaOf } from "../../tools/schemas/json-schemas.ts";
import { KIND_NAMES, KINDS, type KindName, loadLines, publishedSchema } from "./kinds.fixture.ts";

const validators = new Map(
  KIND_NAMES.map((kind) => [kind, z.fromJSONSchema(publishedSchema(kind))]),
);

function isValid(kind: KindName, text: string): boolean {
  return validators.get(kind)!.safeParse(parse(text, { merge: true })).success;
}

function undescribedKeys(schema: unknown): string[] {
  if (typeof schema !== "object" || schema === null) return [];
  const { properties = {} } = schema as { properties?: Record<string, object> };
  const own = Object.keys(properties).filter((key) => !("description" in properties[key]!));
  return [...own, ...Object.values(schema).flatMap(undescribedKeys)];
}

describe.each(KIND_NAMES)("the schema of a %s", (kind) => {
  test('is current; if not, do "npm run schemas"', () => {
    expect(publishedSchema(kind)).toEqual(JSON.parse(JSON.stringify(jsonSchemaOf(kind))));
  });

  test("describes every key", () => {
    expect(undescribedKeys(publishedSchema(kind))).toEqual([]);
  });

  test("takes every file that is built in or kept", () => {
    const inFolder = (folder: string) => readdirSync(folder).map((name) => join(folder, name));
    const paths = [
      ...inFolder(dirname(builtInPath(KINDS[kind].files, "any"))),
      ...inFolder(join(import.meta.dirname, "kept-files", kind)),
    ].filter((path) => path.endsWith(".yaml"));
    expect(paths.length).toBeGreaterThan(4);
    expect(paths.filter((path) => !isValid(kind, readFileSync(path, "utf8")))).toEqual([]);
  });
});

test("the schema takes a profile as calibration writes it", () => {
  expect(isValid("device", profileText(KINDS.device.load("hdd"), "json"))).toBe(true);
});

/** What the schema says of some lines, and what loglab says. */
function verdicts(kind: KindName, lines: string): boolean[] {
  const text = `${lines}\n${lines.includes("phases:") ? "" : KINDS[kind].least}`;
  try {
    loadLines(kind, lines);
    return [isValid(kind, text), true];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [isValid(kind, text), false];
  }
}

const cases = (byKind: Record<KindName, string[]>) =>
  KIND_NAMES.flatMap((kind) => byKind[kind].map((lines) => [kind, lines] as const));

test.each(
  cases({
    workload: [
      "$schema: ./workload.schema.json",
      "records: 100k",
      "records: 1_000_000",
      "records: 1e6",
      'records: "500"',
      "rate: 2.5K/s",
      "cacheBytes: 64 MB",
      "cacheBytes: 64mib",
      "duration: 7d",
      "linger: 0",
      "sync: 1k records",
      "keys: true",
      "name: 2024",
      "engineOptions: { ./mine.ts: { size: 4KiB, fast: true } }",
      "phases: [{ name: a, measured: yes, produce: 5, consume: [true, { name: b }] }]",
    ],
    device: ["readIops: 16k IOPS", "flushMs: 0.5", "callMs: 500ns", "readBytesPerSecond: 500MBps"],
    scenario: ["bandwidth: 10 Gbps", "events: { at: 0, kill: [0, 1] }", "delay: 250µs"],
  }),
)("the schema and loglab both take the %s %j", (kind, lines) => {
  expect(verdicts(kind, lines)).toEqual([true, true]);
});

test.each(
  cases({
    workload: [
      "formatVersion: 2",
      "partitons: 4",
      "partitions: 0",
      "partitions: 20000",
      "records: 1,5",
      "records: 1.5",
      "records: 10KiB",
      "duration: 5",
      "sync: bach",
      "valueBytes: { min: 5 }",
      "batch:",
      "engineOptions: { btree: 5 }",
      "phases: [{ produce: 5 }]",
      "phases: [{ name: a, produce: { recrods: 5 } }]",
      "phases: [{ name: a, produce: 5, retention: { keep: 25 } }]",
    ],
    device: ["readIosp: 5", "readIops: { source: x }", "flushMs: fast", "readBytesPerSecond: 500"],
    scenario: ["brokers: 51", "events: { kill: 0 }", "events: { at: 1s, kil: 0 }", "sync: 1s"],
  }),
)("the schema and loglab both refuse the %s %j", (kind, lines) => {
  expect(verdicts(kind, lines)).toEqual([false, false]);
});
