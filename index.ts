// The public surface. All of it is kept working in every later release, so it stays small.

export { openEngine } from "./engines/open-engine.ts";
export type {
  Awaitable,
  Engine,
  EngineOptions,
  Partition,
  NewRecord,
  StoredRecord,
  Header,
  ReadLimit,
  Retention,
  PartitionName,
  EngineStatistics,
  EngineEvent,
  EngineErrorCode,
  RecoveryCut,
} from "./engines/contract.ts";
export { encodeBatch } from "./engines/shared/records/produced-batches.ts";
export { RecordCursor } from "./engines/shared/records/record-cursor.ts";
export { openKafkaPartition } from "./engines/adapters/kafka-files/open-kafka-partition.ts";
export type { KafkaPartition } from "./engines/adapters/kafka-files/open-kafka-partition.ts";
export { EngineError } from "./engines/errors.ts";
export type { Disk, DiskFile, DiskEntry, DiskLock, OpenMode } from "./engines/disk/disk.ts";

export { runWorkload, runClaims, openRun } from "./harness/library/api.ts";
export { RunError } from "./harness/library/types.ts";
export type {
  WorkloadOptions,
  ClaimOptions,
  RunResults,
  Reading,
  RunWarning,
  ClaimVerdict,
  Figure,
} from "./harness/library/types.ts";
