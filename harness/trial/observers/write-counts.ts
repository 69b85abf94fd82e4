// An engine's writes and syncs, counted from its system calls, and what those cannot show.

import { basename } from "node:path";
import type { BlindSpot } from "../../../results/comparison/unchecked.ts";
import type { FileCall } from "./strace.ts";

export const WRITE_METRICS = ["bytes_written", "write_calls", "sync_calls"] as const;

export class WriteCounts {
  readonly totals = { bytes_written: 0, write_calls: 0, sync_calls: 0 };
  readonly #mapped = new Set<string>();
  /** A mapping that is never synced is only shared memory, such as a table of locks. */
  readonly #mappedAndSynced = new Set<string>();
  readonly #unseenMeans = new Set<string>();

  add(calls: readonly FileCall[]): void {
    for (const call of calls) {
      if (call.kind === "unseen") this.#unseenMeans.add(call.means);
      else if (call.kind === "map") this.#mapped.add(call.path);
      else if (call.kind === "write") {
        this.totals.write_calls++;
        this.totals.bytes_written += call.length;
      } else if (call.kind === "sync" || call.kind === "syncAll") {
        this.totals.sync_calls++;
        if (this.#mapped.has(call.path)) this.#mappedAndSynced.add(basename(call.path));
      }
    }
  }

  /** `storedBytes` is the least that must have been written for the store to be what it is. */
  blindSpots(storedBytes: number): BlindSpot[] {
    const spots: BlindSpot[] = Array.from(this.#unseenMeans, (means) => ({
      metrics: WRITE_METRICS,
      reason: `it uses ${means}, which no trace shows`,
    }));
    const isShort = this.totals.bytes_written < storedBytes / 2;
    const [mapped] = isShort ? this.#mapped : this.#mappedAndSynced;
    if (mapped !== undefined) {
      const reason = `it writes through mapped files, such as ${basename(mapped)}`;
      spots.push({ metrics: ["bytes_written"], reason });
    } else if (isShort && spots.length === 0) {
      const reason =
        "the program that loglab starts does not write the store itself, as behind a relay or in a container";
      spots.push({ metrics: WRITE_METRICS, reason });
    }
    return spots;
  }
}
