// What each call on a file costs. Every method begins at the clock's time, and moves the clock to
// the moment at which the call would return.
//
// Metadata counts as cached, holes in a file count as data, and the journal commits only for a sync.
//
// A reader may have a queue of its own. Its call takes its bytes at once, but from the first read that
// has to wait, its reads are only noted. They are then played one after another, each asking the
// device when the one before has its answer, and other calls come in between.

import { Device, newCounters } from "./device.ts";
import { FreeSpace, Inode } from "./inode.ts";
import { Journal, WriteBack } from "./write-back.ts";
import { PageCache } from "./page-cache.ts";
import { type Figures, msFor, PAGE_BYTES, pagesFor } from "./profile.ts";
import { ReadAhead } from "./read-ahead.ts";
import type { VirtualClock } from "./virtual-clock.ts";

/** A read under way, which yields each time until which it waits for the device. */
type ReadSteps = Generator<number, void, void>;

/** How full the page cache is, and how far into the device the files have reached. */
export interface Occupancy {
  cacheBytes: number;
  /** Includes the dirty ones. */
  cachedBytes: number;
  dirtyBytes: number;
  spanBytes: number;
}

export class FileSystem {
  readonly figures: Figures;
  readonly counters = newCounters();
  readonly device: Device;
  /** While false, calls keep the files' sizes and do nothing else. */
  isTimed = true;
  readonly #clock: VirtualClock;
  readonly #space = new FreeSpace();
  readonly #cache: PageCache;
  readonly #journal: Journal;
  readonly #writeBack: WriteBack;
  readonly #readAhead: ReadAhead;
  /** Within the call of a reader with a queue of its own: the reads that it has yet to wait for. */
  #queue: ReadSteps[] | null = null;

