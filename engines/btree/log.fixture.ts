// A B+tree log on a disk in memory, with its calls and events counted.

import { CountingDisk } from "../disk/counting-disk.ts";
import { seededDisk } from "../disk/memory-disk.fixture.ts";
import { openDefinition } from "../open-definition.ts";
import type { OrderedLog } from "../shared/ordered/ordered-log.ts";
import { btreeEngine } from "./definition.ts";

export const DIR = "/store";
export const PAGES_PATH = `${DIR}/tree.pages`;

export function openLog(options = {}, disk = seededDisk()) {
  const counting = new CountingDisk(disk);
  const events = { split: 0, eviction: 0, checkpoint: 0, deletion: 0 };
  const onEvent = (event) => events[event]++;
  const settings = { dir: DIR, disk: counting, onEvent, ...options };
  const engine = openDefinition(btreeEngine, settings) as OrderedLog;
  let timestamp = 0;
  return {
    engine,
    disk,
    events,
    details: () => engine.statistics().details,
    fileBytes: () => disk.stat(PAGES_PATH).sizeBytes,
    partition: (index = 0) => engine.partition("topic", index),

    /** Appends one batch to each partition in turn, `rounds` times. */
    fill(rounds, { partitions = 1, batch = 100, valueBytes = 100 } = {}) {
      const value = new Uint8Array(valueBytes).fill(7);
      for (let turn = 0; turn < rounds * partitions; turn++) {
        const records = Array.from({ length: batch }, () => ({ timestamp, value }));
        engine.partition("topic", turn % partitions).append(records);
        timestamp++;
      }
    },

    /** The calls on the disk that an action makes. */
    cost(action) {
      const before = { ...counting.counts };
      action();
      const counts = Object.entries(counting.counts);
      return Object.fromEntries(counts.map(([name, count]) => [name, count - before[name]]));
    },

    finishWork(budgetBytes = 65536) {
      for (let calls = 0; engine.maintain(budgetBytes); calls++) {
        if (calls > 100_000) throw new Error("the deferred work never ends");
      }
    },
  };
}
