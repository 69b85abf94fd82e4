import { expect, test } from "vitest";
import { Random } from "../../workloads/random.ts";
import { GiB, KiB, MiB, PAGE, simulate, stream, write } from "./simulation.fixture.ts";

/** Appends and one sync, with a processor so fast that only the device can be the limit. */
function appendRate(name, writeBytes, cache) {
  const { disk, measure } = simulate(name, { cache, values: { writeCallMs: 1e-5 } });
  const bytes = 128 * MiB;
  const { ms } = measure(() => {
    const file = disk.open("/log", "create");
    stream(write, file, bytes, writeBytes);
    file.sync();
  });
  return (1000 * bytes) / ms;
}

test.each(["hdd", "sata-ssd", "cloud"])(
  "on %s, appends reach the device's bandwidth whatever the size of a write or of the cache",
  (name) => {
    const shares = [1100, 11_000, 64 * KiB, 1_000_000].flatMap((writeBytes) =>
      [4 * MiB, 32 * MiB, 256 * MiB].map(
        (cache) => appendRate(name, writeBytes, cache) / simulate(name).figures.writeBytesPerSecond,
      ),
    );
    expect(Math.min(...shares)).toBeGreaterThan(0.9);
    expect(Math.max(...shares)).toBeLessThan(1.01);
  },
);

test("the order in which pages were made dirty does not change what they cost", () => {
  const pages = Array.from({ length: 2048 }, (_, page) => page);
  const random = new Random(1);
  const shuffled = pages.map((page) => [random.next(), page]).sort(([a], [b]) => a - b);
  const syncMs = (order) => {
    const { disk, measure } = simulate("hdd", { cache: GiB, files: { "/data": 8 * MiB } });
    const file = disk.open("/data", "write");
    for (const page of order) write(file, page * PAGE);
    return measure(() => file.sync()).ms;
  };
  expect(syncMs(shuffled.map(([, page]) => page))).toBeCloseTo(syncMs(pages));
});

test("the queue serves requests in one sweep from where the head stands", () => {
  const { disk, measure } = simulate("hdd", { cache: GiB, files: { "/data": 100 * MiB } });
  const file = disk.open("/data", "write");
  const syncOf = (...mebibytes) => {
    for (const at of mebibytes) write(file, at * MiB);
    return measure(() => file.sync()).requests;
  };
  syncOf(99);
  syncOf(50);
  const served = syncOf(10, 90, 30, 70).map(({ positionBytes }) => Math.floor(positionBytes / MiB));
  expect(served).toEqual([70, 90, 10, 30]);
});
