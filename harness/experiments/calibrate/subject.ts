import type { Disk } from "../../../engines/disk/disk.ts";

/** The disk that is being calibrated. Tests supply a simulated one, whose figures are known. */
export interface Subject {
  disk: Disk;
  /** An empty directory on it. */
  dir: string;
  now(): number;
  /** Stays busy without any I/O. */
  spend(durationMs: number): void;
  /** Syncs the files under a directory, and drops them from the page cache. */
  evict(dir: string): void;
  /** Reads pages of a cold file, many at once. Gives the pages a second. */
  readQueued(path: string, positions: Float64Array): Promise<number>;
  /** Called between steps of about a second. It throws if the user has interrupted. */
  pause(activity: string): Promise<void>;
}
