// Which brokers hold a partition, and which of them leads it.

import type { Random } from "../../../workloads/random.ts";

export const PLACEMENT_RULES = ["striped", "ring", "staggered"] as const;

export type PlacementRule = (typeof PLACEMENT_RULES)[number];

export interface Layout {
  brokers: number;
  partitions: number;
  /** At most `brokers`. */
  replicas: number;
}

/** For each partition of a topic its brokers, the preferred leader first. */
export function placeReplicas(
  rule: PlacementRule,
  layout: Layout,
  random: Random,
  topic = 0,
): number[][] {
  return rule === "striped" ? stripe(layout, random) : deal(rule, layout, topic);
}

/**
 * Kafka 4's `StripedReplicaPlacer`, without racks. A partition takes neighbours in a ring of the
 * brokers, and the next begins one further on. The start is random, and the ring is shuffled after
 * each lap, so a dead broker's heir in each lap is a matter of chance.
 */
function stripe({ brokers, partitions, replicas }: Layout, random: Random): number[][] {
  let ring = Array.from({ length: brokers }, (_, id) => id);
  const start = random.below(brokers);
  return Array.from({ length: partitions }, (_, partition) => {
    if (partition > 0 && partition % brokers === 0) ring = shuffled(ring, random);
    const first = start + partition;
    return Array.from({ length: replicas }, (_replica, place) => ring[(first + place) % brokers]!);
  });
}

function shuffled(brokers: readonly number[], random: Random): number[] {
  const left = [...brokers];
  return brokers.map(() => left.splice(random.below(left.length), 1)[0]!);
}

/**
 * Leaders are dealt out in turn, through all topics. The ring puts the other replicas on the next
 * brokers, so a dead broker's neighbour inherits all that it led. The staggered rule, which Kafka
 * had under ZooKeeper, moves them one broker further on with each lap.
 */
function deal(rule: "ring" | "staggered", layout: Layout, topic: number): number[][] {
  const { brokers, partitions, replicas } = layout;
  const start = (topic * partitions) % brokers;
  return Array.from({ length: partitions }, (_, partition) => {
    const first = (start + partition) % brokers;
    const shift = rule === "ring" ? 0 : start + Math.floor(partition / brokers);
    const followers = Array.from(
      { length: replicas - 1 },
      (_follower, place) => (first + 1 + ((shift + place) % (brokers - 1))) % brokers,
    );
    return [first, ...followers];
  });
}

/** Kafka's choice: the first of the replicas, in their placed order, that may lead. */
export function electLeader(
  replicas: readonly number[],
  mayLead: (broker: number) => boolean,
): number | null {
  return replicas.find(mayLead) ?? null;
}

/** How many partitions each broker leads once the `dead` are replaced, if all were in sync. */
export function leadersPerBroker(
  placement: readonly (readonly number[])[],
  brokers: number,
  dead: readonly number[] = [],
): number[] {
  const leaders = placement.map((replicas) => electLeader(replicas, (id) => !dead.includes(id)));
  return Array.from({ length: brokers }, (_, id) => leaders.filter((each) => each === id).length);
}
