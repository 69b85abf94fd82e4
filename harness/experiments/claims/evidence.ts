// How a claim asks for numbers, on one device.

import type { Unit } from "../../../results/claims.ts";
import { type Metric, type Operation, unitOf } from "../../../results/metrics.ts";
import {
  type Arm,
  type Circumstances,
  type Experiment,
  type Question,
  Setting,
} from "./experiment.ts";
import { type Observed, Quantity } from "./quantity.ts";

export type Answer = (question: Question) => Observed;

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
