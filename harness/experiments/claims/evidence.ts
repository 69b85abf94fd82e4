// How a claim asks for numbers on one device, and how a run's trials give them.

import { UNITS, type Unit } from "../../../results/claims.ts";
import { type Metric, type Operation, PERCENTILES, unitOf } from "../../../results/metrics.ts";
import { type PhaseSummary, valueIn } from "../../../results/phase-summary.ts";
import type { PhaseMark, Run } from "../../../results/run.ts";
import { type Arm, type Benchmark, type Query, type Setting, workloadName } from "./benchmark.ts";
import { type Observed, Quantity } from "./quantity.ts";

/** A run has no row for an event that never happened. */
const EVENTS: Metric[] = ["splits", "rolls", "deletions", "compactions"];

export const NO_DATA: Observed = {
  values: new Map(),
  source: "measured",
  marks: [],
  absence: null,
};

type Observe = (query: Query) => Observed;

export interface Evidence extends Setting {
  /** The factor within which a simulated number decides nothing. */
  margin: number;
  of(benchmark: Benchmark, engine: string): Trials;
}

export function evidenceOf(setting: Setting, observe: Observe, margin = 1): Evidence {
  return {
    ...setting,
    margin,
    of: (benchmark, engine) => new Trials({ benchmark, engine }, observe),
  };
}

/** One engine's trials of one benchmark. Most phases are named after their operation. */
export class Trials {
  readonly #arm: Arm;
  readonly #observe: Observe;

  constructor(arm: Arm, observe: Observe) {
    this.#arm = arm;
    this.#observe = observe;
  }

  get(phase: string, operation: Operation | null, metric: Metric): Quantity {
    const unit = UNITS.find((each) => each === unitOf(metric, operation)) ?? "count";
    return this.#ask({ ...this.#arm, phase, operation, metric }, unit);
  }

  rate(operation: Operation, phase: string = operation): Quantity {
    return this.get(phase, operation, "throughput");
  }

  /** Appends a second, with the final sync. */
  durableRate(phase = "append"): Quantity {
    return this.get(phase, "append", "throughput_durable");
  }

  /** All the time over all the operations, or over all the records of appends and scans. */
  timeEach(operation: Operation, phase: string = operation): Quantity {
    return this.rate(operation, phase).map("us", (rate) => 1e6 / rate);
  }

  /** A figure of the whole phase. */
  total(phase: string, metric: Metric): Quantity {
    return this.get(phase, null, metric);
  }

  /** One of the engine's own statistics, at the end of the phase. */
  detail(phase: string, detail: string, unit: Unit): Quantity {
    return this.#ask({ ...this.#arm, phase, detail }, unit);
  }

  #ask(query: Query, unit: Unit): Quantity {
    return new Quantity(this.#observe(query), unit, [query]);
  }
}

/** The workload that holds the arm's trials for this device. Null if they were not planned. */
export function workloadOf(run: Run, { benchmark, engine }: Arm, device: string): string | null {
  const planned = run.workloads.filter(
    ({ baseName, engineOptions }) =>
      baseName === benchmark.name && Object.hasOwn(engineOptions, engine),
  );
  const own = planned.find(({ name }) => name === workloadName(benchmark, device));
  // Counts are the same on every device, so they are not taken again on the real disk.
  return (own ?? (benchmark.wants === "counts" ? planned[0] : undefined))?.name ?? null;
}

/** Answers queries about one device from the run's trials. */
export function observerOf(run: Run, summaries: PhaseSummary[], device: string): Observe {
  return (query) => {
    const name = workloadOf(run, query, device);
    const summary = summaries.find(
      ({ workload, phase }) => workload.name === name && phase.name === query.phase,
    );
    if (summary === undefined) return NO_DATA;
    const observed = observe(run, summary, query);
    const isBorrowed = summary.workload.device.name !== device;
    return isBorrowed && observed.source !== "counted" ? NO_DATA : observed;
  };
}

function observe(run: Run, summary: PhaseSummary, query: Query): Observed {
  const { benchmark, engine, phase } = query;
  const trials = run.trials.filter(
    (trial) => trial.workload === summary.workload.name && trial.engine === engine,
  );
  const values = new Map<number, number>();
  for (const { number, phases } of trials) {
    const result = phases.find(({ name }) => name === phase);
    if (result === undefined) continue;
    const value =
      "detail" in query
        ? result.details[query.detail]
        : (valueIn(result, query.operation, query.metric) ??
          (EVENTS.includes(query.metric) ? 0 : undefined));
    if (value !== undefined) values.set(number, value);
  }
  const absence = values.size > 0 ? null : (trials.find(({ reason }) => reason)?.reason ?? null);
  const sourceOfCounts =
    summary.source(engine, null, "bytes_written") ??
    (benchmark.wants === "counts" ? "counted" : summary.isSimulated ? "simulated" : "measured");
  if ("detail" in query) return { values, absence, source: sourceOfCounts, marks: [] };

  const { operation, metric } = query;
  const matters = (mark: PhaseMark) => !(mark === "cut-short" && benchmark.mayStopEarly);
  const percentile = PERCENTILES[metric];
  const histogram = percentile && operation && summary.latency(engine, operation, percentile.kind);
  return {
    values,
    absence,
    source: summary.source(engine, operation, metric) ?? sourceOfCounts,
    marks: summary.marks(engine).filter(matters),
    ...(histogram && { merged: histogram.percentileMicroseconds(percentile.percent) }),
  };
}
