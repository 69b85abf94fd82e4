import { expect, test } from "vitest";
import { seededDisk } from "../disk/memory-disk.fixture.ts";
import { hexExamples } from "../format-page.fixture.ts";
import { openDefinition } from "../open-definition.ts";
import { DIR } from "../shared/segments/test-store.fixture.ts";
import { hashIndexEngine } from "./definition.ts";
import { readFile } from "./store.fixture.ts";

test("the format page's examples are what the engine writes", async () => {
  const disk = seededDisk();
  const engine = openDefinition(hashIndexEngine, { dir: DIR, disk });
  const partition = await engine.partition("events", 0, { startOffset: 40 });
  await partition.append([
    { timestamp: 1000, key: Buffer.from("k"), value: Buffer.from("hi") },
    { timestamp: 990, value: null, headers: [{ key: "h", value: Buffer.from("x") }] },
  ]);
  await partition.append([{ timestamp: 995, value: Buffer.from("") }]);
  await partition.append([{ timestamp: 1010, value: Buffer.from("yo") }]);
  await engine.close();

  const names = [
    "loglab.partitions",
    ...disk.list(`${DIR}/events-0`).map((name) => `events-0/${name}`),
  ];
  const written = names.map((name) => [name, readFile(disk, `${DIR}/${name}`).toString("hex")]);
  expect(hexExamples("hash-index")).toEqual({
    ...Object.fromEntries(written),
    "a block with a batch": await blockWithBatch(),
  });
});

async function blockWithBatch() {
  const disk = seededDisk();
  const engine = openDefinition(hashIndexEngine, { dir: DIR, disk, granularity: "batch" });
  const partition = await engine.partition("events", 0, { startOffset: 43 });
  await partition.append([{ timestamp: 1010, value: Buffer.from("yo") }]);
  await engine.close();
  return readFile(disk, `${DIR}/events-0/00000000000000000043.data`).toString("hex");
}
