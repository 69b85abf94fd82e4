// A run with its trials combined: phase by phase, or as one list of readings.

import { grouped } from "./grouped.ts";
import { LatencyHistogram } from "./histogram.ts";
import { type Metric, type Operation, OPERATIONS, PERCENTILES, type Quantity } from "./metrics.ts";
import {
  hasReachedEnd,
  type PhaseMark,
  type PhaseResult,
  type Run,
  type RunEngine,
  type RunPhase,
  type RunWorkload,
  type Source,
} from "./run.ts";
import { type ByTrial, type Estimate, estimate, pairedRatios } from "./statistics.ts";

const TOLERATED_STORE_RATIO = 1.25;

/**
 * What a workload of `loglab micro` or `loglab startup` has in `resolved`. Such a workload is one
 * operation, and each of its phases is a size at which that was timed.
 */
export interface Suite {
  suite: "micro" | "startup";
  /** What `sizes` count, such as "records". */
  sizeName: string;
  /** One for each phase, ascending. */
  sizes: readonly number[];
  /** Whether its engines do the same job, so that the quickest may be named. */
  areRivals: boolean;
}

/** Null for any other workload. */
export function suiteOf({ resolved, phases }: RunWorkload): Suite | null {
  const { suite, sizes } = (resolved ?? {}) as Partial<Suite>;
  const isSuite = suite === "micro" || suite === "startup";
  return isSuite && Array.isArray(sizes) && sizes.length === phases.length
    ? (resolved as Suite)
    : null;
}

/** The command that made a run, if it is one of those two. */
export function suiteNameOf({ workloads }: Pick<Run, "workloads">): Suite["suite"] | null {
  return (workloads[0] && suiteOf(workloads[0])?.suite) ?? null;
}

/** Every phase of every workload, in order. */
export function summarize(run: Run): PhaseSummary[] {
  const trialsOf = grouped(run.trials, ({ workload }) => workload);
  return run.workloads.flatMap((workload) => {
    const own = { engines: run.engines, trials: trialsOf.get(workload.name) ?? [] };
    return workload.phases.map((phase) => new PhaseSummary(own, workload, phase));
  });
}

/** One number over all trials. */
export interface Combined extends Estimate {
  source: Source;
}

/** One phase over all the trials that succeeded. Whatever has no data is null. */
export class PhaseSummary {
  readonly workload: RunWorkload;
  readonly phase: RunPhase;
  /** The ids of the engines that have data, in the run's order. */
  readonly engines: string[];
  readonly operations: Operation[];
  /** By engine, then by trial number. */
  readonly #results = new Map<string, Map<number, PhaseResult>>();
  readonly #designs: string[];
  readonly #merged = new Map<string, LatencyHistogram>();

