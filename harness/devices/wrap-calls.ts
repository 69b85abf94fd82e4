import type { Disk, DiskFile } from "../../engines/disk/disk.ts";

/** Puts every call to a disk and its files through `around`, which must make the call. */
export function wrapCalls(inner: Disk, around: <Result>(call: () => Result) => Result): Disk {
  const wrapFile = (file: DiskFile): DiskFile => ({
    read: (target, start, length, at) => around(() => file.read(target, start, length, at)),
    write: (source, start, length, at) => around(() => file.write(source, start, length, at)),
    size: () => around(() => file.size()),
    truncate: (sizeBytes) => around(() => file.truncate(sizeBytes)),
    sync: () => around(() => file.sync()),
    close: () => around(() => file.close()),
  });
  return {
    openFileLimit: inner.openFileLimit,
    open: (path, mode) => wrapFile(around(() => inner.open(path, mode))),
    stat: (path) => around(() => inner.stat(path)),
    list: (path) => around(() => inner.list(path)),
    makeDirectory: (path) => around(() => inner.makeDirectory(path)),
    rename: (from, to) => around(() => inner.rename(from, to)),
    remove: (path) => around(() => inner.remove(path)),
    syncDirectory: (path) => around(() => inner.syncDirectory(path)),
    lock: (path) => around(() => inner.lock(path)),
  };
}
