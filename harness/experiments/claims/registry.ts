import type { Claim } from "./claim.ts";
import { btreeWriteCost, hashMemory, hashRanges, indexTradeoff } from "./catalog/indexes.ts";
import { dailyVolume, placement, replicasSurvive } from "./catalog/cluster.ts";
import { diskBeatsMemory, sequentialWrites, zeroCopy } from "./catalog/disks.ts";
import { independentConsumers } from "./catalog/consumers.ts";
import { databaseAsLog, queueCost, queueReplay } from "./catalog/servers.ts";
import { logIsLsm, lsmTradeoff } from "./catalog/lsm.ts";
import { losesOnLookups, losesOnSpace, losesOnSyncs } from "./catalog/losses.ts";
import { millionAppends, partitionsScale, sizeIndependent } from "./catalog/scale.ts";
import { mmap, sparseIndex, timeIndex } from "./catalog/reads.ts";
import { segmentRetention, segmentSize } from "./catalog/segments.ts";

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
  zeroCopy,
  millionAppends,
  sizeIndependent,
  partitionsScale,
  independentConsumers,
  queueReplay,
  queueCost,
  databaseAsLog,
  placement,
  replicasSurvive,
  dailyVolume,
  losesOnSyncs,
  losesOnLookups,
  losesOnSpace,
];
