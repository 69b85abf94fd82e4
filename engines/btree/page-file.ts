import { corrupt, type EngineError } from "../errors.ts";
import { copyBytes } from "../shared/records/bytes.ts";
import type { StoreFile } from "../shared/store/store-file.ts";

/** A run of neighbouring pages in memory. */
class Run {
  readonly bytes: Uint8Array;
  first = 0;
  count = 0;

  constructor(sizeBytes: number) {
    this.bytes = new Uint8Array(sizeBytes);
  }

  overlaps(first: number, count: number): boolean {
    return this.count > 0 && first < this.first + this.count && this.first < first + count;
  }
}

/**
 * The file of pages. A system call costs more than a page's bytes do, so writes to neighbouring
 * pages are gathered into one, and scans read runs of pages into a window.
 */
export class PageFile {
  readonly pageBytes: number;
  /** The most pages that the window, or one gathered write, holds. */
  readonly runPages: number;
  /** Handed to the operating system since the last sync. */
  unsyncedBytes = 0;
  readonly #fail: (error: unknown) => unknown;
  readonly #file: StoreFile;
  readonly #gathered: Run;
  readonly #window: Run;

  /** `fail` is told of a failed write, and returns what to throw. */
  constructor(
    file: StoreFile,
    pageBytes: number,
    runPages: number,
    fail: (error: unknown) => unknown,
  ) {
    this.pageBytes = pageBytes;
    this.runPages = runPages;
    this.#fail = fail;
    this.#file = file;
    this.#gathered = new Run(runPages * pageBytes);
    this.#window = new Run(runPages * pageBytes);
  }

  get path(): string {
    return this.#file.path;
  }

  get window(): Uint8Array {
    return this.#window.bytes;
  }

  get memoryBytes(): number {
    return this.#gathered.bytes.length + this.#window.bytes.length;
  }

  pagesFor(sizeBytes: number): number {
    return Math.ceil(sizeBytes / this.pageBytes);
  }

  /** Fills `target` from the start of page `first`. */
  read(first: number, target: Uint8Array, length = target.length): void {
    if (this.#gathered.overlaps(first, this.pagesFor(length))) this.#flush();
    this.#file.read(target, 0, length, first * this.pageBytes);
  }

  /** A page that waits here for its neighbours, and is not yet in the file. */
  gatheredPage(number: number): Uint8Array | null {
    if (!this.#gathered.overlaps(number, 1)) return null;
    const at = (number - this.#gathered.first) * this.pageBytes;
    return this.#gathered.bytes.subarray(at, at + this.pageBytes);
  }

  /** Where some pages start in `window`, or -1 unless it holds them all. */
  findInWindow(first: number, count: number): number {
    const skipped = first - this.#window.first;
    return skipped >= 0 && skipped + count <= this.#window.count ? skipped * this.pageBytes : -1;
  }

  fillWindow(first: number, count: number): void {
    this.#window.count = 0;
    this.read(first, this.#window.bytes, count * this.pageBytes);
    this.#window.first = first;
    this.#window.count = count;
  }

  /** Writes from the start of page `first`, and pads the last page with zeros. */
  write(first: number, source: Uint8Array, start: number, length: number): void {
    const { pageBytes, runPages } = this;
    const run = this.#gathered;
    if (this.#window.overlaps(first, this.pagesFor(length))) this.#window.count = 0;
    for (let done = 0; done < length; ) {
      const next = first + done / pageBytes;
      if (next !== run.first + run.count || run.count === runPages) {
        this.#flush();
        run.first = next;
      }
      const at = run.count * pageBytes;
      const partBytes = Math.min(length - done, run.bytes.length - at);
      copyBytes(source, start + done, partBytes, run.bytes, at);
      run.count += this.pagesFor(partBytes);
      run.bytes.fill(0, at + partBytes, run.count * pageBytes);
      done += partBytes;
    }
  }

  sync(): void {
    this.#flush();
    this.#file.sync();
    this.unsyncedBytes = 0;
  }

  /** Cuts off whatever lies behind the first `pageCount` pages. */
  shrinkTo(pageCount: number): void {
    this.#flush();
    const sizeBytes = pageCount * this.pageBytes;
    if (this.#file.size() > sizeBytes) this.#file.truncate(sizeBytes);
  }

  damage(pageNumber: number, problem: string): EngineError {
    return corrupt(this.#file.path, pageNumber * this.pageBytes, problem);
  }

  #flush(): void {
    const run = this.#gathered;
    if (run.count === 0) return;
    try {
      this.#file.write(run.bytes, 0, run.count * this.pageBytes, run.first * this.pageBytes);
    } catch (error) {
      // Reads come here too, when they evict. The pages stay gathered, so no read misses them.
      throw this.#fail(error);
    }
    this.unsyncedBytes += run.count * this.pageBytes;
    run.count = 0;
  }
}
