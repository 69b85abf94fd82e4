// The format of a scenario's file. docs/cluster.md says more about each key.

import { z } from "zod";
import * as fields from "../../../workloads/format/fields.ts";
import { type FileKind, headerKeys } from "../../../workloads/format/file-kind.ts";
import { PLACEMENT_RULES } from "./placement.ts";
import { SCENARIO_LIMITS } from "./scenario.ts";

export const SCENARIO_FILES: FileKind = {
  noun: "scenario",
  formatVersion: 1,
  builtIn: {
    noun: "scenario",
    folder: "harness/experiments/cluster/scenarios",
    names: ["acks-all", "acks-1", "blackout", "too-few-replicas"],
    otherWords: ["plan"],
  },
};

const { bytes, choice, count } = fields;

const time = fields.time(SCENARIO_LIMITS.timeMs);
const brokerCount = count(SCENARIO_LIMITS.brokers);
const brokerIds = z.array(fields.countFromZero);

const event = z
  .object({
    at: fields.timeFromZero.describe("When it happens"),
    kill: brokerIds.describe("These brokers lose their process, and keep their page cache"),
    powerCut: brokerIds.describe("These brokers also lose all that they had not synced"),
    restart: brokerIds.describe("These brokers recover their stores, and ask to rejoin"),
  })
  .partial()
  .required({ at: true });

export const scenarioSchema = z
  .object({
    ...headerKeys(SCENARIO_FILES),
    name: fields.name.describe("The scenario's name in results. Default: the file's name"),
    description: fields.text.describe("A line for reports"),
    brokers: brokerCount.describe("Numbered from 0. Default: 3"),
    topics: count(SCENARIO_LIMITS.partitions).describe("Default: 1"),
    partitions: count(SCENARIO_LIMITS.partitions).describe("For each topic. Default: 6"),
    replicas: brokerCount.describe("The replication factor. Default: 3, or brokers if fewer"),
    placement: choice(...PLACEMENT_RULES).describe("Where replicas go. Default: striped"),
    acks: choice("1", "all").describe("Wait for the leader, or all in-sync replicas (the default)"),
    minInSync: brokerCount.describe("With acks: all, fewer in sync refuse writes. Default: 1"),
    sync: choice("never", "batch").describe("When a broker syncs. Default: never"),
    duration: time.describe("Simulated time in which batches fall due. Default: 30s"),
    rate: fields.rate().describe("Records a second, over all partitions. Default: 2000"),
    batch: count().describe("Records in a batch. Default: 10"),
    valueBytes: bytes(SCENARIO_LIMITS.batchBytes).describe("The size of a value. Default: 100"),
    delay: time.describe("One way across the network. Default: 1ms"),
    bandwidth: fields.bandwidth.describe("Of each broker's link, each way. Default: 1Gbit"),
    detection: time.describe("From a death until the controller notices. Default: 9s"),
    election: time.describe("From then until it has chosen new leaders. Default: 100ms"),
    maxLag: time.describe("A follower that lags this long falls out of sync. Default: 30s"),
    events: z.array(event).describe("Each has a time, and one action for one or more brokers"),
  })
  .partial();

export type WrittenEvent = z.output<typeof event>;
