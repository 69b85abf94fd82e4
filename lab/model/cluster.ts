// A scene as a scenario of `loglab cluster`, with a snapshot of the cluster every few milliseconds.

import { placeTopics, simulate } from "../../harness/experiments/cluster/model/simulate.ts";
import type { Scenario } from "../../harness/experiments/cluster/model/world.ts";
import type { ClusterState } from "../../report/stores/replicas.ts";
import type { ClusterHistory } from "../../results/cluster.ts";
import { CLUSTER_MS, type Scene, SNAPSHOT_MS, VALUE_BYTES } from "./scene.ts";
import type { Profiles } from "./stores.ts";

const ACTIONS = { kill: "kill", cut: "powerCut", restart: "restart" } as const;

export interface ClusterFrame {
  view: "cluster";
  placement: number[][];
  snapshots: ClusterState[];
  history: ClusterHistory;
  /** At the end, when every replica has been read back. */
  acknowledged: number;
  lost: number;
  unanswered: number;
}

/** The brokers stand in different data centres, and notice a death sooner than Kafka's 9 s. */
export function scenarioOf({ knobs, script }: Scene): Scenario {
  return {
    name: "lab",
    description: "",
    brokers: Number(knobs.brokers),
    topics: 1,
    partitions: Number(knobs.topicPartitions),
    replicas: Number(knobs.replicas),
    placement: "striped",
    acks: knobs.acks as Scenario["acks"],
    minInSync: Number(knobs.minInSync),
    sync: knobs.brokerSync as Scenario["sync"],
    durationMs: CLUSTER_MS,
    rate: 2000,
    batch: 10,
    valueBytes: VALUE_BYTES,
    delayMs: 20,
    bytesPerSecond: 125e6,
    detectionMs: 1000,
    electionMs: 100,
    maxLagMs: 30_000,
    events: script.map(({ name, numbers: [broker = 0, atMs = 0] }) => ({
      action: ACTIONS[name as keyof typeof ACTIONS],
      broker,
      atMs,
    })),
  };
}

export async function playCluster(scene: Scene, profiles: Profiles): Promise<ClusterFrame> {
  const [scenario, seed] = [scenarioOf(scene), Number(scene.knobs.seed)];
  const placement = scene.placement ?? placeTopics(scenario, seed);
  const device = { profile: profiles.nvme!, pageCacheBytes: 256 * 2 ** 20 };
  const hardware = { design: "segmented-log", options: {}, ...device };
  const snapshots: ClusterState[] = [];
  const { history, audits, unanswered } = await simulate(scenario, hardware, seed, {
    placement,
    snapshots: { everyMs: SNAPSHOT_MS, take: (snapshot) => snapshots.push(snapshot) },
  });
  const sum = (name: "acknowledged" | "lost") => audits.reduce((all, one) => all + one[name], 0);
  return {
    view: "cluster",
    placement,
    snapshots,
    history,
    acknowledged: sum("acknowledged"),
    lost: sum("lost"),
    unanswered: unanswered.length * scenario.batch,
  };
}
