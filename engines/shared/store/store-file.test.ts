import { expect, test } from "vitest";
import { FaultyDisk } from "../../disk/faulty-disk.ts";
import { codeOf, readText, seededDisk } from "../../disk/memory-disk.fixture.ts";
import { Folder } from "./folder.ts";

function createFiles(folder, count) {
  return Array.from({ length: count }, (_, index) => folder.file(`f${index}`, "create"));
}

test.for([
  { name: "it is told", openFileLimit: 6 },
  { name: "it finds by running into it", openFileLimit: 1000 },
])("many files share a limit that $name, and reopening empties none", ({ openFileLimit }) => {
  const disk = seededDisk({ handleLimit: 6, openFileLimit });
  disk.lock("/");
  const folder = new Folder(disk, "/");
  const files = createFiles(folder, 20);
  for (const position of [0, 1]) {
    for (const file of files) file.write(Buffer.from("ab"), position, 1, position);
    folder.sync();
  }
  folder.closeAll();
  expect(disk.openHandles).toBe(1);
  expect(files.map((file) => readText(disk, file.path))).toEqual(Array(20).fill("ab"));
});

test("a file in constant use keeps its handle while others come and go", () => {
  const reopened = [];
  const disk = new FaultyDisk(seededDisk({ handleLimit: 6 }), ({ kind, path }) => {
    if (kind === "open") reopened.push(path);
  });
  const folder = new Folder(disk, "/");
  const busy = folder.file("busy", "create");
  for (let index = 0; index < 20; index++) {
    busy.size();
    folder.file(`f${index}`, "create");
  }
  expect(reopened).toEqual([]);
});

test("EMFILE is IO when the pool has nothing to give up", () => {
  const folder = new Folder(seededDisk({ handleLimit: 0 }), "/");
  expect(() => folder.file("f", "create")).toThrow(/cannot open \/f: EMFILE/);
});

test("closeAll closes every file even if each close fails", () => {
  const inner = seededDisk();
  const disk = new FaultyDisk(inner, ({ kind }) =>
    kind === "close" ? { code: "EIO" } : undefined,
  );
  const folder = new Folder(disk, "/");
  createFiles(folder, 3);
  expect(codeOf(() => folder.closeAll())).toBe("IO");
  expect(inner.openHandles).toBe(0);
});

test("a file that is missing or ends early is CORRUPT", () => {
  const folder = new Folder(seededDisk(), "/");
  expect(codeOf(() => folder.file("none", "read").size())).toBe("CORRUPT");
  expect(codeOf(() => folder.file("f", "create").read(Buffer.alloc(1), 0, 1, 0))).toBe("CORRUPT");
});
