// The speed that we hold our engines to, written as claims. Every target is a ratio, since speeds
// themselves drift.

import { mean } from "simple-statistics";
import type { WorkloadBenchmark } from "../../harness/experiments/claims/benchmark.ts";
import { BTREE, HASH, LOG, LSM, PEERS } from "../../harness/experiments/claims/catalog/shared.ts";
import { atLeast, atMost, type Claim, type Note } from "../../harness/experiments/claims/claim.ts";
import type { Evidence, Trials } from "../../harness/experiments/claims/evidence.ts";
import { Quantity } from "../../harness/experiments/claims/quantity.ts";
import type { Threshold } from "../../results/claims.ts";

const MAPPED_LOG = `${LOG}:mmap=true:verifyChecksums=false`;
const [TREES, LSM_TREES] = [PEERS.slice(0, 2), PEERS.slice(2)];
const KAFKA = "kafka-log";
const BATCH_LMDB = "lmdb:granularity=batch";
/** Safe LMDB syncs every append. This one shows what its tree can do, and so is the harder to beat. */
const UNSAFE_LMDB = "lmdb:noSync=true:writeMap=true";
const UNSAFE_BATCH_LMDB = `${UNSAFE_LMDB}:granularity=batch`;

const CORES_FOR_TWO_WORKERS = 4;
/** In place of a threshold, for a figure that decides nothing. */
const REPORTED = null;

/**
 * Kafka's second of appends takes three by the wall clock, because of the pipe. By then a hypervisor has
 * taken back the memory that the harness touched before the phase, which slows only Kafka. So against
 * Kafka, that second comes in quarters.
 */
const QUARTERS = [1, 2, 3, 4].map((number) => `append-${number}`);

const overQuarters = (rate: (phase: string) => Quantity) =>
  Quantity.from(QUARTERS.map(rate), "records/s", (...rates) => mean(rates));

const figureOf = (name: string, read: (trials: Trials) => Quantity) => ({ name, read });

const FIGURES = {
  append: figureOf("Appends", (trials) => trials.rate("append")),
  encodedAppend: figureOf("Encoded appends", (trials) => trials.rate("append")),
  singleAppend: figureOf("Single appends", (trials) => trials.rate("append")),
  durable: figureOf("Durable appends", (trials) => trials.durableRate()),
  quarteredAppend: figureOf("Appends", (trials) =>
    overQuarters((phase) => trials.rate("append", phase)),
  ),
  quarteredEncodedAppend: figureOf("Encoded appends", (trials) =>
    overQuarters((phase) => trials.rate("append", phase)),
  ),
  scan: figureOf("Scans", (trials) => trials.rate("scan")),
  cursorScan: figureOf("Scans with a cursor", (trials) => trials.rate("scan")),
  offsetLookup: figureOf("Offset lookups", (trials) => trials.rate("offset-lookup")),
  timeLookup: figureOf("Time lookups", (trials) => trials.rate("time-lookup")),
  leafFill: figureOf("Leaf fill", (trials) => trials.detail("append", "leafFill", "share")),
  writeAmplification: figureOf("Write amplification", (trials) =>
    trials.total("append", "write_amplification"),
  ),
  peakMemory: figureOf("Peak memory", (trials) =>
    trials
      .total("append", "peak_memory")
      .combine(trials.total("scan", "peak_memory"), "bytes", Math.max),
  ),
};

type Figure = keyof typeof FIGURES;

const APPENDS: Figure[] = ["append", "encodedAppend", "singleAppend"];

/** One side of a ratio. Of several engines, the best is taken. */
type Side = [benchmark: WorkloadBenchmark, figure: Figure, ...engines: string[]];

function benchmark(name: string, phases: object[], more = {}): WorkloadBenchmark {
  return {
    name,
    trials: 4,
    workload: () => ({ partitions: 1, valueBytes: 100, batch: 100, ...more, phases }),
  };
}

/**
 * For the log against its limit and against Kafka. Each phase lasts a second, whatever the engine's speed.
 *
 * A second of appends may dirty a gigabyte, and write-back would then time the disk. Three things keep it
 * out. A trial appends for one second in all, and the harness syncs after each phase. The segment is so large that
 * neither log rolls, which would sync. And the kernel begins only above a threshold, of about a tenth of
 * the memory: main.ts warns if a phase reached that.
 */
