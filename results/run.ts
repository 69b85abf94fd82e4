// What a run is. `run.json` holds exactly this, and is checked against it when it is read.

import { z } from "zod";
import { claimsSchema } from "./claims.ts";
import { clusterSchema } from "./cluster.ts";
import { comparisonSchema } from "./comparison/comparison.ts";
import { LatencyHistogram } from "./histogram.ts";
import { METRIC_NAMES, OPERATIONS } from "./metrics.ts";

/** Raise it with any new metric, operation, mark or status too, which an older release would call damage. */
export const FORMAT_VERSION = 2;

const operation = z.enum(OPERATIONS);

const setting = z.union([z.string(), z.number(), z.boolean()]);

const measurement = z.object({
  /** Null for a figure of the whole phase. */
  operation: operation.nullable(),
  metric: z.enum(METRIC_NAMES),
  value: z.number(),
  /** `counted` is exact and repeatable; a count that depended on a clock is `measured`. */
  source: z.enum(["measured", "counted", "simulated"]),
});

const storedHistogram = z
  .object({
    count: z.number(),
    maxNanoseconds: z.number(),
    hdr: z.string(),
  })
  .refine((stored): boolean => LatencyHistogram.isSound(stored), "the histogram cannot be decoded");

const latencies = z.object({
  operation,
  /** From when the operation was due. Flat out, that is when it began. */
  latency: storedHistogram,
  /** From when it began. Null flat out, where it would be the same. */
  service: storedHistogram.nullable(),
});

/** Arrays with one place for each interval of a phase. Null marks an interval with no data. */
const timeline = z.object({
  /** The last interval ends with the phase, and so is usually shorter. */
  intervalMs: z.number(),
  operations: z.array(
    z.object({
      operation,
      /** Records or lookups completed. */
      completed: z.array(z.number().nullable()),
      meanLatencyMicroseconds: z.array(z.number().nullable()),
      maxLatencyMicroseconds: z.array(z.number().nullable()),
    }),
  ),
  /** Counts of each engine event that occurred, such as `roll` or `compaction`. */
  events: z.record(z.string(), z.array(z.number())),
  /** The most records that a group had yet to read. Empty without consumers. */
  consumerLag: z.array(z.number().nullable()),
});

/** A sample of the requests that reached a simulated device, in order of time. */
const ioSample = z.object({
  /** How many there were in all. */
  requests: z.number(),
  /** When each one's bytes began to move, and for how long. */
  atMs: z.array(z.number()),
  transferMs: z.array(z.number()),
  positionBytes: z.array(z.number()),
  lengthBytes: z.array(z.number()),
  isWrite: z.array(z.boolean()),
});

const phaseResult = z.object({
  name: z.string(),
  elapsedMs: z.number(),
  /** What keeps the phase's numbers from being taken at face value. */
  marks: z.array(
    z.enum([
      "saturated",
      "backlog-not-drained",
      "cut-short",
      "disk-budget",
      "records-skipped",
      "cold-unconfirmed",
      "server-not-cold",
      "little-io",
      "decoded",
    ]),
  ),
  measurements: z.array(measurement),
  latencies: z.array(latencies),
  timeline,
  /** Null on the real disk, which does not tell where a file lies. */
  io: ioSample.nullable(),
  /** The engine's own figures at the end of the phase, such as `leafFill`. */
  details: z.record(z.string(), z.number()),
});

export const trialSchema = z.object({
  workload: z.string(),
  /** An `id` from the run's engines. */
  engine: z.string(),
  device: z.string(),
  /** From 1. Trials of one number ran side by side, and are the pairs in a comparison. */
  number: z.number(),
  status: z.enum(["ok", "failed", "unsupported"]),
  /** Why it is not `ok`. */
  reason: z.string().nullable(),
  /** Of a failed trial: whether the engine answered wrongly, as against throwing or hanging. */
  isFinding: z.boolean().optional(),
  /** The measured phases, then `reopen`. Empty unless `ok`: a wrong answer never becomes a number. */
  phases: z.array(phaseResult),
});

