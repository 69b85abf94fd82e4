// A store is a directory that one engine has locked, and marked as its own.

import { dirname, resolve } from "node:path";
import type { EngineEvent, RecoveryCut } from "../../contract.ts";
import type { Disk, DiskLock } from "../../disk/disk.ts";
import { OverlayDisk } from "../../disk/overlay-disk.ts";
import { corrupt, EngineError, invalid, ioFailure, systemCode } from "../../errors.ts";
import { crc32c } from "../records/crc32c.ts";
import { nameText } from "./arguments.ts";
import { Folder, TEMPORARY_SUFFIX } from "./folder.ts";
import { StoreState } from "./store-state.ts";

/** A tree's partitions share one log, so a cut can concern thousands. */
const MOST_NAMED = 5;

interface StoreHooks {
  /** Makes a store of a directory that holds something else, and says whether it did. */
  takeOver?: (store: Store) => boolean;
  onCut?: (cut: RecoveryCut) => void;
}

/** A locked directory that belongs to one engine. */
export class Store extends StoreState {
  readonly folder: Folder;
  readonly emit: (event: EngineEvent) => void;
  /**
   * Set while lookups are being explained, to what the design tells of its searches. Each design
   * declares that type, and calls it as `watcher?.…`, so that it otherwise costs nothing.
   */
  watcher: unknown = null;
  readonly #disk: Disk;
  readonly #identity: Identity;
  readonly #lock: DiskLock;
  readonly #onCut: StoreHooks["onCut"];
  #kept: { path: string; sizeBytes: number }[] = [];
  #overlay: Store | null = null;

  /** Creates the directory if need be. The engine's own first files are up to the engine. */
  constructor(
    disk: Disk,
    dir: string,
    identity: Identity,
    emit: (event: EngineEvent) => void,
    { takeOver, onCut }: StoreHooks = {},
  ) {
    const path = resolve(dir);
    super(path);
    this.folder = new Folder(disk, path);
    this.emit = emit;
    this.#disk = disk;
    this.#identity = identity;
    this.#onCut = onCut;
    this.#lock = lockDirectory(disk, path);
    try {
      const found = checkIdentity(this.folder, identity, () => takeOver?.(this) ?? false);
      // A killed process may have left names that are visible but not yet durable.
      (found === null ? this.folder.child("..") : this.folder).sync();
      // An older format's files are read as they are, but the release that wrote them must keep out.
      if (found?.formatVersion !== identity.formatVersion) writeIdentity(this.folder, identity);
    } catch (error) {
      this.abandon();
      throw error;
    }
  }

  /** Notes bytes that recovery has moved out of a log. */
  noteKept(path: string, sizeBytes: number): void {
    this.#kept.push({ path, sizeBytes });
  }

  /** Tells the user of all that was noted since the last report, if anything was. */
  reportKept(partitions: RecoveryCut["partitions"]): void {
    const kept = this.#kept.splice(0);
    if (kept.length === 0) return;
    const files = kept.map(({ path }) => path);
    const sizeBytes = kept.reduce((total, file) => total + file.sizeBytes, 0);
    const ends = partitions.map((each) => `${nameText(each)} from offset ${each.endOffset}`);
    const losses = ends.length === 0 ? "" : ` Records may be missing from ${someOf(ends)}.`;
    const size = sizeBytes === 1 ? "1 byte" : `${sizeBytes.toLocaleString("en-US")} bytes`;
    const message = `Opening ${this.folder.path} cut ${size} from the log, and kept them in ${someOf(files)}.${losses}`;
    this.#onCut?.({ files, sizeBytes, partitions, message });
  }

  /** Forgets a recovery that ran out of space, as a new process would. */
  startOver(): void {
    this.#overlay?.abandon();
    this.failure = null;
    this.folder.closeAll();
    this.folder.sync();
  }