function timedBenchmarks(records: number) {
  const timed = (name: string, phases: object[], more = {}) => {
    const engineOptions = { [LOG]: { segmentBytes: "2047MiB" } };
    // The second always ends before the rewinds do.
    return { ...benchmark(name, phases, { engineOptions, ...more }), mayStopEarly: true };
  };
  const duration = "1s";
  const fill = { name: "fill", measured: false, produce: { records } };
  const append = { name: "append", duration, produce: true };
  const quarters = QUARTERS.map((name) => ({ ...append, name, duration: "250ms" }));
  // One pass is too short, and several groups would each find in the processor's cache what the last read.
  const scan = { name: "scan", duration, cache: "warm", consume: { rewind: 1_000_000 } };
  const lookups = ["offset", "time"].map((by) => ({
    name: `${by}-lookup`,
    duration,
    cache: "warm",
    lookup: { by },
  }));
  // Appends come last, so that all engines read a store of the same size.
  return {
    batches: timed("batches", [fill, scan, ...quarters], { encoded: true }),
    objects: timed("records", [fill, ...lookups, scan, ...quarters]),
    encodedAppends: timed("encoded-appends", [append], { encoded: true }),
    single: timed("single", [append], { batch: 1 }),
  };
}

/** For the designs against the real databases, and against themselves. All do the same work. */
function countedBenchmarks(records: number) {
  const fill = (count: number) => ({ name: "append", produce: { records: Math.ceil(count) } });
  const scan = { name: "scan", cache: "warm", consume: { from: "start" } };
  const lookup = {
    name: "offset-lookup",
    cache: "warm",
    lookup: { by: "offset", count: Math.ceil(records / 10) },
  };
  const coarse = (name: string, phases: object[]) => ({
    ...benchmark(name, phases),
    trials: 3,
  });
  return {
    main: coarse("main", [fill(records), lookup, scan]),
    oneWorker: benchmark("one-worker", [fill(records)], { partitions: 2 }),
    twoWorkers: benchmark("two-workers", [fill(records)], { partitions: 2, workers: 2 }),
    // By default, the small store is just large enough to fill an engine's cache.
    small: coarse("small", [fill(records * 0.4), scan]),
    large: coarse("large", [fill(records * 4), scan]),
  };
}

/** Whether it can be tested only where `kafka-log` is set up. */
export function needsKafka({ id }: Claim): boolean {
  return id.endsWith("-kafka");
}

export function targets(records: number, cores: number): Claim[] {
  const { batches, objects, encodedAppends, single } = timedBenchmarks(records);
  const { main, oneWorker, twoWorkers, small, large } = countedBenchmarks(records);
  return [
    versus("log-encoded-raw", [encodedAppends, "encodedAppend", LOG], ["raw-file"], atLeast(0.7)),
    versus("log-encoded-kafka", [batches, "quarteredEncodedAppend", LOG], [KAFKA], atLeast(1.3)),
    versus(
      "log-encoded-lmdb",
      [encodedAppends, "encodedAppend", LOG],
      [UNSAFE_BATCH_LMDB],
      atLeast(1.3),
    ),
    versus("log-encoded-safe-lmdb", [encodedAppends, "encodedAppend", LOG], [BATCH_LMDB], REPORTED),
    versus("log-append-kafka", [objects, "quarteredAppend", LOG], [KAFKA], atLeast(2)),
    versus("log-single-raw", [single, "singleAppend", LOG], ["raw-file"], atLeast(0.85)),
    versus("log-scan-kafka", [batches, "cursorScan", LOG], [KAFKA], atLeast(1.2)),
    versus("log-read-kafka", [objects, "scan", LOG], [KAFKA], REPORTED),
    versus("log-offset-lookup-kafka", [objects, "offsetLookup", LOG], [KAFKA], atLeast(3)),
    versus("log-time-lookup-kafka", [objects, "timeLookup", LOG], [KAFKA], atLeast(3)),

    versus("log-append", [main, "append", LOG], PEERS, atLeast(3.5)),
    versus("log-single", [single, "singleAppend", LOG], PEERS, atLeast(2.5)),
    versus("log-scan", [main, "scan", LOG], PEERS, REPORTED),
    versus("log-lookup", [main, "offsetLookup", LOG], ["lmdb"], atLeast(0.25)),
    versus("log-lookup-mapped", [main, "offsetLookup", MAPPED_LOG], ["lmdb"], atLeast(0.8)),
    versus("hash-index-append", [main, "append", HASH], [LOG], atLeast(0.5)),
    versus("btree-append", [main, "append", BTREE], TREES, atLeast(1)),
    versus("btree-append-unsafe", [main, "append", BTREE], [UNSAFE_LMDB], REPORTED),
    versus("btree-scan", [main, "scan", BTREE], TREES, atLeast(1)),
    versus("btree-lookup", [main, "offsetLookup", BTREE], TREES, atLeast(0.4)),
    target("btree-leaf-fill", atLeast(0.9), [main, "leafFill", BTREE]),
    versus("lsm-append", [main, "append", LSM], LSM_TREES, atLeast(1.5)),
    versus("lsm-scan", [main, "scan", LSM], LSM_TREES, atLeast(1.5)),
    versus("lsm-lookup", [main, "offsetLookup", LSM], LSM_TREES, atLeast(0.7)),
    versus("lsm-amplification", [main, "writeAmplification", LSM], LSM_TREES, atMost(1.5)),
    target(
      "log-workers",
      cores >= CORES_FOR_TWO_WORKERS ? atLeast(1.6) : REPORTED,
      [twoWorkers, "append", LOG],
      [oneWorker, "append", LOG],
      "the same with one worker in place of two",
    ),
    ...[LOG, HASH, BTREE, LSM].flatMap((engine) => [
      // Time is the inverse of throughput, so there the small store stands above.
      ...(["append", "scan"] as const).map((figure) =>
        target(
          `${engine}-${figure}-growth`,
          atMost(1.3),
          [small, figure, engine],
          [large, figure, engine],
          "the same with 10× the records",
        ),
      ),
      target(
        `${engine}-memory-growth`,
        engine === HASH ? REPORTED : atMost(1.5),
        [large, "peakMemory", engine],
        [small, "peakMemory", engine],
        "the same with a tenth of the records",
      ),
    ]),
  ];
}

