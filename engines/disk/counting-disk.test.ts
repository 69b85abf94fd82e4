import { expect, test } from "vitest";
import { CountingDisk } from "./counting-disk.ts";
import { FaultyDisk } from "./faulty-disk.ts";
import { codeOf, readText, seededDisk, writeText } from "./memory-disk.fixture.ts";

test("counts each kind of call", () => {
  const disk = new CountingDisk(seededDisk());
  writeText(disk, "/f", "abcde", { sync: true });
  writeText(disk, "/f", "xy", { position: 5 });
  disk.rename("/f", "/g");
  disk.syncDirectory("/");
  expect(readText(disk, "/g")).toBe("abcdexy");
  disk.remove("/g");
  expect(disk.counts).toEqual({
    bytesRead: 7,
    bytesWritten: 7,
    reads: 1,
    writes: 2,
    syncs: 2,
    opens: 3,
    filesCreated: 1,
    filesRemoved: 1,
  });
});

test("counts the bytes that moved, not those asked for, and no call that failed", () => {
  const disk = new CountingDisk(new FaultyDisk(seededDisk(), () => ({ maxBytes: 3 })));
  writeText(disk, "/f", "abcde");
  disk.open("/f", "read").read(Buffer.alloc(9), 0, 9, 1);
  expect(codeOf(() => disk.open("/none", "read"))).toBe("ENOENT");
  expect(disk.counts).toMatchObject({ bytesWritten: 3, bytesRead: 2, opens: 2 });
});
