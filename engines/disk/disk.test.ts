// The same calls on every disk, so that the one in memory cannot drift from the real one.

import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { codeOf, readText, seededDisk, writeText } from "./memory-disk.fixture.ts";
import { RealDisk } from "./real-disk.ts";

const setUps = {
  real() {
    return { disk: new RealDisk(), dir: scratchFolder(), other: new RealDisk() };
  },
  mapped() {
    const real = setUps.real();
    return { ...real, disk: real.disk.mapped() };
  },
  memory() {
    const disk = seededDisk();
    disk.makeDirectory("/dir");
    return { disk, dir: "/dir", other: disk };
  },
};

describe.for(Object.keys(setUps))("the %s disk", (kind) => {
  test("reads and writes ranges, and fills holes with zeros", () => {
    const { disk, dir } = setUps[kind]();
    const file = disk.open(`${dir}/f`, "create");
    expect(file.write(Buffer.from("abcdef"), 1, 4, 2)).toBe(4);
    file.truncate(4);
    file.truncate(5);
    const target = Buffer.from("........");
    expect([file.read(target, 1, 7, 1), file.read(target, 0, 1, 9), file.size()]).toEqual([
      4, 0, 5,
    ]);
    expect(target.toString()).toBe(".\0bc\0...");
    file.close();
  });

  test("create empties a file, and rename replaces one", () => {
    const { disk, dir } = setUps[kind]();
    for (const name of ["c", "b", "a"]) writeText(disk, `${dir}/${name}`, name);
    disk.open(`${dir}/a`, "create").close();
    disk.rename(`${dir}/c`, `${dir}/b`);
    expect(disk.list(dir)).toEqual(["a", "b"]);
    expect(disk.stat(`${dir}/a`)).toEqual({ kind: "file", sizeBytes: 0 });
    expect(readText(disk, `${dir}/b`)).toBe("c");
  });

  test("a removed file lives as long as its handle", () => {
    const { disk, dir } = setUps[kind]();
    writeText(disk, `${dir}/f`, "abc");
    const file = disk.open(`${dir}/f`, "read");
    disk.remove(`${dir}/f`);
    expect([disk.stat(`${dir}/f`), file.size()]).toEqual([null, 3]);
    file.close();
  });

  test("fails with the operating system's codes", () => {
    const { disk, dir } = setUps[kind]();
    writeText(disk, `${dir}/f`, "abc");
    const readOnly = disk.open(`${dir}/f`, "read");
    const calls = [
      ["ENOENT", () => disk.open(`${dir}/none`, "write")],
      ["ENOENT", () => disk.open(`${dir}/none/f`, "create")],
      ["ENOENT", () => disk.remove(`${dir}/none`)],
      ["ENOENT", () => disk.rename(`${dir}/none`, `${dir}/f`)],
      ["ENOENT", () => disk.syncDirectory(`${dir}/none`)],
      ["EEXIST", () => disk.makeDirectory(`${dir}/f`)],
      ["ENOTDIR", () => disk.list(`${dir}/f`)],
      ["EISDIR", () => disk.open(dir, "write")],
      ["ENAMETOOLONG", () => disk.makeDirectory(`${dir}/${"x".repeat(256)}`)],
      ["none", () => disk.makeDirectory(`${dir}/${"x".repeat(255)}`)],
      ["EBADF", () => readOnly.write(Buffer.from("a"), 0, 1, 0)],
    ];
    expect(calls.map(([, call]) => codeOf(call))).toEqual(calls.map(([code]) => code));
    readOnly.close();
  });

  test("a lock keeps others out of its directory until it is released", () => {
    const { disk, dir, other } = setUps[kind]();
    disk.makeDirectory(`${dir}/inner`);
    const locks = [disk.lock(dir), other.lock(`${dir}/inner`)];
    expect([other.lock(dir), other.lock(`${dir}/`)]).toEqual([null, null]);
    for (const lock of locks) lock.release();
    const again = other.lock(dir);
    expect(again).not.toBeNull();
    again.release();
  });
});
