// The engines, as `--engine` takes them, and the benchmarks that claims of several subjects share.

import { formatBytes } from "../../../../results/format.ts";
import { plural } from "../../../../workloads/quantity-text.ts";
import { type DeviceProfile, type Figures, msFor, PAGE_BYTES } from "../../../devices/profile.ts";
import { bareEngine } from "../../schedule.ts";
import type { Benchmark, CustomBenchmark, Setting, WorkloadBenchmark } from "../benchmark.ts";
import type { Evidence, Trials } from "../evidence.ts";
import { KEY_PHASES, type KeysTask } from "../probes/keys.ts";
import { probeBenchmark } from "../probes/probe.ts";
import { Quantity } from "../quantity.ts";

export const LOG = "segmented-log";
export const HASH = "hash-index";
export const BTREE = "btree";
export const LSM = "lsm";
export const UNINDEXED = `${LOG}:index=false`;
export const perBatch = (design: string) => `${design}:granularity=batch`;

/** Each joins in where it is installed, on the real disk. */
export const PEERS = ["lmdb", "sqlite", "rocksdb", "leveldb"];

export const MIB = 2 ** 20;
/** The engines' default. */
const CACHE_BYTES = 32 * MIB;

/**
 * The keys of a workload that give every engine the same memory. The logs have little use for a cache
 * of their own, and get the rest as page cache. `logs` are more options for both.
 */
export function memoryOf({ fixed }: Setting, pageCacheMiB = 32, logs = {}) {
  const own = { cacheBytes: fixed(4 * MIB), ...logs };
  return {
    cacheBytes: fixed(CACHE_BYTES),
    pageCacheBytes: fixed(pageCacheMiB * MIB),
    engineOptions: { [LOG]: own, [HASH]: own },
  };
}

/** A phase of lookups that lasts long enough to be timed. */
export function lookups(by: "offset" | "time", count: number, setting: Setting) {
  const lookup = { by, count: setting.fixed(count) };
  return {
    name: `${by}-lookup`,
    lookup,
    ...(!setting.isSimulated && { minDuration: `${setting.timedMs}ms` }),
  };
}

export function withFigures(changes: (profile: DeviceProfile) => Partial<Figures>) {
  return (profile: DeviceProfile): DeviceProfile => {
    const changed = Object.entries(changes(profile)).map(([name, value]) => [
      name,
      { value, basis: "assumed", note: "Changed for a control" },
    ]);
    return {
      ...profile,
      figures: { ...profile.figures, ...(Object.fromEntries(changed) as object) },
    };
  };
}

/** For a control: on the same simulated device, but with no seek and no wait for the platter. */
export function withoutSeeks<Kind extends Benchmark>(benchmark: Kind): Kind {
  const changeDevice = withFigures(({ figures }) => {
    const pageMs = msFor(PAGE_BYTES, figures.writeBytesPerSecond.value);
    const times = { readLatencyMs: pageMs, writeLatencyMs: pageMs, journalCommitMs: pageMs };
    return { ...times, ...(figures.turnMs && { turnMs: pageMs, shortestSeekMs: 0 }) };
  });
  return {
    ...benchmark,
    name: `${benchmark.name}, without seeks`,
    wants: "simulation",
    changeDevice,
  };
}

export function bytesPerLookup(
  trials: Trials,
  by: "offset" | "time",
  phase = `${by}-lookup`,
): Quantity {
  return trials
    .total(phase, "bytes_read")
    .over(trials.get(phase, `${by}-lookup`, "operations"), "bytes");
}

export const APPENDED_VALUE_BYTES = 200;

/** Eight times the engines' cache, in batches of 100. */
export function appends(name: string, more = {}): WorkloadBenchmark {
  return {
    name,
    workload: (setting) => ({
      ...memoryOf(setting),
      valueBytes: APPENDED_VALUE_BYTES,
      phases: [{ name: "append", produce: setting.stored(1_250_000) }],
      ...more,
    }),
  };
}

export const APPENDS = appends("appends");

/** The same bytes in small batches, over some partitions that exist already. */
export function spreadOver(partitions: number): WorkloadBenchmark {
  return {
    name: `appends to ${plural(partitions, "partition")}`,
    wants: "counts",
    workload: (setting) => ({
      ...memoryOf(setting, 64),
      partitions,
      valueBytes: 500,
      batch: 10,
      phases: [
        { name: "create", measured: false, produce: partitions * 10 },
        { name: "append", produce: setting.stored(500_000) },
      ],
    }),
  };
}

const GROWING_VALUE_BYTES = 500;
/** About a page, so that few lookups of a cold store meet one that an earlier has fetched. */
const GROWING_BATCH = 8;
const SINGLE_APPENDS = 100_000;

