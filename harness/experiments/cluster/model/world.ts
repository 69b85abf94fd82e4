// What all parts of a simulation share: its scenario, its network and its records.

import type { NewRecord, StoredRecord } from "../../../../engines/contract.ts";
import type { OptionValue } from "../../../../engines/options.ts";
import type { Random } from "../../../../workloads/random.ts";
import type { Simulation } from "../../../trial/trial-task.ts";
import type { PlacementRule } from "../placement.ts";
import type { EventQueue, Network } from "./network.ts";

const DISTINCT_VALUES = 4099;

export const ACTIONS = ["kill", "powerCut", "restart"] as const;

export interface ScenarioEvent {
  atMs: number;
  action: (typeof ACTIONS)[number];
  broker: number;
}

export interface Scenario {
  name: string;
  description: string;
  brokers: number;
  topics: number;
  /** Of each topic. */
  partitions: number;
  replicas: number;
  placement: PlacementRule;
  acks: "1" | "all";
  minInSync: number;
  sync: "never" | "batch";
  durationMs: number;
  /** Records a second, over all partitions. */
  rate: number;
  batch: number;
  valueBytes: number;
  delayMs: number;
  bytesPerSecond: number;
  detectionMs: number;
  electionMs: number;
  maxLagMs: number;
  /** In order of time. */
  events: ScenarioEvent[];
}

/** Every record of a scenario has a key of this size. */
const KEY_BYTES = 8;

export function recordBytes({ valueBytes }: Pick<Scenario, "valueBytes">): number {
  return KEY_BYTES + valueBytes;
}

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
  queue: EventQueue;
  network: Network;
  records: Records;
  /** Adds a line to the history of the run. */
  logEvent: (text: string) => void;
  /** To be called whenever a partition may have become able or unable to take records. */
  onChange: () => void;
}

export function nameOf({ partitions }: Scenario, number: number) {
  return { topic: `topic-${Math.floor(number / partitions)}`, partition: number % partitions };
}

export interface Batch {
  /** Of its first record. */
  sequence: number;
  dueMs: number;
}

export interface Stamp {
  sequence: number;
  epoch: number;
}

export function stampOf({ key }: NewRecord | StoredRecord): Stamp {
  const bytes = Buffer.from(key!.buffer, key!.byteOffset, KEY_BYTES);
  return { sequence: bytes.readUInt32BE(0), epoch: bytes.readUInt32BE(4) };
}

/**
 * The records of a simulation. A key holds the record's number in its partition, as its producer
 * counts, and the epoch of the leader that took it. The value follows from the number.
 */
export class Records {
  readonly bytesEach: number;
  /** The most in one request, or for one partition in a fetch: whole batches, up to 1 MiB. */
  readonly mostAtOnce: number;
  readonly #scenario: Scenario;
  readonly #pool: Uint8Array;

  constructor(scenario: Scenario, random: Random) {
    this.bytesEach = recordBytes(scenario);
    this.mostAtOnce = Math.floor(2 ** 20 / (this.bytesEach * scenario.batch)) * scenario.batch;
    this.#scenario = scenario;
    this.#pool = new Uint8Array(DISTINCT_VALUES + scenario.valueBytes);
    random.fill(this.#pool);
  }

  of(partition: number, { sequence, dueMs }: Batch, epoch: number): NewRecord[] {
    return Array.from({ length: this.#scenario.batch }, (_, place) => {
      const key = Buffer.allocUnsafe(KEY_BYTES);
      key.writeUInt32BE(sequence + place, 0);
      key.writeUInt32BE(epoch, 4);
      return { timestamp: Math.floor(dueMs), key, value: this.value(partition, sequence + place) };
    });
  }

  value(partition: number, sequence: number): Uint8Array {
    const start = (sequence + partition * 7) % DISTINCT_VALUES;
    return this.#pool.subarray(start, start + this.#scenario.valueBytes);
  }
}
