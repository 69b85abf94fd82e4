// What the operating system knows about a store's files, the room on their disk, and this process.

import * as fs from "node:fs";
import { freemem } from "node:os";
import { join } from "node:path";
import { nativeCalls } from "../../engines/disk/native.ts";
import { systemCode } from "../../engines/errors.ts";

const PROBE_BYTES = 4096;
/** Linux shows programs 100 ticks a second, whatever its own rate. */
const TICK_MS = 10;
/** More than any of the engines adds to a record in a batch of many. */
const RECORD_OVERHEAD_BYTES = 48;
/** Allows for logs, half-empty pages and tables that wait to be compacted. */
const SPACE_AMPLIFICATION = 1.5;
/** The rest of the machine needs the disk too. */
const USABLE_SHARE = 0.9;
/** A second of the fastest appends. Beyond it write-back soon sets the pace, and touching takes seconds. */
const MOST_TOUCHED_BYTES = 1.5 * 2 ** 30;

/** A process's running totals. Null where the kernel does not say. */
export function kernelCounts(pid: number | "self") {
  let text: string;
  try {
    text = ["io", "status"].map((name) => fs.readFileSync(`/proc/${pid}/${name}`, "utf8")).join("");
  } catch {
    return null;
  }
  const field = (name: string) => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(text)?.[1]);
  return {
    /** Through calls such as `read` and `write`, on files and pipes alike. */
    bytesRead: field("rchar"),
    bytesWritten: field("wchar"),
    deviceBytesRead: field("read_bytes"),
    /** Whole pages, counted as they become dirty. */
    deviceBytesWritten: field("write_bytes"),
    residentBytes: field("VmRSS") * 1024,
  };
}

/** With that of the children that it has waited for. Null where the kernel does not say. */
export function cpuTimeMs(pid: number): number | null {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, "latin1");
    // The command, in brackets, may hold any character. Then come utime, stime, cutime and cstime.
    const ticks = stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ")
      .slice(11, 15);
    return ticks.reduce((total, field) => total + Number(field), 0) * TICK_MS;
  } catch {
    return null;
  }
}

