import type { LogPoint } from "../shared/ordered/log-frames.ts";
import type { WriteAheadLog } from "../shared/ordered/write-ahead-log.ts";
import type { Folder } from "../shared/store/folder.ts";
import { type Checkpoint, writeCheckpoint } from "./checkpoint-file.ts";
import type { Tree } from "./tree.ts";

/**
 * Makes the tree of one instant durable, in steps, while writes go on. `begin` freezes that tree,
 * so later changes go to other pages; `advance` writes its dirty pages and then switches the root.
 */
export class Checkpointer {
  readonly #tree: Tree;
  readonly #folder: Folder;
  readonly #log: WriteAheadLog;
  #running: Checkpoint | null = null;
  /** Descending, so that taking from the end writes them in the file's order. */
  #owedPages: number[] = [];

  constructor(tree: Tree, folder: Folder, log: WriteAheadLog) {
    this.#tree = tree;
    this.#folder = folder;
    this.#log = log;
  }

  get isRunning(): boolean {
    return this.#running !== null;
  }

  /** None may be running. */
  begin(logPoint = this.#log.rotate()): void {
    const { file, space, pool, rootNumber, rootLevel } = this.#tree;
    this.#running = {
      ...space.freeze(),
      pageBytes: file.pageBytes,
      rootNumber,
      rootLevel,
      logPoint,
    };
    this.#owedPages = pool.freeze().reverse();
  }

  /** Writes about `budgetBytes` of the running checkpoint, if there is one. Returns the bytes. */
  advance(budgetBytes: number): number {
    const { file, pool } = this.#tree;
    let spentBytes = 0;
    while (this.#running !== null && spentBytes < budgetBytes) {
      const number = this.#owedPages.pop();
      if (number === undefined) this.#finish(this.#running);
      else if (pool.clean(number)) spentBytes += file.pageBytes;
    }
    return spentBytes;
  }

  /** A whole checkpoint of the tree as it is now. None may be running. */
  run(logPoint?: LogPoint): void {
    this.begin(logPoint);
    this.advance(Infinity);
  }

  /** The order is what makes it safe: pages, then the root, and only then reuse of the old. */
  #finish(checkpoint: Checkpoint): void {
    const { file, space, emit } = this.#tree;
    file.sync();
    writeCheckpoint(this.#folder, checkpoint);
    this.#running = null;
    this.#log.dropBefore(checkpoint.logPoint);
    space.release();
    file.shrinkTo(space.pageCount);
    emit("checkpoint");
  }
}
