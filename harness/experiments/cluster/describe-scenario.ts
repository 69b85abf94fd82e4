import { bytesText, countText, plural, timeText } from "../../../workloads/quantity-text.ts";
import type { Scenario } from "./scenario.ts";

/** The scenario as it was understood, a line at a time. Its events are in the story of a trial. */
export function describeScenario(scenario: Scenario): string[] {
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
    `The network takes ${timeText(scenario.delayMs)} each way, and a broker's link carries ` +
      `${countText(scenario.bytesPerSecond / 1e6)} MB/s`,
    `A death is noticed after ${timeText(scenario.detectionMs)}, an election takes ` +
      `${timeText(scenario.electionMs)}, and a follower may lag by ${timeText(scenario.maxLagMs)}`,
  ];
}
