// Reads every replica back from its engine, and holds it against what the producers were told.

import { isDeepStrictEqual } from "node:util";
import type { Controller } from "./controller.ts";
import type { Host } from "./network.ts";
import type { Outbox } from "./producers.ts";
import type { ReplicaLog } from "./replica-log.ts";
import { type Records, type Stamp, stampOf, type World } from "./world.ts";

export interface Loss {
  acknowledged: number;
  /** Acknowledged, and not in the log of the leader, or of the only broker that could become it. */
  lost: number;
}

export interface Audit extends Loss {
  /** Whether some in-sync replica was up at all times, which is what acks=all relies on. */
  keptInSyncReplica: boolean;
  /** Whether every replica has its records in the order that they were produced, none twice. */
  isOrdered: boolean;
  /** Whether every value is what was produced. */
  isIntact: boolean;
  /** Whether every running follower has the same records as its leader. */
  replicasAgree: boolean;
}

/** By partition. Call it when nothing is left to happen. */
export function audit(
  { placement, records }: World,
  { metadata, orphaned }: Controller,
  machines: readonly { broker: Host; logs(): ReadonlyMap<number, ReplicaLog> }[],
  outboxes: readonly Outbox[],
): Audit[] {
  const logs = machines.map((machine) => machine.logs());
  return metadata.partitions.map(({ leader, inSync }, partition) => {
    const copies = placement[partition]!.map((id) => ({
      id,
      ...readBack(logs[id]!.get(partition)!, partition, records),
    }));
    const { stamps } = copies.find(({ id }) => id === (leader ?? inSync[0]))!;
    const { acknowledged } = outboxes[partition]!;
    const found = new Set(stamps.map(({ sequence }) => sequence).filter((at) => at < acknowledged));
    const following = copies.filter(({ id }) => leader !== null && machines[id]!.broker.isUp);
    return {
      acknowledged,
      lost: acknowledged - found.size,
      keptInSyncReplica: !orphaned.has(partition),
      isOrdered: copies.every((copy) => isRising(copy.stamps)),
      isIntact: copies.every((copy) => copy.isIntact),
      replicasAgree: following.every((copy) => isDeepStrictEqual(pack(copy.stamps), pack(stamps))),
    };
  });
}

function readBack(log: ReplicaLog, partition: number, records: Records) {
  const stamps: Stamp[] = [];
  let isIntact = true;
  while (stamps.length < log.endOffset) {
    for (const record of log.read(stamps.length, records.mostAtOnce)) {
      const stamp = stampOf(record);
      stamps.push(stamp);
      isIntact &&= Buffer.compare(record.value!, records.value(partition, stamp.sequence)) === 0;
    }
  }
  return { stamps, isIntact };
}

function isRising(stamps: readonly Stamp[]): boolean {
  return stamps.every(({ sequence }, at) => at === 0 || sequence > stamps[at - 1]!.sequence);
}

/** Typed arrays compare as one block of bytes. */
function pack(stamps: readonly Stamp[]): Float64Array {
  return new Float64Array(stamps.map(({ sequence, epoch }) => epoch * 2 ** 32 + sequence));
}