const runEngine = z.object({
  /** As it was given, or its `label`, with `#2` on a repeat. */
  id: z.string(),
  /** Such as `btree`, `lmdb`, `./my-engine.ts` or `exec:./my-engine`. */
  design: z.string(),
  /** Of a peer's library, or of a server. */
  version: z.string().nullable(),
  /** Whether its I/O goes through `Disk`, which gives exact counts and simulated devices. */
  usesDisk: z.boolean(),
  /** `raw-file` and `null` are limits to measure against, and never win. */
  isBaseline: z.boolean(),
  /** The naive forms that its options choose in any workload, to be shown wherever it is. */
  naive: z.array(z.string()),
  /** Where its terms differ from the others', to be shown beside its numbers. */
  terms: z.array(z.string()),
  /** Absent for an embedded engine. `url` has no login, and is null for a private server. */
  server: z.object({ url: z.string().nullable() }).optional(),
});

const runPhase = z.object({
  name: z.string(),
  /** Throughput ranks engines only flat out; at a fixed rate latency does, and in a search the rate. */
  load: z.enum(["flat-out", "fixed-rate", "search"]),
  /** The producers' fixed rate, in records a second. */
  rate: z.number().nullable(),
  cache: z.enum(["warm", "cold", "as-is"]),
  /** Whether it ends when consumers have drained a backlog. */
  drains: z.boolean(),
});

const device = z.object({
  /** `real`, or a profile's name. */
  name: z.string(),
  /** Null for the real disk. */
  simulation: z
    .object({
      profile: z.unknown(),
      /** The profile in a few lines. */
      summary: z.array(z.string()),
      /** The page cache plus `cacheBytes`, which is the same for every engine. */
      memoryBytes: z.number(),
      /** By engine id. */
      pageCacheBytes: z.record(z.string(), z.number()),
      /** The profile's. Absent where the model charged no processor time, as in format 1. */
      modelError: z.number().optional(),
    })
    .nullable(),
});

/** A workload on one device, with one value for each swept parameter. */
const runWorkload = z.object({
  /** Unique in the run, such as `append` or `append on hdd`. */
  name: z.string(),
  /** Without the device and the parameters, which have columns of their own in the CSV file. */
  baseName: z.string(),
  device,
  /** The values of a sweep's parameters. Empty in a plain run. */
  parameters: z.record(z.string(), setting),
  /** Threads, each with an engine and a share of the partitions and of `cacheBytes`. */
  workers: z.number(),
  /** Trials planned for each engine. */
  repeat: z.number(),
  description: z.string(),
  /** Equal for two workloads only if they do the same work with the same options. */
  fingerprint: z.string(),
  /** The workload as understood, a line at a time, and what `--duration` or `--scale` changed. */
  summary: z.array(z.string()),
  scaled: z.array(z.string()),
  /** The measured phases, then `reopen`. */
  phases: z.array(runPhase),
  resolved: z.unknown(),
  /** Every option of each engine, by its id. */
  engineOptions: z.record(z.string(), z.record(z.string(), setting)),
  /** What each server cannot do, by its id. Both give the reasons. */
  servers: z
    .record(
      z.string(),
      z.object({
        limits: z.record(z.string(), z.string()),
        unsupportedPhases: z.record(z.string(), z.string()),
      }),
    )
    .optional(),
});

export const machineSchema = z.object({
  cpu: z.string(),
  cores: z.number(),
  memoryBytes: z.number(),
  kernel: z.string(),
  /** Of the data directory. */
  fileSystem: z.string(),
  node: z.string(),
  /** The device under the data directory, as the kernel describes it. Absent where it does not. */
  disk: z.string().optional(),
  /** Under a hypervisor, the host's own cache may answer for that disk. */
  isVirtual: z.boolean().optional(),
});

const sweepAxis = z.object({
  name: z.string(),
  /** `value` is what a workload has in `parameters`. */
  values: z.array(z.object({ label: z.string(), value: setting })),
});

