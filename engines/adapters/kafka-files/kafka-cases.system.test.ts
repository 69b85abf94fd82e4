import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Random } from "../../../workloads/random.ts";
import { mutate } from "../../fuzz.fixture.ts";
import { openDefinition } from "../../open-definition.ts";
import { adoptingLogEngine } from "./adopt.ts";
import { pathOf } from "./broker.fixture.ts";
import {
  CASES,
  copyOfCase,
  expectAnswers,
  expectedOf,
  filesOf,
  HAS_CASES,
  pathOfCase,
} from "./cases.fixture.ts";
import { inspectKafka } from "../../inspect/kafka-files.ts";
import { openKafkaPartition } from "./open-kafka-partition.ts";

const HARMS = {
  missing: (path) => rmSync(path),
  "cut short": (path) => truncateSync(path, readFileSync(path).length >> 1),
  preallocated: (path) => truncateSync(path, 10 * 2 ** 20),
  garbled: (path, random) =>
    writeFileSync(path, mutate(mutate(readFileSync(path), random), random)),
  "another segment's": (path) =>
    writeFileSync(
      path,
      readFileSync(pathOfCase("plain", "events-0", path.replace(/.*\/\d+/, "0".repeat(20)))),
    ),
};

describe.skipIf(!HAS_CASES)("reading what Kafka wrote", () => {
  describe.for(["compacted", "out-of-order-time"])("%s", (name) => {
    test.for(Object.keys(HARMS))("gives them with indexes that are %s", (harm) => {
      const { folder } = copyOfCase(name);
      const random = new Random(1);
      for (const file of readdirSync(folder).filter((each) => each.endsWith("index"))) {
        HARMS[harm](join(folder, file), random);
      }
      const partition = openKafkaPartition(folder);
      onTestFinished(() => partition.close());
      expectAnswers(partition, expectedOf(name));
      expect(
        partition.warnings.filter((text) => !/index (is missing|does not match)/.test(text)),
      ).toEqual([]);
    });
  });
});

describe.skipIf(!HAS_CASES)("adopting what Kafka wrote", () => {
  function openIn(dir, options) {
    const engine = openDefinition(adoptingLogEngine, { dir, ...options });
    onTestFinished(() => engine.close());
    return { engine, partition: engine.partition("events", 0) };
  }

  test.for(CASES)("%s gives Kafka's answers, reopened without the option", (name) => {
    const expected = expectedOf(name);
    const { dir, folder } = copyOfCase(name);
    void openIn(dir, { ...expected.options, adopt: true }).engine.close();
    const { engine, partition } = openIn(dir, expected.options);
    expectAnswers(partition, expected);
    void engine.checkInvariants();
    // The cleaner and a reopening index differently from a recovery.
    const pattern = /compacted|reopened/.test(name) ? /\.log$/ : undefined;
    const kafkas = pathOfCase(name, name.startsWith("unclean") ? "recovered" : "", "events-0");
    expect(filesOf(folder, pattern)).toEqual(filesOf(kafkas, pattern));
  });

  test.for(["retention-size", "retention-time", "retention-all"])(
    "%s leaves Kafka's files",
    (name) => {
      const expected = expectedOf(name);
      const { dir, folder } = copyOfCase(name, "before");
      const { engine, partition } = openIn(dir, { ...expected.options, adopt: true });
      const { retentionMs, retentionBytes } = expected.config;
      const { now, segmentsDeleted } = expected.retention;
      expect(partition.expire({ retentionMs, retentionBytes, now })).toBe(segmentsDeleted);
      expectAnswers(partition, expected);
      void engine.close();
      expect(filesOf(folder)).toEqual(filesOf(pathOfCase(name, "events-0")));
    },
  );
});

describe.skipIf(!HAS_CASES)("inspecting what Kafka wrote", () => {
  const DAMAGE = { "unclean-torn": ["193.log", 4431], "unclean-bad-crc": ["96.log", 3405] };

  test.for(CASES)("%s has the batches and the damage that Kafka found", (name) => {
    const seen = [...inspectKafka(pathOfCase(name), { detail: "records", partition: null })];
    const factsOf = (kind) => seen.filter((each) => each.kind === kind).map(({ facts }) => facts);
    const { batches, controlRecords } = expectedOf(name);
    const [file, position] = DAMAGE[name] ?? [];
    const damage =
      file === undefined ? [] : [{ file: pathOf(file, pathOfCase(name, "events-0")), position }];
    expect(seen.filter(({ type }) => type === "damage")).toMatchObject(damage);
    const shown = factsOf("batch").slice(0, batches.length);
    expect(
      shown.map((each) => [each.baseOffset, each.recordCount, each.position, each.codec].join()),
    ).toEqual(
      batches.map((each) => [each.baseOffset, each.count, each.position, each.codec].join()),
    );
    expect(factsOf("control-record").map(({ marker }) => marker.toUpperCase())).toEqual(
      controlRecords.map(({ type }) => type),
    );
  });
});
