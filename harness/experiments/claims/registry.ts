import type { Claim } from "./claim.ts";
import { btreeWriteCost, hashMemory, hashRanges, indexTradeoff } from "./catalog/indexes.ts";
import { dailyVolume, placement, replicasSurvive } from "./catalog/cluster.ts";
import { diskBeatsMemory, sequentialWrites } from "./catalog/disks.ts";
import { independentConsumers, queueCost, queueReplay } from "./catalog/consumers.ts";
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
