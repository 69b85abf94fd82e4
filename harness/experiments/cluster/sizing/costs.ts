// What one record costs each design, as a phase of a run found it; and a short run to find that out.

import { ENGINES } from "../../../../engines/registry.ts";
import { engineLabel } from "../../../../results/format.ts";
import type { Metric } from "../../../../results/metrics.ts";
import { type PhaseSummary, summarize, valueIn } from "../../../../results/phase-summary.ts";
import type { Run, RunEngine, Source } from "../../../../results/run.ts";
import { defineWorkload, type LoadedWorkload } from "../../../../workloads/load.ts";
import { parseEngineChoices } from "../../../trial/engine-choice.ts";
import { REAL } from "../../devices.ts";
import { conduct, emptyRun, type Finished, type Watch } from "../../experiment.ts";
import { checkPlaces } from "../../folders.ts";
import { planCells, type RunOptions } from "../../plan.ts";
import { scheduleTrials } from "../../schedule.ts";

/** Its index must be in memory, whatever the cache. The others page theirs in as they need it. */
const RESIDENT_INDEX_DESIGN = "hash-index";
/** Many times the cache, so that a write-ahead log is a small part of what is on disk. */
const DATA_BYTES = 64e6;
const MOST_RECORDS = 640_000;
const LARGEST_BATCH_BYTES = 2 ** 20;
const TIMEOUT_MS = 120_000;

/** Of one record on one replica. Null where the run cannot tell. */
export interface RecordCosts {
  engine: string;
  /** Key and value. */
  messageBytes: number;
  diskBytes: number;
  writtenBytes: number;
  indexBytes: number | null;
  /** The memory that grows with every record kept. */
  residentBytes: number;
  /** Of one thread, flat out, with its final sync. */
  appendsPerSecond: number | null;
  rateSource: Source | null;
}

/** Null if the engine appended nothing in this phase, or kept nothing. */
export function costsIn(summary: PhaseSummary, engine: RunEngine): RecordCosts | null {
  const result = summary.typicalResult(engine.id);
  if (result === null || engine.isBaseline) return null;
  const read = (metric: Metric) => valueIn(result, null, metric) ?? Number.NaN;
  const rate = valueIn(result, "append", "throughput") ?? Number.NaN;
  const appended = (rate * result.elapsedMs) / 1000;
  const writtenBytes = read("bytes_written") / appended;
  // The stored figures have seven digits, and a size of 100 should not come out as 99.99999.
  const messageBytes = Number((writtenBytes / read("write_amplification")).toPrecision(5));
  const kept = read("live_bytes") / messageBytes;
  const diskBytes = read("disk_bytes") / kept;
  const indexBytes = read("index_bytes") / kept;
  if (!Number.isFinite(diskBytes) || diskBytes === 0) return null;
  const isFlatOut = summary.phase.load === "flat-out";
  const capacity = isFlatOut ? summary.estimate(engine.id, "append", "throughput_durable") : null;
  const threads = summary.workload.workers;
  return {
    engine: engineLabel(engine),
    messageBytes,
    diskBytes,
    writtenBytes,
    indexBytes: Number.isFinite(indexBytes) ? indexBytes : null,
    residentBytes: engine.design === RESIDENT_INDEX_DESIGN ? indexBytes : 0,
    appendsPerSecond: capacity && capacity.value / threads,
    rateSource: capacity && summary.source(engine.id, "append", "throughput_durable"),
  };
}

/** The run's appending phase that tells most: flat out if any is, and then with the most data. */
export function bestCosts(run: Run): { summary: PhaseSummary; costs: RecordCosts[] } | null {
  const candidates = summarize(run).flatMap((summary) => {
    const costs = run.engines.flatMap((engine) => costsIn(summary, engine) ?? []);
    const sizes = summary.engines.map((id) => summary.estimate(id, null, "live_bytes")?.value ?? 0);
    const isFlatOut = Number(summary.phase.load === "flat-out");
    return costs.length > 0 ? [{ summary, costs, isFlatOut, size: Math.max(...sizes) }] : [];
  });
  candidates.sort((left, right) => right.isFlatOut - left.isFlatOut || right.size - left.size);
  return candidates[0] ?? null;
}

function costsWorkload(valueBytes: number): LoadedWorkload {
  return defineWorkload("record-costs", {
    description: "Appends to eight partitions, for the costs of one record",
    partitions: 8,
    valueBytes,
    cacheBytes: "4MiB",
    records: Math.min(MOST_RECORDS, Math.ceil(DATA_BYTES / valueBytes)),
    batch: Math.min(100, Math.floor(LARGEST_BATCH_BYTES / valueBytes)),
    phases: [{ name: "append", produce: true }],
  });
}

/** One trial of each design on the real disk, kept as a run that `loglab report` can draw. */
export async function runForCosts(
  valueBytes: number,
  { out, command }: Pick<RunOptions, "out" | "command">,
  watch: Watch,
): Promise<Finished> {
  const places = checkPlaces(out, null);
  const loaded = costsWorkload(valueBytes);
  const cell = {
    name: loaded.workload.name,
    loaded,
    engines: parseEngineChoices(ENGINES.map(({ name }) => name)),
    device: { name: REAL, profile: null },
    pageCacheBytes: null,
    parameters: {},
  };
  const room = { dataDir: places.existingDataDir, freeBytes: places.freeBytes };
  const plan = await planCells([cell], { repeat: 1, timeoutMs: TIMEOUT_MS, ...room });
  const run = emptyRun(plan, { command, seed: 1 }, places);
  return conduct({ run, places, slots: scheduleTrials(plan), timeoutMs: TIMEOUT_MS }, watch);
}
