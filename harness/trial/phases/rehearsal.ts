// Warms the JIT. Without this a short trial would mostly measure how soon V8 compiles each engine.

import { batchRecords } from "../../../workloads/batching.ts";
import { meanSize } from "../../../workloads/distributions.ts";
import type { Phase, Workload } from "../../../workloads/workload.ts";
import type { LoadOutcome } from "../../load/run-load.ts";
import type { Bench } from "./bench.ts";

/** Code compiled for one phase and one store is undone by the next, and settles on the second round. */
const ROUNDS = 2;
const WRITE_MS = 250;
const READ_MS = 80;
/** Enough for a rehearsal's small cache to fill and turn over, and little enough to sync quickly. */
const WRITE_BYTES = 6 * 2 ** 20;
/** More partitions would run the same code, and take long to create and sync. */
const MOST_TOPICS = 2;
const MOST_PARTITIONS = 8;
/** A simulated clock may stand still, so counts bound the work as well as time. */
const MOST_RECORDS = 500_000;
const MOST_LOOKUPS = 50_000;
const MOST_REWINDS = 50;
const READ_PASSES = 3;

/** V8 drops compiled code when the last object of a shape that it relies on is collected. */
const keptAlive: LoadOutcome[] = [];

/** Runs a brief, flat-out version of the workload on stores that are then thrown away. */
export async function rehearse(
  workload: Workload,
  isWarm: boolean,
  newBench: (narrow: Workload) => Bench,
): Promise<void> {
  const { traffic } = workload;
  const narrow: Workload = {
    ...workload,
    topics: Math.min(workload.topics, MOST_TOPICS),
    partitions: Math.min(workload.partitions, MOST_PARTITIONS),
    ...(traffic && {
      traffic: { ...traffic, partitions: traffic.partitions.slice(0, MOST_PARTITIONS) },
    }),
  };
  keptAlive.length = 0;
  for (let round = isWarm ? 1 : 0; round < ROUNDS; round++) {
    const bench = newBench(narrow);
    await bench.withStore(async () => {
      for (const [number, phase] of briefPhases(workload).entries()) {
        keptAlive[number] = await bench.run(phase, number, bench.newRecorder());
      }
    });
  }
}

function briefPhases(workload: Workload): Phase[] {
  const mostRecords = Math.min(
    MOST_RECORDS,
    Math.ceil(WRITE_BYTES / meanSize(workload.valueBytes)),
  );
  return workload.phases.flatMap((phase) => {
    const { produce, retention } = phase;
    // It is a warm-up itself.
    if (!phase.measured && produce === null && retention === null) return [];
    const brief: Phase = {
      ...phase,
      durationMs: Math.min(produce === null ? READ_MS : WRITE_MS, phase.durationMs ?? Infinity),
      untilDrained: null,
      // So little data would never reach a limit of age or size.
      retention: retention && {
        ...retention,
        keep: retention.keep ?? 0.5,
        everyRecords: Math.min(retention.everyRecords, Math.ceil(mostRecords / 8)),
      },
      produce: produce && {
        ...produce,
        records: Math.min(produce.records ?? Infinity, mostRecords),
        rate: "max",
        batch: batchRecords(workload, produce),
      },
      consume: phase.consume.map(({ from, rewind, ...consume }) => ({
        ...consume,
        from: produce === null ? "start" : from,
        rewind: rewind && { ...rewind, times: Math.min(rewind.times, MOST_REWINDS) },
      })),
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
