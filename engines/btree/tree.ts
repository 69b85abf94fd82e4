import type { EngineEvent } from "../contract.ts";
import type { BufferPool } from "./buffer-pool.ts";
import { Page } from "./page.ts";
import type { PageFile } from "./page-file.ts";
import type { PageSpace } from "./page-space.ts";

/** What every operation works on. */
export interface Tree {
  readonly file: PageFile;
  readonly space: PageSpace;
  readonly pool: BufferPool;
  readonly emit: (event: EngineEvent) => void;
  rootNumber: number;
  /** 0 while the root is a leaf. */
  rootLevel: number;
}

/** Reads pages for a depth-first walk, and leaves the pool as it is. It holds one page a level. */
export class Walk {
  readonly #tree: Tree;
  readonly #scratch: Page[] = [];

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  read(number: number, level: number): Page {
    const scratch = (this.#scratch[level] ??= new Page(this.#tree.file.pageBytes));
    return this.#tree.pool.peek(number, level, scratch);
  }
}
