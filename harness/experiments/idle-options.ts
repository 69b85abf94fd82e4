// Options that a user has set, and that can change nothing in this workload.

import type { OptionValue } from "../../engines/options.ts";
import { bytesText } from "../../workloads/quantity-text.ts";
import { estimateVolume, plannedRecords } from "../../workloads/size.ts";
import { batchRecords, type Workload } from "../../workloads/workload.ts";
import { findDesign } from "../trial/designs.ts";
import type { EngineChoice } from "../trial/engine-choice.ts";
import { footprintBytes } from "../trial/kernel.ts";

type Options = Readonly<Record<string, OptionValue>>;

/** Each gives the reason, or false where the option matters. */
const RULES: Record<string, (options: Options, workload: Workload) => string | false> = {
  indexIntervalBytes({ index, indexIntervalBytes }, workload) {
    if (index === false) return "it has no index";
    const batchBytes = smallestBatchBytes(workload);
    return (
      Number(indexIntervalBytes) < batchBytes &&
      `every batch has at least ${bytesText(batchBytes)}, and gets one entry at any interval below that`
    );
  },
  indexAccess: ({ index }) => index === false && "it has no index",
  segmentBytes({ roll, segmentBytes }, workload) {
    if (roll === false) return "it keeps one file";
    return mostBytesWritten(workload) < Number(segmentBytes) && "no partition fills a segment";
  },
  rangeDeletes: (_, { phases, delivery }) =>
    delivery === undefined && phases.every(({ retention }) => !retention) && "nothing is deleted",
  timeIndex: (_, { phases }) =>
    phases.every(
      ({ lookups, consume }) =>
        lookups.every(({ by }) => by !== "time") && consume.every(({ rewind }) => !rewind),
    ) && "nothing is looked up by time",
};

/** A warning for each. Only our own engines' options are known to mean what these rules say. */
export function idleOptions(
  { id, design, options: own, swept }: EngineChoice,
  resolved: Options,
  workload: Workload,
): string[] {
  if (findDesign(design)?.kind !== "built-in") return [];
  const given = Object.keys({ ...workload.engineOptions[design], ...own, ...swept });
  return given.flatMap((option) => {
    const reason = RULES[option]?.(resolved, workload);
    return reason ? `${option} has no effect on ${id}, since ${reason}.` : [];
  });
}

/** A replay's batches have any size. */
function smallestBatchBytes(workload: Workload): number {
  const { phases, traffic, valueBytes, keys } = workload;
  const records = phases.flatMap(({ produce }) => (produce ? batchRecords(workload, produce) : []));
  return traffic ? 0 : Math.min(...records) * (valueBytes.min + (keys?.bytes ?? 0));
}

/** Into one partition, if it got every record. */
function mostBytesWritten(workload: Workload): number {
  const { peakRecords, peakBytes, isOpenEnded } = estimateVolume(workload);
  if (isOpenEnded) return Infinity;
  const records = workload.phases.reduce((total, phase) => total + plannedRecords(phase), 0);
  return (footprintBytes(peakRecords, peakBytes) * records) / peakRecords;
}
