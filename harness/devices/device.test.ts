// Cases worked by hand. Expected figures are written out, so that a slip in a profile shows too.

import { describe, expect, test } from "vitest";
import { Random } from "../../workloads/random.ts";
import { near, GiB, KiB, MiB, PAGE, read, simulate, stream, write } from "./simulation.fixture.ts";

/** Megabytes a second, milliseconds, and requests a second. */
const DEVICES = [
  { name: "hdd", reads: 174, writes: 178, latency: 12.2, readIops: 370, writeIops: 378 },
  { name: "sata-ssd", reads: 489, writes: 428, latency: 0.144, readIops: 8518, writeIops: 21_940 },
  { name: "nvme", reads: 3103, writes: 1743, latency: 0.1, readIops: 778_122, writeIops: 443_193 },
  { name: "cloud", reads: 131, writes: 131, latency: 1, readIops: 3000, writeIops: 3000 },
];

/** Takes the processor out of a case that is about the device. */
const FREE_CALLS = {
  callMs: 1e-6,
  writeCallMs: 1e-6,
  readCopyBytesPerSecond: 1e12,
  fillBytesPerSecond: 1e12,
  writeCopyBytesPerSecond: 1e12,
};

function randomPages(count, sizeBytes) {
  const random = new Random(7);
  return Array.from({ length: count }, () => random.below(sizeBytes / PAGE) * PAGE);
}

describe.each(DEVICES)("$name", ({ name, reads, writes, latency, readIops, writeIops }) => {
  test("a sequential read reaches the bandwidth", () => {
    const { disk, measure } = simulate(name, { files: { "/a": 128 * MiB } });
    const cost = measure(() => stream(read, disk.open("/a", "read"), 128 * MiB));
    expect((128 * MiB) / cost.ms / 1000).toEqual(near(reads, 0.03));
    expect(cost).toMatchObject({ deviceBytesRead: 128 * MiB, seeks: 1 });
  });

  test("the requests of a stream follow each other without a break, in place and in time", () => {
    const { disk, measure } = simulate(name, { values: FREE_CALLS });
    const file = disk.open("/a", "create");
    write(file, 0, MiB);
    write(file, MiB, MiB / 2);
    const [first, second] = measure(() => file.sync()).requests;
    expect(first.lengthBytes / first.transferMs / 1000).toEqual(near(writes, 0.01));
    expect(second.positionBytes).toBe(first.positionBytes + first.lengthBytes);
    expect(second.positioningMs).toBe(0);
    expect(second.atMs).toBeCloseTo(first.atMs + first.positioningMs + first.transferMs, 6);
  });

  test("a sequential write reaches the bandwidth, though the cache is smaller", () => {
    const { disk, measure } = simulate(name);
    const file = disk.open("/a", "create");
    const cost = measure(() => {
      stream(write, file, 192 * MiB);
      file.sync();
    });
    expect((192 * MiB) / cost.ms / 1000).toEqual(near(writes, 0.04));
    expect(cost).toMatchObject({
      deviceBytesWritten: 192 * MiB + 16 * KiB,
      deviceReads: 0,
      seeks: 2,
    });
  });

  test("dependent random reads reach 1 / latency, and not the IOPS", () => {
    const { disk, measure } = simulate(name, { files: { "/a": 64 * GiB }, values: FREE_CALLS });
    const file = disk.open("/a", "read");
    const cost = measure(() => randomPages(2000, 64 * GiB).forEach((at) => read(file, at)));
    expect(cost.ms / 2000).toEqual(near(latency, 0.02));
    expect(2000 / (cost.ms / 1000)).toBeLessThan(0.85 * readIops);
    expect(cost).toMatchObject({ deviceReads: 2000, seeks: 2000, cacheMisses: 2000 });
    expect(cost.busyMs).toEqual(near(cost.ms, 0.001));
  });

  test("a cached read costs a call and a copy, and touches no device", () => {
    const { disk, measure, figures } = simulate(name, { files: { "/a": GiB } });
    const file = disk.open("/a", "read");
    read(file, 100 * PAGE);
    const cost = measure(() => read(file, 100 * PAGE));
    expect(cost.ms).toEqual(
      near(figures.callMs + (1000 * PAGE) / figures.readCopyBytesPerSecond, 1e-6),
    );
    expect(cost).toMatchObject({ requests: [], busyMs: 0, cacheHits: 1, cacheMisses: 0 });
  });

  test("write-back of random pages reaches the IOPS", () => {
    const { disk, measure } = simulate(name, { files: { "/a": 64 * GiB }, values: FREE_CALLS });
    const file = disk.open("/a", "write");
    const cost = measure(() => {
      randomPages(8000, 64 * GiB).forEach((at) => write(file, at));
      file.sync();
    });
    // A page's transfer alone bounds the fastest device: 1,743 MB/s is 425,537 pages.
    expect(8000 / (cost.ms / 1000)).toEqual(near(Math.min(writeIops, (writes * 1e6) / PAGE), 0.04));
  });

  test("read-ahead in single pages reaches the IOPS or the bandwidth, whichever is less", () => {
    const values = { ...FREE_CALLS, largestRequestBytes: PAGE, readAheadBytes: MiB };
    const { disk, measure } = simulate(name, { files: { "/a": 64 * MiB }, values });
    const cost = measure(() => stream(read, disk.open("/a", "read"), 64 * MiB, PAGE));
    const pagesPerSecond = (reads * 1e6) / PAGE;
    // A head that goes straight on has nothing to position for.
    const expected = name === "hdd" ? pagesPerSecond : Math.min(readIops, pagesPerSecond);
    expect(cost.deviceReads / (cost.ms / 1000)).toEqual(near(expected, 0.04));
  });

  test("a sync costs the data and a flush, and a commit only after a change of metadata", () => {
    const { disk, measure, figures } = simulate(name, { values: FREE_CALLS });
    const { flushMs, journalCommitMs, writeLatencyMs } = figures;
    const file = disk.open("/a", "create");
    const meanMs = (positionOf) =>
      measure(() => {
        for (let turn = 0; turn < 1000; turn++) {
          write(file, positionOf(turn));
          file.sync();
        }
      }).ms / 1000;
    expect(meanMs((turn) => turn * PAGE)).toEqual(
      near(writeLatencyMs + journalCommitMs + flushMs, 0.02),
    );
    // A head has just missed the page, be it the same or the next: 120 syncs a second at 7,200 rpm.
    const overwriteMs = name === "hdd" ? 1000 / 120 : writeLatencyMs + flushMs;
    expect(meanMs(() => 0)).toEqual(near(overwriteMs, 0.01));
    expect(meanMs((turn) => turn * PAGE)).toEqual(near(overwriteMs, 0.01));
    expect(measure(() => file.sync()).ms).toBeCloseTo(flushMs, 4);
  });

  test("a writer is throttled once a fifth of the cache is dirty, and not before", () => {
    const { disk, measure } = simulate(name, { cache: 80 * MiB, values: FREE_CALLS });
    const file = disk.open("/a", "create");
    expect(measure(() => write(file, 0, 16 * MiB)).throttledMs).toBe(0);
    const cost = measure(() => write(file, 16 * MiB, 128 * MiB));
    expect(cost.throttledMs).toEqual(near((128 * MiB) / writes / 1000, 0.04));
  });
});

