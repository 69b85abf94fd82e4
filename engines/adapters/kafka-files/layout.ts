// Which files of a partition's folder are its log, and where that log starts.
//
// The cleaner writes a segment as `.cleaned`, renames it to `.swap`, renames those that it replaces
// to `.deleted`, and then drops the `.swap`. A broker may have stopped, or be, at any of these steps.

import { basename, resolve } from "node:path";
import type { PartitionName } from "../../contract.ts";
import type { Disk } from "../../disk/disk.ts";
import { RealDisk } from "../../disk/real-disk.ts";
import { EngineError, invalid, isCorrupt, unlessCorrupt } from "../../errors.ts";
import type { LogExtent } from "../../segmented-log/reader.ts";
import { readLogSideFile } from "../../segmented-log/recovery.ts";
import { baseOffsetOf } from "../../shared/segments/segment.ts";
import { SIDE_FILE, StartFile } from "../../shared/segments/side-file.ts";
import { byName, isPartitionName, nameText } from "../../shared/store/arguments.ts";
import { Folder } from "../../shared/store/folder.ts";
import type { StoreFile } from "../../shared/store/store-file.ts";
import { IndexEntries, type IndexKind } from "./index-entries.ts";
import { intactPart } from "./intact-part.ts";

const NO_END = Number.MAX_SAFE_INTEGER;
const MOST_ATTEMPTS = 20;

export interface LogFile extends LogExtent {
  readonly name: string;
}

export interface Layout {
  /** Oldest first, and never none. Each ends at the next one's base; the last has no end yet. */
  logs: LogFile[];
  /** It may lie beyond the end of the log. */
  startOffset: number;
  /** What was found that a reader should be told of. */
  warnings: string[];
}

/** Opens each `.log`, so that it stays readable if a running broker deletes or replaces it. */
export function readLayout(folder: Folder): Layout {
  if (!holdsSegments(folder)) throw notAPartition(folder);
  for (let attempts = 1; attempts <= MOST_ATTEMPTS; attempts++) {
    const names = folder.list();
    const opened: StoreFile[] = [];
    try {
      const layout = layoutOf(folder, names, opened);
      // A roll or a deletion since the listing does no harm, but a step of the cleaner may.
      const lastBase = layout.logs.at(-1)!.baseOffset;
      const known = new Set(names);
      const isNew = (name: string) =>
        !known.has(name) && isLogName(name) && baseOffsetOf(name)! <= lastBase;
      if (!folder.list().some(isNew)) return layout;
    } catch (error) {
      // A file that was listed may have been renamed before we came to open it.
      if (!isCorrupt(error) || attempts === MOST_ATTEMPTS) throw error;
    }
    for (const file of opened) file.close();
  }
  throw new EngineError("IO", `${folder.path} changes too fast to be read; try a copy of it`);
}

/** Whether a running broker has deleted, cut or replaced the segment since it was opened. */
export function hasChanged(folder: Folder, { name, file, sizeBytes }: LogFile): boolean {
  const sizeOpened = unlessCorrupt(() => file.size());
  const sizeNamed = folder.stat(name)?.sizeBytes;
  if (sizeOpened === null || sizeNamed === undefined || sizeOpened < sizeBytes) return true;
  // One file that is growing lies between its sizes before and after.
  return sizeNamed < sizeOpened || sizeNamed > file.size();
}

function layoutOf(folder: Folder, names: readonly string[], opened: StoreFile[]): Layout {
  const warnings: string[] = [];
  const open = (name: string): LogFile => {
    const baseOffset = baseOffsetOf(name)!;
    if (baseOffset > NO_END) throw invalid(`${folder.pathOf(name)} starts past offset 2^53 - 1`);
    const file = folder.file(name, "read");
    opened.push(file);
    return { name, file, sizeBytes: file.size(), baseOffset, endOffset: NO_END, isForeign: true };
  };
  const named = (suffix: string) => names.filter((name) => isSegmentFile(name, suffix));

  let logs = named(".log").map(open);
  // While a `.cleaned` file remains, the swaps from its offset on are not known to be whole.
  const cleaned = names.filter((name) => name.endsWith(".cleaned"));
  const firstCleaned = Math.min(...cleaned.map((name) => baseOffsetOf(name) ?? Infinity));
  for (const swap of named(".log.swap").map(open)) {
    const { endOffset, damage } = intactPart(swap);
    if (swap.baseOffset >= firstCleaned || damage !== null) continue;
    const lastOffset = Math.max(swap.baseOffset, endOffset - 1);
    const before = logs.filter((log) => log.baseOffset < swap.baseOffset);
    logs = [...before, swap, ...logs.filter((log) => log.baseOffset > lastOffset)];
    warnings.push(`${swap.file.path} is read in place of the segments that it was compacted from`);
  }
  if (logs.length === 0) throw notAPartition(folder);

  const startOffset = Math.max(checkpointedStart(folder), recordedStart(folder, warnings));
  // Segments wholly below the start are deleted already, and only wait to be removed.
  logs = logs.slice(
    Math.max(
      0,
      logs.findLastIndex((log) => log.baseOffset <= startOffset),
    ),
  );
  return {
    logs: logs.map((log, at) => ({ ...log, endOffset: logs[at + 1]?.baseOffset ?? NO_END })),
    startOffset: Math.max(startOffset, logs[0]!.baseOffset),
    warnings,
  };
}

