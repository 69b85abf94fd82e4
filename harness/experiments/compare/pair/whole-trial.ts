// Phases leave out making the store, filling it and closing it. An extra sync there counts too.

import type { CountingDisk } from "../../../../engines/disk/counting-disk.ts";
import { WHOLE_TRIAL } from "../../../../results/comparison/readings.ts";
import type { PhaseResult } from "../../../../results/run.ts";
import type { ExecEngine, ExecMeters } from "../../../trial/plug-ins/exec-engine.ts";
import type { Site } from "../../../trial/phases/contender.ts";
import type { PhaseTally } from "../../../trial/phases/tally.ts";

type Totals = Pick<ExecMeters, "bytesWritten" | "syncs">;

export class WholeTrial {
  /** Running totals: the one disk's, or those of each child program in turn. */
  readonly #meters = new Set<Totals>();
  #isWatching = true;

  /** Later passes would count the same again. */
  stopWatching(): void {
    this.#isWatching = false;
  }

  /** `site` is as the trial gave it, with the disk that counts. */
  watch({ meters }: Partial<ExecEngine>, site: Site): void {
    if (site.isRehearsal || !this.#isWatching) return;
    this.#meters.add(meters ?? (site.disk as CountingDisk).counts);
  }

  /** Nothing unless the phases' own counts are exact. */
  results(tallies: readonly PhaseTally[]): PhaseResult[] {
    const last = tallies.at(-1);
    if (this.#meters.size === 0 || !last?.isRepeatable) return [];
    const totals = [
      ["bytes_written", "bytesWritten"],
      ["sync_calls", "syncs"],
    ] as const;
    const measurements = totals
      .filter(([metric]) => last.counted[metric] !== undefined)
      .map(([metric, meter]) => ({
        operation: null,
        metric,
        value: [...this.#meters].reduce((sum, each) => sum + (each[meter] ?? 0), 0),
        source: "counted" as const,
      }));
    const timeline = { intervalMs: 0, operations: [], events: {}, consumerLag: [] };
    const rest = { elapsedMs: 0, marks: [], latencies: [], timeline, io: null, details: {} };
    return [{ name: WHOLE_TRIAL, measurements, ...rest }];
  }
}
