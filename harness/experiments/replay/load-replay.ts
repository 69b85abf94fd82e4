// `loglab run --replay DIR`: from Kafka's files to a workload. docs/learn/kafka.md describes it.

import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { EngineError } from "../../../engines/errors.ts";
import { findKafkaPartitions } from "../../../engines/adapters/kafka-files/layout.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { LIMITS } from "../../../workloads/limits.ts";
import type { LoadedWorkload } from "../../../workloads/load.ts";
import { countText, plural } from "../../../workloads/quantity-text.ts";
import {
  readReplaySettings,
  replayWorkload,
  USUAL_SIZE,
} from "../../../workloads/traffic/replay.ts";
import { buildTraffic } from "./build-traffic.ts";
import { type Budget, type Taken, takeBatches } from "./take-batches.ts";

/** With `--set records=N`. It bounds the memory of a trial and the size of run.json. */
const LARGEST_SIZE: Budget = { records: 1_000_000, batches: 1_000_000, bytes: 4 * 2 ** 30 };

/** `dir` is a partition's folder, or holds several. Bad input throws an `InputError`. */
export function loadReplay(
  dir: string,
  request: { set: readonly string[]; durationMs: number | null },
): LoadedWorkload {
  const place = `--replay ${dir}`;
  const settings = readReplaySettings(request.set);
  const budget =
    settings.records === null
      ? USUAL_SIZE
      : { ...LARGEST_SIZE, records: Math.min(settings.records, LARGEST_SIZE.records) };
  const { folders, warnings } = partitionFolders(dir, place);
  const taken = takeFromEach(folders, budget, place);
  warnings.push(...taken.flatMap((each) => each.warnings));
  if (taken.every(({ batches }) => batches.length === 0)) {
    throw new InputError([`${place}: there are no records to replay.`, ...warnings].join("\n"));
  }
  const built = buildTraffic(taken);
  warnings.push(...built.warnings.map((warning) => `${place}: ${warning}`));
  const source = { name: `replay-${basename(resolve(dir))}`, place, traffic: built.traffic };
  const loaded = replayWorkload(source, settings, request.durationMs);
  return { ...loaded, warnings: [...warnings, ...loaded.warnings] };
}

/** Kafka's own topics, such as `__consumer_offsets`, count only where there are no others. */
function partitionFolders(dir: string, place: string): { folders: string[]; warnings: string[] } {
  if (!existsSync(dir)) throw new InputError(`${place}: there is no such folder.`);
  const all = asInput(place, () => findKafkaPartitions(dir)).map(({ path }) => path);
  const ofUsers = all.filter((folder) => !basename(folder).startsWith("__"));
  const folders = ofUsers.length > 0 ? ofUsers : all;
  if (folders.length === 0) {
    throw new InputError(
      `${place}: this is not a Kafka partition, and holds none. Name a folder such as ` +
        "orders-0, with .log files in it, or the folder above it.",
    );
  }
  if (folders.length > LIMITS.partitions) {
    throw new InputError(
      `${place}: ${countText(folders.length)} partitions are over the limit of ` +
        `${countText(LIMITS.partitions)}. Name one of them.`,
    );
  }
  const internal = plural(all.length - folders.length, "partition");
  const warning = `${place}: left out ${internal} of Kafka's own topics. Name one to replay it.`;
  return { folders, warnings: all.length > folders.length ? [warning] : [] };
}

/** Each gets an equal part of what those before it have left. */
function takeFromEach(folders: string[], budget: Budget, place: string): Taken[] {
  const left = { ...budget };
  return folders.map((folder, index) => {
    const part = (amount: number) => Math.max(1, amount / (folders.length - index));
    const own = {
      records: part(left.records),
      batches: part(left.batches),
      bytes: part(left.bytes),
    };
    const taken = asInput(place, () => takeBatches(folder, own));
    left.records -= taken.spent.records;
    left.batches -= taken.spent.batches;
    left.bytes -= taken.spent.bytes;
    return taken;
  });
}

/** A folder that cannot be read, or is in a format that is refused, is bad input. */
function asInput<Result>(place: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw error instanceof EngineError ? new InputError(`${place}: ${error.message}`) : error;
  }
}
