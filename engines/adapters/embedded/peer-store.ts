// A peer's database in its store: how the library's failures become the contract's, and how lost
// changes are noticed.

import type { Awaitable } from "../../contract.ts";
import { EngineError, invalid, ioFailure, messageOf, systemCode } from "../../errors.ts";
import { DurablePoints, POINTS_FILE } from "../../shared/store/durable-points.ts";
import type { Folder } from "../../shared/store/folder.ts";
import type { Store } from "../../shared/store/store.ts";
import type { Database } from "./database.ts";

/** SQLite and LevelDB say it in a code; LMDB and RocksDB only in words. */
const DAMAGE =
  /SQLITE_(CORRUPT|NOTADB)|LEVEL_CORRUPTION|MDB_(CORRUPTED|INVALID|PAGE_NOTFOUND)|Corruption:|checksum mismatch|Bad table magic|may be corrupted|CURRENT file/;
/** A library's own lock, which is met only where `Store` cannot keep processes apart. */
const HELD_ELSEWHERE = /SQLITE_BUSY|LEVEL_LOCKED|While lock file/;

/** A database in its locked directory. Calls made through it fail as the contract says. */
export class PeerStore {
  readonly store: Store;
  readonly database: Database;
  readonly progress: SyncedProgress;
  #isChanging = false;
  #isClosing = false;

  constructor(store: Store, database: Database) {
    this.store = store;
    this.database = database;
    this.progress = new SyncedProgress(store.folder);
  }

  read<Result>(call: () => Awaitable<Result>): Awaitable<Result> {
    try {
      const result = call();
      return result instanceof Promise ? result.catch(this.#failRead) : result;
    } catch (error) {
      return this.#failRead(error);
    }
  }

  checkReadyForChange(): void {
    this.store.checkWritable();
    // Two appends in flight would get the same offsets, and share a buffer.
    if (this.#isChanging) throw invalid("a call was made before the last one had finished");
  }

  /** A failure stops all further writes. */
  change<Result>(call: () => Awaitable<Result>): Awaitable<Result> {
    this.checkReadyForChange();
    try {
      const result = call();
      if (!(result instanceof Promise)) return result;
      this.#isChanging = true;
      return result.then(this.#finishChange<Result>, this.#failChange);
    } catch (error) {
      return this.#failChange(error);
    }
  }

  sync(): Awaitable<void> {
    return this.change(() => {
      this.database.sync();
      this.store.markSynced();
      this.progress.note();
    });
  }

  /** Releases everything even if it throws. It returns only if all acknowledged writes are safe. */
  async close(): Promise<void> {
    if (this.#isClosing) return;
    this.#isClosing = true;
    let failure: unknown = null;
    for (const step of [() => this.sync(), () => this.read(() => this.database.close())]) {
      try {
        await step();
      } catch (error) {
        failure ??= error;
      }
    }
    // After an earlier failure, the store skips this and knows whether anything was at risk.
    this.store.close(() => {
      if (failure !== null) throw failure;
    });
  }

  readonly #finishChange = <Result>(result: Result): Result => {
    this.#isChanging = false;
    return result;
  };

  readonly #failChange = (error: unknown): never => {
    this.#isChanging = false;
    throw this.store.fail(libraryFailure("write", this.store.folder.path, error));
  };

  readonly #failRead = (error: unknown): never => {
    throw libraryFailure("read", this.store.folder.path, error);
  };
}

export function libraryFailure(action: string, path: string, error: unknown): EngineError {
  if (error instanceof EngineError) return error;
  // The wrappers say only that something failed; the library's own words are the innermost.
  let cause = error;
  for (let inner = innerError(cause); inner !== undefined; inner = innerError(cause)) cause = inner;
  const reason = messageOf(cause);
  const evidence = `${String(systemCode(cause))} ${reason.replaceAll(path, "")}`;
  if (DAMAGE.test(evidence)) {
    return new EngineError("CORRUPT", `${path} is damaged: ${reason}`, { cause, file: path });
  }
  if (HELD_ELSEWHERE.test(evidence)) {
    return new EngineError("LOCKED", `${path} is open in another engine`, { cause });
  }
  return ioFailure(action, path, cause);
}

function innerError(error: unknown): unknown {
  if (error instanceof AggregateError) return (error.errors as unknown[]).find(Boolean);
  return error instanceof Error ? error.cause : undefined;
}

// A library takes damage in its write-ahead log for a torn write, and opens without what follows.
// So each sync leaves a note of how far the store had come, and a store that opens with less is damaged.
//
// Progress is the sum, over the partitions, of 1 + start offset + end offset: every change raises it.

const LABEL = "progress";
/** The sum can pass 2^53, so it is stored as two numbers. */
const LOW_RANGE = 2n ** 48n;

class SyncedProgress {
  readonly #folder: Folder;
  readonly #points: DurablePoints<"high" | "low">;
  #progress = 0n;
  #noted = 0n;

  constructor(folder: Folder) {
    this.#folder = folder;
    this.#points = new DurablePoints(folder, ["high", "low"]);
  }

  advance(steps: number): void {
    this.#progress += BigInt(steps);
  }

  /** Once every recovered partition has been counted. */
  check(): void {
    const { high = 0, low = 0 } = this.#points.read(0, LABEL) ?? {};
    this.#noted = BigInt(high) * LOW_RANGE + BigInt(low);
    if (this.#progress >= this.#noted) return;
    const { path } = this.#folder;
    const advice = `to open what is left, remove ${this.#folder.pathOf(POINTS_FILE)}`;
    const message = `${path} is damaged: changes that were synced are missing; ${advice}`;
    throw new EngineError("CORRUPT", message, { file: path });
  }

  /** After a sync. */
  note(): void {
    if (this.#progress === this.#noted) return;
    const [high, low] = [this.#progress / LOW_RANGE, this.#progress % LOW_RANGE];
    try {
      this.#points.write(0, LABEL, { high: Number(high), low: Number(low) });
      this.#noted = this.#progress;
    } catch {
      // The sync itself succeeded, and a note that lags is safe.
    }
  }
}
