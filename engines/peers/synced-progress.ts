// A library takes damage in its write-ahead log for a torn write, and opens without what follows.
// So each sync leaves a note of how far the store had come, and a store that opens with less is damaged.
//
// Progress is the sum, over the partitions, of 1 + start offset + end offset: every change raises it.
// The note is never synced. A power cut can leave it behind or garbled, but never ahead.

import { EngineError } from "../errors.ts";
import { crc32c } from "../records/crc32c.ts";
import type { Folder } from "../store/folder.ts";
import type { StoreFile } from "../store/store-file.ts";

const FILE = "loglab.synced";
const DIGITS = 30;

export class SyncedProgress {
  readonly #folder: Folder;
  #file: StoreFile | undefined;
  #progress = 0n;
  #noted = 0n;

  constructor(folder: Folder) {
    this.#folder = folder;
  }

  advance(steps: number): void {
    this.#progress += BigInt(steps);
  }

  /** Once every recovered partition has been counted. */
  check(): void {
    const line = this.#folder.readAll(FILE)?.toString("latin1") ?? "";
    const digits = /^\d+/.exec(line)?.[0];
    if (digits === undefined || noteOf(BigInt(digits)) !== line) return;
    this.#noted = BigInt(digits);
    if (this.#progress >= this.#noted) return;
    const { path } = this.#folder;
    const advice = `to open what is left, remove ${this.#folder.pathOf(FILE)}`;
    const message = `${path} is damaged: changes that were synced are missing; ${advice}`;
    throw new EngineError("CORRUPT", message, { file: path });
  }

  /** After a sync. */
  note(): void {
    if (this.#progress === this.#noted) return;
    const bytes = Buffer.from(noteOf(this.#progress), "latin1");
    try {
      this.#file ??= this.#folder.file(FILE, this.#noted === 0n ? "create" : "write");
      this.#file.write(bytes, 0, bytes.length, 0);
      this.#noted = this.#progress;
    } catch {
      // The sync itself succeeded, and a note that lags is safe.
    }
  }
}

function noteOf(progress: bigint): string {
  const digits = String(progress).padStart(DIGITS, "0");
  const checksum = crc32c(Buffer.from(digits, "latin1"), 0, DIGITS);
  return `${digits} ${checksum.toString(16).padStart(8, "0")}\n`;
}
