import { execFileSync } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { openDefinition } from "../../open-definition.ts";
import { adoptingLogEngine } from "./adopt.ts";

const RECORDS = 250_000;
const SEGMENT = "00000000000000000000";

const built = (path) => JSON.stringify(new URL(`../../../dist/${path}`, import.meta.url).href);

const PROGRAM = `
  import { openKafkaPartition } from ${built("index.js")};
  import { batchShapes } from ${built("engines/adapters/kafka-files/batch-shapes.js")};
  import { inspectKafka } from ${built("engines/inspect/kafka-files.js")};

  const folder = process.argv[1];
  const partition = openKafkaPartition(folder);
  const counts = { read: 0, shaped: 0, inspected: 0 };
  while (counts.read < partition.endOffset) counts.read += partition.read(counts.read).length;
  for (const { records } of batchShapes(folder, console.error)) counts.shaped += records.length;
  for (const { kind } of inspectKafka(folder, { detail: "records", partition: null })) {
    if (kind === "record") counts.inspected++;
  }
  const found = partition.offsetForTime(123_456);
  console.log(JSON.stringify({ counts, found, peakBytes: process.resourceUsage().maxRSS * 1024 }));
`;

test("a segment of 1 GiB without its time index streams in a fifth of that", () => {
  const dir = scratchFolder();
  const engine = openDefinition(adoptingLogEngine, { dir, segmentBytes: 2 ** 31 - 1 });
  const partition = engine.partition("events", 0);
  const value = new Uint8Array(4300).fill(1);
  for (let first = 0; first < RECORDS; first += 10) {
    partition.append(
      Array.from({ length: 10 }, (_, index) => ({ timestamp: first + index, value })),
    );
  }
  void engine.close();
  const folder = join(dir, "events-0");
  rmSync(join(folder, `${SEGMENT}.timeindex`));
  expect(statSync(join(folder, `${SEGMENT}.log`)).size).toBeGreaterThan(2 ** 30);

  const output = execFileSync(process.execPath, ["--input-type=module", "-e", PROGRAM, folder]);
  const { counts, found, peakBytes } = JSON.parse(output.toString());
  expect(counts).toEqual({ read: RECORDS, shaped: RECORDS, inspected: RECORDS });
  expect(found).toBe(123_456);
  expect(peakBytes).toBeLessThan(2 ** 30 / 5);
});
