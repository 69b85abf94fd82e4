import * as fs from "node:fs";
import type { Disk, DiskEntry, DiskFile, DiskLock, OpenMode } from "./disk.ts";
import { nativeCalls } from "./native.ts";

const FLAGS: Record<OpenMode, string> = { read: "r", write: "r+", create: "w+" };

/** Without flock, only openers within this process can be kept apart. */
const lockedHere = new Set<string>();

/** The machine's own file system. */
export class RealDisk implements Disk {
  // Half, so that the program around the engine keeps descriptors too.
  readonly openFileLimit = Math.floor(descriptorLimit() / 2);
  readonly #native = nativeCalls();

  open(path: string, mode: OpenMode): DiskFile {
    return new RealFile(fs.openSync(path, FLAGS[mode]));
  }

  stat(path: string): DiskEntry | null {
    const entry = fs.statSync(path, { throwIfNoEntry: false });
    if (entry === undefined) return null;
    return { kind: entry.isDirectory() ? "directory" : "file", sizeBytes: entry.size };
  }

  list(path: string): string[] {
    return fs.readdirSync(path).sort();
  }

  makeDirectory(path: string): void {
    fs.mkdirSync(path);
  }

  rename(from: string, to: string): void {
    fs.renameSync(from, to);
  }

  remove(path: string): void {
    fs.unlinkSync(path);
  }

  syncDirectory(path: string): void {
    const descriptor = fs.openSync(path, "r");
    try {
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  lock(path: string): DiskLock | null {
    if (this.#native === null) return lockWithinProcess(fs.realpathSync(path));
    const descriptor = fs.openSync(path, "r");
    let isHeld = false;
    try {
      isHeld = this.#native.tryLock(descriptor);
    } finally {
      if (!isHeld) fs.closeSync(descriptor);
    }
    return isHeld ? { release: () => fs.closeSync(descriptor) } : null;
  }
}

class RealFile implements DiskFile {
  readonly #descriptor: number;

  constructor(descriptor: number) {
    this.#descriptor = descriptor;
  }

  read(target: Uint8Array, start: number, length: number, position: number): number {
    return fs.readSync(this.#descriptor, target, start, length, position);
  }

  write(source: Uint8Array, start: number, length: number, position: number): number {
    return fs.writeSync(this.#descriptor, source, start, length, position);
  }

  size(): number {
    return fs.fstatSync(this.#descriptor).size;
  }

  truncate(sizeBytes: number): void {
    fs.ftruncateSync(this.#descriptor, sizeBytes);
  }

  sync(): void {
    fs.fdatasyncSync(this.#descriptor);
  }

  close(): void {
    fs.closeSync(this.#descriptor);
  }
}

function lockWithinProcess(path: string): DiskLock | null {
  if (lockedHere.has(path)) return null;
  lockedHere.add(path);
  return { release: () => void lockedHere.delete(path) };
}

function descriptorLimit(): number {
  const macOsDefault = 256;
  try {
    const limit = /^Max open files\s+(\d+)/m.exec(fs.readFileSync("/proc/self/limits", "utf8"));
    return limit === null ? macOsDefault : Number(limit[1]);
  } catch {
    return macOsDefault;
  }
}