  /** `run` has the trials of this workload alone. */
  constructor(run: Pick<Run, "engines" | "trials">, workload: RunWorkload, phase: RunPhase) {
    this.workload = workload;
    this.phase = phase;
    for (const trial of run.trials) {
      const result = trial.phases.find((candidate) => candidate.name === phase.name);
      if (result === undefined) continue;
      const byNumber = this.#results.get(trial.engine) ?? new Map<number, PhaseResult>();
      this.#results.set(trial.engine, byNumber.set(trial.number, result));
    }
    this.engines = run.engines.map((engine) => engine.id).filter((id) => this.#results.has(id));
    this.#designs = run.engines.filter(({ isBaseline }) => !isBaseline).map(({ id }) => id);
    // A suite keeps no latencies.
    const isSuite = suiteOf(workload) !== null;
    const seen = this.engines
      .flatMap((engine) => this.results(engine))
      .flatMap((result) =>
        (isSuite ? result.measurements : result.latencies).map(({ operation }) => operation),
      );
    this.operations = OPERATIONS.filter((operation) => seen.includes(operation));
  }

  get isSimulated(): boolean {
    return this.workload.device.simulation !== null;
  }

  /** Why a server left this phase out, or else null. */
  whyUnsupported(engine: string): string | null {
    const reasons = this.workload.servers?.[engine]?.unsupportedPhases ?? {};
    return Object.hasOwn(reasons, this.phase.name) ? reasons[this.phase.name]! : null;
  }

  results(engine: string): PhaseResult[] {
    return [...(this.#results.get(engine)?.values() ?? [])];
  }

  byTrial(engine: string, operation: Operation | null, metric: Metric): ByTrial {
    const values = new Map<number, number>();
    for (const [number, result] of this.#results.get(engine) ?? []) {
      const value = valueIn(result, operation, metric);
      if (value !== null) values.set(number, value);
    }
    return values;
  }

  /** A percentile comes from the merged histograms, so it has no interval, and needs enough samples. */
  read(engine: string, operation: Operation | null, metric: Metric): Combined | null {
    const source = this.source(engine, operation, metric);
    const percentile = PERCENTILES[metric];
    if (percentile === undefined || operation === null) {
      const found = this.estimate(engine, operation, metric);
      return found === null || source === null ? null : { ...found, source };
    }
    const { kind, percent } = percentile;
    const histogram = this.latency(engine, operation, kind);
    if (histogram === null || !histogram.resolves(percent === 100 ? 0 : percent)) return null;
    return {
      value:
        percent === 100 ? histogram.maxMicroseconds : histogram.percentileMicroseconds(percent),
      interval: null,
      trials: this.results(engine).length,
      source: source ?? "measured",
    };
  }

  /** The mean of the trials' values, which is wrong for a percentile: `read` merges those. */
  estimate(engine: string, operation: Operation | null, metric: Metric): Estimate | null {
    return estimate([...this.byTrial(engine, operation, metric).values()]);
  }

  /** `engine` over `other`, from the trials that they ran side by side. */
  ratio(
    engine: string,
    other: string,
    operation: Operation | null,
    metric: Metric,
  ): Estimate | null {
    const ratios = pairedRatios(
      this.byTrial(engine, operation, metric),
      this.byTrial(other, operation, metric),
    );
    const ratio = estimate([...ratios.values()]);
    if (ratio === null || !this.isSimulated) return ratio;
    // A simulation gives the same numbers every time, so one trial leaves no doubt about them.
    return { ...ratio, interval: ratio.interval ?? { low: ratio.value, high: ratio.value } };
  }

  source(engine: string, operation: Operation | null, metric: Metric): Source | null {
    const sources = this.results(engine).flatMap(
      (result) => find(result, operation, metric)?.source ?? [],
    );
    return sources.find((source) => source !== "counted") ?? sources[0] ?? null;
  }

  latency(
    engine: string,
    operation: Operation,
    kind: "latency" | "service" = "latency",
  ): LatencyHistogram | null {
    const key = JSON.stringify([engine, operation, kind]);
    const parts = this.results(engine).flatMap(
      (result) => result.latencies.find((entry) => entry.operation === operation)?.[kind] ?? [],
    );
    if (parts.length === 0) return null;
    if (!this.#merged.has(key)) this.#merged.set(key, LatencyHistogram.merge(parts));
    return this.#merged.get(key)!;
  }

  /** The marks that any of the engine's trials got. */
  marks(engine: string): PhaseMark[] {
    return [...new Set(this.results(engine).flatMap((result) => result.marks))];
  }

  /** Where time or a search ends a phase, a faster engine ends it with more data than a slower. */
  storesDiffer(when: "live_bytes_before" | "live_bytes"): boolean {
    const sizes = this.#designs.flatMap((engine) => this.estimate(engine, null, when)?.value ?? []);
    return Math.max(...sizes) > Math.min(...sizes) * TOLERATED_STORE_RATIO;
  }

  /** The trial of median length, for charts over time, where trials cannot be merged. */
  typicalResult(engine: string): PhaseResult | null {
    const sorted = this.results(engine).sort((left, right) => left.elapsedMs - right.elapsedMs);
    return sorted[Math.floor(sorted.length / 2)] ?? null;
  }
}

export function valueIn(
  result: PhaseResult | undefined,
  operation: Operation | null,
  metric: Metric,
): number | null {
  return find(result, operation, metric)?.value ?? null;
}

function find(result: PhaseResult | undefined, operation: Operation | null, metric: Metric) {
  return result?.measurements.find(
    (measurement) => measurement.operation === operation && measurement.metric === metric,
  );
}

/** One value for a workload, engine, phase, operation and metric. */
export interface Reading extends Quantity, Combined {
  workload: RunWorkload;
  engine: RunEngine;
  phase: string;
  marks: PhaseMark[];
  /** False once a clock has had a say in how much the phase did. */
  isFixedWork: boolean;
}

/** A percentile with too few samples is left out. */
export function readingsOf(run: Run): Reading[] {
  return summarize(run).flatMap((summary) =>
    run.engines.flatMap((engine) => readingsIn(summary, engine)),
  );
}

function readingsIn(summary: PhaseSummary, engine: RunEngine): Reading[] {
  const measurements = summary.results(engine.id).flatMap((result) => result.measurements);
  const distinct = new Map(measurements.map((one) => [`${one.operation} ${one.metric}`, one]));
  const found = [...distinct.values()].flatMap(({ operation, metric }) => {
    const combined = summary.read(engine.id, operation, metric);
    return combined === null ? [] : { operation, metric, ...combined };
  });
  const shared = {
    workload: summary.workload,
    engine,
    phase: summary.phase.name,
    marks: summary.marks(engine.id),
    isFixedWork: found.some(({ source }) => source === "counted"),
  };
  return found.map((each) => ({ ...shared, ...each }));
}

/**
 * How programs are told which workload something is about; null is all of them. The stored name has
 * the point and the device in it, where they get each in a field of its own.
 */
export function subjectOf({ workloads }: Run, storedName: string | null) {
  const workload = workloads.find(({ name }) => name === storedName);
  return {
    workload: workload?.baseName ?? storedName,
    parameters: { ...workload?.parameters },
    device: workload?.device.name ?? null,
  };
}

/** What a reader of the readings should know that they lack, a sentence each. */
export function shortfallsOf(run: Run): string[] {
  const { trials } = run;
  const failed = trials.filter((trial) => trial.status === "failed");
  const engines = [...new Set(failed.map(({ engine }) => engine))].join(", ");
  return [
    ...(hasReachedEnd(run) ? [] : ["The run did not finish: only its finished trials count."]),
    ...(failed.length === 0
      ? []
      : [`${failed.length} of ${trials.length} trials failed (${engines}) and gave no numbers.`]),
  ];
}
