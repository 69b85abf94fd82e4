// Partitions that Kafka's own classes wrote, each with its settings, batches and answers.

import { chmodSync, cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";

const ROOT = join(process.env.LOGLAB_FIXTURES ?? "", "kafka-partitions");

export const HAS_CASES = process.env.LOGLAB_FIXTURES !== undefined;
export const CASES = HAS_CASES ? readdirSync(ROOT) : [];

const decode = (base64) => (base64 === null ? null : new Uint8Array(Buffer.from(base64, "base64")));

export function pathOfCase(name, ...parts) {
  return join(ROOT, name, ...parts);
}

/** With the records' bytes decoded, and the settings as the engine's options. */
export function expectedOf(name) {
  const expected = JSON.parse(readFileSync(pathOfCase(name, "expected.json"), "utf8"));
  const records = expected.records.map(({ offset, timestamp, key, value, headers }) => ({
    offset,
    timestamp,
    key: decode(key),
    value: decode(value),
    headers: headers.map((header) => ({ key: header.key, value: decode(header.value) })),
  }));
  const { segmentBytes, indexIntervalBytes, segmentIndexBytes, segmentMs } = expected.config;
  const options = { segmentBytes, indexIntervalBytes, segmentIndexBytes, segmentMs };
  return { ...expected, records, options };
}

/** A broker's folder that holds a writable copy of a case's `events-0`. */
export function copyOfCase(name, stage = "") {
  const dir = scratchFolder();
  const folder = join(dir, "events-0");
  cpSync(pathOfCase(name, stage, "events-0"), folder, { recursive: true });
  chmodSync(folder, 0o755);
  for (const file of readdirSync(folder)) chmodSync(join(folder, file), 0o644);
  return { dir, folder };
}

export function filesOf(folder, pattern = /\.(log|index|timeindex)$/) {
  const names = readdirSync(folder).filter((name) => pattern.test(name));
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "hex")]));
}

export function readAll(partition, limit = {}) {
  const records = [];
  for (let run = partition.read(partition.startOffset, limit); run.length > 0; ) {
    records.push(...run);
    run = partition.read(run.at(-1).offset + 1, limit);
  }
  return records;
}

/** As text, which compares many times faster than arrays of bytes do. */
export function plain(records) {
  const hex = (bytes) => bytes && Buffer.from(bytes).toString("hex");
  return records.map(({ offset, timestamp, key, value, headers }) => {
    const pairs = headers.map((header) => [header.key, hex(header.value)]);
    return JSON.stringify([offset, timestamp, hex(key), hex(value), pairs]);
  });
}

export function expectAnswers(partition, expected) {
  const { logStartOffset, logEndOffset, records, offsetLookups, timeLookups } = expected;
  expect([partition.startOffset, partition.endOffset]).toEqual([logStartOffset, logEndOffset]);
  expect(plain(readAll(partition))).toEqual(plain(records));
  const firstOffset = ({ offset }) => {
    try {
      return partition.read(offset, { maxRecords: 1 })[0]?.offset ?? null;
    } catch (error) {
      if (error.code !== "OFFSET_OUT_OF_RANGE") throw error;
      return "out-of-range";
    }
  };
  expect(offsetLookups.map(firstOffset)).toEqual(
    offsetLookups.map((each) => each.firstRecordOffset),
  );
  expect(timeLookups.map(({ timestamp }) => partition.offsetForTime(timestamp))).toEqual(
    timeLookups.map((each) => each.offset),
  );
}
