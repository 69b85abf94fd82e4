import type { Disk, DiskEntry, DiskFile, DiskLock, OpenMode } from "./disk.ts";

export interface DiskCounts {
  bytesRead: number;
  bytesWritten: number;
  reads: number;
  writes: number;
  /** Of files and of directories. */
  syncs: number;
  opens: number;
  filesCreated: number;
  filesRemoved: number;
}

/** Counts exactly what an engine asks of another disk. */
export class CountingDisk implements Disk {
  readonly counts: DiskCounts;
  readonly openFileLimit: number;
  readonly #inner: Disk;

  constructor(inner: Disk, counts: DiskCounts = noCounts()) {
    this.counts = counts;
    this.#inner = inner;
    this.openFileLimit = inner.openFileLimit;
  }

  mapped(): Disk {
    return this.#inner.mapped ? new CountingDisk(this.#inner.mapped(), this.counts) : this;
  }

  open(path: string, mode: OpenMode): DiskFile {
    const file = this.#inner.open(path, mode);
    this.counts.opens++;
    if (mode === "create") this.counts.filesCreated++;
    return new CountingFile(file, this.counts);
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
    this.counts.filesRemoved++;
  }

  syncDirectory(path: string): void {
    this.#inner.syncDirectory(path);
    this.counts.syncs++;
  }

  lock(path: string): DiskLock | null {
    return this.#inner.lock(path);
  }
}

function noCounts(): DiskCounts {
  return {
    bytesRead: 0,
    bytesWritten: 0,
    reads: 0,
    writes: 0,
    syncs: 0,
    opens: 0,
    filesCreated: 0,
    filesRemoved: 0,
  };
}

class CountingFile implements DiskFile {
  readonly #inner: DiskFile;
  readonly #counts: DiskCounts;

  constructor(inner: DiskFile, counts: DiskCounts) {
    this.#inner = inner;
    this.#counts = counts;
  }

  read(target: Uint8Array, start: number, length: number, position: number): number {
    const bytesRead = this.#inner.read(target, start, length, position);
    this.#counts.reads++;
    this.#counts.bytesRead += bytesRead;
    return bytesRead;
  }

  view(position: number, length: number): Uint8Array | null {
    const bytes = this.#inner.view?.(position, length) ?? null;
    if (bytes === null) return null;
    this.#counts.reads++;
    this.#counts.bytesRead += length;
    return bytes;
  }

  write(source: Uint8Array, start: number, length: number, position: number): number {
    const bytesWritten = this.#inner.write(source, start, length, position);
    this.#counts.writes++;
    this.#counts.bytesWritten += bytesWritten;
    return bytesWritten;
  }

  size(): number {
    return this.#inner.size();
  }

  truncate(sizeBytes: number): void {
    this.#inner.truncate(sizeBytes);
  }

  sync(): void {
    this.#inner.sync();
    this.#counts.syncs++;
  }

  close(): void {
    this.#inner.close();
  }
}
