// Finds Kafka's partitions. A broker's log folder holds a folder `<topic>-<n>` for each, beside its
// checkpoint files and the folders of partitions that are being deleted or moved.

import { basename, resolve } from "node:path";
import type { PartitionName } from "../../contract.ts";
import type { Disk } from "../../disk/disk.ts";
import { RealDisk } from "../../disk/real-disk.ts";
import { isPartitionName } from "../../shared/store/arguments.ts";
import { Folder } from "../../shared/store/folder.ts";
import { byName, nameText } from "../../shared/store/partition-name.ts";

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
export function checkpointedStart(partition: Folder): number {
  if (!isLive(partition)) return 0;
  const { topic, index } = nameOf(partition);
  const prefix = `${topic} ${index} `;
  const lines = partition.child("..").readAll(START_OFFSETS_FILE)?.toString().split("\n");
  const offset = Number(lines?.find((line) => line.startsWith(prefix))?.slice(prefix.length));
  return Number.isSafeInteger(offset) ? offset : 0;
}
