import { describe, expect, onTestFinished, test } from "vitest";
import { openDefinition } from "../open-definition.ts";
import { segmentedLogEngine } from "../segmented-log/definition.ts";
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
import { inspectKafka } from "./inspect-kafka.ts";

describe.skipIf(!HAS_CASES)("adopting what Kafka wrote", () => {
  function openIn(dir, options) {
    const engine = openDefinition(segmentedLogEngine, { dir, ...options });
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