/** Whether it has code that came from no file, as a JIT compiler's does. True where the kernel does not say. */
export function compilesAsItRuns(pid: number): boolean {
  try {
    return /^\S+ ..x. \S+ \S+ (0 *|.*\[anon.*|.*memfd:.*)$/m.test(
      fs.readFileSync(`/proc/${pid}/maps`, "utf8"),
    );
  } catch {
    return true;
  }
}

/** Bytes that this process has had fetched from a device. Null where the kernel does not say. */
function deviceBytesRead(): number | null {
  return kernelCounts("self")?.deviceBytesRead ?? null;
}

/** What a file has been allotted depends on the file system, so an exact count must take holes for data. */
export function sizeOnDisk(dir: string, { isExact }: { isExact: boolean }): number {
  return filesIn(dir).reduce(
    (total, file) => total + Math.min(file.sizeBytes, isExact ? Infinity : file.allocatedBytes),
    0,
  );
}

/** Reads every file, since even recently written ones may have left the page cache. */
export function warmFiles(dir: string, heartbeat: () => void): void {
  const buffer = Buffer.allocUnsafe(2 ** 20);
  for (const { path } of filesIn(dir)) {
    withFile(path, (descriptor) => {
      while (fs.readSync(descriptor, buffer) > 0) heartbeat();
    });
  }
}

/**
 * Memory that the kernel has just used, to be freed in step with a phase that needs it.
 *
 * A hypervisor may take back memory that lies free for a second or two, and its next use then costs
 * several times a write. That would slow appends by chance, and most for a slow engine. Reading a hole
 * fills the page cache without any I/O, and takes no memory that the kernel cannot reclaim.
 */
export class TouchedMemory {
  readonly #descriptor: number;
  #heldBytes = 0;

  constructor(scratchPath: string, wantedBytes: number, heartbeat: () => void) {
    const buffer = Buffer.allocUnsafe(2 ** 20);
    const bytes = Math.floor(Math.min(wantedBytes, MOST_TOUCHED_BYTES, freemem() / 4));
    this.#descriptor = fs.openSync(scratchPath, "wx+");
    fs.unlinkSync(scratchPath);
    try {
      fs.ftruncateSync(this.#descriptor, bytes);
    } catch (error) {
      // Where files are limited in size, the engine's own may still fit.
      if (systemCode(error) === "EFBIG") return;
      throw error;
    }
    this.#heldBytes = bytes;
    while (fs.readSync(this.#descriptor, buffer) > 0) heartbeat();
  }

  /** What was freed last is the next that the kernel hands out. */
  free(bytes: number): void {
    if (this.#heldBytes === 0) return;
    this.#heldBytes = Math.max(0, this.#heldBytes - Math.ceil(bytes));
    fs.ftruncateSync(this.#descriptor, this.#heldBytes);
  }

  close(): void {
    fs.closeSync(this.#descriptor);
  }
}

/** Drops the files from the page cache. Returns whether the kernel's own count confirms it. */
export function evictFiles(dir: string, heartbeat: () => void): boolean {
  const drop = nativeCalls()?.dropCachedPages;
  if (!drop) return false;
  releaseMappings(dir);
  const files = filesIn(dir).sort((left, right) => right.sizeBytes - left.sizeBytes);
  const evict = (descriptor: number) => {
    // Only clean pages can be dropped.
    fs.fdatasyncSync(descriptor);
    drop(descriptor);
    heartbeat();
  };
  for (const { path } of files) withFile(path, evict);

  const largest = files[0];
  const before = deviceBytesRead();
  if (largest === undefined || before === null) return false;
  withFile(largest.path, (descriptor) => {
    const middle = Math.floor(largest.sizeBytes / 2);
    fs.readSync(descriptor, Buffer.allocUnsafe(PROBE_BYTES), 0, PROBE_BYTES, middle);
    evict(descriptor);
  });
  return deviceBytesRead()! > before;
}

/** The kernel drops no page that is mapped, and an engine maps some as soon as it opens. */
function releaseMappings(dir: string): void {
  if (!fs.existsSync(dir)) return;
  const inside = `${fs.realpathSync(dir)}/`;
  // Only shared mappings: a private one would lose what was written to it.
  const shared = /^(\w+)-(\w+) ...s \S+ \S+ \d+ +(.*)$/gm;
  for (const [, from, to, path] of fs.readFileSync("/proc/self/maps", "utf8").matchAll(shared)) {
    if (!path!.startsWith(inside)) continue;
    const address = BigInt(`0x${from}`);
    nativeCalls()!.releaseMappedPages(address, Number(BigInt(`0x${to}`) - address));
  }
}

/** Removes a store, and has the file system finish that now and not during the next measurement. */
export function removeStore(dir: string): void {
  fs.rmSync(dir, { recursive: true, force: true });
  withFile(join(dir, ".."), fs.fsyncSync);
}

function filesIn(dir: string): { path: string; sizeBytes: number; allocatedBytes: number }[] {
  if (!fs.existsSync(dir)) return [];
  return fs.readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const path = join(dir, entry.name);
    if (entry.isDirectory()) return filesIn(path);
    // A peer's own threads may delete a file at any moment.
    const found = entry.isFile() ? fs.statSync(path, { throwIfNoEntry: false }) : undefined;
    return found === undefined
      ? []
      : { path, sizeBytes: found.size, allocatedBytes: found.blocks * 512 };
  });
}

function withFile(path: string, use: (descriptor: number) => void): void {
  let descriptor: number;
  try {
    descriptor = fs.openSync(path, "r");
  } catch (error) {
    if (systemCode(error) === "ENOENT") return;
    throw error;
  }
  try {
    use(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** What a store of so many records, with so many key and value bytes, may take on disk. */
export function footprintBytes(records: number, bytes: number): number {
  return SPACE_AMPLIFICATION * (bytes + RECORD_OVERHEAD_BYTES * records);
}

export function fitsOnDisk(records: number, bytes: number, freeBytes: number): boolean {
  return footprintBytes(records, bytes) <= USABLE_SHARE * freeBytes;
}

export function freeBytesIn(dir: string): number {
  const { bavail, bsize } = fs.statfsSync(dir);
  return bavail * bsize;
}

export function isNearlyFull(dir: string, freeAtStartBytes: number): boolean {
  return freeBytesIn(dir) < (1 - USABLE_SHARE) * freeAtStartBytes;
}
