import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import {
  expectAnswers,
  expectedOf,
  filesOf,
  HAS_CASES,
  pathOfCase,
} from "../adapters/kafka-files/cases.fixture.ts";
import { openDefinition } from "../open-definition.ts";
import { segmentedLogEngine } from "./definition.ts";

/** Those whose input the contract can express. */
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

/** Returns the replayed store, opened again. */
function replay(
  { options, batches, records, logStartOffset: startOffset, reopenedAtOffsets },
  dir,
) {
  const leaderEpoch = batches[0].partitionLeaderEpoch;
  const open = () => openDefinition(segmentedLogEngine, { dir, ...options, leaderEpoch });
  let engine = open();
  for (const { baseOffset, count } of batches) {
    if (reopenedAtOffsets?.includes(baseOffset)) {
      void engine.close();
      engine = open();
    }
    const first = baseOffset - startOffset;
    engine.partition("events", 0, { startOffset }).append(records.slice(first, first + count));
  }
  void engine.close();
  return open();
}

describe.skipIf(!HAS_CASES)("replaying what Kafka was given", () => {
  test.for(CASES)("%s gives Kafka's files and answers", (name) => {
    const expected = expectedOf(name);
    const dir = scratchFolder();
    const engine = replay(expected, dir);
    expectAnswers(engine.partition("events", 0), expected);
    void engine.close();
    expect(filesOf(join(dir, "events-0"))).toEqual(filesOf(pathOfCase(name, "events-0")));
  });
});
