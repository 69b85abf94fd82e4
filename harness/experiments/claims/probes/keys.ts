// The two trees as stores of any keys, without the adapter that makes a log of them. Only here can keys
// come in random order, which is the case that an LSM tree was made for.

import { join } from "node:path";
import { BTree } from "../../../../engines/btree/btree.ts";
import { CountingDisk } from "../../../../engines/disk/counting-disk.ts";
import type { Disk } from "../../../../engines/disk/disk.ts";
import { RealDisk } from "../../../../engines/disk/real-disk.ts";
import { LsmTree } from "../../../../engines/lsm/lsm-tree.ts";
import { resolveOptions } from "../../../../engines/options.ts";
import { ENGINES } from "../../../../engines/registry.ts";
import { type OrderedStore, WriteBatch } from "../../../../engines/shared/ordered/ordered-store.ts";
import { Store } from "../../../../engines/shared/store/store.ts";
import type { Measurement, PhaseResult } from "../../../../results/run.ts";
import { Random } from "../../../../workloads/random.ts";
import { costsOf, NO_COSTS } from "../../../devices/processor.ts";
import { SimulatedDisk } from "../../../devices/simulated-disk.ts";
import { VirtualClock } from "../../../devices/virtual-clock.ts";
import { footprintBytes, TouchedMemory } from "../../../trial/kernel.ts";
import { withoutSyncs } from "../../../trial/simulated-testbed.ts";
import { barePhase, type SlotOutcome } from "../../schedule.ts";
import type { CustomTrial } from "../benchmark.ts";
import { CHUNK_BYTES, randomChunk } from "./probe.ts";

export interface KeysTask {
  probe: "keys";
  order: "ascending" | "random";
  entries: number;
  valueBytes: number;
  cacheBytes: number;
  /** Of a simulated device. */
  pageCacheBytes: number;
  /** Both are the least that the reads must come to. */
  lookups: number;
  durationMs: number;
}

export const KEY_PHASES = ["append", "offset-lookup"] as const;

const KEY_BYTES = 16;
const BATCH_ENTRIES = 100;
const MAINTAIN_BYTES = 2 ** 20;
/** Odd, so that multiplying by it gives each entry a key of its own. */
const SCATTER = 2_654_435_761;
const BATCHES_PER_HEARTBEAT = 100;

export function probeKeys(
  task: KeysTask,
  trial: CustomTrial,
  announce: (activity: string) => void,
): SlotOutcome {
  const { order, entries, valueBytes } = task;
  const { now, spend, costs, model, disk: inner } = testbedOf(task, trial);
  const disk = new CountingDisk(inner);
  const chunk = randomChunk(trial.seed);
  const key = Buffer.alloc(KEY_BYTES);
  const keyOf = (entry: number) => {
    key.writeUInt32BE(order === "random" ? Math.imul(entry, SCATTER) >>> 0 : entry);
    return key;
  };
  const valueOf = (entry: number) =>
    chunk.subarray(entry % (CHUNK_BYTES - valueBytes)).subarray(0, valueBytes);
  const source = model ? "simulated" : "measured";
  const timed = (
    operation: Measurement["operation"],
    metric: Measurement["metric"],
    value: number,
  ): Measurement => ({ operation, metric, value, source });
  const counted = (metric: Measurement["metric"], value: number): Measurement => ({
    operation: null,
    metric,
    value,
    source: "counted",
  });

  const liveBytes = entries * (KEY_BYTES + valueBytes);
  const memory = new TouchedMemory(
    join(trial.dir, "hole"),
    model ? 0 : footprintBytes(entries, liveBytes),
    () => {},
  );
  const { tree, store } = openTree(trial, task, disk);
  const batch = new WriteBatch();
  let startMs = now();
  for (let entry = 0; entry < entries; ) {
    if (entry % (BATCH_ENTRIES * BATCHES_PER_HEARTBEAT) === 0) {
      const pausedAt = now();
      announce("writing");
      memory.free(
        footprintBytes(0, BATCH_ENTRIES * BATCHES_PER_HEARTBEAT * valueBytes) *
          (entry === 0 ? 2 : 1),
      );
      startMs += now() - pausedAt;
    }
    batch.clear();
    const end = Math.min(entries, entry + BATCH_ENTRIES);
    spend(costs.append + (end - entry) * costs.appendedRecord);
    for (; entry < end; entry++) batch.put(keyOf(entry), valueOf(entry));
    tree.write(batch);
  }
  while (tree.maintain(MAINTAIN_BYTES)) announce("finishing deferred work");
  tree.sync();
  const writeMs = now() - startMs;
  memory.close();
  const writes = [
    timed("append", "throughput_durable", (1000 * entries) / writeMs),
    counted("bytes_written", disk.counts.bytesWritten),
    counted("live_bytes", liveBytes),
    ...(model ? [timed(null, "seeks", model.counters.seeks)] : []),
  ];

  announce("reading");
  const random = new Random(trial.seed);
  let lookups = 0;
  for (startMs = now(); lookups < task.lookups || now() - startMs < task.durationMs; lookups++) {
    const entry = random.below(entries);
    spend(costs.read + costs.readRecord);
    const found = tree.get(keyOf(entry));
    const value = found?.value.subarray(found.valueStart, found.valueStart + found.valueLength);
    if (value === undefined || Buffer.compare(value, valueOf(entry)) !== 0) {
      return { status: "failed", reason: `entry ${entry} came back wrongly`, isFinding: true };
    }
  }
  const readMs = now() - startMs;
  const { details } = tree.statistics();
  store.close(() => tree.shutDown());
  const phases: PhaseResult[] = [
    { ...barePhase("append", { ...details }), elapsedMs: writeMs, measurements: writes },
    {
      ...barePhase("offset-lookup"),
      elapsedMs: readMs,
      measurements: [timed("offset-lookup", "throughput", (1000 * lookups) / readMs)],
    },
  ];
  return { status: "ok", phases };
}

function testbedOf({ pageCacheBytes }: KeysTask, { profile, engine, seed }: CustomTrial) {
  if (profile === null) {
    return {
      now: () => performance.now(),
      spend: (_ms: number) => {},
      costs: NO_COSTS,
      model: null,
      disk: new RealDisk(),
    };
  }
  const [clock, costs] = [new VirtualClock(), costsOf(profile.processor, engine, {})];
  const options = { profile, pageCacheBytes, clock, seed, costs };
  const model = new SimulatedDisk(withoutSyncs(new RealDisk()), options);
  return {
    now: () => clock.now(),
    spend: (ms: number) => model.spend(ms),
    costs,
    model,
    disk: model,
  };
}

function openTree({ engine, dir }: CustomTrial, { cacheBytes }: KeysTask, disk: Disk) {
  const definition = ENGINES.find(({ name }) => name === engine)!;
  // The engine's own table of options has checked and completed them.
  const options = {
    ...resolveOptions(engine, definition.options, { cacheBytes }),
    seriesPrefixBytes: 0,
  } as never;
  const store = new Store(disk, join(dir, "store"), definition, () => {});
  const tree: OrderedStore =
    engine === "lsm" ? new LsmTree(store, options) : new BTree(store, options);
  return { tree, store };
}
