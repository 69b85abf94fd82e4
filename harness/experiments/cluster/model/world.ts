// What all parts of a simulation share.

import type { OptionValue } from "../../../../engines/options.ts";
import type { Simulation } from "../../../trial/trial-task.ts";
import type { Scenario } from "../scenario.ts";
import type { Agenda } from "./agenda.ts";
import type { Broker } from "./broker.ts";
import type { Network } from "./network.ts";
import type { Records } from "./records.ts";

/** Each broker's engine and device. */
export interface Hardware extends Simulation {
  /** One of our four. */
  design: string;
  options: Readonly<Record<string, OptionValue>>;
}

export interface World {
  scenario: Scenario;
  hardware: Hardware;
  seed: number;
  /** The brokers of each partition. Partitions are numbered through all topics. */
  placement: readonly (readonly number[])[];
  agenda: Agenda;
  network: Network;
  records: Records;
  /** Adds a line to the story of the run. */
  tell: (text: string) => void;
  /** To be called whenever a partition may have become able or unable to take records. */
  onChange: () => void;
}

export interface PartitionState {
  leader: number | null;
  /** Rises with every change of leader. */
  epoch: number;
  inSync: readonly number[];
  /** Rises with every change at all. */
  version: number;
}

/** What the controller tells everyone. It is replaced, never changed. */
export interface Metadata {
  /** By id, the processes that it believes to be alive. */
  brokers: readonly (Broker | undefined)[];
  partitions: readonly PartitionState[];
}

export function nameOf({ partitions }: Scenario, number: number) {
  return { topic: `topic-${Math.floor(number / partitions)}`, partition: number % partitions };
}
