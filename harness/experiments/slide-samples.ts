// Two small experiments for the slides, of what no run stores: the path of a lookup, and what a
// second consumer gets. They only count, so they come out the same on every machine.

import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Partition } from "../../engines/contract.ts";
import { Broker } from "../../engines/delivery/broker.ts";
import type { Subscription } from "../../engines/delivery/subscription.ts";
import { MemoryDisk } from "../../engines/disk/memory-disk.ts";
import { openEngine } from "../../engines/open-engine.ts";
import type { Samples } from "../../report/slides/deck.ts";
import { explainLookup } from "./inspect/explain.ts";

const LOOKUP = { records: 100_000, segmentBytes: 2 * 2 ** 20, offset: 54_321 };
const MESSAGES = 10_000;
const BATCH = 10;
const VALUE = new Uint8Array(100);

export const SAMPLES: Samples = {
  async lookup() {
    const dir = mkdtempSync(join(tmpdir(), "loglab-slides-"));
    try {
      const engine = await openEngine("segmented-log", { dir, segmentBytes: LOOKUP.segmentBytes });
      try {
        await fill(await engine.partition("events", 0), LOOKUP.records);
      } finally {
        await engine.close();
      }
      const question = { by: "offset", target: LOOKUP.offset } as const;
      const explanation = await explainLookup({
        dir,
        partition: null,
        question,
        engineOptions: [],
      });
      const storeBytes = readdirSync(dir, { recursive: true, encoding: "utf8" })
        .map((name) => statSync(join(dir, name)))
        .reduce((sum, entry) => sum + (entry.isFile() ? entry.size : 0), 0);
      return { explanation, storeBytes };
    } finally {
      rmSync(dir, { recursive: true, force: true });
    }
  },

  async replays() {
    return [
      { system: "a log", ...(await replay("offsets")) },
      { system: "a queue", ...(await replay("queue")) },
    ];
  },
};

async function fill(partition: Partition, records: number): Promise<void> {
  while (partition.endOffset < records) {
    await partition.append(
      Array.from({ length: BATCH }, () => ({ timestamp: partition.endOffset, value: VALUE })),
    );
  }
}

async function replay(kind: "offsets" | "queue") {
  const disk = new MemoryDisk(() => 0);
  const state = { kind, dir: "/state", disk, cacheBytes: 2 ** 20, checkpointBytes: 2 ** 20 };
  const broker = await Broker.open(state, () =>
    openEngine("segmented-log", { dir: "/records", disk }),
  );
  try {
    const partition = await broker.partition("events", 0);
    const early = broker.subscribe("first", "events", 0, 0);
    await fill(partition, MESSAGES);
    const first = await consume(early);
    return { first, second: await consume(broker.subscribe("second", "events", 0, 0)) };
  } finally {
    await broker.close();
  }
}

/** Acknowledges all that it gets, and returns how much that was. */
async function consume(subscription: Subscription): Promise<number> {
  for (let count = 0; ; ) {
    const { records } = await subscription.receive({ maxRecords: 1000 });
    if (records.length === 0) return count;
    await subscription.acknowledge(records.map(({ offset }) => offset));
    count += records.length;
  }
}
