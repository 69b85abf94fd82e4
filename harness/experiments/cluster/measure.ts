// A simulation's outcome as the phase of an ordinary trial.

import { max, sum } from "simple-statistics";
import { CLUSTER_PHASE, spansOf } from "../../../results/cluster.ts";
import { LatencyHistogram } from "../../../results/histogram.ts";
import type { Operation } from "../../../results/metrics.ts";
import type { Measurement, PhaseResult } from "../../../results/run.ts";
import { TimelineBuilder } from "../../load/recorder.ts";
import type { Figures } from "../../trial/testbed.ts";
import { entriesOf } from "../../trial/tally.ts";
import type { Outcome } from "./model/simulate.ts";
import type { Scenario } from "./scenario.ts";

export function measure(scenario: Scenario, outcome: Outcome): PhaseResult {
  const { story, audits, acknowledgements, unanswered } = outcome;
  const { durationMs, batch } = scenario;
  const elapsedMs = Math.max(durationMs, acknowledgements.at(-1)?.atMs ?? 0);
  const latency = new LatencyHistogram();
  const timeline = new TimelineBuilder();
  for (const { dueMs, atMs } of [...acknowledgements, ...unanswered]) latency.record(atMs - dueMs);
  for (const { dueMs, atMs } of acknowledgements) {
    timeline.addOperation("append", atMs, atMs - dueMs, batch);
  }
  const spans = spansOf(story.health, elapsedMs);
  const outages = spans.filter(({ unavailable }) => unavailable > 0);
  const acknowledged = sum(audits.map((audit) => audit.acknowledged));
  const partitionMs = sum(outages.map((span) => (span.untilMs - span.atMs) * span.unavailable));
  return {
    name: CLUSTER_PHASE,
    elapsedMs,
    marks: isSaturated(scenario, outcome, elapsedMs) ? ["saturated"] : [],
    measurements: [
      ...rows("append", {
        throughput: (acknowledged * 1000) / elapsedMs,
        latency_p50: latency.percentileMicroseconds(50),
        latency_p99: latency.percentileMicroseconds(99),
        latency_max: latency.maxMicroseconds,
        operations: acknowledgements.length,
        operations_missed: unanswered.length || null,
      }),
      ...rows(null, {
        duration: elapsedMs,
        unavailable_time: sum(outages.map(({ atMs, untilMs }) => untilMs - atMs)),
        records_acknowledged: acknowledged,
        records_lost: sum(audits.map(({ lost }) => lost)),
      }),
    ],
    latencies: [{ operation: "append", latency: latency.store(), service: null }],
    timeline: timeline.build(elapsedMs),
    io: null,
    details: {
      meanUnavailableMs: partitionMs / audits.length,
      mostUnavailablePartitions: max([0, ...outages.map(({ unavailable }) => unavailable)]),
      // Above 0, the time unavailable is only a lower bound.
      unavailablePartitionsAtEnd: spans.at(-1)?.unavailable ?? 0,
      unacknowledgedRecords: unanswered.length * batch,
    },
  };
}

/** Null if the model kept its promises. Only acks=all makes one about losses. */
export function violationIn({ acks }: Scenario, { audits }: Outcome): string | null {
  if (
    acks === "all" &&
    audits.some(({ lost, keptInSyncReplica }) => lost > 0 && keptInSyncReplica)
  ) {
    return "acks=all lost records although an in-sync replica stayed up";
  }
  if (audits.some(({ isIntact }) => !isIntact)) return "a record came back with another value";
  if (audits.some(({ isOrdered }) => !isOrdered)) return "a partition's records are out of order";
  if (audits.some(({ replicasAgree }) => !replicasAgree)) return "replicas differ after repair";
  return null;
}

/** Whether it ended over 5% and 100 ms behind, with no outage near the end to blame. */
function isSaturated({ durationMs }: Scenario, outcome: Outcome, elapsedMs: number): boolean {
  const slackMs = Math.max(100, durationMs / 20);
  const isBehind = outcome.unanswered.length > 0 || elapsedMs > durationMs + slackMs;
  const spans = spansOf(outcome.story.health, elapsedMs);
  return (
    isBehind && !spans.some((span) => span.unavailable > 0 && span.untilMs > durationMs - slackMs)
  );
}

function rows(operation: Operation | null, figures: Figures): Measurement[] {
  return entriesOf(figures).map(([metric, value]) => ({
    operation,
    metric,
    value: Number(value.toPrecision(7)),
    source: "simulated",
  }));
}
