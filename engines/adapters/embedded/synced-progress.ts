// A library takes damage in its write-ahead log for a torn write, and opens without what follows.
// So each sync leaves a note of how far the store had come, and a store that opens with less is damaged.
//
// Progress is the sum, over the partitions, of 1 + start offset + end offset: every change raises it.

import { EngineError } from "../../errors.ts";
import { DurablePoints, POINTS_FILE } from "../../shared/store/durable-points.ts";
import type { Folder } from "../../shared/store/folder.ts";

const LABEL = "progress";
/** The sum can pass 2^53, so it is stored as two numbers. */
const LOW_RANGE = 2n ** 48n;

export class SyncedProgress {
  readonly #folder: Folder;
  readonly #points: DurablePoints<"high" | "low">;
  #progress = 0n;
  #noted = 0n;

  constructor(folder: Folder) {
    this.#folder = folder;
    this.#points = new DurablePoints(folder, ["high", "low"]);
  }

  advance(steps: number): void {
    this.#progress += BigInt(steps);
  }

  /** Once every recovered partition has been counted. */
  check(): void {
    const { high = 0, low = 0 } = this.#points.read(0, LABEL) ?? {};
    this.#noted = BigInt(high) * LOW_RANGE + BigInt(low);
    if (this.#progress >= this.#noted) return;
    const { path } = this.#folder;
    const advice = `to open what is left, remove ${this.#folder.pathOf(POINTS_FILE)}`;
    const message = `${path} is damaged: changes that were synced are missing; ${advice}`;
    throw new EngineError("CORRUPT", message, { file: path });
  }

  /** After a sync. */
  note(): void {
    if (this.#progress === this.#noted) return;
    const [high, low] = [this.#progress / LOW_RANGE, this.#progress % LOW_RANGE];
    try {
      this.#points.write(0, LABEL, { high: Number(high), low: Number(low) });
      this.#noted = this.#progress;
    } catch {
      // The sync itself succeeded, and a note that lags is safe.
    }
  }
}
