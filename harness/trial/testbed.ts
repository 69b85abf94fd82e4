// What an engine runs on: which clock times it, what lies under its disk, and who counts its I/O.
// These are the real ones. The other is in simulated-testbed.ts.

import type { DiskCounts } from "../../engines/disk/counting-disk.ts";
import type { Disk } from "../../engines/disk/disk.ts";
import { RetryingDisk, type WaitingReads } from "../../engines/disk/waiting-reads.ts";
import type { Metric } from "../../results/metrics.ts";
import type { IoSample } from "../../results/run.ts";
import { type Clock, RealClock } from "../load/clock.ts";
import type { Design } from "./designs.ts";
import { type EngineFactory, factoryFor } from "./engine-factory.ts";
import { compilesAsItRuns, evictFiles, kernelCounts, warmFiles } from "./kernel.ts";
import type { ExecEngine, ExecMeters } from "../../engines/adapters/plug-ins/exec-engine.ts";
import type { ServerTask, TrialTask } from "./trial-task.ts";

type KernelCounts = ReturnType<typeof kernelCounts>;

export interface Testbed {
  factory: EngineFactory;
  clock: Clock;
  disk: Disk;
  device: Device;
  gauge: Gauge;
  /** Whether the engine is a program with a JIT, whose process outlives its stores. Known once one has opened. */
  keepsProgram?: () => boolean;
  /** Absent where a reader that waits for the disk holds the thread. terms.ts tells the user so. */
  waitingReads?: WaitingReads;
  /** Absent for an embedded engine. */
  server?: ServerUnderTest;
}

/** Where a trial's steps differ on a server. */
export interface ServerUnderTest extends Pick<ServerTask, "limits" | "unsupportedPhases"> {
  /** The rehearsal lasts at least this long. */
  warmUpMs: number;
  /** What its files have grown by since the store was made. Null for a user's server. */
  diskBytes(): number | null;
  /** The next opening then makes a new store. */
  discardStore(): Promise<void>;
  stop(): Promise<void>;
}

/** What lies under the disk: a page cache, and whatever makes I/O take time. */
export interface Device {
  source: "measured" | "simulated";
  warm(dir: string, heartbeat: () => void): void;
  /** Returns whether the cache is known to be cold. */
  evict(dir: string, heartbeat: () => void): boolean;
  /** Runs the harness's own reading, so that as far as possible it leaves no trace in the cache. */
  unseen<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Begins to sample requests. The function that it returns ends that. */
  sampleRequests(): () => IoSample | null;
}

/** A figure that does not exist is left out, and never written as 0 or NaN. */
export type Figures = Partial<Record<Metric, number | null | undefined>>;

export interface Totals {
  /** Exact, and the engine's own. */
  counted: Figures;
  /** From a clock, the kernel or a device model. */
  observed: Figures;
}

/** Where counts of I/O come from. It gives running totals, and a phase's figures are their differences. */
export interface Gauge {
  /** Whether `observed` takes in the other worker threads too. */
  isProcessWide: boolean;
  /** False where the engine may work on threads of its own, so that not even its files' sizes repeat. */
  isRepeatable: boolean;
  totals(disk: DiskCounts): Totals;
  residentBytes(): number | null;
}

export const REAL_DEVICE: Device = {
  source: "measured",
  warm: warmFiles,
  evict: evictFiles,
  unseen: (work) => work(),
  sampleRequests: () => () => null,
};

export function realTestbed(task: TrialTask, design: Design | null, disk: Disk): Testbed {
  const factory = factoryFor(task, design);
  if (design?.kind === "exec") return programTestbed(factory, disk, design);
  const real = { factory, clock: new RealClock(), device: REAL_DEVICE };
  if (design?.kind === "built-in") return { ...real, ...withThreadsForReaders(disk) };
  const gauge = task.usesDisk ? DISK_GAUGE : kernelGauge({ countsReads: design?.kind !== "peer" });
  return { ...real, disk, gauge };
}

/** Only our own engines are known to stay sound when a read is given up. */
export function withThreadsForReaders(
  inner: Disk,
): Pick<Testbed, "disk" | "gauge" | "waitingReads"> {
  const disk = new RetryingDisk(inner);
  const totals = (counts: DiskCounts) =>
    DISK_GAUGE.totals({
      ...counts,
      reads: counts.reads - disk.repeated.reads,
      bytesRead: counts.bytesRead - disk.repeated.bytesRead,
    });
  return { disk, waitingReads: disk, gauge: { ...DISK_GAUGE, totals } };
}

