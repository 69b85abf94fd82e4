import { describe, expect, test } from "vitest";
import { near, GiB, KiB, MiB, PAGE, read, simulate, stream, write } from "./simulation.fixture.ts";

const pagesOf = (requests) => requests.map(({ lengthBytes }) => lengthBytes / PAGE);

describe.each(["hdd", "sata-ssd", "nvme", "cloud"])("%s", (name) => {
  test("pages that are dirtied in any order are written sorted and merged, once", () => {
    const { disk, measure } = simulate(name, { files: { "/a": GiB } });
    const file = disk.open("/a", "write");
    for (const page of [901, 12, 10, 900, 11, 12, 500]) write(file, page * PAGE);
    const { requests } = measure(() => file.sync());
    // The file follows the journal's four pages.
    expect(requests.map(({ positionBytes }) => positionBytes / PAGE - 4)).toEqual([10, 500, 900]);
    expect(pagesOf(requests)).toEqual([3, 1, 2]);
  });

  test("the page that was used longest ago is evicted", () => {
    const { disk, measure } = simulate(name, { files: { "/a": GiB }, cache: 16 * PAGE });
    const file = disk.open("/a", "read");
    const misses = (place) => measure(() => read(file, place * MiB)).deviceReads;
    for (let place = 1; place <= 16; place++) misses(place);
    expect([1, 17, 1, 3, 2].map(misses)).toEqual([0, 1, 0, 0, 1]);
  });

  test("a read waits behind a burst of write-back", () => {
    const { disk, clock, measure, figures } = simulate(name, { files: { "/b": GiB }, cache: GiB });
    const other = disk.open("/b", "read");
    write(disk.open("/a", "create"), 0, 64 * MiB);
    clock.waitUntil(30_000.1);
    const burstMs = (4000 * MiB) / figures.writeBytesPerSecond;
    const { ms } = measure(() => read(other, MiB));
    expect(ms).toBeGreaterThan(burstMs - 0.1);
    expect(ms).toBeLessThan(burstMs + 3 * figures.readLatencyMs);
  });
});

describe("read-ahead", () => {
  test("ramps up on sequential reads", () => {
    const { disk, measure } = simulate("nvme", { files: { "/a": GiB } });
    const { requests } = measure(() => stream(read, disk.open("/a", "read"), 64 * PAGE, PAGE));
    expect(pagesOf(requests)).toEqual([4, 8, 16, 32, 32, 32]);
  });

  test("follows two readers of one file", () => {
    const { disk, measure } = simulate("nvme", { files: { "/a": GiB } });
    const file = disk.open("/a", "read");
    const { requests } = measure(() => {
      for (let page = 0; page < 500; page++)
        for (const start of [100, 500]) read(file, start * MiB + page * PAGE);
    });
    expect(pagesOf(requests).slice(-10)).toEqual(Array(10).fill(32));
  });

  test("fetches just what a random read asks for, and nothing past the end", () => {
    const { disk, measure } = simulate("nvme", { files: { "/a": GiB, "/b": 5000 } });
    const across = measure(() => read(disk.open("/a", "read"), MiB - 1, 2 * PAGE));
    expect(pagesOf(across.requests)).toEqual([3]);
    expect(pagesOf(measure(() => read(disk.open("/b", "read"), 0, MiB)).requests)).toEqual([2]);
  });

  test("reads no page twice in the smallest cache", () => {
    const { disk, measure } = simulate("nvme", { files: { "/a": 4 * MiB }, cache: 64 * KiB });
    const cost = measure(() => stream(read, disk.open("/a", "read"), 4 * MiB));
    expect(cost.deviceBytesRead).toBe(4 * MiB);
  });
});

describe("a write to a page that is not cached", () => {
  test.each([
    ["part of a page", 10 * PAGE + 5, 100, 1],
    ["parts of two pages, and all between", 10 * PAGE + 5, 3 * PAGE, 2],
    ["a whole page", 10 * PAGE, PAGE, 0],
    ["an append to a partly filled page", MiB + 100, 100, 1],
    ["all that the last page holds", MiB, 100, 0],
    ["a new page", MiB + PAGE + 5, 100, 0],
  ])("%s", (_, position, length, deviceReads) => {
    const { disk, measure } = simulate("cloud", { files: { "/a": MiB + 100 } });
    const cost = measure(() => write(disk.open("/a", "write"), position, length));
    expect(cost.deviceReads).toBe(deviceReads);
    expect(cost.ms).toBeCloseTo(deviceReads, 1);
  });
});

