// A scenario as the model runs it. scenario-schema.ts has the format of its file.

import type { PlacementRule } from "./placement.ts";

/** Every broker's disk is in memory, and every batch is simulated. */
export const SCENARIO_LIMITS = {
  brokers: 50,
  /** Over all topics. */
  partitions: 500,
  events: 200,
  timeMs: 3_600_000,
  batchBytes: 2 ** 20,
  /** These count every replica. */
  storedBytes: 256 * 2 ** 20,
  storedRecords: 3_000_000,
  storedBatches: 600_000,
  /** How often a leader may look for followers that lag. */
  lagChecks: 100_000,
} as const;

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
