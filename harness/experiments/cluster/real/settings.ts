// A scenario in Kafka's own settings, and what in one cannot be done to real brokers.

import { KAFKA_JARS, missingJars } from "../../../../engines/adapters/servers/jars.ts";
import { InputError } from "../../../../workloads/input-error.ts";
import { timeText } from "../../../../workloads/quantity-text.ts";
import type { Scenario } from "../model/world.ts";

const MOST_BROKERS = 3;
/** Below this, an ordinary pause of a JVM would pass for its death. */
const LEAST_PATIENCE_MS = 500;
/** Above the pauses of a healthy broker, and below the least `detection`. */
const LEAST_SILENCE_MS = 250;
/** Kafka's own `replica.fetch.wait.max.ms`. */
const FETCH_WAIT_MS = 500;

/** Throws an `InputError`, first for the scenarios and then for this machine. */
export function checkCanBeReal(scenarios: readonly Scenario[]): void {
  for (const scenario of scenarios) {
    const reason = whyNotReal(scenario);
    if (reason !== null) throw new InputError(`--real cannot run ${scenario.name}: ${reason}.`);
  }
  const missing = missingJars("kafka", KAFKA_JARS);
  if (missing !== null)
    throw new InputError(
      `--real needs Kafka, and kafka needs ${missing.what}. Run: ${missing.command}`,
    );
}

function whyNotReal({ brokers, events, detectionMs, maxLagMs, delayMs }: Scenario): string | null {
  if (events.some(({ action }) => action === "powerCut")) {
    return "it has a powerCut, and a real broker can only be killed, which leaves its page cache";
  }
  if (brokers > MOST_BROKERS)
    return `it has ${brokers} brokers, and at most ${MOST_BROKERS} are started`;
  if (Math.min(detectionMs, maxLagMs) < LEAST_PATIENCE_MS) {
    return `detection and maxLag must be at least ${timeText(LEAST_PATIENCE_MS)}, or healthy brokers would be dropped`;
  }
  return delayMs < 1 ? "its delay is under 1ms, which is the least that can be imposed" : null;
}

export function brokerSettings({ detectionMs, maxLagMs }: Scenario) {
  return {
    "broker.session.timeout.ms": Math.round(detectionMs),
    // A session runs from the last heartbeat, and the controller looks eight times in each. At this
    // interval the two errors cancel, so that a death is noticed after `detection` on average.
    "broker.heartbeat.interval.ms": Math.round(detectionMs / 8),
    "replica.lag.time.max.ms": Math.round(maxLagMs),
    "replica.fetch.wait.max.ms": Math.min(FETCH_WAIT_MS, Math.round(maxLagMs / 2)),
    // As in the model, a broker that returns only follows.
    "auto.leader.rebalance.enable": "false",
  };
}

export function topicSettings({ minInSync, sync }: Scenario): Record<string, string> {
  return {
    "min.insync.replicas": String(minInSync),
    ...(sync === "batch" && { "flush.messages": "1" }),
    // A scenario's timestamps count from 0, and its largest batch is just over Kafka's limit.
    "retention.ms": "-1",
    "max.message.bytes": String(4 * 2 ** 20),
  };
}

/** A partition that answers nothing for longer than this is unavailable. With acks=all an answer takes four trips. */
export function longestSilenceMs({ delayMs }: Scenario): number {
  return LEAST_SILENCE_MS + 4 * delayMs;
}

/** In place of the model's lines on the network and the controller. */
export function describeSettings(scenario: Scenario): string[] {
  const settings = { ...brokerSettings(scenario), ...topicSettings(scenario) };
  const pairs = Object.entries(settings).map(([name, value]) => `${name}=${value}`);
  return [
    `A relay delays what goes to and from a broker by ${timeText(scenario.delayMs)}. Bandwidth is not limited, and an election takes what it takes`,
    `Kafka's settings: ${pairs.join(", ")}`,
    `A partition is unavailable while it leaves a batch unanswered, if it is silent for over ${timeText(longestSilenceMs(scenario))}`,
  ];
}
