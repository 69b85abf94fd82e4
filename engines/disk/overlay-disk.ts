// A disk that reads from another and keeps every change in memory. An engine can recover a store on
// it and answer lookups, while the store itself is neither changed nor locked.

import { basename, dirname } from "node:path";
import type { Disk, DiskEntry, DiskFile, DiskLock, OpenMode } from "./disk.ts";
import { systemError } from "../errors.ts";

/** A write copies this much of the file around it into memory. */
const PAGE_BYTES = 4096;

/** A file that has been opened: a part of a file below, with changed pages laid over it. */
interface Layers {
  /** Where its unchanged bytes are, whatever it is called now. Null for a new file. */
  lowerPath: string | null;
  /** How many of those still count. Beyond them, what no page covers is zero. */
  lowerBytes: number;
  sizeBytes: number;
  pages: Map<number, Uint8Array>;
}

export interface FileRead {
  file: string;
  position: number;
  sizeBytes: number;
}

/** Paths must be absolute and normalised, as a `Folder`'s are. */
export class OverlayDisk implements Disk {
  readonly openFileLimit: number;
  readonly #onRead: (read: FileRead) => void;
  readonly #lower: Disk;
  /** What hides the lower disk at a path. Null for a file that is gone. */
  readonly #upper = new Map<string, Layers | "directory" | null>();

  constructor(lower: Disk, onRead: (read: FileRead) => void = () => {}) {
    this.#onRead = onRead;
    this.#lower = lower;
    this.openFileLimit = lower.openFileLimit;
  }

  open(path: string, mode: OpenMode): DiskFile {
    if (mode === "create" && this.stat(path) === null) {
      this.#checkParent(path);
      this.#upper.set(path, { lowerPath: null, lowerBytes: 0, sizeBytes: 0, pages: new Map() });
    }
    const layers = this.#layersAt(path);
    const lower = layers.lowerPath === null ? null : this.#lower.open(layers.lowerPath, "read");
    const file = new OverlayFile(path, layers, lower, mode, this.#onRead);
    if (mode === "create") file.truncate(0);
    return file;
  }

  stat(path: string): DiskEntry | null {
    const upper = this.#upper.get(path);
    if (upper === undefined) return this.#lower.stat(path);
    if (upper === "directory") return { kind: "directory", sizeBytes: 0 };
    return upper && { kind: "file", sizeBytes: upper.sizeBytes };
  }

  list(path: string): string[] {
    const names = new Set(this.#upper.get(path) === "directory" ? [] : this.#lower.list(path));
    for (const [child, upper] of this.#upper) {
      if (dirname(child) !== path) continue;
      if (upper === null) names.delete(basename(child));
      else names.add(basename(child));
    }
    return [...names].sort();
  }

  makeDirectory(path: string): void {
    if (this.stat(path) !== null) throw systemError("EEXIST", path);
    this.#checkParent(path);
    this.#upper.set(path, "directory");
  }

  rename(from: string, to: string): void {
    const layers = this.#layersAt(from);
    this.#checkParent(to);
    this.#upper.set(from, null).set(to, layers);
  }

  remove(path: string): void {
    this.#layersAt(path);
    this.#upper.set(path, null);
  }

  syncDirectory(): void {}

  lock(): DiskLock {
    return { release() {} };
  }

  /** A file keeps the length that it first had, even while another process appends to it. */
  #layersAt(path: string): Layers {
    const entry = this.stat(path);
    if (entry === null) throw systemError("ENOENT", path);
    if (entry.kind === "directory") throw systemError("EISDIR", path);
    const { sizeBytes } = entry;
    if (!this.#upper.has(path)) {
      this.#upper.set(path, {
        lowerPath: path,
        lowerBytes: sizeBytes,
        sizeBytes,
        pages: new Map(),
      });
    }
    return this.#upper.get(path) as Layers;
  }

  #checkParent(path: string): void {
    if (this.stat(dirname(path))?.kind !== "directory") throw systemError("ENOENT", path);
  }
}

class OverlayFile implements DiskFile {
  readonly #path: string;
  readonly #layers: Layers;
  readonly #lower: DiskFile | null;
  readonly #mode: OpenMode;
  readonly #onRead: (read: FileRead) => void;

  constructor(
    path: string,
    layers: Layers,
    lower: DiskFile | null,
    mode: OpenMode,
    onRead: (read: FileRead) => void,
  ) {
    this.#path = path;
    this.#layers = layers;
    this.#lower = lower;
    this.#mode = mode;
    this.#onRead = onRead;
  }

  read(target: Uint8Array, start: number, length: number, position: number): number {
    const sizeBytes = Math.max(0, Math.min(length, this.#layers.sizeBytes - position));
    const range = target.subarray(start, start + sizeBytes);
    this.#readLower(range, position);
    for (const { pageNumber, inPage, part } of partsByPage(range, position)) {
      const page = this.#layers.pages.get(pageNumber);
      if (page !== undefined) part.set(page.subarray(inPage, inPage + part.length));
    }
    this.#onRead({ file: this.#path, position, sizeBytes });
    return sizeBytes;
  }

  write(source: Uint8Array, start: number, length: number, position: number): number {
    const layers = this.#layersToChange();
    const range = source.subarray(start, start + length);
    for (const { pageNumber, inPage, part } of partsByPage(range, position)) {
      let page = layers.pages.get(pageNumber);
      if (page === undefined) {
        page = new Uint8Array(PAGE_BYTES);
        if (part.length < PAGE_BYTES) this.#readLower(page, pageNumber * PAGE_BYTES);
        layers.pages.set(pageNumber, page);
      }
      page.set(part, inPage);
    }
    if (length > 0) layers.sizeBytes = Math.max(layers.sizeBytes, position + length);
    return length;
  }

  size(): number {
    return this.#layers.sizeBytes;
  }

  truncate(sizeBytes: number): void {
    const layers = this.#layersToChange();
    for (const [pageNumber, page] of layers.pages) {
      const keptBytes = sizeBytes - pageNumber * PAGE_BYTES;
      if (keptBytes > 0) page.fill(0, keptBytes);
      else layers.pages.delete(pageNumber);
    }
    layers.lowerBytes = Math.min(layers.lowerBytes, sizeBytes);
    layers.sizeBytes = sizeBytes;
  }

  sync(): void {}

  close(): void {
    this.#lower?.close();
  }

  #layersToChange(): Layers {
    if (this.#mode === "read") throw systemError("EBADF", this.#path);
    return this.#layers;
  }

  /** Fills all of `target`, with zeros where the file below has nothing. */
  #readLower(target: Uint8Array, position: number): void {
    const length = Math.min(target.length, this.#layers.lowerBytes - position);
    let done = 0;
    while (done < length) {
      const bytesRead = this.#lower!.read(target, done, length - done, position + done);
      if (bytesRead === 0) break;
      done += bytesRead;
    }
    target.fill(0, done);
  }
}

/** Cuts the bytes that belong at a position of a file where its pages meet. */
function* partsByPage(bytes: Uint8Array, position: number) {
  for (let done = 0; done < bytes.length; ) {
    const inPage = (position + done) % PAGE_BYTES;
    const part = bytes.subarray(done, done + PAGE_BYTES - inPage);
    yield { pageNumber: Math.floor((position + done) / PAGE_BYTES), inPage, part };
    done += part.length;
  }
}
