// Makes partitions that Kafka wrote the engine's own, by Kafka's recovery from offset 0: the first
// torn or damaged batch ends the log, and the indexes are built again. Unlike Kafka it deletes
// nothing: what follows that batch is kept in `.cut` files, and reported.
//
// A partition becomes ours when its side file appears, and a folder becomes a store when its identity
// does. Both come last. Every step before them leaves a log that ends in the same place, so an
// adoption that a crash interrupted is simply done again.

import { defineEngine } from "../../definition.ts";
import { invalid, needsRoom, OutOfSpace } from "../../errors.ts";
import type { OptionsOf } from "../../options.ts";
import { openLogs, SEGMENTED_LOG } from "../../segmented-log/definition.ts";
import type { LogOptions } from "../../segmented-log/log-options.ts";
import { checkedBatches } from "../../segmented-log/reader.ts";
import { summarize } from "../../segmented-log/recovery.ts";
import { LogSegment } from "../../segmented-log/segment.ts";
import { ByteCache } from "../../shared/segments/byte-cache.ts";
import { Catalog, isDirectoryName } from "../../shared/segments/catalog.ts";
import type { Home } from "../../shared/segments/index-file.ts";
import { baseOffsetOf, segmentFileName } from "../../shared/segments/segment.ts";
import { encodeSideFile, type SegmentSummary, SIDE_FILE } from "../../shared/segments/side-file.ts";
import type { Folder } from "../../shared/store/folder.ts";
import type { Store } from "../../shared/store/store.ts";
import { copyPiece, keepFile, keepTail } from "../../shared/store/tail.ts";
import {
  holdsSegments,
  isLogName,
  type LogFile,
  nameOf,
  partitionsIn,
  readLayout,
} from "./layout.ts";
import { intactPart, isZeroFrom } from "./intact-part.ts";

const ADOPT_ADVICE =
  "take it over with the option adopt=true, which ends the log at the first damaged batch. openKafkaPartition reads it and changes nothing";

const INDEX_NAME = /^\d{20}\.(?:index|timeindex)$/;

const OPTIONS = {
  ...SEGMENTED_LOG.options,
  adopt: {
    kind: "switch",
    help: "Take over the partitions that Kafka wrote in the directory; all from any damage on moves into .cut files",
    default: false,
  },
} as const;

/** The segmented log as users get it. Adoption is over before the log itself is opened. */
export const adoptingLogEngine = defineEngine<typeof OPTIONS>({
  ...SEGMENTED_LOG,
  options: OPTIONS,
  takeOver: takeOverFolder,
  open(store, options) {
    if (options.adopt) adoptPartitions(store, options);
    return openLogs(store, options, `move it elsewhere, or if it is Kafka's, ${ADOPT_ADVICE}`);
  },
});

interface Plan {
  folder: Folder;
  /** Those that stay. The last has the size and the end offset of its intact part. */
  logs: LogFile[];
  startOffset: number;
}

/** For a folder that is not yet a store. Returns false if it holds nothing of Kafka's. */
function takeOverFolder(store: Store, options: OptionsOf<typeof OPTIONS>): boolean {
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
function adoptPartitions(store: Store, options: LogOptions): void {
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
    moveAsideWhatGoes(store, plan);
    try {
      const summaries = logs.map((log) => {
        const isLast = log === logs.at(-1);
        return adoptSegment({ store, folder, cache }, log, isLast, options);
      });
      folder.sync();
      folder.replace(SIDE_FILE, encodeSideFile({ name: nameOf(folder), startOffset, summaries }));
    } catch (error) {
      if (!(error instanceof OutOfSpace)) throw error;
      const largestBytes = logs.reduce((most, log) => Math.max(most, log.sizeBytes), 0);
      throw needsRoom(`adopting ${folder.path}`, largestBytes + 1, error);
    } finally {
      store.reportKept([{ ...nameOf(folder), endOffset: logs.at(-1)!.endOffset }]);
    }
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

/** Segments that Kafka had done with get the name that it would give them, `.deleted`. */
function moveAsideWhatGoes(store: Store, { folder, logs }: Plan): void {
  // A killed process may have left names that are visible but not yet durable.
  folder.sync();
  const staying = new Set(logs.flatMap(({ name, baseOffset }) => [name, baseOffset]));
  for (const name of folder.list()) {
    const baseOffset = baseOffsetOf(name)!;
    const goes = isLogName(name)
      ? !staying.has(name)
      : INDEX_NAME.test(name) && !staying.has(baseOffset);
    if (!goes) continue;
    if (name.endsWith(".log") && baseOffset > logs.at(-1)!.baseOffset)
      keepFile(store, folder, name);
    else
      folder.rename(
        name,
        folder.freeName((tries) => `${name}${tries > 1 ? `-${tries}` : ""}.deleted`),
      );
  }
  // Once the damage is cut off, a later segment that came back would seem to follow a gap.
  folder.sync();
}

function adoptSegment(
  home: Home,
  log: LogFile,
  isLast: boolean,
  options: LogOptions,
): SegmentSummary {
  const { store, folder } = home;
  const name = segmentFileName(log.baseOffset, ".log");
  if (log.name !== name) {
    folder.rename(log.name, name);
    folder.sync();
  }
  const extent = { ...log, file: folder.file(name, "read") };
  const isCut = !isZeroFrom({ file: extent.file, sizeBytes: extent.file.size() }, log.sizeBytes);
  extent.file.close();
  if (isCut) keepTail(store, folder, name, log.sizeBytes);
  // Like all that recovery adopts, it is written again: Kafka may never have synced it.
  copyPiece(folder, name, 0, log.sizeBytes, name);
  const segment = new LogSegment(home, extent.file, log.baseOffset, options);
  for (const { header } of checkedBatches(extent)) segment.add(header);
  // Compaction may have taken a segment's last offsets, or all of them.
  if (!isLast) segment.endOffset = log.endOffset;
  segment.isForeign = !isLast || segment.sizeBytes > 0;
  segment.distrustIndexFiles();
  segment.seal();
  const summary = summarize(segment);
  segment.discardIndexes();
  extent.file.close();
  return summary;
}
