// A disk in memory that knows what is synced, and so what a crash may take.
//
// - A file's sync covers its bytes and length. Its name lasts once its directory is synced.
// - A power cut keeps, loses, cuts short or garbles each unsynced sector on its own; picks the
//   length apart from the data; and keeps or undoes each unsynced creation, rename and removal.
// - A killed process loses only its handles and locks. A later power cut can still take its writes.
//
// A crash returns a new disk and leaves this one running, so one pass over a workload yields every
// crash state. Left out: links, permissions, and renames between directories. `FaultyDisk` fails calls.

import { systemError } from "../errors.ts";
import type { Disk, DiskEntry, DiskFile, DiskLock, OpenMode } from "./disk.ts";
import {
  Chance,
  type CutOutcome,
  MemoryDirectory,
  MemoryFile,
  type MemoryNode,
} from "./memory-file.ts";

export interface MemoryDiskOptions {
  /** Files and locks that may be open at once; one more gives `EMFILE`. 1,024 by default. */
  handleLimit?: number;
  /** What engines are told, by default the truth. A higher figure plays a crowded process. */
  openFileLimit?: number;
  /** Names that differ only in case are the same, as on macOS. */
  ignoresCase?: boolean;
}

const MAX_NAME_BYTES = 255;

interface Place {
  directory: MemoryDirectory;
  name: string;
  node: MemoryNode | undefined;
}

export class MemoryDisk implements Disk {
  readonly openFileLimit: number;
  /** A write that would make all files together longer than this stops short, or gives `ENOSPC`. */
  capacityBytes = Infinity;
  readonly #random: () => number;
  readonly #options: MemoryDiskOptions;
  readonly #handleLimit: number;
  readonly #locked = new Set<MemoryDirectory>();
  #root = new MemoryDirectory();
  #openFiles = 0;

  /** `random` gives numbers in [0, 1), and decides mixtures and what a failed sync writes. */
  constructor(random: () => number, options: MemoryDiskOptions = {}) {
    this.#random = random;
    this.#options = options;
    this.#handleLimit = options.handleLimit ?? 1024;
    this.openFileLimit = options.openFileLimit ?? this.#handleLimit;
  }

  /** Open files and held locks. */
  get openHandles(): number {
    return this.#openFiles + this.#locked.size;
  }