/** The clock stands still for the pipe's share of each call, so that what is left is the child's own time. */
function programTestbed(factory: EngineFactory, disk: Disk, design: Design): Testbed {
  let child: ExecMeters | null = null;
  let canReopen = false;
  let hasCompiler = false;
  let earlierPipeMs = 0;
  let earlierServiceMs = 0;
  /** What the kernel had counted when the last store was closed, if its process serves the next too. */
  let earlier: KernelCounts = null;
  const pipeMs = () => earlierPipeMs + (child?.pipeMs ?? 0);
  const serviceMs = () => earlierServiceMs + (child?.serviceMs ?? 0);
  return {
    disk,
    device: REAL_DEVICE,
    keepsProgram: () => canReopen && hasCompiler,
    gauge: {
      ...childGauge(
        () => child,
        () => earlier,
      ),
      isRepeatable: !design.hasUnrepeatableFiles,
    },
    clock: design.isSelfTimed ? clockOfOnly(serviceMs) : clockWithout(pipeMs),
    factory: {
      ...factory,
      async open(context) {
        const engine = (await factory.open(context)) as ExecEngine;
        const close = engine.close.bind(engine);
        child = engine.meters;
        canReopen = engine.canReopen;
        hasCompiler ||= compilesAsItRuns(engine.meters.pid);
        engine.close = async () => {
          await close();
          earlierPipeMs = pipeMs();
          earlierServiceMs = serviceMs();
          earlier = canReopen ? kernelCounts(engine.meters.pid) : null;
          child = null;
        };
        return engine;
      },
    },
  };
}

function clockWithout(pipeMs: () => number): Clock {
  const real = new RealClock();
  return {
    now: () => real.now() - pipeMs(),
    waitUntil: (timeMs) => real.waitUntil(timeMs + pipeMs()),
    get spunMs() {
      return real.spunMs;
    },
  };
}

/** It moves while the program works, and while the load waits for a call to come due. */
function clockOfOnly(serviceMs: () => number): Clock {
  const real = new RealClock();
  let waitedMs = 0;
  const now = () => serviceMs() + waitedMs;
  return {
    now,
    waitUntil(timeMs) {
      const waitMs = Math.max(0, timeMs - now());
      real.waitUntil(real.now() + waitMs);
      waitedMs += waitMs;
    },
    get spunMs() {
      return real.spunMs;
    },
  };
}

export function diskFigures(disk: DiskCounts): Figures {
  return {
    bytes_written: disk.bytesWritten,
    bytes_read: disk.bytesRead,
    write_calls: disk.writes,
    read_calls: disk.reads,
    sync_calls: disk.syncs,
    open_calls: disk.opens,
    files_created: disk.filesCreated,
    files_removed: disk.filesRemoved,
  };
}

/** For an engine whose I/O all goes through `Disk`. */
export const DISK_GAUGE: Gauge = {
  isProcessWide: true,
  isRepeatable: true,
  totals: (disk) => ({ counted: diskFigures(disk), observed: ownProcess(kernelCounts("self")) }),
  residentBytes: () => process.memoryUsage.rss(),
};

/** The kernel cannot see reads from mapped files, so a count of them would flatter an engine that maps. */
export function kernelGauge({ countsReads }: { countsReads: boolean }): Gauge {
  return {
    ...DISK_GAUGE,
    isRepeatable: false,
    totals() {
      const kernel = kernelCounts("self");
      const observed = {
        ...ownProcess(kernel),
        bytes_written: kernel?.bytesWritten,
        bytes_read: countsReads ? kernel?.bytesRead : null,
      };
      return { counted: {}, observed };
    },
  };
}

/** `current` is null while no store is open. Each store counts from zero, and so does the gauge. */
function childGauge(current: () => ExecMeters | null, earlier: () => KernelCounts): Gauge {
  return {
    isProcessWide: false,
    isRepeatable: true,
    totals() {
      const child = current();
      if (child === null) return { counted: {}, observed: {} };
      const { bytesWritten, bytesRead, syncs } = child;
      const kernel = kernelCounts(child.pid);
      const forStore = (name: keyof NonNullable<KernelCounts>, pipeBytes = 0) =>
        kernel && kernel[name] - (earlier()?.[name] ?? 0) - pipeBytes;
      return {
        counted: { bytes_written: bytesWritten, bytes_read: bytesRead, sync_calls: syncs },
        observed: {
          pipe_time: child.pipeMs,
          device_bytes_read: forStore("deviceBytesRead"),
          device_bytes_written: forStore("deviceBytesWritten"),
          bytes_written:
            bytesWritten === null ? forStore("bytesWritten", child.bytesFromChild) : null,
          bytes_read: bytesRead === null ? forStore("bytesRead", child.bytesToChild) : null,
        },
      };
    },
    residentBytes() {
      const child = current();
      return child && (kernelCounts(child.pid)?.residentBytes ?? null);
    },
  };
}

function ownProcess(kernel: KernelCounts): Figures {
  const { user, system } = process.cpuUsage();
  return {
    cpu_time: (user + system) / 1000,
    device_bytes_read: kernel?.deviceBytesRead,
    device_bytes_written: kernel?.deviceBytesWritten,
  };
}