/** In records: 50, 200 and 800 MB. */
export function growingSizes({ stored }: Setting): number[] {
  return [100_000, 400_000, 1_600_000].map(stored);
}

export const sizeText = (records: number) => formatBytes(records * GROWING_VALUE_BYTES);

/** One store, looked at cold at each of its sizes. `isFull` adds warm lookups and appends. */
function growing(isFull: boolean): WorkloadBenchmark {
  return {
    name: `a growing store${isFull ? ", with appends" : ""}`,
    trials: isFull ? 6 : 4,
    workload(setting) {
      const singles = isFull ? setting.fixed(SINGLE_APPENDS) : 0;
      // In step with the stores, so that the same share of them meets a page that is cached by then.
      const read = lookups("offset", 1500 * setting.scale, setting);
      const phases = growingSizes(setting).flatMap((size, step, sizes) => {
        const missing = step === 0 ? size : Math.max(1, size - sizes[step - 1]! - singles);
        return [
          {
            name: `fill ${step}`,
            measured: false,
            produce: { records: missing, batch: GROWING_BATCH },
          },
          { ...read, name: `cold ${step}`, cache: "cold" },
          ...(isFull ? [{ ...read, name: `warm ${step}` }] : []),
          ...(isFull ? [{ name: `append ${step}`, produce: { records: singles, batch: 1 } }] : []),
        ];
      });
      return { ...memoryOf(setting, 256), valueBytes: GROWING_VALUE_BYTES, phases };
    },
  };
}

export function growingStore(found: Evidence, engine: string): Trials {
  return found.of(growing(engine === LOG), engine);
}

/** The median, which the few lookups that load an index or meet a cached page do not move. */
export function lookupTime(
  found: Evidence,
  engine: string,
  cache: "cold" | "warm",
  step: number,
): Quantity {
  return growingStore(found, engine).get(`${cache} ${step}`, "offset-lookup", "latency_p50");
}

export function lookupSlope(
  found: Evidence,
  engine: string,
  cache: "cold" | "warm" = "cold",
): Quantity {
  return Quantity.slope(growingSizes(found), (_, step) => lookupTime(found, engine, cache, step));
}

/** Small, since a lookup without an index reads half of it. What is counted does not depend on a cache. */
export function searchedSizes({ whole }: Setting): number[] {
  return [8000, 32_000, 128_000].map(whole);
}

const SEARCHED: WorkloadBenchmark = {
  name: "searches of a growing store",
  wants: "counts",
  workload: (setting) => ({
    // Enough to keep each in one segment, since a list of segments is an index too.
    partitions: Math.ceil(setting.scale / 10),
    valueBytes: GROWING_VALUE_BYTES,
    batch: GROWING_BATCH,
    phases: searchedSizes(setting).flatMap((size, step, sizes) => [
      { name: `fill ${step}`, measured: false, produce: size - (sizes[step - 1] ?? 0) },
      // An index is checked whole when it is first used, which is no part of a lookup.
      {
        name: `settle ${step}`,
        measured: false,
        lookup: ["offset", "time"].map((by) => ({ by, count: 2 })),
      },
      ...["offset", "time"].map((by) => ({ name: `${by} ${step}`, lookup: { by, count: 40 } })),
    ]),
  }),
};

export function searchedBytes(
  found: Evidence,
  engine: string,
  by: "offset" | "time",
  step: number,
): Quantity {
  return bytesPerLookup(found.of(SEARCHED, engine), by, `${by} ${step}`);
}

export function searchSlope(found: Evidence, engine: string, by: "offset" | "time"): Quantity {
  return Quantity.slope(searchedSizes(found), (_, step) => searchedBytes(found, engine, by, step));
}

/** The trees as stores of any keys, with five times their cache. */
export function keyed(order: KeysTask["order"]): CustomBenchmark {
  const describe = (setting: Setting) => {
    const { cacheBytes, pageCacheBytes } = memoryOf(setting);
    const task: KeysTask = {
      ...{ probe: "keys", order, entries: setting.stored(320_000), valueBytes: 500 },
      ...{ cacheBytes, pageCacheBytes, lookups: 2000, durationMs: setting.timedMs },
    };
    const summary = [
      `${plural(task.entries, "value")} of ${task.valueBytes} bytes under ${order} keys, in batches of 100, ` +
        `with a cache of ${formatBytes(cacheBytes)}; then single ones are read`,
    ];
    return { task, summary, phases: [...KEY_PHASES] };
  };
  const trees = [BTREE, LSM].map((id) => ({
    ...bareEngine(id),
    usesDisk: true,
    isBaseline: false,
  }));
  return probeBenchmark({ name: `${order} keys`, describe }, trees);
}
