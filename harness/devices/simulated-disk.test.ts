import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { MemoryDisk } from "../../engines/disk/memory-disk.ts";
import { openEngine } from "../../engines/open-engine.ts";
import { ENGINES } from "../../engines/registry.ts";
import { Random } from "../../workloads/random.ts";
import { GiB, KiB, MiB, PAGE, read, simulate, stream, write } from "./simulation.fixture.ts";

const memory = (options) => new MemoryDisk(() => 0, options);

/** Calls of every kind on a few files, in a cache that is far too small for them. */
async function churn({ disk, clock }, between = async () => {}) {
  const random = new Random(3);
  const files = [0, 1, 2, 3].map((index) => disk.open(`/${index}`, "create"));
  for (let step = 0; step < 800; step++) {
    const index = random.below(files.length);
    const file = files[index];
    const [position, length] = [random.below(file.size() + 1), 1 + random.below(40 * KiB)];
    const choice = random.below(100);
    if (choice < 35) read(file, position, length);
    else if (choice < 60) write(file, position, length);
    else if (choice < 90) write(file, file.size(), length);
    else if (choice < 93) file.sync();
    else if (choice < 95) file.truncate(position);
    else if (choice < 99) clock.waitUntil(clock.now() + random.below(20_000));
    else {
      file.close();
      disk.remove(`/${index}`);
      files[index] = disk.open(`/${index}`, "create");
    }
    await between(files);
  }
  disk.evict();
}

const outcome = ({ clock, disk, requests }) => ({ ms: clock.now(), ...disk.counters, requests });

async function churned(name, options = {}, makeBetween) {
  const setup = simulate(name, { cache: 512 * KiB, ...options });
  await churn(setup, makeBetween?.(setup));
  return outcome(setup);
}

test.each(["hdd", "sata-ssd", "nvme", "cloud"])("%s repeats itself bit for bit", async (name) => {
  const first = await churned(name);
  expect(JSON.stringify(await churned(name))).toBe(JSON.stringify(first));
  const starts = first.requests.map(({ atMs }) => atMs);
  expect(starts).toEqual(starts.toSorted((left, right) => left - right));
  expect(first.busyMs).toBeLessThan(first.ms);
});

test("the seed decides where the platter stands, and nothing else", async () => {
  expect((await churned("hdd", { seed: 2 })).ms).not.toBe((await churned("hdd")).ms);
  expect((await churned("nvme", { seed: 2 })).ms).toBe((await churned("nvme")).ms);
});

test("untimed reads and looks at the counters change nothing", async () => {
  const snoop =
    ({ disk }) =>
    (files) =>
      disk.untimed(async () => {
        for (const file of files) read(file, 0, disk.counters.seeks);
        files[0].sync();
        disk.open("/1", "read").close();
      });
  expect(JSON.stringify(await churned("hdd", {}, snoop))).toBe(
    JSON.stringify(await churned("hdd")),
  );
});

test("what is written untimed is on the device afterwards, and timing resumes after a failure", async () => {
  const { disk, clock, measure } = simulate("hdd");
  const file = await disk.untimed(async () => disk.open("/a", "create"));
  const failing = disk.untimed(async () => {
    write(file, 0, MiB);
    throw new Error("a failed check");
  });
  await expect(failing).rejects.toThrow("a failed check");
  expect(clock.now()).toBe(0);
  expect(measure(() => read(file, 0, MiB)).deviceBytesRead).toBe(MiB);
});

test.each(ENGINES)("$name gets the same times wherever its store is", async (definition) => {
  const run = async (parent) => {
    const inner = memory();
    let path = "";
    for (const part of parent.split("/")) inner.makeDirectory((path += `/${part}`));
    const setup = simulate("hdd", { inner, cache: 64 * KiB });
    const options = { ...definition.tinyOptions, dir: `${path}/store`, disk: setup.disk };
    const engine = await openEngine(definition.name, options);
    const partition = await engine.partition("topic", 0);
    const value = new Uint8Array(200).fill(7);
    for (let timestamp = 0; timestamp < 100; timestamp++)
      await partition.append([{ timestamp, value }]);
    setup.disk.evict();
    expect((await partition.read(50, { maxRecords: 1 }))[0].value).toEqual(value);
    setup.disk.warm(options.dir);
    await engine.close();
    return createHash("sha256")
      .update(JSON.stringify(outcome(setup)))
      .digest("hex");
  };
  expect(await run("a")).toBe(await run("some/longer/path"));
});

test("evict leaves every page cold; warm takes no time, and keeps the last pages that fit", () => {
  const { disk, measure } = simulate("hdd", {
    files: { "/a": MiB, "/b": 4 * MiB },
    cache: 4 * MiB,
  });
  const [first, second] = ["/a", "/b"].map((path) => disk.open(path, "read"));
  expect(measure(() => disk.warm("/"))).toMatchObject({ ms: 0, requests: [] });
  expect(measure(() => stream(read, second, 4 * MiB)).deviceBytesRead).toBe(0);
  expect(measure(() => stream(read, first, MiB)).deviceBytesRead).toBe(MiB);
  disk.evict();
  expect(measure(() => stream(read, first, MiB)).deviceBytesRead).toBe(MiB);
});

