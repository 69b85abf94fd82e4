// The machine's own file system, read through system calls or through mapped files.

import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { invalid, systemCode } from "../errors.ts";
import type { Disk, DiskEntry, DiskFile, DiskLock, OpenMode } from "./disk.ts";
import { MappedFile, type Truncations } from "./mapped-file.ts";
import { type NativeCalls, nativeCalls } from "./native.ts";

const FLAGS: Record<OpenMode, string> = { read: "r", write: "r+", create: "w+" };

/** Linux allows a process 65,530 mappings by default. */
const MOST_MAPPED_FILES = 16_384;

export const NO_MAPPING =
  "mmap needs the optional package koffi, which is missing or does not load; run: npm install koffi";

/** macOS takes an flock while opening, for this flag. Node does not name it. */
const O_EXLOCK = 0x20;

/** The machine's own file system. */
export class RealDisk implements Disk {
  readonly openFileLimit: number;
  readonly #native = nativeCalls();

  /** By default half of the process's descriptors, so that the program around the engine keeps some. */
  constructor(openFileLimit = Math.floor(descriptorLimit() / 2)) {
    this.openFileLimit = openFileLimit;
  }

  mapped(): Disk {
    if (this.#native === null) throw invalid(NO_MAPPING);
    return new MappedDisk(Math.min(this.openFileLimit, MOST_MAPPED_FILES), this.#native);
  }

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

  /** Every way leads to the kernel's flock, so installs with and without koffi keep each other out. */
  lock(path: string): DiskLock | null {
    const isMacOs = process.platform === "darwin";
    let descriptor: number;
    try {
      descriptor = fs.openSync(path, isMacOs ? O_EXLOCK | fs.constants.O_NONBLOCK : "r");
    } catch (error) {
      if (systemCode(error) === "EAGAIN") return null;
      throw error;
    }
    let isHeld = false;
    try {
      isHeld = isMacOs || (this.#native?.tryLock(descriptor) ?? lockThroughProgram(descriptor));
    } finally {
      if (!isHeld) fs.closeSync(descriptor);
    }
    return isHeld ? { release: () => fs.closeSync(descriptor) } : null;
  }
}

class MappedDisk extends RealDisk {
  readonly #native: NativeCalls;
  readonly #truncations: Truncations = { count: 0 };

  constructor(openFileLimit: number, native: NativeCalls) {
    super(openFileLimit);
    this.#native = native;
  }

  override open(path: string, mode: OpenMode): DiskFile {
    if (mode === "create") this.#truncations.count++;
    const descriptor = fs.openSync(path, FLAGS[mode]);
    return new MappedFile(new RealFile(descriptor), descriptor, this.#native, this.#truncations);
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

  readCached(target: Uint8Array, start: number, length: number, position: number): number | null {
    const range = target.subarray(start, start + length);
    const bytesRead = nativeCalls()?.readCached?.(this.#descriptor, range, position) ?? null;
    if (bytesRead === null) return this.read(target, start, length, position);
    return bytesRead === length || position + bytesRead >= this.size() ? bytesRead : null;
  }

  /** The bytes are thrown away, so it does no harm if the file is closed meanwhile. */
  fetch(position: number, length: number): Promise<void> {
    return new Promise((resolve) => {
      fs.read(this.#descriptor, Buffer.allocUnsafe(length), 0, length, position, () => resolve());
    });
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

/** A lock belongs to the open file, which the program shares with us, so it outlasts the program. */
function lockThroughProgram(descriptor: number): boolean {
  const { status, stderr, error } = spawnSync("flock", ["-n", "3"], {
    stdio: ["ignore", "ignore", "pipe", descriptor],
    env: { PATH: `${process.env.PATH ?? "/sbin"}:/usr/bin:/bin` },
    encoding: "utf8",
  });
  if (status === 0) return true;
  if (status === 1 && stderr === "") return false;
  throw new Error(
    `it cannot be locked, which takes the optional package koffi or the program flock (${error?.message ?? stderr.trim()})`,
  );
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
