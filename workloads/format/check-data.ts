// Limits and contradictions among the keys that describe the data.

import { LIMITS } from "../limits.ts";
import { bytesText, countText, plural } from "../quantity-text.ts";
import type { Workload } from "../workload.ts";
import { blame, type Entry, errorAt, findEntry } from "./entry.ts";

export function checkData(workload: Workload, root: Entry): void {
  const { topics, partitions, valueBytes, payload, keys } = workload;
  const refuse = (paths: string[], message: string): never => {
    const steps = paths.map((path) => path.split("."));
    throw errorAt(blame(root, steps), message);
  };
  const isWritten = (...path: string[]): boolean => findEntry(root, path) !== undefined;

  if (topics * partitions > LIMITS.partitions) {
    refuse(
      ["topics", "partitions"],
      `${plural(topics, "topic")} of ${plural(partitions, "partition")} are over the limit of ` +
        `${countText(LIMITS.partitions)} partitions in all. Use fewer topics or partitions.`,
    );
  }
  if (valueBytes.min > valueBytes.max) {
    refuse(
      ["valueBytes.min", "valueBytes.max"],
      `min (${bytesText(valueBytes.min)}) is above max (${bytesText(valueBytes.max)}). Change one.`,
    );
  }
  const poolBytes = payload.kind === "random" ? (payload.poolSize ?? 0) * valueBytes.max : 0;
  if (poolBytes > LIMITS.poolBytes) {
    refuse(
      ["payload.poolSize", "valueBytes"],
      `a pool of ${bytesText(poolBytes)} is over the limit of ${bytesText(LIMITS.poolBytes)}. ` +
        "Use a smaller pool.",
    );
  }
  if (keys !== null && keys.count > 256 ** keys.bytes) {
    refuse(
      ["keys.bytes", "keys.count"],
      `${plural(keys.bytes, "byte")} cannot tell ${plural(keys.count, "key")} apart. ` +
        "Use longer keys, or fewer.",
    );
  }
  if (isWritten("timestamps", "maxDelay") && !isWritten("timestamps", "disorder")) {
    refuse(
      ["timestamps.maxDelay"],
      "changes nothing while no record is late. Add timestamps.disorder, such as 5%.",
    );
  }
}
