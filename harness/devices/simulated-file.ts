import type { DiskFile } from "../../engines/disk/disk.ts";
import type { FileSystem } from "./file-system.ts";
import type { Inode } from "./inode.ts";

/** An open file of a `SimulatedDisk`. */
export class SimulatedFile implements DiskFile {
  readonly #inner: DiskFile;
  readonly #file: Inode;
  readonly #system: FileSystem;
  readonly #readCallMs: number;

  constructor(inner: DiskFile, file: Inode, system: FileSystem, readCallMs: number) {
    this.#inner = inner;
    this.#file = file;
    this.#system = system;
    this.#readCallMs = readCallMs;
    file.openHandles++;
  }

  read(target: Uint8Array, start: number, length: number, position: number): number {
    const bytesRead = this.#inner.read(target, start, length, position);
    this.#system.read(this.#file, position, bytesRead, this.#readCallMs);
    return bytesRead;
  }

  write(source: Uint8Array, start: number, length: number, position: number): number {
    const bytesWritten = this.#inner.write(source, start, length, position);
    this.#system.write(this.#file, position, bytesWritten);
    return bytesWritten;
  }

  size(): number {
    const sizeBytes = this.#inner.size();
    this.#system.spend(this.#system.figures.callMs);
    return sizeBytes;
  }

  truncate(sizeBytes: number): void {
    this.#inner.truncate(sizeBytes);
    this.#system.change(this.#file, this.#system.figures.writeCallMs);
    this.#system.resize(this.#file, sizeBytes);
  }

  sync(): void {
    this.#inner.sync();
    this.#system.sync(this.#file);
  }

  close(): void {
    this.#inner.close();
    this.#system.spend(this.#system.figures.callMs);
    this.#file.openHandles--;
    this.#system.release(this.#file);
  }
}
