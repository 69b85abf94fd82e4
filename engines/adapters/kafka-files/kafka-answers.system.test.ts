import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { batchShapes } from "./batch-shapes.ts";
import {
  CASES,
  expectAnswers,
  expectedOf,
  HAS_CASES,
  pathOfCase,
  plain,
  readAll,
} from "./cases.fixture.ts";
import { openKafkaPartition } from "./open-kafka-partition.ts";

function open(folder) {
  const partition = openKafkaPartition(folder);
  onTestFinished(() => partition.close());
  return partition;
}

describe.skipIf(!HAS_CASES)("reading what Kafka wrote", () => {
  test.for(CASES)("%s gives Kafka's answers", (name) => {
    const partition = open(
      pathOfCase(name, name === "unclean-bad-crc" ? "recovered" : "", "events-0"),
    );
    const expected = expectedOf(name);
    expectAnswers(partition, expected);
    for (const limit of [{ maxRecords: 3 }, { maxBytes: 100 }]) {
      expect(plain(readAll(partition, limit))).toEqual(plain(expected.records));
    }
    const torn = expect.stringMatching(/193\.log is damaged at byte 4431.*offset 245/);
    expect(partition.warnings).toEqual(name === "unclean-torn" ? [torn] : []);
  });

  test("damage in an earlier segment is CORRUPT for the reads that meet it, and no others", () => {
    const partition = open(pathOfCase("unclean-bad-crc", "events-0"));
    const file = pathOfCase("unclean-bad-crc", "events-0", "00000000000000000096.log");
    const damage = expect.objectContaining({ code: "CORRUPT", file, position: 3405 });
    expect(partition.endOffset).toBe(335);
    expect(() => partition.read(0)).toThrow(damage);
    const endOffset = 138 + readFileSync(file).readUInt32BE(3405 + 23);
    for (let offset = 137; offset < endOffset; offset++) {
      expect(() => partition.read(offset, { maxRecords: 1 })).toThrow(damage);
    }
    expect(partition.read(0, { maxRecords: 137 })).toHaveLength(137);
    for (let offset = endOffset; offset < 190; offset++) {
      expect(partition.read(offset, { maxRecords: 1 })[0].offset).toBe(offset);
    }
  });

  test.for(["multi", "zstd", "transactional", "compacted"])(
    "%s has its batches' shapes",
    (name) => {
      const { batches, records } = expectedOf(name);
      const shapeOf = ({ timestamp, key, value, headers }) => ({
        timestamp,
        keyBytes: key?.length ?? null,
        valueBytes: value?.length ?? null,
        headerBytes: headers.reduce(
          (sum, header) => sum + Buffer.byteLength(header.key) + (header.value?.length ?? 0),
          0,
        ),
        headerCount: headers.length,
      });
      const shapes = batches.map(({ baseOffset, lastOffset, codec }) => ({
        records: records
          .filter(({ offset }) => offset >= baseOffset && offset <= lastOffset)
          .map(shapeOf),
        isCompressed: codec !== "none",
      }));
      expect([...batchShapes(pathOfCase(name, "events-0"), expect.unreachable)]).toEqual(
        shapes.filter((shape) => shape.records.length > 0),
      );
    },
  );
});
