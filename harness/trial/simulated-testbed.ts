// An engine on a simulated device. Its bytes go to real files, so that a store may outgrow memory,
// but only the model says what they cost.

import type { Disk } from "../../engines/disk/disk.ts";
import type { IoSample } from "../../results/run.ts";
import { Random } from "../../workloads/random.ts";
import type { DeviceRequest } from "../devices/device.ts";
import { NO_COSTS, type ProcessorCosts, withCallCosts } from "../devices/processor.ts";
import { SimulatedDisk } from "../devices/simulated-disk.ts";
import { VirtualClock } from "../devices/virtual-clock.ts";
import { diskFigures, type Gauge, type Testbed } from "./testbed.ts";
import type { EngineFactory } from "./engine-factory.ts";
import type { Simulation } from "./trial-task.ts";

/** Enough to tell a line from a cloud. */
const SAMPLED_REQUESTS = 400;
/** Virtual time says nothing of how long the supervisor has been waiting. */
const OPERATIONS_PER_HEARTBEAT = 256;

export function simulatedTestbed(
  factory: EngineFactory,
  files: Disk,
  simulation: Simulation & { seed: number; costs?: ProcessorCosts },
  heartbeat: () => void,
): Testbed {
  const clock = new VirtualClock();
  const disk = new SimulatedDisk(withoutSyncs(files), { ...simulation, clock });
  const { costs = NO_COSTS } = simulation;
  let operations = 0;
  const spend = (durationMs: number) => {
    disk.spend(durationMs);
    if (++operations % OPERATIONS_PER_HEARTBEAT === 0) heartbeat();
  };
  return {
    clock,
    disk,
    waitingReads: disk,
    gauge: modelGauge(disk),
    factory: {
      ...factory,
      open: async (context) => withCallCosts(await factory.open(context), costs, spend),
    },
    device: {
      source: "simulated",
      warm: (dir) => disk.warm(dir),
      evict() {
        disk.evict();
        return true;
      },
      unseen: (work) => disk.untimed(work),
      sampleRequests: () => sampleRequests(disk, clock.now(), new Random(simulation.seed)),
    },
  };
}

/** Gives nothing that was measured, so that two runs of one seed are the same to the last bit. */
function modelGauge(disk: SimulatedDisk): Gauge {
  return {
    isProcessWide: false,
    isRepeatable: true,
    residentBytes: () => null,
    totals: (counts) => ({
      counted: diskFigures(counts),
      observed: {
        device_time: disk.counters.busyMs,
        throttled_time: disk.counters.throttledMs,
        device_bytes_read: disk.counters.deviceBytesRead,
        device_bytes_written: disk.counters.deviceBytesWritten,
        device_reads: disk.counters.deviceReads,
        device_writes: disk.counters.deviceWrites,
        seeks: disk.counters.seeks,
      },
    }),
  };
}

/** A reservoir, since every nth request could fall in step with the engine's own rhythm. */
function sampleRequests(disk: SimulatedDisk, startMs: number, random: Random): () => IoSample {
  const kept: DeviceRequest[] = [];
  let requests = 0;
  disk.onRequest = (request) => {
    const place = ++requests <= SAMPLED_REQUESTS ? requests - 1 : random.below(requests);
    if (place < SAMPLED_REQUESTS) kept[place] = request;
  };
  return () => {
    disk.onRequest = null;
    kept.sort((left, right) => left.atMs - right.atMs);
    return {
      requests,
      atMs: kept.map(({ atMs, positioningMs }) =>
        Number(Math.max(0, atMs + positioningMs - startMs).toPrecision(6)),
      ),
      transferMs: kept.map(({ transferMs }) => Number(transferMs.toPrecision(3))),
      positionBytes: kept.map(({ positionBytes }) => positionBytes),
      lengthBytes: kept.map(({ lengthBytes }) => lengthBytes),
      isWrite: kept.map(({ kind }) => kind === "write"),
    };
  };
}

/** The files are thrown away, so waiting for the real disk would only slow the simulation. */
export function withoutSyncs(disk: Disk): Disk {
  return {
    openFileLimit: disk.openFileLimit,
    open: (path, mode) => Object.assign(disk.open(path, mode), { sync() {} }),
    stat: (path) => disk.stat(path),
    list: (path) => disk.list(path),
    makeDirectory: (path) => disk.makeDirectory(path),
    rename: (from, to) => disk.rename(from, to),
    remove: (path) => disk.remove(path),
    syncDirectory() {},
    lock: (path) => disk.lock(path),
  };
}
