import { CLUSTER_PHASE } from "../../../../results/cluster.ts";
import { plural } from "../../../../workloads/quantity-text.ts";
import { describeScenario } from "../../cluster/describe-scenario.ts";
import { defineScenario } from "../../cluster/load-scenario.ts";
import { runScenario } from "../../cluster/plan-cluster.ts";
import type { Scenario } from "../../cluster/scenario.ts";
import { DEFAULT_PAGE_CACHE_BYTES } from "../../devices.ts";
import type { Chart, Claim } from "../claim.ts";
import type { CustomExperiment } from "../experiment.ts";
import { LOG } from "../experiments/engines.ts";
import { bareEngine } from "../probes/probe.ts";
import { atMost, DOES_NOT_GROW } from "../thresholds.ts";

const DETECTION_MS = 500;
const CASES = [
  [1, "1"],
  [2, "1"],
  [2, "all"],
  [3, "1"],
  [3, "all"],
] as const;
/** One cut may fall at a lucky moment, when the followers have everything. */
const VICTIMS = [0, 1, 2];
const BROKERS = "brokers";

function outage(replicas: number, acks: string): CustomExperiment {
  const name = `${plural(replicas, "replica")}, acks=${acks}`;
  return {
    name,
    wants: "simulation",
    engines: [{ ...bareEngine(BROKERS), design: LOG, usesDisk: true }],
    describe() {
      const events = VICTIMS.flatMap((broker) => [
        { at: `${200 + broker * 2000}ms`, powerCut: broker },
        { at: `${1500 + broker * 2000}ms`, restart: broker },
      ]);
      const load = { duration: "6s", rate: 1500, batch: 1, partitions: 18 };
      const task = defineScenario(name, {
        replicas,
        acks,
        events,
        ...load,
        delay: "5ms",
        detection: `${DETECTION_MS}ms`,
      });
      return { task, summary: describeScenario(task), phases: [CLUSTER_PHASE] };
    },
    perform({ task, profile, seed }, supervision) {
      const hardware = {
        design: LOG,
        options: {},
        profile: profile!,
        pageCacheBytes: DEFAULT_PAGE_CACHE_BYTES,
      };
      return runScenario(task as Scenario, hardware, seed, supervision, () => {});
    },
  };
}

export const replicasSurvive: Claim = {
  id: "replicas-survive",
  title: "Replicas prevent loss, and a dead broker is replaced quickly",
  statement: "Replicas prevent loss, and a dead broker is replaced quickly.",
  experiment:
    "In a simulated cluster that never syncs, each broker in turn loses power under load, and comes back before the next does. At the end, every acknowledged record is looked for.",
  reason:
    "A replica protects only what has reached it. When producers wait for all of them, an acknowledged record is in several machines' memory. " +
    "When they wait for the leader alone, what the followers had not fetched dies with it. " +
    "A follower can take over at once, so the outage is mostly the wait to be sure of the death. That is a setting, here much shorter than Kafka's.",
  examine(found) {
    const at = (replicas: number, acks: string) => found.of(outage(replicas, acks), BROKERS);
    const lost = (replicas: number, acks: string) =>
      at(replicas, acks).total(CLUSTER_PHASE, "records_lost");
    const unavailable = (replicas: number, acks: string) =>
      at(replicas, acks)
        .total(CLUSTER_PHASE, "unavailable_time")
        .map("ms", (ms) => ms / VICTIMS.length);
    const chart = (title: string, valueTitle: string, read: typeof lost): Chart => ({
      kind: "bars",
      title,
      valueTitle,
      better: "lower",
      series: CASES.map(([replicas, acks]) => ({
        label: outage(replicas, acks).name,
        values: [read(replicas, acks)],
      })),
    });
    const measure = "Acknowledged records lost, with 3 replicas";
    return {
      parts: [
        {
          statement: "Nothing is lost with acks=all",
          measure,
          value: lost(3, "all"),
          threshold: atMost(0),
        },
        {
          statement: "Nothing is lost with acks=1",
          measure,
          value: lost(3, "1"),
          threshold: atMost(0),
        },
        {
          statement: "A broker is replaced as soon as it is missed",
          measure: "The time unavailable over the time to notice a death",
          value: unavailable(3, "all").map("ratio", (ms) => ms / DETECTION_MS),
          threshold: DOES_NOT_GROW,
        },
      ],
      notes: [{ measure: "Acknowledged records lost with a single replica", value: lost(1, "1") }],
      charts: [
        chart("Acknowledged records lost", "records", lost),
        chart(
          "Time unavailable for each death",
          "time in which a partition took no writes",
          unavailable,
        ),
      ],
    };
  },
};
