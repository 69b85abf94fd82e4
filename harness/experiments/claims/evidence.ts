// How a claim asks for numbers, on one device.

import type { Unit } from "../../../results/claims.ts";
import { type Metric, type Operation, PERCENTILES, unitOf } from "../../../results/metrics.ts";
import { type PhaseSummary, summarize, valueIn } from "../../../results/phase-summary.ts";
import type { Run } from "../../../results/run.ts";
import {
  type Arm,
  type Circumstances,
  type Experiment,
  type Question,
  Setting,
  workloadName,
} from "./benchmark.ts";
import { type Observed, Quantity } from "./quantity.ts";

type Answer = (question: Question) => Observed;

export const NO_DATA: Observed = {
  values: new Map(),
  source: "measured",
  marks: [],
  absence: null,
};

const UNITS: Record<string, Unit> = {
  ratio: "ratio",
  bytes: "bytes",
  "bytes/s": "bytes/s",
  "records/s": "records/s",
  "lookups/s": "lookups/s",
  ms: "ms",
  us: "us",
};

export class Evidence extends Setting {
  readonly #answer: Answer;

  constructor(circumstances: Circumstances, answer: Answer) {
    super(circumstances);
    this.#answer = answer;
  }

  of(experiment: Experiment, engine: string): Trials {
    return new Trials({ experiment, engine }, this.#answer);
  }
}

/** One engine's trials of one experiment. Most phases are named after their operation. */
export class Trials {
  readonly #arm: Arm;
  readonly #answer: Answer;

  constructor(arm: Arm, answer: Answer) {
    this.#arm = arm;
    this.#answer = answer;
  }

  get(phase: string, operation: Operation | null, metric: Metric): Quantity {
    return this.#ask(
      { ...this.#arm, phase, operation, metric },
      UNITS[unitOf(metric, operation)] ?? "count",
    );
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

  #ask(question: Question, unit: Unit): Quantity {
    return new Quantity(this.#answer(question), unit, [question]);
  }
}

// Answers a claim's questions from a run's trials.

/** A run has no row for an event that never happened. */
const EVENTS: Metric[] = ["splits", "rolls", "deletions", "compactions"];

export class Answers {
  readonly #run: Run;
  readonly #summaries: PhaseSummary[];

  constructor(run: Run) {
    this.#run = run;
    this.#summaries = summarize(run);
  }

  /** The workload that holds the arm's trials for this device. Null if they were not planned. */
  workloadOf({ experiment, engine }: Arm, device: string): string | null {
    const planned = this.#run.workloads.filter(
      ({ baseName, engineOptions }) =>
        baseName === experiment.name && Object.hasOwn(engineOptions, engine),
    );
    const own = planned.find(({ name }) => name === workloadName(experiment, device));
    // Counts are the same on every device, so they are not taken again on the real disk.
    return (own ?? (experiment.wants === "counts" ? planned[0] : undefined))?.name ?? null;
  }

  on(device: string): Answer {
    return (question) => {
      const name = this.workloadOf(question, device);
      const summary = this.#summaries.find(
        ({ workload, phase }) => workload.name === name && phase.name === question.phase,
      );
      if (summary === undefined) return NO_DATA;
      const observed = this.#observe(summary, question);
      const isBorrowed = summary.workload.device.name !== device;
      return isBorrowed && observed.source !== "counted" ? NO_DATA : observed;
    };
  }

  #observe(summary: PhaseSummary, question: Question): Observed {
    const { engine, phase } = question;
    const trials = this.#run.trials.filter(
      (trial) => trial.workload === summary.workload.name && trial.engine === engine,
    );
    const values = new Map<number, number>();
    for (const { number, phases } of trials) {
      const result = phases.find(({ name }) => name === phase);
      if (result === undefined) continue;
      const value =
        "detail" in question
          ? result.details[question.detail]
          : (valueIn(result, question.operation, question.metric) ??
            (EVENTS.includes(question.metric) ? 0 : undefined));
      if (value !== undefined) values.set(number, value);
    }
    const absence = values.size > 0 ? null : (trials.find(({ reason }) => reason)?.reason ?? null);
    const sourceOfCounts =
      summary.source(engine, null, "bytes_written") ??
      (question.experiment.wants === "counts"
        ? "counted"
        : summary.isSimulated
          ? "simulated"
          : "measured");
    if ("detail" in question) return { values, absence, source: sourceOfCounts, marks: [] };

    const { operation, metric } = question;
    const isTime = /\/s$|^[mu]s$/.test(unitOf(metric, operation));
    const percentile = PERCENTILES[metric];
    const histogram =
      percentile && operation && summary.latency(engine, operation, percentile.kind);
    return {
      values,
      absence,
      source: summary.source(engine, operation, metric) ?? sourceOfCounts,
      marks: summary.marks(engine).filter((mark) => isTime || mark !== "little-io"),
      ...(histogram && { merged: histogram.percentileMicroseconds(percentile.percent) }),
    };
  }
}