  constructor(figures: Figures, cachePages: number, clock: VirtualClock, seed: number) {
    this.figures = figures;
    this.#clock = clock;
    this.device = new Device(figures, this.#space, this.counters, seed);
    this.#cache = new PageCache(cachePages);
    this.#journal = new Journal(this.device);
    this.#writeBack = new WriteBack(figures, this.#cache, this.device, this.#journal);
    const cleanPages = cachePages - this.#writeBack.limitPages;
    const readAheadPages = pagesFor(figures.readAheadBytes);
    this.#readAhead = new ReadAhead(this.#cache, this.device, readAheadPages, cleanPages);
  }

  get occupancy(): Occupancy {
    return {
      cacheBytes: this.#cache.capacityPages * PAGE_BYTES,
      cachedBytes: this.#cache.usedPages * PAGE_BYTES,
      dirtyBytes: this.#writeBack.dirtyPages * PAGE_BYTES,
      spanBytes: this.#space.spanPages * PAGE_BYTES,
    };
  }

  /** A file whose bytes, if any, are already on the device. */
  newFile(sizeBytes: number): Inode {
    const file = new Inode(this.#space);
    growUnseen(file, sizeBytes);
    return file;
  }

  /** Lets time pass on the processor. Write-back catches up, also with any idle time before. */
  spend(durationMs: number): void {
    if (this.isTimed) this.#waitUntil(this.#clock.now() + durationMs);
  }

  /** A call that changes metadata: a file's, or with null a directory's. */
  change(file: Inode | null, durationMs: number): void {
    this.spend(durationMs);
    if (this.isTimed) this.#journal.noteChange(file);
  }

  read(file: Inode, position: number, length: number, callMs: number): void {
    if (!this.isTimed) return;
    const steps = this.#readSteps(file, position, length, callMs);
    if (this.#queue === null) return finishAtOnce(steps);
    const first = this.#queue.length === 0 ? steps.next() : null;
    if (first?.done) return;
    file.openHandles++;
    this.#queue.push(this.#queued(file, first?.value ?? 0, steps));
  }

  /** Makes a reader's call, and yields the milliseconds of each wait instead of moving the clock. */
  *readInQueue<Answer>(call: () => Answer): Generator<number, Answer, void> {
    const queue: ReadSteps[] = [];
    let answer: Answer;
    this.#queue = queue;
    try {
      answer = call();
    } finally {
      this.#queue = null;
    }
    // An engine that has not answered yet must not be called by others.
    if (answer instanceof Promise) queue.splice(0).forEach(finishAtOnce);
    for (const steps of queue) {
      for (const readyAtMs of steps) {
        if (readyAtMs > this.#clock.now()) yield readyAtMs - this.#clock.now();
      }
    }
    return answer;
  }

  /** As a thread's read would, it keeps the file's pages even if the file is deleted meanwhile. */
  *#queued(file: Inode, readyAtMs: number, rest: ReadSteps): ReadSteps {
    yield readyAtMs;
    yield* rest;
    file.openHandles--;
    this.release(file);
  }

  *#readSteps(file: Inode, position: number, length: number, callMs: number): ReadSteps {
    this.spend(callMs);
    if (length === 0) return;
    const cache = this.#cache;
    const startMs = this.#clock.now();
    const end = position + length;
    const endPage = pagesFor(end);
    for (let page = Math.floor(position / PAGE_BYTES); page < endPage; page++) {
      const fetchedBytes = this.counters.deviceBytesRead;
      let slot = file.slots.get(page);
      if (slot === undefined) {
        this.#readAhead.onMiss(file, page, endPage - page, this.#clock.now());
        slot = file.slots.get(page) ?? cache.add(file, page);
      }
      cache.touch(slot);
      const readyAtMs = cache.readyAtMs[slot]!;
      if (cache.marks[slot] !== 0) {
        this.#readAhead.onMark(file, page, slot, pagesFor(length), this.#clock.now());
      }
      if (readyAtMs > startMs) this.counters.cacheMisses++;
      else this.counters.cacheHits++;
      const copyMs = msFor(bytesIn(page, position, end), this.figures.readCopyBytesPerSecond);
      const fillMs = msFor(
        this.counters.deviceBytesRead - fetchedBytes,
        this.figures.fillBytesPerSecond,
      );
      this.#clock.waitUntil(this.#clock.now() + fillMs);
      if (readyAtMs > this.#clock.now()) yield readyAtMs;
      this.#waitUntil(Math.max(this.#clock.now(), readyAtMs) + copyMs);
    }
    file.lastReadPage = endPage - 1;
  }

  write(file: Inode, position: number, length: number): void {
    this.spend(this.figures.writeCallMs);
    if (length === 0) return;
    const end = position + length;
    if (!this.isTimed) return growUnseen(file, end);
    for (let page = Math.floor(position / PAGE_BYTES); page * PAGE_BYTES < end; page++) {
      const slot = file.slots.get(page) ?? this.#addForWrite(file, page, position, end);
      const copyMs = msFor(bytesIn(page, position, end), this.figures.writeCopyBytesPerSecond);
      const copiedMs = Math.max(this.#clock.now(), this.#cache.readyAtMs[slot]!) + copyMs;
      this.#waitUntil(copiedMs);
      if (this.#cache.isDirty(slot)) continue;
      const releasedMs = this.#writeBack.dirty(file, page, slot, copiedMs);
      this.counters.throttledMs += releasedMs - copiedMs;
      this.#clock.waitUntil(releasedMs);
    }
    if (end <= file.sizeBytes) return;
    file.sizeBytes = end;
    this.#journal.noteChange(file);
  }

  /** Also serves for deletion. */
  resize(file: Inode, sizeBytes: number): void {
    const isShrinking = sizeBytes < file.sizeBytes;
    file.sizeBytes = sizeBytes;
    if (!isShrinking) return;
    const pages = pagesFor(sizeBytes);
    this.#writeBack.discardFrom(file, pages);
    const droppedBytes = this.#cache.dropFrom(file, pages) * PAGE_BYTES;
    const freedPages = Math.max(0, file.storedPages - pages);
    file.storedPages -= freedPages;
    file.extents.shrinkTo(pages);
    const { dropBytesPerSecond, freeMs, freeBytesPerSecond } = this.figures;
    this.spend(msFor(droppedBytes, dropBytesPerSecond));
    if (freedPages > 0) this.spend(freeMs + msFor(freedPages * PAGE_BYTES, freeBytesPerSecond));
  }

  /** Null stands for a directory. */
  sync(file: Inode | null): void {
    if (!this.isTimed) return;
    this.spend(this.figures.callMs);
    const atMs = this.#clock.now();
    if (file !== null) this.#writeBack.writeFile(file, atMs);
    this.#waitUntil(this.device.flush(this.#journal.commitFor(file, atMs)));
  }

  /** Once nothing has a file open, it gives up its room to grow, or all it has if it is deleted. */
  release(file: Inode): void {
    if (file.openHandles > 0) return;
    if (!file.hasName) this.resize(file, 0);
    else if (this.isTimed) file.extents.shrinkTo(pagesFor(file.sizeBytes));
  }

  evict(): void {
    this.catchUp();
    this.#writeBack.writeEverything(this.#clock.now());
    this.#waitUntil(this.device.idleAtMs);
    this.#cache.dropClean();
  }

  warm(file: Inode): void {
    this.catchUp();
    for (let page = 0; page < pagesFor(file.sizeBytes); page++) {
      const slot = file.slots.get(page) ?? this.#cache.add(file, page);
      this.#cache.touch(slot);
      this.#cache.readyAtMs[slot] = 0;
      this.#cache.marks[slot] = 0;
    }
  }

  catchUp(): void {
    this.#writeBack.runUntil(this.#clock.now());
  }

  #waitUntil(timeMs: number): void {
    this.#clock.waitUntil(timeMs);
    this.catchUp();
  }

  /** A write that leaves some of a page's old bytes in place must first read them. */
  #addForWrite(file: Inode, page: number, position: number, end: number): number {
    const pageStart = page * PAGE_BYTES;
    if (position > pageStart || end < Math.min(pageStart + PAGE_BYTES, file.sizeBytes)) {
      this.#readAhead.fetch(file, page, 1, this.#clock.now());
    }
    return file.slots.get(page) ?? this.#cache.add(file, page);
  }
}

/** A step moves the clock past its own wait, if nothing else has. */
function finishAtOnce(steps: ReadSteps): void {
  while (!steps.next().done);
}

function growUnseen(file: Inode, sizeBytes: number): void {
  file.sizeBytes = Math.max(file.sizeBytes, sizeBytes);
  file.storedPages = Math.max(file.storedPages, pagesFor(sizeBytes));
}

/** How much of a range of bytes lies in a page. */
function bytesIn(page: number, start: number, end: number): number {
  return Math.min(end, (page + 1) * PAGE_BYTES) - Math.max(start, page * PAGE_BYTES);
}