  /** This store with every write kept in memory. It lasts until `startOver`. */
  overlay(): Store {
    const disk = new OverlayDisk(this.#disk);
    this.#overlay = new Store(disk, this.folder.path, this.#identity, () => {});
    return this.#overlay;
  }

  /** Releases everything even if it throws. It returns only if all acknowledged writes are safe. */
  close(shutDown: () => void): void {
    try {
      if (this.failure === null) shutDown();
      else if (this.hasUnsyncedWrites) throw this.refusal("was closed without a sync");
      this.folder.closeAll();
    } finally {
      this.abandon();
    }
  }

  /** Releases descriptors and the lock, and writes nothing. */
  abandon(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.#overlay?.abandon();
    for (const release of [() => this.folder.closeAll(), () => this.#lock.release()]) {
      try {
        release();
      } catch {
        // A descriptor is gone even when closing it fails, and an earlier error matters more.
      }
    }
    // A recovery that fails later must not hide what it has cut.
    this.reportKept([]);
  }
}

function someOf(items: readonly string[]): string {
  const more = items.length - MOST_NAMED;
  return items.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function lockDirectory(disk: Disk, path: string): DiskLock {
  let lock: DiskLock | null;
  try {
    makeDirectories(disk, path);
    lock = disk.lock(path);
  } catch (error) {
    throw ioFailure("open", path, error);
  }
  if (lock === null) throw new EngineError("LOCKED", `${path} is open in another engine`);
  return lock;
}

/** The last name is not yet durable. */
function makeDirectories(disk: Disk, path: string): void {
  const entry = disk.stat(path);
  if (entry?.kind === "directory") return;
  if (entry !== null) throw invalid(`${path} is a file, not a directory`);
  const parent = dirname(path);
  makeDirectories(disk, parent);
  // A name is synced before anything is put under it. So only an empty directory's can be unsynced:
  // it was made a moment ago, or by a process that was then killed.
  if (disk.list(parent).length === 0) disk.syncDirectory(dirname(parent));
  try {
    disk.makeDirectory(path);
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
  }
}

// One line of text that says whose store a directory is, such as "loglab btree 1 5d41402a".
// The last word is the CRC-32C of what stands before it, so damage is not taken for a newer format.

const IDENTITY_FILE = "loglab.store";

interface Identity {
  name: string;
  formatVersion: number;
}

export function writeIdentity(folder: Folder, identity: Identity): void {
  folder.replace(IDENTITY_FILE, Buffer.from(identityLine(identity)));
}

/** Null if the folder is no store yet. Throws unless it is this engine's, empty, or taken over. */
export function checkIdentity(
  folder: Folder,
  expected: Identity,
  takeOver = () => false,
): Identity | null {
  const found = readIdentity(folder);
  if (found === null) {
    const stranger = folder.list().find((name) => !mayStandInEmptyFolder(name));
    if (stranger === undefined || takeOver()) return null;
    throw invalid(
      `${folder.path} is not a loglab store, and is not empty (it holds "${stranger}"); choose an empty directory`,
    );
  }
  if (found.name !== expected.name) {
    throw invalid(`${folder.path} is a store of the ${found.name} engine, not of ${expected.name}`);
  }
  if (found.formatVersion > expected.formatVersion) {
    throw invalid(
      `${folder.path} has ${found.name} format ${found.formatVersion}, and this release reads up to format ${expected.formatVersion}; upgrade loglab`,
    );
  }
  return found;
}

/** Null if the folder has no identity file. */
export function readIdentity(folder: Folder): Identity | null {
  const line = folder.readAll(IDENTITY_FILE)?.toString("latin1");
  if (line === undefined) return null;
  const [, name = "", version] = line.split(" ");
  const identity = { name, formatVersion: Number(version) };
  if (identityLine(identity) !== line) {
    throw corrupt(folder.pathOf(IDENTITY_FILE), 0, "the checksum does not match");
  }
  if (!Number.isSafeInteger(identity.formatVersion) || identity.formatVersion < 1) {
    throw corrupt(folder.pathOf(IDENTITY_FILE), 0, "it names no format version");
  }
  return identity;
}

function identityLine({ name, formatVersion }: Identity): string {
  const text = `loglab ${name} ${formatVersion}`;
  const checksum = crc32c(Buffer.from(text, "latin1"), 0, text.length);
  return `${text} ${checksum.toString(16).padStart(8, "0")}\n`;
}

function mayStandInEmptyFolder(name: string): boolean {
  return name === IDENTITY_FILE + TEMPORARY_SUFFIX || name === "lost+found" || name[0] === ".";
}
