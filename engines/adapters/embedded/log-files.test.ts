import { expect, test } from "vitest";
import { MemoryDisk } from "../../disk/memory-disk.ts";
import { Folder } from "../../shared/store/folder.ts";
import { LogFiles } from "./log-files.ts";

/** A library that appends to numbered logs, and a record of what is then synced. */
function library() {
  const disk = new MemoryDisk(() => 0);
  disk.makeDirectory("/store");
  const folder = new Folder(disk, "/store");
  const logs = new LogFiles(folder);
  const synced: string[] = [];
  const open = disk.open.bind(disk);
  disk.open = (path, mode) => Object.assign(open(path, mode), { sync: () => synced.push(path) });
  disk.syncDirectory = (path) => void synced.push(path);
  return {
    folder,
    write: (name: string) => {
      const file = folder.file(name, folder.stat(name) === null ? "create" : "write");
      file.write(Uint8Array.of(1), 0, 1, file.size());
      logs.noteWrites(1);
    },
    sync: () => {
      logs.sync();
      return synced.splice(0);
    },
  };
}

test("syncs every log that may hold new writes, and the name of a new one", () => {
  const { write, sync, folder } = library();
  write("9.log");
  expect(sync()).toEqual(["/store/9.log", "/store"]);
  expect(sync()).toEqual([]);
  write("9.log");
  expect(sync()).toEqual(["/store/9.log"]);
  write("9.log");
  write("10.log");
  expect(sync()).toEqual(["/store/9.log", "/store/10.log", "/store"]);
  folder.remove("9.log");
  write("11.log");
  expect(sync()).toEqual(["/store/10.log", "/store/11.log", "/store"]);
});
