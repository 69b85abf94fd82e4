// What can be wrong with a scenario whose values are each right.

import { blame, type Entry, errorAt, originOf } from "../../../workloads/format/entry.ts";
import { bytesText, countText, plural, timeText } from "../../../workloads/quantity-text.ts";
import { recordBytes } from "./model/records.ts";
import { ACTIONS, SCENARIO_LIMITS, type Scenario, type ScenarioEvent } from "./scenario.ts";
import type { WrittenEvent } from "./scenario-schema.ts";

/** One event for each broker named, in order of time. Each must be possible when its time comes. */
export function resolveEvents(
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

export function checkScenario(scenario: Scenario, root: Entry): void {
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
