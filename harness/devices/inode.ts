import { Extents } from "./extents.ts";
import type { FreeSpace } from "./free-space.ts";

/** What the model knows of a file: everything but its name and its bytes. */
export class Inode {
  sizeBytes = 0;
  /** Pages below this are on the device. One beyond it that is not cached reads as zeros. */
  storedPages = 0;
  readonly extents: Extents;
  /** The page cache's slot for each page that it holds. */
  readonly slots = new Map<number, number>();
  /** Dirty pages that write-back has not yet taken up, in no order. */
  dirtyPages: number[] = [];
  lastReadPage = -1;
  /** The journal's transaction in which its name, size or extents last changed. */
  changedInTransaction = -1;
  openHandles = 0;
  hasName = true;

  constructor(space: FreeSpace) {
    this.extents = new Extents(space);
  }
}
