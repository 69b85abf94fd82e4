// The speed that we hold our engines to, written as claims. Every target is a ratio, since speeds
// themselves drift.

import type { WorkloadBenchmark } from "../../harness/experiments/claims/benchmark.ts";
import { BTREE, HASH, LOG, LSM, PEERS } from "../../harness/experiments/claims/catalog/shared.ts";
import { atLeast, atMost, type Claim, type Note } from "../../harness/experiments/claims/claim.ts";
import type { Evidence, Trials } from "../../harness/experiments/claims/evidence.ts";
import { Quantity } from "../../harness/experiments/claims/quantity.ts";
import type { Threshold } from "../../results/claims.ts";

const MAPPED_LOG = `${LOG}:mmap=true:verifyChecksums=false`;
const [TREES, LSM_TREES] = [PEERS.slice(0, 2), PEERS.slice(2)];
const BATCH_PEERS = PEERS.map((peer) => `${peer}:granularity=batch`);
/** Safe LMDB syncs every append. This one shows what its tree can do, and decides no target. */
const UNSAFE_LMDB = "lmdb:noSync=true:writeMap=true";
const UNSAFE_BATCH_LMDB = `${UNSAFE_LMDB}:granularity=batch`;

const CORES_FOR_TWO_WORKERS = 4;
/** In place of a threshold, for a figure that decides nothing. */
const REPORTED = null;

const figureOf = (name: string, read: (trials: Trials) => Quantity) => ({ name, read });

const FIGURES = {
  append: figureOf("Appends", (trials) => trials.rate("append")),
  singleAppend: figureOf("Single appends", (trials) => trials.rate("append")),
  durable: figureOf("Durable appends", (trials) => trials.durableRate()),
  scan: figureOf("Scans", (trials) => trials.rate("scan")),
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

/** One side of a ratio. Of several engines, the best is taken. */
type Side = [benchmark: WorkloadBenchmark, figure: Figure, ...engines: string[]];

function benchmarks(records: number) {
  const benchmark = (name: string, phases: object[], more = {}): WorkloadBenchmark => ({
    name,
    workload: () => ({ partitions: 1, valueBytes: 100, batch: 100, ...more, phases }),
  });
  const fill = { name: "append", produce: { records } };
  const scan = { name: "scan", cache: "warm", consume: { from: "start" } };
  const [byOffset, byTime] = ["offset", "time"].map((by) => ({
    name: `${by}-lookup`,
    cache: "warm",
    lookup: { by, count: Math.ceil(records / 10) },
  }));
  return {
    main: benchmark("main", [fill, byOffset!, scan]),
    lookups: benchmark("lookups", [fill, byOffset!, byTime!]),
    limits: benchmark("limits", [fill]),
    // The slowest peers would take a minute each. Stopping early leaves them a smaller store, which can only help them.
    single: {
      ...benchmark("single", [{ ...fill, duration: "6s" }], { batch: 1 }),
      mayStopEarly: true,
    },
    oneWorker: benchmark("one-worker", [fill], { partitions: 2 }),
    twoWorkers: benchmark("two-workers", [fill], { partitions: 2, workers: 2 }),
    small: benchmark("small", [fill, scan]),
    large: benchmark("large", [{ ...fill, produce: { records: records * 10 } }, scan]),
  };
}

export function targets(records: number, cores: number): Claim[] {
  const { main, lookups, limits, single, oneWorker, twoWorkers, small, large } =
    benchmarks(records);
  return [
    versus("log-append", [main, "append", LOG], PEERS, atLeast(3.5)),
    versus("log-append-batch-peers", [limits, "append", LOG], BATCH_PEERS, atLeast(1.3)),
    versus("log-append-unsafe", [main, "append", LOG], [UNSAFE_LMDB], REPORTED),
    versus("log-append-unsafe-batch", [limits, "append", LOG], [UNSAFE_BATCH_LMDB], REPORTED),
    versus("log-append-raw", [limits, "append", LOG], ["raw-file"], atLeast(0.35)),
    versus("log-single", [single, "singleAppend", LOG], PEERS, atLeast(2.5)),
    versus("log-single-unsafe", [single, "singleAppend", LOG], [UNSAFE_LMDB], REPORTED),
    versus("log-single-raw", [single, "singleAppend", LOG], ["raw-file"], atLeast(0.65)),
    versus("log-scan", [main, "scan", LOG], PEERS, atLeast(8)),
    versus("log-lookup", [main, "offsetLookup", LOG], ["lmdb"], atLeast(0.25)),
    versus("log-lookup-mapped", [main, "offsetLookup", MAPPED_LOG], ["lmdb"], atLeast(0.8)),
    target(
      "log-time-lookup",
      atLeast(0.7),
      [lookups, "timeLookup", LOG],
      [lookups, "offsetLookup", LOG],
      "its offset lookups",
    ),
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
    ...{ id, kind: "target", title, statement: title, experiment: "", reason: "" },
    examine(found) {
      const result = ratio(found, title, above, below);
      // The rival that is best with a final sync need not be the one that is best without.
      const notes =
        below && (figure === "append" || figure === "singleAppend")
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
