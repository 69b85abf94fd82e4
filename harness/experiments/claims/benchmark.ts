// Something to run. Claims that name the same experiment and engine share its trials.

import type { Metric, Operation } from "../../../results/metrics.ts";
import type { RunEngine } from "../../../results/run.ts";
import type { AmqpRequest } from "../amqp/amqp-plan.ts";
import type { SlotOutcome, TrialSite } from "../schedule.ts";
import type { Supervision } from "../../trial/supervise.ts";
import type { DeviceProfile } from "../../devices/profile.ts";

export type Experiment = WorkloadExperiment | CustomExperiment | BrokerExperiment;

interface Common {
  /** One name stands for one experiment in all claims. */
  name: string;
  /**
   * By default it is timed on every device. `processor` runs on the real disk alone. `counts` wants
   * no timing of the real disk, and needs one trial, on any device. `simulation` cannot run on the
   * real disk, and `broker` needs `--amqp`.
   */
  wants?: "processor" | "counts" | "simulation" | "broker";
  /** Whether it expects differences so large that a trial less will do. */
  isCoarse?: boolean;
}

export interface WorkloadExperiment extends Common {
  /** With the keys of a workload file. */
  workload(setting: Setting): object;
  /** Of a simulated device, where reads are meant to miss it. */
  pageCacheBytes?(setting: Setting): number;
}

/** One that is no workload, such as a probe of the disk. */
export interface CustomExperiment extends Common {
  engines: readonly RunEngine[];
  /** `task` is all that decides what a trial does. */
  describe(setting: Setting): { summary: string[]; phases: string[]; task: object };
  perform(trial: CustomTrial, supervision: Supervision): Promise<SlotOutcome>;
}

/** One on a real RabbitMQ, whose engines are `rabbitmq-classic` and `rabbitmq-stream`. */
export interface BrokerExperiment extends Common {
  wants: "broker";
  request(setting: Setting): Omit<AmqpRequest, "repeat">;
}

export interface CustomTrial extends TrialSite {
  task: object;
  engine: string;
  /** Null for the real disk. */
  profile: DeviceProfile | null;
}

export interface Circumstances {
  isQuick: boolean;
  isSimulated: boolean;
  hasBroker: boolean;
}

export class Setting implements Circumstances {
  readonly isQuick: boolean;
  readonly isSimulated: boolean;
  readonly hasBroker: boolean;

  constructor({ isQuick, isSimulated, hasBroker }: Circumstances) {
    this.isQuick = isQuick;
    this.isSimulated = isSimulated;
    this.hasBroker = hasBroker;
  }

  pick<Value>(full: Value, quick: Value): Value {
    return this.isQuick ? quick : full;
  }
}

/** One engine in one experiment. */
export interface Arm {
  experiment: Experiment;
  /** As `--engine` takes it. */
  engine: string;
}

/** One number of an arm's trials. */
export type Question = Arm & { phase: string } & (
    | { operation: Operation | null; metric: Metric }
    | { detail: string }
  );

export function workloadName({ name }: Experiment, device: string): string {
  return `${name} on ${device}`;
}
