import { dirname, resolve } from "node:path";
import type { EngineEvent } from "../contract.ts";
import type { Disk, DiskLock } from "../disk/disk.ts";
import { EngineError, invalid, ioFailure, systemCode } from "../errors.ts";
import type { StepListener } from "../inspection.ts";
import { Folder } from "./folder.ts";
import { checkIdentity, type Identity, writeIdentity } from "./identity.ts";

/**
 * A locked directory that belongs to one engine, and whether that engine may still be used.
 *
 * After any failed write the store refuses all others. A failed sync may have marked lost pages as
 * clean, so only recovery can tell what is on the disk.
 */
export class Store {
  readonly folder: Folder;
  readonly emit: (event: EngineEvent) => void;
  /** Set while a lookup is being explained. Call it as `onStep?.(…)`, so that it otherwise costs nothing. */
  onStep: StepListener | null = null;
  readonly #lock: DiskLock;
  #isClosed = false;
  #failure: Error | null = null;
  #hasUnsyncedWrites = false;

  /**
   * Creates the directory if need be. The engine's own first files are up to the engine. One that
   * holds something but is no store is refused, unless `takeOver` makes one of it and says so.
   */
  constructor(
    disk: Disk,
    dir: string,
    identity: Identity,
    emit: (event: EngineEvent) => void,
    takeOver?: (store: Store) => boolean,
  ) {
    const path = resolve(dir);
    this.folder = new Folder(disk, path);
    this.emit = emit;
    this.#lock = lockDirectory(disk, path);
    try {
      if (checkIdentity(this.folder, identity, () => takeOver?.(this) ?? false)) {
        // A killed process may have left names that are visible but not yet durable.
        this.folder.sync();
      } else {
        this.folder.child("..").sync();
        writeIdentity(this.folder, identity);
      }
    } catch (error) {
      this.abandon();
      throw error;
    }
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  checkOpen(): void {
    if (this.#isClosed) throw new EngineError("CLOSED", `${this.folder.path} is closed`);
  }

  checkWritable(): void {
    this.checkOpen();
    if (this.#failure !== null) throw this.#refusal("takes no writes until it is reopened");
  }

  /** Notes a change that the caller has been told of, and that a power cut could still take. */
  acknowledge(): void {
    this.#hasUnsyncedWrites = true;
  }

  markSynced(): void {
    this.#hasUnsyncedWrites = false;
  }

  /** Stops all further writes. Returns the error, to be thrown. */
  fail(error: unknown): Error {
    const failure = error instanceof Error ? error : new Error(String(error));
    this.#failure ??= failure;
    return failure;
  }

  /** Releases everything even if it throws. It returns only if all acknowledged writes are safe. */
  close(shutDown: () => void): void {
    try {
      if (this.#failure === null) shutDown();
      else if (this.#hasUnsyncedWrites) throw this.#refusal("was closed without a sync");
      this.folder.closeAll();
    } finally {
      this.abandon();
    }
  }

  /** Releases descriptors and the lock, and writes nothing. */
  abandon(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    for (const release of [() => this.folder.closeAll(), () => this.#lock.release()]) {
      try {
        release();
      } catch {
        // A descriptor is gone even when closing it fails, and an earlier error matters more.
      }
    }
  }

  #refusal(consequence: string): EngineError {
    const message = `${this.folder.path} ${consequence}, after an earlier failure: ${this.#failure?.message}`;
    return new EngineError("IO", message, { cause: this.#failure });
  }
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