  get usedBytes(): number {
    return bytesIn(this.#root);
  }

  /** The disk as the next process finds it if this one is killed now. Also serves as a copy. */
  afterKill(): MemoryDisk {
    return this.#withRoot(this.#root.copy());
  }

  /** The disk as it is found if the power goes now. */
  afterPowerCut(outcome: CutOutcome): MemoryDisk {
    return this.#withRoot(this.#root.afterPowerCut(outcome, this.#random));
  }

  /** A file as reads see it, without a copy, and its length at its last sync. */
  peek(path: string): { bytes: Uint8Array; syncedBytes: number } {
    const { cached, syncedBytes } = asFile(this.#find(path), path);
    return { bytes: cached.view(0, cached.size), syncedBytes };
  }

  flipBit(path: string, position: number, bit: number): void {
    const file = asFile(this.#find(path), path);
    if (position >= file.cached.size) throw systemError("EINVAL", path);
    file.flipBit(position, bit);
  }

  open(path: string, mode: OpenMode): DiskFile {
    this.#needHandle(path);
    const { directory, name, node } = this.#place(path);
    const isNew = node === undefined && mode === "create";
    const file = isNew ? new MemoryFile() : asFile(node, path);
    if (isNew) directory.change({ node: file, from: null, to: name });
    else if (mode === "create") file.truncate(0);
    this.#openFiles++;
    return new MemoryHandle(file, path, mode !== "read", {
      freeBytes: () =>
        this.capacityBytes === Infinity ? Infinity : this.capacityBytes - this.usedBytes,
      failSync: () => file.failSync(new Chance(this.#random)),
      close: () => this.#openFiles--,
    });
  }

  stat(path: string): DiskEntry | null {
    const node = this.#find(path);
    if (node === undefined) return null;
    if (node instanceof MemoryDirectory) return { kind: "directory", sizeBytes: 0 };
    return { kind: "file", sizeBytes: node.cached.size };
  }

  list(path: string): string[] {
    this.#needHandle(path);
    return [...asDirectory(this.#find(path), path).entries.keys()].sort();
  }

  makeDirectory(path: string): void {
    const { directory, name, node } = this.#place(path);
    if (node !== undefined) throw systemError("EEXIST", path);
    directory.change({ node: new MemoryDirectory(), from: null, to: name });
  }

  rename(from: string, to: string): void {
    const source = this.#place(from);
    const target = this.#place(to);
    if (source.node === undefined) throw systemError("ENOENT", from);
    if (source.directory !== target.directory) throw systemError("EXDEV", to);
    if (target.node instanceof MemoryDirectory) throw systemError("EISDIR", to);
    source.directory.change({ node: source.node, from: source.name, to: target.name });
  }

  remove(path: string): void {
    const { directory, name, node } = this.#place(path);
    directory.change({ node: asFile(node, path), from: name, to: null });
  }

  /** No `Disk` can do this, but other people's programs do. */
  removeDirectory(path: string): void {
    const { directory, name, node } = this.#place(path);
    directory.change({ node: asDirectory(node, path), from: name, to: null });
  }

  syncDirectory(path: string): void {
    this.#needHandle(path);
    asDirectory(this.#find(path), path).sync();
  }

  lock(path: string): DiskLock | null {
    this.#needHandle(path);
    const directory = asDirectory(this.#find(path), path);
    if (this.#locked.has(directory)) return null;
    this.#locked.add(directory);
    return { release: () => void this.#locked.delete(directory) };
  }

  #withRoot(root: MemoryDirectory): MemoryDisk {
    const disk = new MemoryDisk(this.#random, this.#options);
    disk.#root = root;
    disk.capacityBytes = this.capacityBytes;
    return disk;
  }

  #needHandle(path: string): void {
    if (this.openHandles >= this.#handleLimit) throw systemError("EMFILE", path);
  }

  #find(path: string): MemoryNode | undefined {
    let node: MemoryNode | undefined = this.#root;
    // Splitting the path would take a tenth of a crash check's time.
    for (let start = 0; start < path.length && node !== undefined; ) {
      const slash = path.indexOf("/", start);
      const end = slash === -1 ? path.length : slash;
      if (end > start) node = this.#lookUp(asDirectory(node, path), path.slice(start, end)).node;
      start = end + 1;
    }
    return node;
  }

  #place(path: string): Place {
    const nameStart = path.lastIndexOf("/") + 1;
    const directory = asDirectory(this.#find(path.slice(0, nameStart)), path);
    return this.#lookUp(directory, path.slice(nameStart));
  }

  #lookUp(directory: MemoryDirectory, given: string): Place {
    const node = directory.entries.get(given);
    if (node !== undefined) return { directory, name: given, node };
    if (Buffer.byteLength(given) > MAX_NAME_BYTES) throw systemError("ENAMETOOLONG", given);
    let name = given;
    if (this.#options.ignoresCase) {
      const folded = given.toLowerCase();
      name = [...directory.entries.keys()].find((own) => own.toLowerCase() === folded) ?? given;
    }
    return { directory, name, node: directory.entries.get(name) };
  }
}

function bytesIn(node: MemoryNode): number {
  if (node instanceof MemoryFile) return node.cached.size;
  return [...node.entries.values()].reduce((total, child) => total + bytesIn(child), 0);
}

function asFile(node: MemoryNode | undefined, path: string): MemoryFile {
  if (node instanceof MemoryFile) return node;
  throw systemError(node === undefined ? "ENOENT" : "EISDIR", path);
}

function asDirectory(node: MemoryNode | undefined, path: string): MemoryDirectory {
  if (node instanceof MemoryDirectory) return node;
  throw systemError(node === undefined ? "ENOENT" : "ENOTDIR", path);
}

/** What a handle leaves to its disk. */
interface HandleOwner {
  freeBytes(): number;
  failSync(): void;
  close(): void;
}

/** An open file of a `MemoryDisk`. It refuses what Node's own calls would refuse. */
export class MemoryHandle implements DiskFile {
  readonly #path: string;
  readonly #isWritable: boolean;
  readonly #owner: HandleOwner;
  #file: MemoryFile | null;

  constructor(file: MemoryFile, path: string, isWritable: boolean, owner: HandleOwner) {
    this.#file = file;
    this.#path = path;
    this.#isWritable = isWritable;
    this.#owner = owner;
  }

  read(target: Uint8Array, start: number, length: number, position: number): number {
    this.#checkRange(target, start, length, position);
    const bytes = this.#open().cached.view(position, length);
    target.set(bytes, start);
    return bytes.length;
  }

  write(source: Uint8Array, start: number, length: number, position: number): number {
    this.#checkRange(source, start, length, position);
    const file = this.#writable();
    const roomBytes = file.cached.size + Math.max(0, this.#owner.freeBytes()) - position;
    if (length > 0 && roomBytes <= 0) throw systemError("ENOSPC", this.#path);
    const written = source.subarray(start, start + Math.min(length, roomBytes));
    file.write(written, position);
    return written.length;
  }

  size(): number {
    return this.#open().cached.size;
  }

  truncate(sizeBytes: number): void {
    this.#writable().truncate(sizeBytes);
  }

  sync(): void {
    this.#open().sync();
  }

  /** What a sync that fails does to the file: some sectors are written, and all are marked clean. */
  failSync(): void {
    this.#open();
    this.#owner.failSync();
  }

  close(): void {
    this.#open();
    this.#file = null;
    this.#owner.close();
  }

  #open(): MemoryFile {
    if (this.#file === null) throw systemError("EBADF", this.#path);
    return this.#file;
  }

  #writable(): MemoryFile {
    if (!this.#isWritable) throw systemError("EBADF", this.#path);
    return this.#open();
  }

  #checkRange(buffer: Uint8Array, start: number, length: number, position: number): void {
    const isInside = start >= 0 && length >= 0 && start + length <= buffer.length;
    if (!isInside || !Number.isSafeInteger(position) || position < 0) {
      throw systemError("EINVAL", this.#path);
    }
  }
}
