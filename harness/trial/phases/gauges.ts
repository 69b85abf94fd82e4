// Where a trial's counts of I/O come from. Each gauge gives running totals, and a phase's figures
// are their differences.

import type { DiskCounts } from "../../../engines/disk/counting-disk.ts";
import type { Metric } from "../../../results/metrics.ts";
import type { ExecMeters } from "../plug-ins/exec-engine.ts";
import { kernelCounts } from "./kernel.ts";

/** A figure that does not exist is left out, and never written as 0 or NaN. */
export type Figures = Partial<Record<Metric, number | null | undefined>>;

export interface Totals {
  /** Exact, and the engine's own. */
  counted: Figures;
  /** From a clock, the kernel or a device model. */
  observed: Figures;
}

export interface Gauge {
  /** Whether `observed` takes in the other worker threads too. */
  isProcessWide: boolean;
  /** False where the engine may work on threads of its own, so that not even its files' sizes repeat. */
  isRepeatable: boolean;
  totals(disk: DiskCounts): Totals;
  residentBytes(): number | null;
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

/** `current` is null while no child runs. Each child counts from zero, and so does the gauge. */
export function childGauge(current: () => ExecMeters | null): Gauge {
  return {
    isProcessWide: false,
    isRepeatable: true,
    totals() {
      const child = current();
      if (child === null) return { counted: {}, observed: {} };
      const { bytesWritten, bytesRead, syncs } = child;
      const kernel = kernelCounts(child.pid);
      const lessPipe = (bytes: number | undefined, pipeBytes: number) =>
        bytes === undefined ? null : bytes - pipeBytes;
      return {
        counted: { bytes_written: bytesWritten, bytes_read: bytesRead, sync_calls: syncs },
        observed: {
          pipe_time: child.pipeMs,
          device_bytes_read: kernel?.deviceBytesRead,
          device_bytes_written: kernel?.deviceBytesWritten,
          bytes_written:
            bytesWritten === null ? lessPipe(kernel?.bytesWritten, child.bytesFromChild) : null,
          bytes_read: bytesRead === null ? lessPipe(kernel?.bytesRead, child.bytesToChild) : null,
        },
      };
    },
    residentBytes() {
      const child = current();
      return child && (kernelCounts(child.pid)?.residentBytes ?? null);
    },
  };
}

function ownProcess(kernel: ReturnType<typeof kernelCounts>): Figures {
  const { user, system } = process.cpuUsage();
  return {
    cpu_time: (user + system) / 1000,
    device_bytes_read: kernel?.deviceBytesRead,
    device_bytes_written: kernel?.deviceBytesWritten,
  };
}
