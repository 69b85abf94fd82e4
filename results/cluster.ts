// What a run of `loglab cluster` keeps besides its trials' measurements.

import { z } from "zod";

const partitionPlacement = z.object({
  topic: z.string(),
  partition: z.number(),
  leader: z.number().nullable(),
  replicas: z.array(z.number()),
  inSync: z.array(z.number()),
});

/** It holds from `atMs` until the next. */
const health = z.object({
  atMs: z.number(),
  /** Partitions that cannot acknowledge a record. */
  unavailable: z.number(),
  /** By id. A running broker is `catching-up` unless it is in sync for every partition it holds. */
  brokers: z.array(z.enum(["in-sync", "catching-up", "down"])),
});

const history = z.object({
  minInSync: z.number(),
  before: z.array(partitionPlacement),
  after: z.array(partitionPlacement),
  events: z.array(z.object({ atMs: z.number(), text: z.string() })),
  health: z.array(health),
});

export const clusterSchema = z.object({
  /** One for each trial that succeeded. */
  stories: z.array(history.extend({ workload: z.string(), engine: z.string() })),
});

export type ClusterHistory = z.infer<typeof history>;
export type PartitionPlacement = z.infer<typeof partitionPlacement>;
export type Health = z.infer<typeof health>;

/** The one phase of a scenario's trial. */
export const CLUSTER_PHASE = "cluster";

/** Each state of health with the time at which it ended, up to `endMs`. */
export function spansOf(
  history: readonly Health[],
  endMs: number,
): (Health & { untilMs: number })[] {
  return history
    .map((state, index) => ({
      ...state,
      untilMs: Math.min(endMs, history[index + 1]?.atMs ?? endMs),
    }))
    .filter(({ atMs, untilMs }) => untilMs > atMs);
}

/** The usual advice for these names flags that `loglab cluster` does not have. */
const ADVICE: Readonly<Record<string, string>> = {
  "few-samples": "Send more batches, with a larger --set duration=TIME or --set rate=N.",
  "single-trial": "Real brokers differ from run to run, so run it again before you quote them.",
};

export function clusterWarnings<Warning extends { kind: string; advice: string }>(
  warnings: readonly Warning[],
): Warning[] {
  return warnings.map((each) => ({ ...each, advice: ADVICE[each.kind] ?? each.advice }));
}
