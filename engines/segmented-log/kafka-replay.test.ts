// Each case is a partition that Kafka's own classes wrote, with its settings, batches and answers.

import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openDefinition } from "../open-definition.ts";
import { segmentedLogEngine } from "./definition.ts";

const FIXTURES = process.env.LOGLAB_FIXTURES;
const CASES = [
  "plain",
  "plain-boundaries",
  "multi",
  "high-base-offset",
  "out-of-order-time",
  "reopened",
  "roll-by-full-index",
  "roll-by-time",
];

const decode = (base64) => (base64 === null ? null : new Uint8Array(Buffer.from(base64, "base64")));

function recordsOf(expected) {
  return expected.records.map(({ offset, timestamp, key, value, headers }) => ({
    offset,
    timestamp,
    key: decode(key),
    value: decode(value),
    headers: headers.map((header) => ({ key: header.key, value: decode(header.value) })),
  }));
}

function kafkaFiles(folder) {
  const names = readdirSync(folder).filter((name) => /\.(log|index|timeindex)$/.test(name));
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "hex")]));
}

/** Returns a function that opens the replayed store again. */
function replay(expected, dir) {
  const { segmentBytes, indexIntervalBytes, segmentIndexBytes, segmentMs } = expected.config;
  const leaderEpoch = expected.batches[0].partitionLeaderEpoch;
  const options = { segmentBytes, indexIntervalBytes, segmentIndexBytes, segmentMs, leaderEpoch };
  const open = () => openDefinition(segmentedLogEngine, { dir, ...options });
  const records = recordsOf(expected);
  const startOffset = expected.logStartOffset;
  let engine = open();
  for (const { baseOffset, count } of expected.batches) {
    if (expected.reopenedAtOffsets?.includes(baseOffset)) {
      void engine.close();
      engine = open();
    }
    const first = baseOffset - startOffset;
    engine.partition("events", 0, { startOffset }).append(records.slice(first, first + count));
  }
  void engine.close();
  return open;
}

describe.skipIf(FIXTURES === undefined)("replaying what Kafka was given", () => {
  test.for(CASES)("%s gives Kafka's files and answers", (name) => {
    const source = join(FIXTURES, "kafka-partitions", name);
    const expected = JSON.parse(readFileSync(join(source, "expected.json"), "utf8"));
    const dir = mkdtempSync(join(tmpdir(), "loglab-"));
    onTestFinished(() => rmSync(dir, { recursive: true }));

    const engine = replay(expected, dir)();
    const partition = engine.partition("events", 0);
    expect(partition.read(expected.logStartOffset)).toEqual(recordsOf(expected));
    for (const { timestamp, offset } of expected.timeLookups) {
      expect(partition.offsetForTime(timestamp), `time ${timestamp}`).toBe(offset);
    }
    void engine.close();
    expect(kafkaFiles(join(dir, "events-0"))).toEqual(kafkaFiles(join(source, "events-0")));
  });
});
