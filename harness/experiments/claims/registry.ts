import type { Claim } from "./claim.ts";
import { btreeWriteCost } from "./claims/btree-write-cost.ts";
import { dailyVolume } from "./claims/daily-volume.ts";
import { diskBeatsMemory } from "./claims/disk-beats-memory.ts";
import { hashMemory } from "./claims/hash-memory.ts";
import { hashRanges } from "./claims/hash-ranges.ts";
import { independentConsumers } from "./claims/independent-consumers.ts";
import { indexTradeoff } from "./claims/index-tradeoff.ts";
import { logIsLsm } from "./claims/log-is-lsm.ts";
import { losesOnLookups } from "./claims/loses-on-lookups.ts";
import { losesOnSpace } from "./claims/loses-on-space.ts";
import { losesOnSyncs } from "./claims/loses-on-syncs.ts";
import { lsmTradeoff } from "./claims/lsm-tradeoff.ts";
import { millionAppends } from "./claims/million-appends.ts";
import { mmap } from "./claims/mmap.ts";
import { partitionsScale } from "./claims/partitions-scale.ts";
import { placement } from "./claims/placement.ts";
import { queueCost } from "./claims/queue-cost.ts";
import { queueReplay } from "./claims/queue-replay.ts";
import { replicasSurvive } from "./claims/replicas-survive.ts";
import { segmentRetention } from "./claims/segment-retention.ts";
import { segmentSize } from "./claims/segment-size.ts";
import { sequentialWrites } from "./claims/sequential-writes.ts";
import { sizeIndependent } from "./claims/size-independent.ts";
import { sparseIndex } from "./claims/sparse-index.ts";
import { timeIndex } from "./claims/time-index.ts";

/** In the order of the argument: from the disk, through the rivals, to the log, the cluster, and where the log loses. */
export const CLAIMS: readonly Claim[] = [
  sequentialWrites,
  diskBeatsMemory,
  indexTradeoff,
  btreeWriteCost,
  hashMemory,
  hashRanges,
  lsmTradeoff,
  logIsLsm,
  sparseIndex,
  timeIndex,
  segmentRetention,
  segmentSize,
  mmap,
  millionAppends,
  sizeIndependent,
  partitionsScale,
  independentConsumers,
  queueReplay,
  queueCost,
  placement,
  replicasSurvive,
  dailyVolume,
  losesOnSyncs,
  losesOnLookups,
  losesOnSpace,
];
