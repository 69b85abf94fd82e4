// What a folder turns out to be: a store, one partition of a store, or Kafka's files; and whether it
// changes while it is read.

import { lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  findKafkaPartitions,
  type PartitionFolder,
} from "../../../engines/adapters/kafka-files/layout.ts";
import type { PartitionName } from "../../../engines/contract.ts";
import type { EngineDefinition } from "../../../engines/definition.ts";
import type { Disk } from "../../../engines/disk/disk.ts";
import { EngineError, systemCode } from "../../../engines/errors.ts";
import { type Damage, damageOf, type Inspector } from "../../../engines/inspect/inspection.ts";
import { INSPECTORS } from "../../../engines/inspect/inspectors.ts";
import { ENGINES } from "../../../engines/registry.ts";
import { Catalog } from "../../../engines/shared/segments/catalog.ts";
import { readChecksummed, SIDE_FILE } from "../../../engines/shared/segments/side-file.ts";
import { nameText } from "../../../engines/shared/store/arguments.ts";
import { Folder } from "../../../engines/shared/store/folder.ts";
import { checkIdentity, readIdentity } from "../../../engines/shared/store/store.ts";
import { escapeText } from "../../../results/format.ts";
import { InputError } from "../../../workloads/input-error.ts";

export interface OwnStore {
  kind: "store";
  engine: string;
  dir: string;
  /** The one that the user chose, by flag or by folder. */
  partition: PartitionName | null;
  definition: EngineDefinition;
  inspector: Inspector;
}

export interface KafkaFiles {
  kind: "kafka";
  engine: "kafka";
  dir: string;
  partition: PartitionName | null;
  partitions: PartitionFolder[];
}

export type FoundStore = OwnStore | KafkaFiles;

const RUN_FOLDER =
  'is a run folder, and runs keep no store. Try "loglab report", or make a store as docs/learn/kafka.md shows';

/** Throws `CORRUPT` if the file that says whose store it is is damaged, and `INVALID` for a newer format. */
export function findStore(disk: Disk, given: string, wanted: string | null): FoundStore {
  const partition = wanted === null ? null : parsePartitionName(wanted);
  if (wanted !== null && partition === null) {
    throw new InputError(
      `--partition ${escapeText(wanted)}: write a topic and a number, as in events-0.`,
    );
  }
  const dir = realFolder(given);
  const folder = new Folder(disk, dir);
  try {
    const store = storeIn(folder);
    if (store !== null) return { ...store, partition };
    const own = partitionOfStore(folder, new Folder(disk, dirname(dir)));
    if (own !== null) {
      if (partition === null || nameText(partition) === nameText(own.partition!)) return own;
      throw refusal(dir, `holds ${nameText(own.partition!)}, not ${nameText(partition)}`);
    }
    // A broker knows a linked partition by the link's name, and keeps its start beside the link.
    const isNamed = parsePartitionName(basename(given)) !== null;
    const path = isNamed ? join(realpathSync(dirname(given)), basename(given)) : dir;
    const partitions = findKafkaPartitions(path, disk);
    if (partitions.length > 0) {
      return { kind: "kafka", engine: "kafka", dir: path, partition, partitions };
    }
    throw refusal(dir, whyNoStore(folder.list()));
  } finally {
    folder.closeAll();
  }
}

function realFolder(given: string): string {
  try {
    if (statSync(given).isDirectory()) return realpathSync(given);
  } catch (error) {
    const isMissing = systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR";
    throw refusal(
      given,
      isMissing ? "does not exist" : `cannot be read (${String(systemCode(error))})`,
    );
  }
  throw refusal(given, "is a file. Give the folder that holds it");
}

function storeIn(folder: Folder): Omit<OwnStore, "partition"> | null {
  const identity = readIdentity(folder);
  if (identity === null) return null;
  const definition = ENGINES.find(({ name }) => name === identity.name);
  const inspector = INSPECTORS.get(identity.name);
  if (definition === undefined || inspector === undefined) {
    const known = [...INSPECTORS.keys()];
    throw refusal(
      folder.path,
      `is a store of ${identity.name}, whose files loglab cannot look into. It knows those of ${known.join(", ")} and Kafka`,
    );
  }
  checkIdentity(folder, definition);
  const { name } = definition;
  return { kind: "store", engine: name, dir: folder.path, definition, inspector };
}

function partitionOfStore(folder: Folder, parent: Folder): OwnStore | null {
  const name = parsePartitionName(basename(folder.path).replace("~", "_"));
  const store = name === null ? null : storeIn(parent);
  if (name === null || store === null) return null;
  // Kafka's, moved in and not yet adopted.
  const directory = basename(folder.path);
  if (folder.stat(SIDE_FILE) === null && !new Catalog(parent).lists(directory)) return null;
  if (!directory.includes("~")) return { ...store, partition: name };
  // The folder's name was shortened, and only the side file has the topic in full.
  const content = readChecksummed(folder, SIDE_FILE);
  return {
    ...store,
    partition: { ...name, topic: content.toString("latin1", 1, 1 + content[0]!) },
  };
}

function whyNoStore(names: readonly string[]): string {
  if (names.length === 0) return "is empty";
  if (names.includes("run.json")) return RUN_FOLDER;
  if (names.includes(SIDE_FILE)) return "is a partition without its store, which has loglab.store";
  return "is not a loglab store (with loglab.store), a Kafka partition (<topic>-<n> with .log files) or a folder of such partitions";
}

function refusal(path: string, problem: string): InputError {
  return new InputError(escapeText(`${path === "" ? '""' : path} ${problem}.`));
}

/** `<topic>-<n>`, as Kafka names a partition's folder. */
function parsePartitionName(text: string): PartitionName | null {
  const [, topic, index] = /^([\w.-]+)-(\d{1,10})$/.exec(text) ?? [];
  return topic === undefined ? null : { topic, index: Number(index) };
}

/** Damage is a finding, and is returned. An engine's other errors may name files, so they are escaped. */
export function damageOrRefusal(error: unknown): Damage {
  if (!(error instanceof EngineError) || error.code === "CORRUPT") return damageOf(error);
  const message = escapeText(error.message);
  throw error.code === "INVALID" ? new InputError(message) : new EngineError(error.code, message);
}

/**
 * Returns a test of whether any file below the folder has changed since this call. We take no lock,
 * and files from before and after a change do not fit each other, which looks like damage and is none.
 */
export function watchStore(dir: string): () => boolean {
  const before = stateOf(dir);
  let hasChanged = false;
  return () => (hasChanged ||= stateOf(dir) !== before);
}

function stateOf(path: string): string {
  try {
    const found = lstatSync(path, { bigint: true });
    if (!found.isDirectory()) return `${path} ${found.ino} ${found.size} ${found.mtimeNs}`;
    return readdirSync(path)
      .map((name) => stateOf(join(path, name)))
      .join("\n");
  } catch (error) {
    // Such as a file that has just gone, or a lost+found that we may not list.
    return `${path} ${String(systemCode(error))}`;
  }
}