/** One of our figures over the same figure of the best rival. */
function versus(id: string, ours: Side, rivals: string[], threshold: Threshold | null): Claim {
  return target(id, threshold, ours, [ours[0], ours[1], ...rivals]);
}

/** Without `below`, the figure is a share already. By default, `below` is named after its best engine. */
function target(
  id: string,
  threshold: Threshold | null,
  above: Side,
  below?: Side,
  belowName?: string,
): Claim {
  const [, figure, engine] = above;
  const title = `${FIGURES[figure].name} of ${engine}`;
  const ratio = (found: Evidence, what: string, ours: Side, theirs?: Side): Note => {
    const { value } = best(found, ours);
    if (theirs === undefined) return { measure: what, value };
    const rival = best(found, theirs);
    return { measure: `${what}, over ${belowName ?? rival.name}`, value: value.over(rival.value) };
  };
  const durable = ([benchmark, , ...engines]: Side): Side => [benchmark, "durable", ...engines];
  return {
    ...{ id, kind: "target", title, experiment: "" },
    examine(found) {
      const result = ratio(found, title, above, below);
      // The rival that is best with a final sync need not be the one that is best without.
      const notes =
        below && APPENDS.includes(figure)
          ? [ratio(found, "With a final sync", durable(above), durable(below))]
          : [];
      return threshold === REPORTED
        ? { parts: [], notes: [result, ...notes], charts: [] }
        : { parts: [{ ...result, statement: title, threshold }], notes, charts: [] };
    },
  };
}

/** The highest rate, or the lowest cost. Its name tells of engines without data, which might have been better. */
function best(
  found: Evidence,
  [benchmark, figure, ...engines]: Side,
): { name: string; value: Quantity } {
  const all = engines.map((engine) => ({
    engine,
    value: FIGURES[figure].read(found.of(benchmark, engine)),
  }));
  const { unit } = all[0]!.value;
  const direction = unit.endsWith("/s") ? -1 : 1;
  const [winner] = all
    .filter(({ value }) => value.amount !== null)
    .sort((left, right) => direction * (left.value.amount!.value - right.value.amount!.value));
  if (winner === undefined) {
    // It rests on every engine, so that every one is planned.
    const value = Quantity.from(
      all.map((each) => each.value),
      unit,
      Math.max,
    );
    return { name: engines.join(" or "), value };
  }
  const absent = all.filter(({ value }) => value.amount === null).map(({ engine }) => engine);
  const rank = engines.length > 1 ? ", the best peer" : "";
  const lack = absent.length > 0 ? ` without ${absent.join(", ")}` : "";
  return { name: winner.engine + rank + lack, value: winner.value };
}