test("a seek on the hard disk grows as the root of its distance", () => {
  const { disk, measure } = simulate("hdd", {
    files: { "/a": GiB },
    values: { readAheadBytes: 0 },
  });
  const file = disk.open("/a", "read");
  const meanMs = (share) =>
    measure(() => {
      disk.evict();
      for (let turn = 0; turn < 2000; turn++) read(file, (turn % 2) * share * GiB + turn * PAGE);
    }).ms / 2000;
  // 1 ms to settle and 4.17 for half a turn. The mean travel of 7.01 ms is 8/15 of the longest.
  expect(meanMs(1 / 64)).toEqual(near(5.19 + 13.15 / 8, 0.02));
  expect(meanMs(1 / 4)).toEqual(near(5.19 + 13.15 / 2, 0.02));
});

test("the cloud volume cuts a large write into requests of 256 KiB", () => {
  const { disk, measure } = simulate("cloud");
  const file = disk.open("/a", "create");
  write(file, 0, MiB);
  const lengths = measure(() => disk.evict()).requests.map(({ lengthBytes }) => lengthBytes);
  expect(lengths).toEqual(Array(4).fill(256 * KiB));
});

test("passing over a few pages of a track is no seek, but waiting a turn for one is", () => {
  const { disk, measure } = simulate("hdd", { files: { "/a": GiB }, values: FREE_CALLS });
  const file = disk.open("/a", "read");
  read(file, 1000 * PAGE);
  expect(measure(() => read(file, 1010 * PAGE))).toMatchObject({ deviceReads: 1, seeks: 0 });
  expect(measure(() => read(file, 990 * PAGE))).toMatchObject({ deviceReads: 1, seeks: 1 });
});
