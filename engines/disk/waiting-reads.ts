// How a reader waits for the disk without holding up the thread that it shares with others.
//
// An engine's calls are synchronous, so one cannot be suspended half-way. On the real disk it is given
// up at the first read that would block, a thread of Node's pool brings that range into the page
// cache, and the call is made again. A simulated disk has a way of its own, in its file-system.ts.

import type { Disk, DiskEntry, DiskFile, DiskLock, OpenMode } from "./disk.ts";
import type { DiskCounts } from "./counting-disk.ts";

/** Milliseconds on a virtual clock, or a thread's work, which never rejects. */
export type DiskWait = number | Promise<void>;

export interface WaitingReads {
  /** Makes a call that only reads, and yields wherever it has to wait. Others may use the engine then. */
  read<Answer>(call: () => Answer): Generator<DiskWait, Answer, void>;
}

/** From `start` up to `end` of a file. */
interface Range {
  path: string;
  start: number;
  end: number;
}

/** The attempts at one call. */
interface Attempts {
  /** What was read, in order. The first `earlierReads` belong to attempts that were given up. */
  readonly reads: Range[];
  earlierReads: number;
  readonly fetched: Range[];
  /** Set once the present attempt has missed the page cache. */
  fetch: Promise<void> | null;
}

/** Made once, since a stack trace for each miss would cost more than the read. */
const NOT_CACHED = new Error("the bytes are not in the page cache");

/**
 * Only for an engine whose reads are synchronous, and which a failed read leaves sound. Outside
 * `read`, and for a file that cannot be read without blocking, it changes nothing.
 */
export class RetryingDisk implements Disk, WaitingReads {
  readonly openFileLimit: number;
  /** What later attempts read again. A count of the engine's I/O must leave it out. */
  readonly repeated: Pick<DiskCounts, "reads" | "bytesRead"> = { reads: 0, bytesRead: 0 };
  readonly #inner: Disk;
  #attempts: Attempts | null = null;

  constructor(inner: Disk) {
    this.#inner = inner;
    this.openFileLimit = inner.openFileLimit;
  }

  *read<Answer>(call: () => Answer): Generator<DiskWait, Answer, void> {
    const attempts: Attempts = { reads: [], earlierReads: 0, fetched: [], fetch: null };
    for (;;) {
      this.#attempts = attempts;
      try {
        return call();
      } catch (error) {
        if (attempts.fetch === null) throw error;
      } finally {
        this.#attempts = null;
      }
      yield attempts.fetch;
      attempts.fetch = null;
      attempts.earlierReads = attempts.reads.length;
    }
  }

  /** A mapped page is waited for by touching it, which cannot be given up. */
  mapped(): Disk {
    return this.#inner.mapped?.() ?? this;
  }

  open(path: string, mode: OpenMode): DiskFile {
    const file = this.#inner.open(path, mode);
    return new RetryingFile(file, (target, start, length, position) =>
      this.#readFile(file, path, target, start, length, position),
    );
  }

  stat(path: string): DiskEntry | null {
    return this.#inner.stat(path);
  }

  list(path: string): string[] {
    return this.#inner.list(path);
  }

  makeDirectory(path: string): void {
    this.#inner.makeDirectory(path);
  }

  rename(from: string, to: string): void {
    this.#inner.rename(from, to);
  }

  remove(path: string): void {
    this.#inner.remove(path);
  }

  syncDirectory(path: string): void {
    this.#inner.syncDirectory(path);
  }

  lock(path: string): DiskLock | null {
    return this.#inner.lock(path);
  }

  #readFile(
    file: DiskFile,
    path: string,
    target: Uint8Array,
    start: number,
    length: number,
    position: number,
  ): number {
    const attempts = this.#attempts;
    if (attempts === null || !file.readCached || !file.fetch) {
      return file.read(target, start, length, position);
    }
    const range = { path, start: position, end: position + length };
    let bytesRead = file.readCached(target, start, length, position);
    if (bytesRead === null && bytesWithin(range, attempts.fetched) < length) {
      attempts.fetched.push(range);
      attempts.fetch = file.fetch(position, length);
      throw NOT_CACHED;
    }
    // What was fetched is missing all the same. Blocking makes sure that the call ends.
    bytesRead ??= file.read(target, start, length, position);
    range.end = position + bytesRead;
    this.#noteRead(attempts, range);
    return bytesRead;
  }

  /** An engine's cache may have kept some of what an earlier attempt read, so only true repeats count. */
  #noteRead({ reads, earlierReads }: Attempts, range: Range): void {
    const repeatedBytes = earlierReads === 0 ? 0 : bytesWithin(range, reads.slice(0, earlierReads));
    this.repeated.bytesRead += repeatedBytes;
    if (repeatedBytes > 0 && repeatedBytes === range.end - range.start) this.repeated.reads++;
    else reads.push(range);
  }
}

/** How much of a range lies in any of the others. */
function bytesWithin({ path, start, end }: Range, others: readonly Range[]): number {
  const overlapping = others
    .filter((other) => other.path === path && other.start < end && other.end > start)
    .sort((left, right) => left.start - right.start);
  let bytes = 0;
  let reached = start;
  for (const other of overlapping) {
    const until = Math.min(other.end, end);
    bytes += Math.max(0, until - Math.max(other.start, reached));
    reached = Math.max(reached, until);
  }
  return bytes;
}

class RetryingFile implements DiskFile {
  readonly read: DiskFile["read"];
  readonly #inner: DiskFile;

  constructor(inner: DiskFile, read: DiskFile["read"]) {
    this.#inner = inner;
    this.read = read;
  }

  write(source: Uint8Array, start: number, length: number, position: number): number {
    return this.#inner.write(source, start, length, position);
  }

  size(): number {
    return this.#inner.size();
  }

  truncate(sizeBytes: number): void {
    this.#inner.truncate(sizeBytes);
  }

  sync(): void {
    this.#inner.sync();
  }

  close(): void {
    this.#inner.close();
  }
}
