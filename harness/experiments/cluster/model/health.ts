// The cluster as an onlooker who sees everything would judge it.

import type { Health } from "../../../../results/cluster.ts";
import type { Broker } from "./broker.ts";
import type { Metadata, World } from "./world.ts";

/** `running` has each machine's latest process. */
export function healthOf(world: World, metadata: Metadata, running: readonly Broker[]): Health {
  const isMember = (id: number) => metadata.brokers[id]?.isUp === true;
  const behind = new Set<number>();
  let unavailable = 0;
  for (const [partition, { leader, inSync }] of metadata.partitions.entries()) {
    for (const id of world.placement[partition]!) if (!inSync.includes(id)) behind.add(id);
    const process = leader !== null && isMember(leader) ? metadata.brokers[leader] : undefined;
    const leadership = process?.leaderships.get(partition);
    // With acks=all, a dead follower holds up every answer until the leader hears that it is out.
    const isHeldUp = world.scenario.acks === "all" && !leadership?.state.inSync.every(isMember);
    if (!leadership?.hasEnoughInSync || isHeldUp) unavailable++;
  }
  const brokers = running.map(({ id, isUp }) => {
    if (!isUp) return "down";
    return isMember(id) && !behind.has(id) ? "in-sync" : "catching-up";
  });
  return { atMs: world.agenda.nowMs, unavailable, brokers };
}
