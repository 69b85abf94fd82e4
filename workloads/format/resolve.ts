// From the keys that were written to a workload with every default filled in.

import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { InputError } from "../input-error.ts";
import { LIMITS } from "../limits.ts";
import { plural } from "../quantity-text.ts";
import type { Phase, Sizes, Timestamps, Workload } from "../workload.ts";
import { checkWorkload } from "./checks.ts";
import { Defaults, resolvePhase } from "./resolve-phase.ts";
import { blame, type Entry, errorAt, messageAt, type Origin, originOf } from "./entry.ts";
import { validate } from "./expand.ts";
import { readLimited } from "./file-kind.ts";
import { workloadSchema, type WorkloadSpec } from "./schema.ts";

/** The engines' own default, which this folder may not import. */
const DEFAULT_CACHE_BYTES = 32 * 2 ** 20;
/**
 * Of the memory budget, for what is stored about consumers. The same for offsets and for a queue, so
 * that the engine has the same cache under both.
 */
const STATE_SHARE = 1 / 4;

interface Resolved {
  workload: Workload;
  /** About top-level values of the file that no phase inherits. */
  unused: string[];
  /** About measured phases that a `--set` leaves as they were. */
  unreached: string[];
}

/** Turns an expanded tree into a workload that can run, or says why it cannot. */
export function resolveWorkload(root: Entry, file: { name: string; folder: string }): Resolved {
  const spec = validate(workloadSchema, root);
  const defaults = new Defaults(spec, root);
  const memory = resolveDelivery(spec);
  const phases = spec.phases.map((phase) => resolvePhase(phase, defaults, memory.delivery));
  const workload: Workload = {
    name: spec.name ?? file.name,
    description: spec.description ?? "",
    topics: spec.topics ?? 1,
    partitions: spec.partitions ?? 1,
    spread: spec.spread ?? "round-robin",
    workers: spec.workers ?? 1,
    ...resolveValues(spec, root, file.folder),
    keys: spec.keys ? { distribution: "uniform", count: 10_000, bytes: 16, ...spec.keys } : null,
    timestamps: resolveTimestamps(spec, phases),
    ...(spec.encoded && { encoded: true }),
    ...memory,
    ...(spec.pageCacheBytes !== undefined && { pageCacheBytes: spec.pageCacheBytes }),
    engineOptions: sortOptions(spec.engineOptions ?? {}),
    phases,
  };
  checkWorkload(workload, root);

  const unused = defaults.unused().map(({ origin, advice }) => {
    if (origin.kind === "flag") throw errorAt(origin, advice);
    return messageAt(origin, advice);
  });
  return { workload, unused, unreached: defaults.unreached() };
}

function resolveTimestamps({ timestamps = {} }: WorkloadSpec, phases: Phase[]): Timestamps {
  const rates = phases.map((phase) => phase.produce?.rate);
  const firstFixedRate = rates.find((rate) => typeof rate === "number");
  const disorder = timestamps.disorder ?? 0;
  return {
    recordsPerSecond: timestamps.recordsPerSecond ?? firstFixedRate ?? 100_000,
    disorder,
    maxDelayMs: disorder === 0 ? 0 : Math.ceil(timestamps.maxDelay ?? 1000),
  };
}

/** Runs are compared by their workloads, so the order in which options were written must not show. */
function sortOptions(options: Workload["engineOptions"]): Workload["engineOptions"] {
  const sorted = <Value>(record: Record<string, Value>): [string, Value][] =>
    Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(
    sorted(options).map(([engine, values]) => [engine, Object.fromEntries(sorted(values))]),
  );
}

type Values = Pick<Workload, "valueBytes" | "payload">;

/** The size and content of values. A payload file is looked for from `folder`. */
function resolveValues(spec: WorkloadSpec, root: Entry, folder: string): Values {
  const { file, randomRatio, poolSize } = spec.payload ?? {};
  if (file === undefined) {
    const { min = 100, max = 100, distribution = "uniform" } = spec.valueBytes ?? {};
    return {
      valueBytes: min === max ? fixedSize(min) : { distribution, min, max },
      payload: { kind: "random", randomRatio: randomRatio ?? 1, poolSize: poolSize ?? null },
    };
  }

  const origin = originOf(root, ["payload", "file"]);
  if (randomRatio !== undefined || poolSize !== undefined) {
    throw errorAt(origin, "values come from a file, or are random. Keep the keys of only one.");
  }
  // A path on the command line starts where the user stands.
  const path = resolve(origin.kind === "flag" ? "." : folder, file);
  const content = readPayload(path, origin);
  const { min = content.length, max = content.length } = spec.valueBytes ?? {};
  if (min !== content.length || max !== content.length) {
    throw errorAt(
      blame(root, [["valueBytes"], ["payload", "file"]]),
      `the size of values must be that of ${path}, which holds ${plural(content.length, "byte")}.`,
    );
  }
  const sha256 = createHash("sha256").update(content).digest("hex");
  return { valueBytes: fixedSize(content.length), payload: { kind: "file", path, sha256 } };
}

function fixedSize(bytes: number): Sizes {
  return { distribution: "uniform", min: bytes, max: bytes };
}

function readPayload(path: string, origin: Origin): Buffer {
  try {
    const content = readLimited(path, LIMITS.batchBytes);
    if (content.length === 0) throw new InputError(`${path} is empty.`);
    return content;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw errorAt(origin, `${error.message} Correct the path, or remove it to get random values.`);
  }
}

/** With positions in memory there is no `delivery` key at all, so fingerprints stay as they were. */
function resolveDelivery(spec: WorkloadSpec): Pick<Workload, "cacheBytes" | "delivery"> {
  const { kind = "memory", acknowledgeEvery = 100, failures = 0 } = spec.delivery ?? {};
  if (kind === "memory") return { cacheBytes: spec.cacheBytes ?? null };
  const budgetBytes = spec.cacheBytes ?? DEFAULT_CACHE_BYTES;
  const cacheBytes = Math.ceil(budgetBytes * STATE_SHARE);
  return {
    cacheBytes: budgetBytes - cacheBytes,
    delivery: { kind, acknowledgeEvery, failures, cacheBytes, checkpointBytes: budgetBytes },
  };
}
