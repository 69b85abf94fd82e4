import type { Disk } from "../../../engines/disk/disk.ts";
import type { IoSample } from "../../../results/run.ts";
import type { Clock } from "../../load/clock.ts";
import type { Gauge } from "./gauges.ts";
import { evictFiles, warmFiles } from "./kernel.ts";

/** What a trial needs from the process around it. */
export interface Surroundings {
  clock: Clock;
  disk: Disk;
  hasRoom: (records: number, bytes: number) => boolean;
  heartbeat: () => void;
  /** The real time for which `maintain` may go on asking for more. No limit by default. */
  timeoutMs?: number | undefined;
  /** The real one by default. */
  device?: Device;
  /** By default, the engine's calls on `disk` are counted. */
  gauge?: Gauge;
  /** Waits until the trial's other worker threads have come this far. */
  meet?: () => void;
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

export const REAL_DEVICE: Device = {
  source: "measured",
  warm: warmFiles,
  evict: evictFiles,
  unseen: (work) => work(),
  sampleRequests: () => () => null,
};
