import type { Disk, DiskEntry, DiskFile, DiskLock, OpenMode } from "./disk.ts";
import { MemoryHandle } from "./memory-disk.ts";
import { systemError } from "../errors.ts";

export interface DiskCall {
  /** Counts from 0 over all calls on the disk and its files. */
  number: number;
  /** `create` is an `open` that makes or empties the file. */
  kind: Exclude<keyof Disk, "openFileLimit"> | keyof DiskFile | "create";
  path: string;
}

export interface Fault {
  /** The call throws an error with this code, such as `EIO`, `ENOSPC` or `EMFILE`. */
  code?: string;
  /** A read or write moves at most this many bytes, and then throws if there is a `code`. */
  maxBytes?: number;
}

/** Asked before every call, so it can also just watch. */
export type FaultPlan = (call: DiskCall) => Fault | undefined;

type Consult = (kind: DiskCall["kind"]) => Fault | undefined;

/** Makes another disk's calls fail or fall short, as a plan says. */
export class FaultyDisk implements Disk {
  readonly openFileLimit: number;
  readonly #inner: Disk;
  readonly #plan: FaultPlan;
  #calls = 0;

  constructor(inner: Disk, plan: FaultPlan) {
    this.#inner = inner;
    this.#plan = plan;
    this.openFileLimit = inner.openFileLimit;
  }

  open(path: string, mode: OpenMode): DiskFile {
    this.#pass(mode === "create" ? "create" : "open", path);
    return new FaultyFile(this.#inner.open(path, mode), path, (kind) => this.#consult(kind, path));
  }

  stat(path: string): DiskEntry | null {
    this.#pass("stat", path);
    return this.#inner.stat(path);
  }

  list(path: string): string[] {
    this.#pass("list", path);
    return this.#inner.list(path);
  }

  makeDirectory(path: string): void {
    this.#pass("makeDirectory", path);
    this.#inner.makeDirectory(path);
  }

  rename(from: string, to: string): void {
    this.#pass("rename", from);
    this.#inner.rename(from, to);
  }

  remove(path: string): void {
    this.#pass("remove", path);
    this.#inner.remove(path);
  }

  syncDirectory(path: string): void {
    this.#pass("syncDirectory", path);
    this.#inner.syncDirectory(path);
  }

  lock(path: string): DiskLock | null {
    this.#pass("lock", path);
    return this.#inner.lock(path);
  }

  mapped(): Disk {
    const mapped = this.#inner.mapped?.();
    return mapped === undefined ? this : new FaultyDisk(mapped, this.#plan);
  }

  #consult(kind: DiskCall["kind"], path: string): Fault | undefined {
    return this.#plan({ number: this.#calls++, kind, path });
  }

  #pass(kind: DiskCall["kind"], path: string): void {
    raise(this.#consult(kind, path), path);
  }
}

class FaultyFile implements DiskFile {
  readonly #inner: DiskFile;
  readonly #path: string;
  readonly #consult: Consult;

  constructor(inner: DiskFile, path: string, consult: Consult) {
    this.#inner = inner;
    this.#path = path;
    this.#consult = consult;
  }

  read(target: Uint8Array, start: number, length: number, position: number): number {
    const fault = this.#consult("read");
    const bytesRead = this.#inner.read(target, start, allowedBytes(fault, length), position);
    raise(fault, this.#path);
    return bytesRead;
  }

  write(source: Uint8Array, start: number, length: number, position: number): number {
    const fault = this.#consult("write");
    const bytesWritten = this.#inner.write(source, start, allowedBytes(fault, length), position);
    raise(fault, this.#path);
    return bytesWritten;
  }

  size(): number {
    raise(this.#consult("size"), this.#path);
    return this.#inner.size();
  }

  truncate(sizeBytes: number): void {
    raise(this.#consult("truncate"), this.#path);
    this.#inner.truncate(sizeBytes);
  }

  sync(): void {
    const fault = this.#consult("sync");
    // Only the disk in memory can be told to drop its dirty pages, as Linux does.
    if (fault?.code !== undefined && this.#inner instanceof MemoryHandle) this.#inner.failSync();
    raise(fault, this.#path);
    this.#inner.sync();
  }

  close(): void {
    const fault = this.#consult("close");
    // The descriptor is gone even when closing it fails.
    this.#inner.close();
    raise(fault, this.#path);
  }
}

function allowedBytes(fault: Fault | undefined, length: number): number {
  return Math.min(length, fault?.maxBytes ?? (fault?.code === undefined ? length : 0));
}

function raise(fault: Fault | undefined, path: string): void {
  if (fault?.code !== undefined) throw systemError(fault.code, path);
}