export function openIndex(folder: Folder, log: LogFile, kind: IndexKind): IndexEntries {
  const name = log.name.replace(".log", kind === "offset" ? ".index" : ".timeindex");
  return new IndexEntries(folder, name, kind, log.baseOffset);
}

function isSegmentFile(name: string, suffix: string): boolean {
  return baseOffsetOf(name) !== null && name.slice(name.indexOf(".")) === suffix;
}

/** A partition of one of our own stores has its start offset in the side file. */
function recordedStart(folder: Folder, warnings: string[]): number {
  if (folder.stat(SIDE_FILE) === null) return 0;
  const state = unlessCorrupt(() => readLogSideFile(folder));
  if (state !== null) return new StartFile(folder, folder.list()).applyTo(state).startOffset;
  warnings.push(`${folder.pathOf(SIDE_FILE)} is damaged, so deleted records may show`);
  return 0;
}

function notAPartition(folder: Folder): Error {
  if (folder.stat("")?.kind !== "directory") return invalid(`there is no folder ${folder.path}`);
  const [first] = partitionsIn(folder);
  return invalid(
    first === undefined
      ? `${folder.path} is not a Kafka partition: it holds no <offset>.log file`
      : `${folder.path} is a folder of partitions; give one of them, such as ${first.path}`,
  );
}

// Finding partitions. A broker's log folder holds a folder `<topic>-<n>` for each, beside its
// checkpoint files and the folders of partitions that are being deleted or moved.

/** Kafka renames a folder to `<topic>-<n>.<id>-delete` or `-stray`, and copies one as `-future`. */
const FOLDER_NAME = /^(.+)-(\d+)(?:\.[0-9a-f]+-(delete|future|stray))?$/;
const LOG_NAME = /^\d{20}\.log(?:\.swap)?$/;
const START_OFFSETS_FILE = "log-start-offset-checkpoint";

export interface PartitionFolder extends PartitionName {
  path: string;
}

/** One partition's folder, or all those in a broker's log folder. None if it is neither. */
export function findKafkaPartitions(dir: string, disk: Disk = new RealDisk()): PartitionFolder[] {
  const folder = new Folder(disk, resolve(dir));
  if (holdsSegments(folder)) return [{ ...nameOf(folder), path: folder.path }];
  return partitionsIn(folder).map((child) => ({ ...nameOf(child), path: child.path }));
}

/** The folders of a broker's live partitions, by topic and then index. */
export function partitionsIn(broker: Folder): Folder[] {
  if (broker.stat("")?.kind !== "directory") return [];
  const children = broker.list().map((name) => broker.child(name));
  return children
    .filter((child) => isLive(child) && holdsSegments(child))
    .sort((left, right) => byName(nameOf(left), nameOf(right)));
}

export function holdsSegments(folder: Folder): boolean {
  return folder.stat("")?.kind === "directory" && folder.list().some(isLogName);
}

export function isLogName(name: string): boolean {
  return LOG_NAME.test(name);
}

/** A copy that was given another kind of name counts as partition 0 of a topic of that name. */
export function nameOf(partition: Folder): PartitionName {
  const name = basename(partition.path);
  const [, topic = name, index = 0] = FOLDER_NAME.exec(name) ?? [];
  return { topic, index: Number(index) };
}

/** Whether the folder is one that Kafka has set aside, or has not yet put to use. */
export function isSetAside(name: string): boolean {
  return FOLDER_NAME.exec(name)?.[3] !== undefined;
}

function isLive(partition: Folder): boolean {
  const name = nameOf(partition);
  return isPartitionName(name) && basename(partition.path) === nameText(name);
}

/**
 * Where the broker's checkpoint says that a partition starts, after records were deleted on request;
 * else 0. The file has a line for its version, one for its count, then `<topic> <n> <offset>` lines.
 */
function checkpointedStart(partition: Folder): number {
  if (!isLive(partition)) return 0;
  const { topic, index } = nameOf(partition);
  const prefix = `${topic} ${index} `;
  const lines = partition.child("..").readAll(START_OFFSETS_FILE)?.toString().split("\n");
  const offset = Number(lines?.find((line) => line.startsWith(prefix))?.slice(prefix.length));
  return Number.isSafeInteger(offset) ? offset : 0;
}
