import { expect, test } from "vitest";
import { seededDisk } from "../disk/memory-disk.fixture.ts";
import { hexExamples } from "../format-page.fixture.ts";
import { contentOf } from "../adapters/kafka-files/broker.fixture.ts";
import { openDefinition } from "../open-definition.ts";
import { DIR } from "../shared/segments/test-store.fixture.ts";
import { segmentedLogEngine } from "./definition.ts";

test("the format page shows every byte of its example store", () => {
  const disk = seededDisk();
  const engine = openDefinition(segmentedLogEngine, { dir: DIR, disk, indexIntervalBytes: 0 });
  const partition = engine.partition("t", 0, { startOffset: 5 });
  partition.append([
    { timestamp: 1000, key: Buffer.from("k"), value: Buffer.from("hi") },
    { timestamp: 998, value: null, headers: [{ key: "h", value: Buffer.from("v") }] },
  ]);
  partition.append([{ timestamp: 1003, value: Buffer.alloc(0) }]);
  partition.deleteBefore(6);
  void engine.close();

  const { "t-0": inFolder, ...files } = contentOf(disk);
  for (const [name, digits] of Object.entries(inFolder)) files[`t-0/${name}`] = digits;
  expect(hexExamples("segmented-log")).toEqual(files);
});
