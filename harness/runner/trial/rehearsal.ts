import { batchRecords } from "../../../workloads/batching.ts";
import { meanSize } from "../../../workloads/distributions.ts";
import type { Phase, Workload } from "../../../workloads/workload.ts";

const WRITE_MS = 250;
const READ_MS = 80;
/** Enough for a small cache to fill and turn over, and little enough to sync quickly. */
const WRITE_BYTES = 16 * 2 ** 20;
const MOST_LOOKUPS = 50_000;
const READ_PASSES = 3;

/**
 * A brief, flat-out version of the workload, to be run on a store that is then thrown away. Without
 * it a short trial would mostly measure how soon the JIT compiles each engine.
 */
export function rehearsalOf(workload: Workload): Phase[] {
  const mostRecords = Math.ceil(WRITE_BYTES / Math.max(1, meanSize(workload.valueBytes)));
  return workload.phases.flatMap((phase) => {
    const { produce } = phase;
    const brief: Phase = {
      ...phase,
      durationMs: produce === null ? READ_MS : WRITE_MS,
      untilDrained: null,
      produce: produce && {
        ...produce,
        records: Math.min(produce.records ?? Infinity, mostRecords),
        rate: "max",
        batch: batchRecords(workload, produce),
      },
      consume: phase.consume.map((consume) =>
        produce === null ? { ...consume, from: "start" } : consume,
      ),
      lookups: phase.lookups.map((lookups) => ({
        ...lookups,
        rate: "max",
        count: Math.min(lookups.count ?? Infinity, MOST_LOOKUPS),
      })),
    };
    // One pass over so little data ends before the compiler has taken notice.
    const onlyScans = produce === null && phase.consume.length > 0;
    return Array.from({ length: onlyScans ? READ_PASSES : 1 }, () => brief);
  });
}
