// Makes partitions that Kafka wrote the engine's own, by Kafka's recovery from offset 0: the first
// torn or damaged batch ends the log, later segments go, and the indexes are built again.
//
// A partition becomes ours when its side file appears, and a folder becomes a store when its identity
// does. Both come last. Every step before them leaves a log that ends in the same place, so an
// adoption that a crash interrupted is simply done again.

import { invalid } from "../errors.ts";
import { foreignBatches } from "../segmented-log/foreign-batches.ts";
import type { LogOptions } from "../segmented-log/log-options.ts";
import { LogSegment } from "../segmented-log/log-segment.ts";
import { EXTRA_COUNT } from "../segmented-log/log-summary.ts";
import { ByteCache } from "../segments/byte-cache.ts";
import { Catalog, isDirectoryName } from "../segments/catalog.ts";
import type { Home } from "../segments/index-file.ts";
import { rewriteTail } from "../segments/rewrite-tail.ts";
import { segmentFileName } from "../segments/segment.ts";
import {
  emptySummary,
  encodeSideFile,
  type SegmentSummary,
  SIDE_FILE,
} from "../segments/side-file.ts";
import type { Folder } from "../store/folder.ts";
import type { Store } from "../store/store.ts";
import { holdsSegments, isLogName, nameOf, partitionsIn } from "./folders.ts";
import { intactPart } from "./intact-part.ts";
import { type LogFile, readLayout } from "./layout.ts";

export const ADOPT_ADVICE =
  "take it over with the option adopt=true, which deletes all from the first damaged batch on. openKafkaPartition reads it and changes nothing";

/** Kafka's indexes, and what its cleaner and its deletions leave behind. */
const REPLACED_FILE = /^\d{20}\.(?:index|timeindex|.*\.(?:deleted|cleaned))$|index\.swap$/;

interface Plan {
  folder: Folder;
  /** Those that stay. The last has the size and the end offset of its intact part. */
  logs: LogFile[];
  startOffset: number;
}

/** For a folder that is not yet a store. Returns false if it holds nothing of Kafka's. */
export function takeOverFolder(store: Store, options: LogOptions): boolean {
  const { folder } = store;
  const partitions = partitionsIn(folder);
  if (partitions.length === 0) {
    if (!holdsSegments(folder)) return false;
    throw invalid(
      `${folder.path} is one partition, not a store; to take it over, open the folder above it with adopt=true`,
    );
  }
  if (!options.adopt) {
    throw invalid(
      `${folder.path} is not a loglab store, and holds Kafka's partition ${partitions[0]!.path}; ${ADOPT_ADVICE}`,
    );
  }
  refuseStrangers(folder, partitions);
  adopt(store, partitions, options);
  return true;
}

/** For a store into which partitions have been moved. */
export function adoptPartitions(store: Store, options: LogOptions): void {
  const partitions = partitionsIn(store.folder);
  adopt(
    store,
    partitions.filter((folder) => folder.stat(SIDE_FILE) === null),
    options,
  );
}

/** The store would refuse them, and had better do so before anything has changed. */
function refuseStrangers(folder: Folder, partitions: readonly Folder[]): void {
  const known = new Set(partitions.map(({ path }) => path));
  for (const child of folder
    .list()
    .filter(isDirectoryName)
    .map((name) => folder.child(name))) {
    if (known.has(child.path) || child.stat("")?.kind !== "directory") continue;
    if (child.list().length === 0) continue;
    throw invalid(`${child.path} is named like a partition, but is not one; move it elsewhere`);
  }
}

function adopt(store: Store, partitions: readonly Folder[], options: LogOptions): void {
  // All are read first, so that a format which is refused is refused with nothing changed.
  const plans = partitions.map(planFor);
  store.folder.closeAll();
  if (plans.length > 0) Catalog.prepareForAdoption(store.folder);
  const cache = new ByteCache(options.cacheBytes, () => {});
  for (const plan of plans) {
    const { folder, logs, startOffset } = plan;
    removeWhatGoes(plan);
    const summaries = logs.map((log) => {
      const isLast = log === logs.at(-1);
      return adoptSegment({ store, folder, cache }, log, isLast, options);
    });
    folder.sync();
    folder.replace(SIDE_FILE, encodeSideFile({ name: nameOf(folder), startOffset, summaries }));
  }
}

function planFor(folder: Folder): Plan {
  const layout = readLayout(folder);
  const logs: LogFile[] = [];
  for (const log of layout.logs) {
    const { sizeBytes, endOffset, damage } = intactPart(log);
    const isLast = damage !== null || log === layout.logs.at(-1);
    logs.push(isLast ? { ...log, sizeBytes, endOffset } : log);
    if (isLast) break;
  }
  return { folder, logs, startOffset: Math.min(layout.startOffset, logs.at(-1)!.endOffset) };
}

function removeWhatGoes({ folder, logs }: Plan): void {
  // A killed process may have left names that are visible but not yet durable.
  folder.sync();
  const names = folder.list();
  const kept = new Set(logs.map(({ name }) => name));
  for (const name of names) if (isLogName(name) && !kept.has(name)) folder.remove(name);
  // Once the damage is cut off, a later segment that came back would seem to follow a gap.
  folder.sync();
  for (const name of names) if (REPLACED_FILE.test(name)) folder.remove(name);
}

function adoptSegment(
  home: Home,
  log: LogFile,
  isLast: boolean,
  options: LogOptions,
): SegmentSummary {
  const { folder } = home;
  const name = segmentFileName(log.baseOffset, ".log");
  if (log.name !== name) {
    folder.rename(log.name, name);
    folder.sync();
  }
  const extent = { ...log, file: folder.file(name, "read") };
  // Like all that recovery adopts, it is written again: Kafka may never have synced it.
  if (log.sizeBytes === 0) folder.replace(name, new Uint8Array(0));
  else rewriteTail(folder, name, extent, 0);
  const segment = new LogSegment(
    home,
    extent.file,
    emptySummary(log.baseOffset, EXTRA_COUNT),
    options,
  );
  for (const { header } of foreignBatches(extent)) segment.addForeign(header);
  if (!isLast) segment.endForeign(log.endOffset);
  segment.distrustIndexFiles();
  segment.seal();
  const summary = segment.summarize();
  segment.discardIndexes();
  extent.file.close();
  return summary;
}