test("a mapped read shares the cache, and pays for its bytes but no call", () => {
  const { disk, measure, figures } = simulate("nvme", { files: { "/a": GiB } });
  const [plain, mapped] = [disk, disk.mapped()].map((view) => view.open("/a", "read"));
  expect(measure(() => read(mapped, MiB)).deviceReads).toBe(1);
  const saved = measure(() => read(plain, MiB)).ms - measure(() => read(mapped, MiB)).ms;
  expect(saved).toBeCloseTo(figures.callMs, 4);
});

test("every call takes time", () => {
  const { disk, measure } = simulate("nvme", { inner: memory() });
  const [file, mapped] = [disk.open("/a", "create"), disk.mapped().open("/a", "read")];
  const calls = [
    () => read(file, 0, 0),
    () => read(mapped, 0, 0),
    () => write(file, 0, 0),
    () => file.size(),
    () => file.truncate(0),
    () => file.sync(),
    () => file.close(),
    () => disk.open("/a", "read"),
    () => disk.stat("/none"),
    () => disk.list("/"),
    () => disk.makeDirectory("/d"),
    () => disk.rename("/a", "/b"),
    () => disk.remove("/b"),
    () => disk.syncDirectory("/"),
    () => disk.lock("/d"),
    () => expect(() => disk.open("/none", "read")).toThrow("ENOENT"),
    () => expect(() => disk.remove("/none")).toThrow("ENOENT"),
    () => expect(() => file.size()).toThrow("EBADF"),
  ];
  expect(calls.filter((call) => measure(call).ms === 0).map(String)).toEqual([]);
});

test("files keep their cached pages when their directory is renamed", () => {
  const { disk, measure } = simulate("nvme", { inner: memory() });
  const page = new Uint8Array(PAGE);
  disk.makeDirectory("/old");
  disk.open("/old/a", "create").write(page, 0, PAGE, 0);
  disk.rename("/old", "/new");
  expect(measure(() => disk.open("/new/a", "read").read(page, 0, PAGE, 0)).cacheHits).toBe(1);
});

test("a machine with too few descriptors fails aloud, and does not change the numbers", () => {
  const { disk } = simulate("nvme", { inner: memory({ handleLimit: 1 }) });
  expect(disk.openFileLimit).toBe(4000);
  disk.open("/a", "create");
  expect(() => disk.open("/b", "create")).toThrow("ulimit -n");
});

test.each([0, PAGE, 1024 * GiB, Number.NaN])("a page cache of %d bytes is refused", (cache) => {
  expect(() => simulate("nvme", { cache })).toThrow("must be from 64 KiB to 32 GiB");
});

test("every spelling of a path is the same file", () => {
  const hollow = { size: () => MiB, read: (_target, _start, length) => length };
  const { disk, measure } = simulate("nvme", { inner: { open: () => hollow } });
  const readsOf = (path) => measure(() => read(disk.open(path, "read"), 0)).requests.length;
  expect(["/a/b", "/a//b", "/a/./b", "/a/c/../b", "/a/c"].map(readsOf)).toEqual([1, 0, 0, 0, 1]);
});

describe("a reader with a queue of its own", () => {
  /** Its call makes twenty reads far apart, each of which waits for the one before. */
  function scattered() {
    const simulation = simulate("hdd", { files: { "/old": 100 * MiB } });
    const { disk, clock } = simulation;
    const old = disk.open("/old", "read");
    const call = () =>
      Array.from({ length: 20 }, (_, at) => read(old, ((at * 37) % 97) * MiB + MiB));
    const finish = (steps) => {
      for (const waitMs of steps) clock.waitUntil(clock.now() + waitMs);
    };
    return { ...simulation, old, call, finish };
  }

  test("alone, it takes as long and asks as much of the device as one that blocks", () => {
    const [plain, queued] = [scattered(), scattered()];
    const { ms, deviceReads, cacheMisses } = plain.measure(plain.call);
    const same = { ms: expect.closeTo(ms, 6), deviceReads, cacheMisses };
    expect(queued.measure(() => queued.finish(queued.disk.read(queued.call)))).toMatchObject(same);
  });

  test("another's sync waits for its request that is under way, and not for the later ones", () => {
    const { disk, clock, call, finish, measure, requests } = scattered();
    const log = disk.open("/log", "create");
    const steps = disk.read(call);
    const [startMs, waitMs] = [clock.now(), steps.next().value];
    expect(clock.now() - startMs).toBeLessThan(0.1);
    write(log, 0);
    expect(measure(() => log.sync()).ms).toBeGreaterThan(waitMs + 12);
    finish(steps);
    const kinds = requests.map(({ kind }) => kind);
    expect(kinds).toEqual(["read", "write", "write", ...Array(19).fill("read")]);
  });

  test("it still pays for a file that is deleted while it waits", () => {
    const { disk, old, call, finish } = scattered();
    const steps = disk.read(call);
    steps.next();
    old.close();
    disk.remove("/old");
    finish(steps);
    expect(disk.counters.deviceReads).toBe(20);
  });
});
