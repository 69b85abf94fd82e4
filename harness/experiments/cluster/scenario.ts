// A scenario as its file is written, and what can be wrong with one.

import { z } from "zod";
import { blame, type Entry, errorAt, originOf } from "../../../workloads/format/entry.ts";
import { expand, validate } from "../../../workloads/format/expand.ts";
import * as fields from "../../../workloads/format/fields.ts";
import {
  type FileKind,
  headerKeys,
  type InputFile,
  inputFileOf,
  readInputFile,
} from "../../../workloads/format/file-kind.ts";
import { applyOverrides, parseOverride } from "../../../workloads/format/overrides.ts";
import { bytesText, countText, plural, timeText } from "../../../workloads/quantity-text.ts";
import { ACTIONS, recordBytes, type Scenario, type ScenarioEvent } from "./model/world.ts";
import { PLACEMENT_RULES } from "./placement.ts";

/** Every broker's disk is in memory, and every batch is simulated. */
const SCENARIO_LIMITS = {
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

/** The format of a scenario's file. docs/learn/cluster.md says more about each key. */
export const scenarioSchema = z
  .object({
    ...headerKeys(SCENARIO_FILES),
    name: fields.name.describe("The scenario's name in results. Default: the file's name"),
    description: fields.text.describe("A line for reports"),
    brokers: brokerCount.describe("The number of brokers, whose ids start at 0. Default: 3"),
    topics: count(SCENARIO_LIMITS.partitions).describe("The number of topics. Default: 1"),
    partitions: count(SCENARIO_LIMITS.partitions).describe("Partitions in each topic. Default: 6"),
    replicas: brokerCount.describe("The replication factor. Default: 3, or brokers if fewer"),
    placement: choice(...PLACEMENT_RULES).describe("Where replicas go. Default: striped"),
    acks: choice("1", "all").describe("Wait for the leader, or all in-sync replicas (the default)"),
    minInSync: brokerCount.describe(
      "With acks: all, a leader with fewer in-sync replicas refuses writes. Default: 1",
    ),
    sync: choice("never", "batch").describe("When a broker syncs. Default: never"),
    duration: time.describe("Simulated time in which batches fall due. Default: 30s"),
    rate: fields.rate().describe("Records a second, over all partitions. Default: 2000"),
    batch: count().describe("Records in a batch. Default: 10"),
    valueBytes: bytes(SCENARIO_LIMITS.batchBytes).describe("The size of a value. Default: 100"),
    delay: time.describe("The network's delay in one direction. Default: 1ms"),
    bandwidth: fields.bandwidth.describe(
      "The speed of each broker's link, each way. Default: 1Gbit",
    ),
    detection: time.describe("The time from a death until the controller notices. Default: 9s"),
    election: time.describe("The time that it then takes to choose new leaders. Default: 100ms"),
    maxLag: time.describe("A follower that lags this long falls out of sync. Default: 30s"),
    events: z.array(event).describe("Each has a time, and one action for one or more brokers"),
  })
  .partial();

type WrittenEvent = z.output<typeof event>;

/** `set` holds the `key=value` texts of `--set`. Bad input throws an `InputError`. */
export function loadScenario(source: string, set: readonly string[] = []): Scenario {
  return resolve(readInputFile(SCENARIO_FILES, source), set);
}

/** A scenario that a program describes, with the keys of the file format. */
export function defineScenario(name: string, written: object): Scenario {
  return resolve(inputFileOf(SCENARIO_FILES, name, written), []);
}

function resolve(file: InputFile, set: readonly string[]): Scenario {
  const root = expand(scenarioSchema, file.written);
  applyOverrides(scenarioSchema, root, set.map(parseOverride));
  const given = validate(scenarioSchema, root);
  const { brokers = 3, replicas = Math.min(3, brokers), duration = 30_000 } = given;
  const scenario: Scenario = {
    name: given.name ?? file.name,
    description: given.description ?? "",
    brokers,
    topics: given.topics ?? 1,
    partitions: given.partitions ?? 6,
    replicas,
    placement: given.placement ?? "striped",
    acks: given.acks ?? "all",
    minInSync: given.minInSync ?? 1,
    sync: given.sync ?? "never",
    durationMs: duration,
    rate: given.rate ?? 2000,
    batch: given.batch ?? 10,
    valueBytes: given.valueBytes ?? 100,
    delayMs: given.delay ?? 1,
    bytesPerSecond: given.bandwidth ?? 125e6,
    detectionMs: given.detection ?? 9000,
    electionMs: given.election ?? 100,
    maxLagMs: given.maxLag ?? 30_000,
    events: resolveEvents(given.events ?? [], brokers, duration, root),
  };
  checkScenario(scenario, root);
  return scenario;
}

/** One event for each broker named, in order of time. Each must be possible when its time comes. */
function resolveEvents(
  written: readonly WrittenEvent[],
  brokers: number,
  durationMs: number,
  root: Entry,
): ScenarioEvent[] {
  const events = written.flatMap((event, index) => {
    const [action, other] = ACTIONS.filter((each) => event[each]?.length);
    if (action === undefined || other !== undefined) {
      const message = `an event needs exactly one of: ${ACTIONS.join(", ")}.`;
      throw errorAt(originOf(root, ["events", index]), message);
    }
    if (event.at >= durationMs) {
      const message = `an event at ${timeText(event.at)} is not within the duration of ${timeText(durationMs)}.`;
      throw errorAt(blame(root, [["events", index, "at"], ["duration"]]), message);
    }
    return event[action]!.map((broker) => ({ atMs: event.at, action, broker, index }));
  });
  if (events.length > SCENARIO_LIMITS.events) {
    const message = `${countText(events.length)} events are over the limit of ${SCENARIO_LIMITS.events}.`;
    throw errorAt(originOf(root, ["events"]), message);
  }
  const down = new Set<number>();
  return events
    .sort((left, right) => left.atMs - right.atMs)
    .map(({ atMs, action, broker, index }) => {
      const path = ["events", index, action];
      if (broker >= brokers) {
        const message = `an event names broker ${broker}, but the brokers are 0 to ${brokers - 1}.`;
        throw errorAt(blame(root, [path, ["brokers"]]), message);
      }
      // A killed broker's machine can still lose its power, and its page cache with it.
      if (action === (down.has(broker) ? "kill" : "restart")) {
        const state = down.has(broker) ? "down" : "running";
        const message = `at ${timeText(atMs)} broker ${broker} is already ${state}.`;
        throw errorAt(originOf(root, path), message);
      }
      if (action === "restart") down.delete(broker);
      else down.add(broker);
      return { atMs, action, broker };
    });
}

/** What can be wrong with a scenario whose values are each right. */
function checkScenario(scenario: Scenario, root: Entry): void {
  const { brokers, topics, partitions, replicas, minInSync, rate, batch, durationMs } = scenario;
  const refuse = (keys: string[], message: string): never => {
    const paths = keys.map((key) => [key]);
    throw errorAt(blame(root, paths), message);
  };
  if (replicas > brokers) {
    refuse(
      ["replicas", "brokers"],
      `${replicas} replicas do not fit on ${plural(brokers, "broker")}.`,
    );
  }
  if (minInSync > replicas) {
    refuse(
      ["minInSync", "replicas"],
      `a minInSync of ${minInSync} can never be met by ${plural(replicas, "replica")}.`,
    );
  }
  const records = (rate * durationMs) / 1000;
  if (records < batch) {
    refuse(["rate", "duration", "batch"], `the rate fills no batch of ${batch} in the duration.`);
  }
  const limit = (
    name: keyof typeof SCENARIO_LIMITS,
    value: number,
    what: string,
    keys: string[],
  ) => {
    if (value <= SCENARIO_LIMITS[name]) return;
    const show = name.endsWith("Bytes") ? bytesText : countText;
    refuse(
      keys,
      `${what} would be ${show(Math.ceil(value))}, over the limit of ` +
        `${show(SCENARIO_LIMITS[name])}. Change one of: ${keys.join(", ")}.`,
    );
  };
  const stored = records * replicas;
  const load = ["rate", "duration", "replicas"];
  const bytes = recordBytes(scenario);
  limit("partitions", topics * partitions, "the partitions in all", ["partitions", "topics"]);
  limit("batchBytes", batch * bytes, "a batch", ["batch", "valueBytes"]);
  limit("storedRecords", stored, "the records of all replicas", load);
  limit("storedBytes", stored * bytes, "the data of all replicas", [...load, "valueBytes"]);
  limit("storedBatches", stored / batch, "the batches of all replicas", [...load, "batch"]);
  limit("lagChecks", (2 * durationMs) / scenario.maxLagMs, "the checks for lag", [
    "maxLag",
    "duration",
  ]);
}

/** The scenario as it was understood, a line at a time. Its events are in the history of a trial. */
export function describeScenario(scenario: Scenario): string[] {
  return [
    ...describeLoad(scenario),
    `The network takes ${timeText(scenario.delayMs)} each way, and a broker's link carries ` +
      `${countText(scenario.bytesPerSecond / 1e6)} MB/s`,
    `A death is noticed after ${timeText(scenario.detectionMs)}, an election takes ` +
      `${timeText(scenario.electionMs)}, and a follower may lag by ${timeText(scenario.maxLagMs)}`,
  ];
}

/** The lines that hold for real brokers as they do for the model. */
export function describeLoad(scenario: Scenario): string[] {
  const { brokers, topics, partitions, replicas, placement, acks, minInSync } = scenario;
  const answered =
    acks === "1"
      ? "once the leader has it"
      : `once all in-sync replicas have it, of which there must be ${minInSync} or more`;
  return [
    `${plural(brokers, "broker")}; ${plural(topics, "topic")} of ${plural(partitions, "partition")}, ` +
      `with ${plural(replicas, "replica")} each, placed by the ${placement} rule`,
    `${countText(scenario.rate)} records a second for ${timeText(scenario.durationMs)}, ` +
      `with values of ${bytesText(scenario.valueBytes)}, in batches of ${countText(scenario.batch)}`,
    `acks=${acks}: a batch is acknowledged ${answered}; ` +
      (scenario.sync === "batch" ? "brokers sync every batch" : "brokers never sync"),
  ];
}
