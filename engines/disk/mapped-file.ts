// A real file whose reads come from memory that the kernel has mapped, as Kafka's indexes do.

import type { DiskFile } from "./disk.ts";
import type { Mapping, NativeCalls } from "./native.ts";

/** A window may reach past the end of its file, so a growing file is seldom mapped anew. */
const WINDOW_BYTES = 2 ** 28;

/** Touching a mapped page past the end of its file kills the process, so all handles hear of a cut. */
export interface Truncations {
  count: number;
}

/** Reads come straight from the kernel's page cache, with no system call. All else goes to `inner`. */
export class MappedFile implements DiskFile {
  readonly #inner: DiskFile;
  readonly #descriptor: number;
  readonly #native: NativeCalls;
  readonly #truncations: Truncations;
  readonly #windows: (Mapping | undefined)[] = [];
  /** The file is at least this long, for as long as nothing is truncated. */
  #safeBytes = 0;
  #truncationsSeen: number;

  constructor(inner: DiskFile, descriptor: number, native: NativeCalls, truncations: Truncations) {
    this.#inner = inner;
    this.#descriptor = descriptor;
    this.#native = native;
    this.#truncations = truncations;
    this.#truncationsSeen = truncations.count;
  }

  read(target: Uint8Array, start: number, length: number, position: number): number {
    const bytes = this.#reach(position, length);
    target.set(bytes, start);
    return bytes.length;
  }

  view(position: number, length: number): Uint8Array | null {
    const bytes = this.#reach(position, length);
    return bytes.length === length ? bytes : null;
  }

  write(source: Uint8Array, start: number, length: number, position: number): number {
    const bytesWritten = this.#inner.write(source, start, length, position);
    if (bytesWritten > 0) this.#safeBytes = Math.max(this.#safeBytes, position + bytesWritten);
    return bytesWritten;
  }

  size(): number {
    return this.#inner.size();
  }

  truncate(sizeBytes: number): void {
    this.#truncations.count++;
    this.#inner.truncate(sizeBytes);
  }

  sync(): void {
    this.#inner.sync();
  }

  close(): void {
    for (const window of this.#windows.splice(0)) window?.unmap();
    this.#safeBytes = 0;
    this.#inner.close();
  }

  /** As much of a range as lies within the file and within one window. */
  #reach(position: number, length: number): Uint8Array {
    if (position + length > this.#safeBytes || this.#truncationsSeen !== this.#truncations.count) {
      this.#safeBytes = this.#inner.size();
      this.#truncationsSeen = this.#truncations.count;
    }
    const number = Math.floor(position / WINDOW_BYTES);
    const from = position - number * WINDOW_BYTES;
    const count = Math.min(length, this.#safeBytes - position, WINDOW_BYTES - from);
    if (count <= 0) return new Uint8Array(0);
    return new Uint8Array((this.#windows[number] ?? this.#map(number)).buffer, from, count);
  }

  #map(number: number): Mapping {
    const window = this.#native.map(this.#descriptor, number * WINDOW_BYTES, WINDOW_BYTES);
    this.#windows[number] = window;
    return window;
  }
}