describe("background write-back", () => {
  test("starts when a file has been dirty for 30 s, even if no call is made", () => {
    const { disk, clock, requests } = simulate("hdd");
    write(disk.open("/a", "create"), 0);
    const dirtiedAtMs = clock.now();
    clock.waitUntil(29_999);
    expect(disk.counters.deviceWrites).toBe(0);
    clock.waitUntil(3_600_000);
    expect(disk.counters.deviceWrites).toBe(1);
    expect(requests[0].atMs).toBe(dirtiedAtMs + 30_000);
  });

  test("starts when over a tenth of the cache is dirty", () => {
    const { disk } = simulate("hdd", { cache: 1000 * PAGE });
    const file = disk.open("/a", "create");
    write(file, 0, 100 * PAGE);
    expect(disk.counters.deviceWrites).toBe(0);
    write(file, 100 * PAGE);
    expect(disk.counters).toMatchObject({ deviceBytesWritten: 101 * PAGE, throttledMs: 0 });
  });

  test("merges small files that lie side by side", () => {
    const { disk, measure } = simulate("hdd");
    for (let index = 0; index < 50; index++) write(disk.open(`/${index}`, "create"), 0, 100);
    expect(pagesOf(measure(() => disk.evict()).requests)).toEqual([50]);
  });

  test.each([
    ["deleted", (disk) => disk.remove("/a"), 0],
    ["truncated", (disk) => disk.open("/a", "write").truncate(PAGE + 1), 2],
    ["created again", (disk) => disk.open("/a", "create"), 0],
    ["replaced", (disk) => disk.rename("/b", "/a"), 0],
    ["renamed", (disk) => disk.rename("/a", "/c"), 10],
  ])("writes only what is left of a file that is %s", (_, change, pages) => {
    const { disk } = simulate("hdd", { files: { "/b": 0 } });
    const file = disk.open("/a", "create");
    write(file, 0, 10 * PAGE);
    file.close();
    change(disk);
    disk.evict();
    expect(disk.counters.deviceBytesWritten).toBe(pages * PAGE);
  });
});

describe("extents", () => {
  function seeksToScanOne(fileCount) {
    const { disk, measure } = simulate("hdd");
    const files = Array.from({ length: fileCount }, (_, index) => disk.open(`/${index}`, "create"));
    for (let position = 0; position < 32 * MiB; position += 256 * KiB) {
      for (const file of files) write(file, position, 256 * KiB);
    }
    disk.evict();
    return measure(() => stream(read, files[0], 32 * MiB)).seeks;
  }

  test("a file that grows alone is in one piece, and files that grow side by side are not", () => {
    expect(seeksToScanOne(1)).toBe(1);
    // Pieces end at 256 KiB, at each doubling up to 8 MiB, and at 16, 24 and 32 MiB.
    expect(seeksToScanOne(4)).toBeGreaterThanOrEqual(6);
    expect(seeksToScanOne(4)).toBeLessThanOrEqual(9);
  });

  test("a deleted file's space is used again, once it is closed", () => {
    const { disk, measure } = simulate("nvme");
    const store = (path) => {
      const file = disk.open(path, "create");
      write(file, 0, MiB);
      return { file, position: measure(() => file.sync()).requests[0].positionBytes };
    };
    const first = store("/a");
    disk.remove("/a");
    expect(store("/b").position).toBe(first.position + MiB);
    first.file.close();
    expect(store("/c").position).toBe(first.position);
  });
});

test("one commit serves every change before it", () => {
  const { disk, measure } = simulate("cloud");
  const [first, second] = ["/a", "/b"].map((path) => disk.open(path, "create"));
  expect(measure(() => first.sync()).ms).toEqual(near(2, 0.01));
  expect(measure(() => second.sync()).requests).toEqual([]);
  expect(measure(() => disk.syncDirectory("/")).requests).toEqual([]);
  disk.remove("/a");
  expect(measure(() => disk.syncDirectory("/")).ms).toEqual(near(2, 0.01));
});

test("deleting a file costs more for each byte that is stored, and for each that is cached", () => {
  const values = {
    deleteMs: 1,
    freeMs: 2,
    freeBytesPerSecond: 1000 * MiB,
    dropBytesPerSecond: 100 * MiB,
  };
  const { disk, measure } = simulate("nvme", { files: { "/a": 8 * MiB }, values });
  disk.warm("/");
  expect(measure(() => disk.remove("/a")).ms).toBeCloseTo(1 + 2 + 8 + 80, 9);
});

test("a reader that never waits for the device still pays for filling the cache", () => {
  const timeInReads = (fillBytesPerSecond) => {
    const files = { "/file": 64 * MiB };
    const { disk, clock } = simulate("nvme", { files, values: { fillBytesPerSecond } });
    const file = disk.open("/file", "read");
    for (let at = 0; at < 64 * MiB; at += 64 * KiB) {
      read(file, at, 64 * KiB);
      clock.waitUntil(clock.now() + 1);
    }
    return clock.now() - 1024;
  };
  expect(timeInReads(640 * MiB) - timeInReads(1e12)).toEqual(near(100, 0.01));
});
