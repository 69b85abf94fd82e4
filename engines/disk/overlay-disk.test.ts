import { expect, test } from "vitest";
import { Random } from "../../workloads/random.ts";
import { CountingDisk } from "./counting-disk.ts";
import { codeOf, readText, seededDisk, writeText } from "./memory-disk.fixture.ts";
import { OverlayDisk } from "./overlay-disk.ts";

const PATHS = ["/a", "/b", "/c", "/new/d"];

function diskWithFiles() {
  const disk = seededDisk();
  writeText(disk, "/a", "abcdefg".repeat(2000));
  writeText(disk, "/b", "xyz".repeat(100));
  return disk;
}

function withFile(disk, path, mode, work) {
  const file = disk.open(path, mode);
  try {
    work(file);
  } finally {
    file.close();
  }
}

function randomChange(random) {
  const [path, other] = [PATHS[random.below(4)], PATHS[random.below(4)]];
  const position = [random.below(15_000), 4096 * random.below(4)][random.below(2)];
  const bytes = Buffer.alloc(
    [1 + random.below(9000), 4096][random.below(2)],
    1 + random.below(255),
  );
  const write = (file) => file.write(bytes, 0, bytes.length, position);
  const changes = [
    (disk) => withFile(disk, path, "write", write),
    (disk) => withFile(disk, path, "write", (file) => file.truncate(position)),
    (disk) => withFile(disk, path, "read", write),
    (disk) => withFile(disk, path, "create", write),
    // The disk in memory renames only within a directory.
    (disk) => path === other || [path, other].includes("/new/d") || disk.rename(path, other),
    (disk) => disk.remove(path),
    (disk) => disk.makeDirectory("/new"),
  ];
  return changes[random.below(2) === 0 ? random.below(2) : random.below(changes.length)];
}

const contents = (disk) => [disk.list("/"), ...PATHS.map((path) => readText(disk, path))].join("|");

test("behaves as the disk below would, and leaves that disk alone", () => {
  for (let seed = 1; seed <= 30; seed++) {
    const random = new Random(seed);
    const [model, lower] = [diskWithFiles(), new CountingDisk(diskWithFiles())];
    const overlay = new OverlayDisk(lower);
    for (let round = 0; round < 20; round++) {
      const change = randomChange(random);
      expect(codeOf(() => change(overlay))).toBe(codeOf(() => change(model)));
      expect(contents(overlay) === contents(model), `seed ${seed}, round ${round}`).toBe(true);
    }
    expect(lower.counts).toMatchObject({ writes: 0, syncs: 0, filesCreated: 0, filesRemoved: 0 });
    expect(contents(lower)).toBe(contents(diskWithFiles()));
  }
});

test("takes no lock, and heeds none", () => {
  const lower = seededDisk();
  new OverlayDisk(lower).lock("/");
  expect(lower.lock("/")).not.toBeNull();
  expect(new OverlayDisk(lower).lock("/")).not.toBeNull();
});

test("a file keeps its first length while the one below grows", () => {
  const lower = diskWithFiles();
  const overlay = new OverlayDisk(lower);
  const before = readText(overlay, "/b");
  writeText(lower, "/b", "more", { position: 300 });
  expect(readText(overlay, "/b")).toBe(before);
});
