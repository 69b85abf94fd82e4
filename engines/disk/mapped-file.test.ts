import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { checkAgainstModel } from "../../harness/verify/model-check.ts";
import { TestStore } from "../../harness/verify/test-store.ts";
import { openDefinition } from "../open-definition.ts";
import { ENGINES } from "../registry.ts";
import { CountingDisk } from "./counting-disk.ts";
import { RealDisk } from "./real-disk.ts";

const isMapped = (path) => readFileSync("/proc/self/maps", "utf8").includes(path);

test.each([
  ["truncated", (disk, path) => disk.open(path, "write"), (file) => file.truncate(10), 0],
  ["made anew", (disk, path) => disk.open(path, "create"), () => {}, 0],
  [
    "grown",
    (disk, path) => disk.open(path, "write"),
    (file) => file.write(new Uint8Array(50), 0, 50, 20_000),
    100,
  ],
])("a reader follows a file that is %s through another handle", (_, open, change, expected) => {
  const [disk, path] = [new RealDisk().mapped(), join(scratchFolder(), "file")];
  const reader = disk.open(path, "create");
  reader.write(new Uint8Array(20_000), 0, 20_000, 0);
  expect(reader.read(new Uint8Array(100), 0, 100, 19_950)).toBe(50);
  const other = open(disk, path);
  change(other);
  expect(reader.read(new Uint8Array(100), 0, 100, 19_950)).toBe(expected);
  expect(reader.read(new Uint8Array(100), 0, 100, 9000)).toBe(expected);
  other.close();
  reader.close();
});

test("a read across two windows comes in two parts", () => {
  const file = new RealDisk().mapped().open(join(scratchFolder(), "file"), "create");
  file.write(Buffer.from("abcd"), 0, 4, 2 ** 28 - 2);
  const target = Buffer.alloc(4);
  expect([file.read(target, 0, 4, 2 ** 28 - 2), file.read(target, 2, 2, 2 ** 28)]).toEqual([2, 2]);
  expect(target.toString()).toBe("abcd");
  file.close();
});

test.for(ENGINES)("$name agrees with the model with mmap=true", async (definition) => {
  const open = (dir, disk) =>
    openDefinition(definition, { ...definition.tinyOptions, mmap: true, dir, disk });
  const store = new TestStore(open, new RealDisk(), join(scratchFolder(), "store"));
  await expect(checkAgainstModel(store, 1, 60)).resolves.not.toThrow();
});

test.runIf(process.platform === "linux")(
  "mmap=true maps, counts, and unmaps on close",
  async () => {
    const [dir, disk] = [scratchFolder(), new CountingDisk(new RealDisk())];
    const engine = openDefinition(ENGINES[0], { dir, disk, mmap: true });
    const partition = engine.partition("events", 0);
    await partition.append([{ timestamp: 1, value: Buffer.from("kept") }]);
    const [record] = partition.read(0);
    expect([isMapped(dir), disk.counts.reads > 0]).toEqual([true, true]);
    await engine.close();
    expect([isMapped(dir), Buffer.from(record.value).toString()]).toEqual([false, "kept"]);
  },
);

test.for(ENGINES.slice(0, 2))(
  "$name's lookups outlive mappings that scarce descriptors close",
  async (definition) => {
    const options = {
      ...definition.tinyOptions,
      dir: scratchFolder(),
      disk: new RealDisk(3),
      mmap: true,
    };
    const engine = openDefinition(definition, options);
    const partition = engine.partition("events", 0);
    const offsets = Array.from({ length: 300 }, (_, offset) => (offset * 7) % 300);
    for (const timestamp of offsets.keys())
      await partition.append([{ timestamp, value: Buffer.from(`${timestamp}`) }]);
    const found = offsets.map(
      (offset) => partition.read(partition.offsetForTime(offset), { maxRecords: 1 })[0],
    );
    await engine.close();
    expect(found.map(({ value }) => Number(Buffer.from(value)))).toEqual(offsets);
  },
);

test.runIf(process.platform === "linux")("indexAccess=mmap maps the indexes alone", async () => {
  const dir = scratchFolder();
  const engine = openDefinition(ENGINES[0], { dir, indexAccess: "mmap", indexIntervalBytes: 0 });
  const partition = engine.partition("events", 0);
  for (let timestamp = 0; timestamp < 500; timestamp++)
    await partition.append([{ timestamp, value: null }]);
  expect(partition.offsetForTime(200)).toBe(200);
  const segment = join(dir, "events-0", "0".repeat(20));
  const mapped = [".index", ".timeindex", ".log"].map((suffix) => isMapped(segment + suffix));
  await engine.close();
  expect([...mapped, isMapped(dir)]).toEqual([true, true, false, false]);
});
