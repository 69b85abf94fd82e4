import { Random } from "../../workloads/random.ts";
import type { Disk } from "./disk.ts";
import { MemoryDisk, type MemoryDiskOptions } from "./memory-disk.ts";

export function seededDisk(options?: MemoryDiskOptions, seed = 1) {
  const random = new Random(seed);
  return new MemoryDisk(() => random.next(), options);
}

/** Writes over the file's start, or at `position`, and makes the file if need be. */
export function writeText(
  disk: Disk,
  path: string,
  text: string,
  { position = 0, sync = false } = {},
) {
  const file = disk.open(path, disk.stat(path) === null ? "create" : "write");
  file.write(Buffer.from(text, "latin1"), 0, text.length, position);
  if (sync) file.sync();
  file.close();
}

/** Null if there is no such file. */
export function readText(disk: Disk, path: string) {
  if (disk.stat(path) === null) return null;
  const file = disk.open(path, "read");
  const bytes = Buffer.alloc(file.size());
  file.read(bytes, 0, bytes.length, 0);
  file.close();
  return bytes.toString("latin1");
}

/** The code of the error that a call throws, or "none". */
export function codeOf(call: () => unknown) {
  try {
    call();
    return "none";
  } catch (error) {
    return error.code;
  }
}
