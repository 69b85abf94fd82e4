import { expect, test } from "vitest";
import { CountingDisk } from "../../../engines/disk/counting-disk.ts";
import { MemoryDisk } from "../../../engines/disk/memory-disk.ts";
import { openEngine } from "../../../engines/open-engine.ts";
import { PlantedRegression } from "./planted-regression.ts";

const VALUE = new Uint8Array(1000).fill(7);

async function countsWith(plant) {
  const context = { dir: "/store", disk: new CountingDisk(new MemoryDisk(() => 0)) };
  const open = ({ dir, disk }) => openEngine("segmented-log", { dir, disk });
  const planted = plant && new PlantedRegression(plant, { now: () => 0 }, true);
  const engine = await (planted?.open(open, context) ?? open(context));
  planted?.beginStretch(true);
  const partition = await engine.partition("topic", 0);
  for (let batch = 0; batch < 50; batch++) {
    await partition.append([{ timestamp: batch, value: VALUE }]);
    await engine.sync();
  }
  expect(Array.from((await partition.read(49))[0].value)).toEqual(Array.from(VALUE));
  return context.disk.counts;
}

test("an extra sync is exactly one", async () => {
  const plain = await countsWith(null);
  expect(await countsWith({ kind: "sync" })).toEqual({ ...plain, syncs: plain.syncs + 1 });
});

test("6% more bytes are 6% more, and change no data", async () => {
  const { bytesWritten } = await countsWith({ kind: "bytes", share: 0.06 });
  expect(bytesWritten / (await countsWith(null)).bytesWritten).toBeCloseTo(1.06, 3);
});

test("a slowdown of 15% makes the work take 15% longer", async () => {
  let nowMs = 0;
  const planted = new PlantedRegression(
    { kind: "slowdown", share: 0.15 },
    { now: () => (nowMs += 0.01) },
    true,
  );
  const work = () => (nowMs += 10);
  const partition = { append: work, read: work, offsetForTime: work, deleteBefore: work };
  const engine = await planted.open(() => ({ partition: () => partition }), {});
  nowMs += 5000;
  planted.beginStretch(true);
  const slowed = await engine.partition("topic", 0);
  for (let batch = 0; batch < 200; batch++) await slowed.append([]);
  expect((nowMs - 5000) / 2000).toBeCloseTo(1.15, 2);
});
