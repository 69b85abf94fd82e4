import { corrupt } from "../../errors.ts";
import { CHUNK_BYTES, type StoreFile } from "../store/store-file.ts";

export const RUNS_PAST_THE_END = "what starts here runs past the end of the data";

const NO_BYTES = new Uint8Array(0);

/** The part of a file that may be read. It may grow while a window is open on it. */
export interface Extent {
  readonly file: StoreFile;
  readonly sizeBytes: number;
}

/** Shows a moving range of a file, so that many small units cost one read. */
export class FileWindow {
  bytes: Uint8Array = NO_BYTES;
  /** Those of a `fresh` window's `bytes`, whose getters are too slow to call for each record. */
  buffer: ArrayBufferLike = NO_BYTES.buffer;
  byteOffset = 0;
  /** How much to read when the window has to move, unless more is needed or less is there. */
  aheadBytes = CHUNK_BYTES;
  readonly #reused: Uint8Array | null;
  #extent: Extent | null = null;
  #startPosition = 0;
  #endPosition = 0;

  /**
   * A `fresh` window reads into a new buffer each time, so views of it may be handed out. A `reused`
   * one looks straight into a mapped file, so open it again after touching any other file.
   */
  constructor(buffers: "fresh" | "reused") {
    this.#reused = buffers === "reused" ? allocate(CHUNK_BYTES) : null;
  }

  /** Where in the file that which has been read ends. */
  get endPosition(): number {
    return this.#endPosition;
  }

  open(extent: Extent): void {
    this.#extent = extent;
    this.bytes = NO_BYTES;
    this.#startPosition = 0;
    this.#endPosition = 0;
  }

  /** Whether the byte at `position` has been read already. */
  holds(position: number): boolean {
    return position >= this.#startPosition && position < this.#endPosition;
  }

  /** Brings a range of the file into `bytes`, and returns where it starts there. */
  cover(position: number, length: number): number {
    if (position < this.#startPosition || position + length > this.#endPosition) {
      this.#moveTo(position, length);
    }
    return position - this.#startPosition;
  }

  /** A few bytes from anywhere in the file. The window stays where it is. */
  peek(position: number, length: number): Uint8Array {
    const start = position - this.#startPosition;
    if (start >= 0 && position + length <= this.#endPosition) {
      return this.bytes.subarray(start, start + length);
    }
    const bytes = new Uint8Array(length);
    this.#extent!.file.read(bytes, 0, length, position);
    return bytes;
  }

  /** A range of `bytes` that may be handed out: a view if the window is fresh, and else a copy. */
  keep(start: number, length: number): Uint8Array {
    const view = this.bytes.subarray(start, start + length);
    if (this.#reused === null) return view;
    const copy = allocate(length);
    copy.set(view);
    return copy;
  }

  #moveTo(position: number, neededBytes: number): void {
    const { file, sizeBytes } = this.#extent!;
    if (position + neededBytes > sizeBytes) {
      throw corrupt(file.path, position, RUNS_PAST_THE_END);
    }
    const aheadBytes = Math.min(Math.ceil(this.aheadBytes), CHUNK_BYTES, sizeBytes - position);
    const length = Math.max(neededBytes, aheadBytes);
    const mapped = this.#reused && file.view(position, length);
    if (mapped === null) this.#read(file, position, length);
    else this.bytes = mapped;
    this.#startPosition = position;
    this.#endPosition = position + length;
  }

  #read(file: StoreFile, position: number, length: number): void {
    const target = this.#reused !== null && length <= CHUNK_BYTES ? this.#reused : allocate(length);
    const keptBytes = this.holds(position) ? this.#endPosition - position : 0;
    if (keptBytes > 0) target.set(this.peek(position, keptBytes));
    this.bytes = target;
    if (target !== this.#reused) {
      this.buffer = target.buffer;
      this.byteOffset = target.byteOffset;
    }
    // If the read fails, the window holds nothing.
    this.#endPosition = this.#startPosition;
    file.read(target, keptBytes, length - keptBytes, position + keptBytes);
  }
}

/** Not zeroed, since a read fills it at once. */
export function allocate(length: number): Uint8Array {
  const { buffer, byteOffset } = Buffer.allocUnsafe(length);
  return new Uint8Array(buffer, byteOffset, length);
}
