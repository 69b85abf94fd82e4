import type { SyncPolicy } from "../../workloads/workload.ts";

/** Asked after each batch, with what has gathered since the last sync. */
export function isSyncDue(sync: SyncPolicy, records: number, elapsedMs: number): boolean {
  return (
    sync.kind === "batch" ||
    (sync.kind === "records" && records >= sync.every) ||
    (sync.kind === "interval" && elapsedMs >= sync.everyMs)
  );
}