/** The points of the grid are the run's workloads. */
const sweep = z.object({
  axes: z.array(sweepAxis),
  shardCount: z.number(),
  /** For each workload, the shard that runs it, from 1. */
  shardOfPoint: z.array(z.number()),
  /** Those whose trials this run holds. */
  shards: z
    .array(
      z.object({
        index: z.number(),
        machine: machineSchema,
        commit: z.string().nullable(),
        startedAt: z.string(),
        /** Its `--data-dir`, if it had one. */
        dataDir: z.string().nullish(),
      }),
    )
    .min(1),
});

const warning = z.object({
  /** Such as `noisy` or `few-samples`; `WarningKind` lists those that this release writes. */
  kind: z.string(),
  message: z.string(),
  advice: z.string(),
  /** Null, or no engines, where the warning is about all of them. */
  workload: z.string().nullable(),
  phase: z.string().nullable(),
  engines: z.array(z.string()),
});

const run = z.object({
  formatVersion: z.literal([1, FORMAT_VERSION]),
  loglabVersion: z.string(),
  startedAt: z.iso.datetime({ offset: true }),
  /**
   * `failed` reached its end too, but with a failed trial. `running` in a stored run means that its
   * process was killed.
   */
  status: z.enum(["running", "complete", "failed", "interrupted"]),
  /** Repeats the run. */
  command: z.string(),
  /** Of the git repository that the run began in, with `-dirty` if it had changes. */
  commit: z.string().nullable(),
  seed: z.number(),
  machine: machineSchema,
  engines: z.array(runEngine),
  workloads: z.array(runWorkload),
  sweep: sweep.nullable(),
  /** Only in a run of `loglab claims`. */
  claims: claimsSchema.optional(),
  /** Only in a run of `loglab cluster`. */
  cluster: clusterSchema.optional(),
  /** Only in a run of `loglab compare`. */
  comparison: comparisonSchema.optional(),
  /** In the order that they ran. */
  trials: z.array(trialSchema),
  warnings: z.array(warning),
});

const consistentRun = run.superRefine(({ workloads, engines, trials }, context) => {
  const known = {
    workload: new Set(workloads.map(({ name }) => name)),
    engine: new Set(engines.map(({ id }) => id)),
  };
  for (const [index, trial] of trials.entries()) {
    for (const key of ["workload", "engine"] as const) {
      if (known[key].has(trial[key])) continue;
      const message = `the run has no ${key} ${JSON.stringify(trial[key])}`;
      context.addIssue({ code: "custom", path: ["trials", index, key], message });
    }
  }
});

/** Gives a run of today's format. Format 1 had no status `failed`, and called such a run complete. */
export const runSchema = consistentRun.transform(
  (stored): z.infer<typeof run> => ({
    ...stored,
    formatVersion: FORMAT_VERSION,
    status: stored.status === "complete" ? statusAtEnd(stored.trials) : stored.status,
  }),
);

/** The status of a run that has tried every trial. */
export function statusAtEnd(trials: readonly Trial[]): "complete" | "failed" {
  return trials.some(({ status }) => status === "failed") ? "failed" : "complete";
}

/** Whether it has tried every trial, whatever came of them. */
export function hasReachedEnd({ status }: Pick<Run, "status">): boolean {
  return status === "complete" || status === "failed";
}

export type Run = z.infer<typeof run>;
export type RunEngine = z.infer<typeof runEngine>;
export type RunWorkload = z.infer<typeof runWorkload>;
export type RunPhase = z.infer<typeof runPhase>;
export type Machine = z.infer<typeof machineSchema>;
export type Trial = z.infer<typeof trialSchema>;
export type PhaseResult = z.infer<typeof phaseResult>;
export type PhaseMark = PhaseResult["marks"][number];
export type Measurement = z.infer<typeof measurement>;
export type Source = Measurement["source"];
export type Timeline = z.infer<typeof timeline>;
export type Warning = z.infer<typeof warning>;
export type RunDevice = z.infer<typeof device>;
export type IoSample = z.infer<typeof ioSample>;
export type Sweep = z.infer<typeof sweep>;
export type SweepAxis = z.infer<typeof sweepAxis>;
