import { describe, expect, test } from "vitest";
import { view } from "../adapters/kafka-files/broker.fixture.ts";
import { DIR, fill, openStore } from "../shared/segments/test-store.fixture.ts";
import { adoptingLogEngine } from "../adapters/kafka-files/adopt.ts";
import { logWatcher } from "./log-steps.ts";

const ONE = { maxRecords: 1 };
/** Batches take 170 bytes, so a segment holds 100 and every fifth is indexed. */
const OPTIONS = { segmentBytes: 17_000, indexIntervalBytes: 800 };

function closedLog(options) {
  const { engine, partition, disk } = openStore(adoptingLogEngine, options);
  fill(partition, 300);
  engine.close();
  return disk;
}

function listenToEngine(disk, onStep, options = OPTIONS) {
  const opened = openStore(adoptingLogEngine, options, disk);
  opened.partition.chain.home.store.watcher = logWatcher(onStep);
  return opened.partition;
}

function listenToAdopted(disk, onStep) {
  disk.remove(`${DIR}/loglab.store`);
  return listenToEngine(disk, onStep, { ...OPTIONS, adopt: true });
}

function stepsOf(listen, lookUp, options = OPTIONS) {
  const steps = [];
  lookUp(listen(closedLog(options), (step) => steps.push(step), options));
  const chosenOf = ({ entries }) => entries?.shown.find(({ role }) => role === "chosen")?.label;
  return steps.map((step) => [step.structure, chosenOf(step), step.facts]);
}

describe.for([
  ["the engine", listenToEngine],
  ["an adopted partition", listenToAdopted],
  ["Kafka's partition", view],
])("%s", ([, listen]) => {
  test("finds an offset by segment, index entry and scan", () => {
    const scan = { startPosition: 8500, position: 9010, batchesScanned: 4, bytesScanned: 680 };
    expect(stepsOf(listen, (partition) => partition.read(153, { maxRecords: 20 }))).toEqual([
      ["segments", "from 100", { baseOffset: 100, sizeBytes: 17_000 }],
      ["offset-index", "offset 150", { entry: 9, offset: 150, position: 8500 }],
      ["log", "offset 153", { offset: 153, ...scan }],
    ]);
  });

  test("finds a time through both indexes, or in no segment", () => {
    expect(stepsOf(listen, (partition) => partition.offsetForTime(153))).toMatchObject([
      ["segments", "from 100", {}],
      ["time-index", expect.stringMatching(/^time 15[05]$/), {}],
      ["offset-index", "offset 150", {}],
      ["log", "offset 153", { batchesScanned: 4 }],
    ]);
    expect(stepsOf(listen, (partition) => partition.offsetForTime(300))).toMatchObject([
      ["segments", undefined, {}],
    ]);
  });
});

test("without an index the scan starts at the segment's first byte", () => {
  const options = { ...OPTIONS, index: false };
  expect(stepsOf(listenToEngine, (partition) => partition.read(153, ONE), options)).toMatchObject([
    ["segments", "from 100", {}],
    ["log", "offset 153", { startPosition: 0, bytesScanned: 54 * 170 }],
  ]);
});

test("a read that goes on from the last one says so", () => {
  const steps = stepsOf(listenToEngine, (partition) =>
    [152, 153, 154].map((at) => partition.read(at, ONE)),
  );
  expect(steps.at(-1)).toEqual(["bookmarks", undefined, { position: 9180 }]);
});
