/**
 * All file access of an engine. The calls are thin, like the system calls behind them, so that a
 * wrapper can count them, fail them or time them. Failures are errors with the operating system's
 * `code`, such as `ENOENT`, `ENOSPC` or `EMFILE`.
 */
export interface Disk {
  /** How many files one engine may keep open. */
  readonly openFileLimit: number;
  /** `create` makes the file, or empties it; `write` and `read` need it to exist. */
  open(path: string, mode: OpenMode): DiskFile;
  /** What is at a path, or null if nothing is. */
  stat(path: string): DiskEntry | null;
  /** The names in a directory, sorted. */
  list(path: string): string[];
  /** The parent must exist. */
  makeDirectory(path: string): void;
  /** Replaces the file at `to` atomically. A directory can only go to a free name. */
  rename(from: string, to: string): void;
  /** Removes a file. */
  remove(path: string): void;
  /** Makes the creations, renames and removals in a directory survive a power cut. */
  syncDirectory(path: string): void;
  /** Locks a directory until release or the death of the process. Null if someone else holds it. */
  lock(path: string): DiskLock | null;
  /** The same disk, serving reads from mapped files. Absent where mapping would change nothing. */
  mapped?(): Disk;
}

export type OpenMode = "read" | "write" | "create";

export interface DiskEntry {
  kind: "file" | "directory";
  sizeBytes: number;
}

export interface DiskLock {
  release(): void;
}

export interface DiskFile {
  /** Returns the bytes read, which may be fewer than asked for, and 0 at the end of the file. */
  read(target: Uint8Array, start: number, length: number, position: number): number;
  /**
   * On a mapped disk, a whole range without a copy, or null where only `read` can give it. Touching
   * the view after the file is closed or truncated kills the process.
   */
  view?(position: number, length: number): Uint8Array | null;
  /** As `read`, but null instead of waiting for the device. Where that cannot be known, it waits. */
  readCached?(target: Uint8Array, start: number, length: number, position: number): number | null;
  /** Has another thread bring a range into the page cache. A failure is left for `read` to find. */
  fetch?(position: number, length: number): Promise<void>;
  /** Returns the bytes written, which may be fewer than asked for. */
  write(source: Uint8Array, start: number, length: number, position: number): number;
  size(): number;
  truncate(sizeBytes: number): void;
  /** Makes the file's bytes and length survive a power cut, but not its name. */
  sync(): void;
  /** Syncs nothing. */
  close(): void;
}
