// The same messages in two brokers. One keeps an offset for each group, as a log does, and the other
// an entry for each message and group, as a queue does.

import { Broker } from "../../engines/delivery/broker.ts";
import type { StateOptions } from "../../engines/delivery/state-tree.ts";
import type { Subscription } from "../../engines/delivery/subscription.ts";
import { CountingDisk } from "../../engines/disk/counting-disk.ts";
import { MemoryDisk } from "../../engines/disk/memory-disk.ts";
import { openDefinition } from "../../engines/open-definition.ts";
import { segmentedLogEngine } from "../../engines/segmented-log/definition.ts";
import type { BrokerState } from "../../report/stores/delivery.ts";
import { TOPIC } from "./metered-engine.ts";
import { GROUPS, type Operation, type Scene, TAKEN_AT_ONCE, VALUE_BYTES } from "./scene.ts";

/** The last group joins only when it first does something. */
const FIRST_GROUPS = 2;
const STATE_BYTES = 2 ** 20;

export interface DeliveryFrame {
  view: "delivery";
  /** The log, and then the queue. */
  brokers: BrokerState[];
}

export async function playDelivery({ script }: Scene): Promise<DeliveryFrame> {
  return {
    view: "delivery",
    brokers: [await play("offsets", script), await play("queue", script)],
  };
}

async function play(
  kind: StateOptions["kind"],
  script: readonly Operation[],
): Promise<BrokerState> {
  // Nothing here draws on the disk's chance.
  const files = new MemoryDisk(() => 0);
  const disk = new CountingDisk(files);
  const state = {
    kind,
    disk,
    dir: "/state",
    cacheBytes: STATE_BYTES,
    checkpointBytes: STATE_BYTES,
  };
  const broker = await Broker.open(state, () =>
    openDefinition(segmentedLogEngine, { dir: "/records", disk: files }),
  );
  const partition = await broker.partition(TOPIC, 0);
  const groups = new Map<number, { subscription: Subscription; received: number }>();
  const join = (number: number) => {
    const subscription = broker.subscribe(GROUPS[number]!, TOPIC, 0);
    if (!groups.has(number)) groups.set(number, { subscription, received: 0 });
    return groups.get(number)!;
  };
  for (let number = 0; number < FIRST_GROUPS; number++) join(number);
  const setUpBytes = disk.counts.bytesWritten;

  for (const {
    name,
    numbers: [number = 0],
  } of script) {
    if (name === "send") {
      for (let sent = 0; sent < number; sent++) {
        await partition.append([
          { timestamp: partition.endOffset, value: new Uint8Array(VALUE_BYTES) },
        ]);
      }
    } else if (name === "rewind") {
      join(number).subscription.seek(0);
    } else {
      const group = join(number);
      const { records } = await group.subscription.receive({
        maxRecords: TAKEN_AT_ONCE,
      });
      group.received += records.length;
      if (records.length > 0)
        await group.subscription.acknowledge(records.map(({ offset }) => offset));
    }
    await broker.reclaim();
  }
  return {
    kind,
    startOffset: partition.startOffset,
    endOffset: partition.endOffset,
    stateBytes: disk.counts.bytesWritten - setUpBytes,
    groups: Array.from(groups, ([number, { subscription, received }]) => ({
      name: GROUPS[number]!,
      waiting: subscription.stretchesFrom(0),
      received,
    })),
  };
}
