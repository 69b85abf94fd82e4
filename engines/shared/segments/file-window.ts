import { corrupt } from "../../errors.ts";
import { copyBytes } from "../records/bytes.ts";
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
    copyBytes(this.bytes, position - this.#startPosition, keptBytes, target, 0);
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
