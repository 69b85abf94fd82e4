// The store's list of partition directories. After its checksum come lines of text: "closed" or
// "changing", then the name of each directory that has been synced.
//
// The list tells a partition that was lost from one that never reached the disk, so creating one
// needs no sync. "changing" is stored before the first change after an open, so "closed" means that
// everything visible is durable, and that a directory missing from the list is not ours.
//
// While it says "changing", such a directory may be either. One with data but no sound side file could
// be ours after a power cut, or a partition that someone moved in. It is set aside, never emptied.
//
// The nth directory of the list has the nth slot of `loglab.synced` for its durable point.

import type { PartitionName } from "../../contract.ts";
import { corrupt } from "../../errors.ts";
import { DurablePoints } from "../store/durable-points.ts";
import type { Folder } from "../store/folder.ts";
import { readChecksummed, SIDE_FILE, withChecksum } from "./side-file.ts";

const CATALOG_FILE = "loglab.partitions";
const DIRECTORY_NAME = /^[\w.~-]+-\d+$/;
const MAX_NAME_BYTES = 255;
/** Leaves room in a name for a counter and the partition's index. */
const SHORT_TOPIC_BYTES = 200;
/** As Kafka marks a partition that it has no record of. */
export const SET_ASIDE_SUFFIX = "-stray";

const POINT_FIELDS = [
  "firstBaseOffset",
  "startOffset",
  "lastBaseOffset",
  "lastSizeBytes",
  "endOffset",
] as const;

/** A partition as its last sync left it. */
export type DurablePoint = Record<(typeof POINT_FIELDS)[number], number>;

/** Whether a store takes a directory of this name for a partition's. */
export function isDirectoryName(name: string): boolean {
  return name.length <= MAX_NAME_BYTES && DIRECTORY_NAME.test(name);
}

export function hasSideFile(store: Folder, name: string): boolean {
  return store.stat(name)?.kind === "directory" && store.child(name).stat(SIDE_FILE) !== null;
}

export class Catalog {
  /** Whether the last process to change the store closed it. */
  readonly wasClosed: boolean;
  /** The directories that were there on opening, whether listed or not. */
  readonly found: readonly string[];
  readonly #folder: Folder;
  readonly #onSetAside: (directory: Folder) => void;
  readonly #points: DurablePoints<keyof DurablePoint>;
  /** Each directory's place in the list. */
  readonly #listed: Map<string, number>;
  /** Empty directories, left by partitions that a crash undid. */
  readonly #vacant = new Set<string>();
  /** Directories whose data may or may not be ours. They stay in place until that is in the way. */
  readonly #doubtful = new Set<string>();
  #unlisted: string[] = [];
  #isChanging: boolean;

  /** Call before a side file is written from outside. The next opening lists its directory. */
  static prepareForAdoption(folder: Folder): void {
    if (folder.stat(CATALOG_FILE) === null) {
      folder.replace(CATALOG_FILE, withChecksum(Buffer.from("closed")));
    }
  }

  constructor(folder: Folder, onSetAside: (directory: Folder) => void = () => {}) {
    const names = folder.list();
    const directories = names.filter(isDirectoryName);
    // The file comes before the first partition of ours, though not before another program's.
    const isNew =
      !names.includes(CATALOG_FILE) && !directories.some((name) => hasSideFile(folder, name));
    const [state, ...listed] = isNew
      ? ["closed"]
      : readChecksummed(folder, CATALOG_FILE).toString("latin1").split("\n");
    if (state !== "closed" && state !== "changing") {
      throw corrupt(folder.pathOf(CATALOG_FILE), 0, 'it says neither "closed" nor "changing"');
    }
    if (!listed.every(isDirectoryName)) {
      throw corrupt(folder.pathOf(CATALOG_FILE), 0, "it lists a name that no partition can have");
    }
    this.#folder = folder;
    this.#onSetAside = onSetAside;
    this.#points = new DurablePoints(folder, POINT_FIELDS);
    this.#listed = new Map([...new Set(listed)].map((name, place) => [name, place]));
    this.found = [...new Set([...listed, ...directories])].filter(
      (name) => this.lists(name) || folder.stat(name)?.kind === "directory",
    );
    this.wasClosed = state === "closed";
    this.#isChanging = !this.wasClosed;
  }

  lists(directory: string): boolean {
    return this.#listed.has(directory);
  }

  /** As found on opening. Null if there is none, and then the side file is all that is known. */
  pointOf(directory: string): DurablePoint | null {
    const slot = this.#listed.get(directory);
    return slot === undefined || this.wasClosed ? null : this.#points.read(slot, directory);
  }

  /** Call after `sync`. */
  recordPoint(directory: string, point: DurablePoint): void {
    this.#points.write(this.#listed.get(directory)!, directory, point);
  }

  /** Call before any change that recovery would have to know of. */
  beginChanges(): void {
    if (this.#isChanging) return;
    this.#write("changing");
    this.#isChanging = true;
  }

  /**
   * A directory for a new partition: `<topic>-<index>`, as in Kafka. If that is too long, or taken
   * because the file system ignores case, `~` and a counter follow the topic. No topic has a `~`,
   * and the side file holds the true name.
   */
  makeDirectory({ topic, index }: PartitionName): Folder {
    this.beginChanges();
    let name = `${topic}-${index}`;
    if (this.#doubtful.has(name)) this.setAside(name);
    for (let counter = 1; !this.#isFree(name); counter++) {
      name = `${topic.slice(0, SHORT_TOPIC_BYTES)}~${counter}-${index}`;
    }
    this.add(name);
    return this.#vacant.delete(name) ? this.#folder.child(name) : this.#folder.makeChild(name);
  }

  /** The next `sync` lists the directory. */
  add(directory: string): void {
    this.#unlisted.push(directory);
  }

  markVacant(directory: string): void {
    this.#vacant.add(directory);
  }

  markDoubtful(directory: string): void {
    this.#doubtful.add(directory);
  }

  /** Call once every partition is synced. */
  sync(): void {
    if (this.#unlisted.length > 0) this.#write("changing");
  }

  /** Call once every side file is up to date. */
  shutDown(): void {
    for (const directory of this.#doubtful) this.setAside(directory);
    if (!this.#isChanging) return;
    this.#points.remove();
    this.#write("closed");
  }

  setAside(directory: string): void {
    const name = this.#folder.freeName((counter) => {
      const ending = `.${counter}${SET_ASIDE_SUFFIX}`;
      return directory.slice(0, MAX_NAME_BYTES - ending.length) + ending;
    });
    this.#folder.rename(directory, name);
    this.#onSetAside(this.#folder.child(name));
    // The new name must last before the old one is used again, or the store is called closed.
    this.#folder.sync();
    this.#doubtful.delete(directory);
  }

  #isFree(name: string): boolean {
    if (name.length > MAX_NAME_BYTES) return false;
    return this.#vacant.has(name) || this.#folder.stat(name) === null;
  }

  #write(state: "closed" | "changing"): void {
    // The directories must last before the list that promises them does.
    if (this.#unlisted.length > 0) this.#folder.sync();
    for (const directory of this.#unlisted) this.#listed.set(directory, this.#listed.size);
    this.#unlisted = [];
    const text = [state, ...this.#listed.keys()].join("\n");
    this.#folder.replace(CATALOG_FILE, withChecksum(Buffer.from(text, "latin1")));
  }
}
