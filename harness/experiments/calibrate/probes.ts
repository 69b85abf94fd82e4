// Times the primitives of a disk, one at a time. No engine takes part.
//
// A probe gives the mean of its calls, since a workload pays for the slow ones too. All probes run
// in each of several rounds, so that a busy moment spoils one round and not one figure.

import { join } from "node:path";
import { mean } from "simple-statistics";
import type { DiskFile } from "../../../engines/disk/disk.ts";
import { Random } from "../../../workloads/random.ts";
import { PAGE_BYTES } from "../../devices/profile.ts";
import type { DiskUnderTest } from "./disk-under-test.ts";

/** Not multiples of a page, as few of a program's calls are. */
export const CALL_BYTES = [100, 1000, 10_000, 100_000, 1_000_000];
const STREAM_CALL_BYTES = 2 ** 20;
/** As an engine writes. Linux caches larger writes in larger pieces, which sync up to twice as fast. */
const FILL_CALL_BYTES = 2 ** 13;
/** Small enough for the usual read-ahead to stay in front. */
export const PACED_CALL_BYTES = 2 ** 16;
export const SHORT_READ_PAGES = 4;
const PACED_CALLS = { rampingUp: 32, timed: 128 };

/** What one round found. A time is that of one call, or of one write with its sync. */
export interface Timings {
  /** One for each of `CALL_BYTES`. */
  cachedReadMs: number[];
  appendMs: number[];
  streamReadBytesPerSecond: number;
  randomReadMs: number;
  /** The same for `SHORT_READ_PAGES` pages at once. */
  shortReadMs: number;
  /** A cold read in order, by a reader so slow that it never waits for the device. */
  pacedReadMs: number;
  queuedReadsPerSecond: number;
  emptySyncMs: number;
  overwriteSyncMs: number;
  appendSyncMs: number;
  /** One sync of many scattered dirty pages. */
  scatteredPages: number;
  scatteredSyncMs: number;
  /** A large new file: its sync, and its deletion with and without its pages in the cache. */
  largeBytes: number;
  largeSyncMs: number;
  warmDeleteMs: number;
  coldDeleteMs: number;
  /** Empty files, and the deletion of a synced file of one page. */
  createMs: number;
  deleteMs: number;
  smallDeleteMs: number;
}

interface ProbeSizes {
  /** The file for random and sequential reads. */
  fileBytes: number;
  /** A probe stops after this long, so that a slow disk takes about as long as a fast one. */
  probeMs: number;
}

export class Probes {
  readonly path: string;
  readonly #target: DiskUnderTest;
  readonly #sizes: ProbeSizes;
  readonly #largeBytes: number;
  readonly #buffer = new Uint8Array(STREAM_CALL_BYTES);
  readonly #random = new Random(1);
  readonly #positions: Float64Array;
  #turn = 0;

  constructor(target: DiskUnderTest, sizes: ProbeSizes) {
    this.path = join(target.dir, "probed");
    this.#target = target;
    this.#sizes = sizes;
    this.#largeBytes = sizes.fileBytes / 8;
    this.#positions = scatteredPositions(sizes.fileBytes);
    // Some devices compress, or skip zeros.
    this.#random.fill(this.#buffer);
  }

  /** Writes the file that the rounds probe. */
  async prepare(): Promise<void> {
    const file = this.#target.disk.open(this.path, "create");
    try {
      for (let start = 0; start < this.#sizes.fileBytes; start += this.#largeBytes) {
        await this.#target.pause("writing a file to probe");
        this.#fill(file, start, this.#largeBytes);
        file.sync();
      }
    } finally {
      file.close();
    }
  }

  async round(activity: string): Promise<Timings> {
    const file = this.#target.disk.open(this.path, "write");
    try {
      return await this.#round(file, () => this.#target.pause(activity));
    } finally {
      file.close();
    }
  }

  async #round(file: DiskFile, pause: () => Promise<void>): Promise<Timings> {
    const cold = async <Result>(probe: () => Result): Promise<Awaited<Result>> => {
      await pause();
      this.#target.evict(this.#target.dir);
      this.#target.touchMemory(this.#sizes.fileBytes);
      return await probe();
    };
    return {
      ...(await cold(() => this.#appends())),
      ...(await cold(() => this.#reads(file))),
      queuedReadsPerSecond: await cold(() => this.#target.readQueued(this.path, this.#positions)),
      ...(await cold(() => this.#syncs(file))),
      ...(await cold(() => this.#largeFiles())),
      ...(await cold(() => this.#smallFiles())),
    };
  }

  #appends(): Pick<Timings, "appendMs"> {
    const appendMs: number[] = [];
    for (const bytes of CALL_BYTES) {
      this.#withNewFile((file) => {
        const append = (call: number) => file.write(this.#buffer, 0, bytes, call * bytes);
        appendMs.push(this.#meanMs(this.#callsOf(bytes), append));
      });
    }
    return { appendMs };
  }

  #reads(file: DiskFile) {
    const evict = () => this.#target.evict(this.#target.dir);
    const randomReadMs = this.#meanMs(this.#positions.length, () =>
      file.read(this.#buffer, 0, PAGE_BYTES, this.#nextPlace()),
    );
    evict();
    // Far enough apart that none looks like the next of a stream.
    const places = this.#positions.filter(
      (position) => position % (8 * SHORT_READ_PAGES * PAGE_BYTES) === 0,
    );
    const shortReadMs = this.#meanMs(places.length, (call) =>
      file.read(this.#buffer, 0, SHORT_READ_PAGES * PAGE_BYTES, places[call]!),
    );
    evict();
    let cachedBytes = 0;
    const streamMs = this.#meanMs(this.#sizes.fileBytes / STREAM_CALL_BYTES, () => {
      cachedBytes += file.read(this.#buffer, 0, STREAM_CALL_BYTES, cachedBytes);
    });
    // From all that the stream left in the page cache, since a small file would sit in the processor's.
    const cachedReadMs = CALL_BYTES.map((bytes) =>
      this.#meanMs(this.#callsOf(bytes), () =>
        file.read(this.#buffer, 0, bytes, this.#random.below(cachedBytes - bytes)),
      ),
    );
    evict();
    const deviceMs = (streamMs * PACED_CALL_BYTES) / STREAM_CALL_BYTES;
    return {
      randomReadMs,
      shortReadMs,
      cachedReadMs,
      streamReadBytesPerSecond: (1000 * STREAM_CALL_BYTES) / streamMs,
      pacedReadMs: this.#pacedReadMs(file, 2 * deviceMs + randomReadMs),
    };
  }

  #pacedReadMs(file: DiskFile, pauseMs: number): number {
    let totalMs = 0;
    for (let call = 0; call < PACED_CALLS.rampingUp + PACED_CALLS.timed; call++) {
      const read = () => file.read(this.#buffer, 0, PACED_CALL_BYTES, call * PACED_CALL_BYTES);
      const readMs = this.#meanMs(1, read);
      if (call >= PACED_CALLS.rampingUp) totalMs += readMs;
      this.#target.spend(pauseMs);
    }
    return totalMs / PACED_CALLS.timed;
  }

  #callsOf(bytes: number): number {
    return Math.min(10_000, Math.ceil(this.#largeBytes / bytes));
  }

  #syncs(file: DiskFile) {
    const writePage = (to: DiskFile, at: number) => to.write(this.#buffer, 0, PAGE_BYTES, at);
    const emptySyncMs = this.#meanMs(1000, () => file.sync());
    const overwriteSyncMs = this.#meanMs(1000, () => {
      writePage(file, this.#nextPlace());
      file.sync();
    });
    let appendSyncMs = 0;
    this.#withNewFile((log) => {
      appendSyncMs = this.#meanMs(1000, (call) => {
        writePage(log, call * PAGE_BYTES);
        log.sync();
      });
    });
    // Enough to fill any queue, and on a spinning disk so few that they lie on different tracks.
    const pages = Math.ceil(Math.min(500 / overwriteSyncMs, this.#positions.length / 16));
    for (let page = 0; page < pages; page++) writePage(file, this.#nextPlace());
    const scatteredSyncMs = this.#meanMs(1, () => file.sync());
    return { emptySyncMs, overwriteSyncMs, appendSyncMs, scatteredPages: pages, scatteredSyncMs };
  }

  #largeFiles(): Pick<Timings, "largeBytes" | "largeSyncMs" | "warmDeleteMs" | "coldDeleteMs"> {
    const largeBytes = this.#largeBytes;
    let largeSyncMs = 0;
    const store = (file: DiskFile): void => {
      this.#fill(file, 0, largeBytes);
      largeSyncMs += this.#meanMs(1, () => file.sync()) / 2;
    };
    const warmDeleteMs = this.#withNewFile(store);
    const coldDeleteMs = this.#withNewFile((file) => {
      store(file);
      this.#target.evict(this.#target.dir);
    });
    return { largeBytes, largeSyncMs, warmDeleteMs, coldDeleteMs };
  }

  #smallFiles(): Pick<Timings, "createMs" | "deleteMs" | "smallDeleteMs"> {
    const { disk, dir } = this.#target;
    let files = 0;
    const createMs = this.#meanMs(200, () => disk.open(join(dir, `${files++}`), "create").close());
    const startMs = this.#target.now();
    for (let name = 0; name < files; name++) disk.remove(join(dir, `${name}`));
    const deleteMs = (this.#target.now() - startMs) / files;
    const storePage = (file: DiskFile): void => {
      this.#fill(file, 0, PAGE_BYTES);
      file.sync();
    };
    const smallDeletesMs: number[] = [];
    this.#meanMs(50, () => smallDeletesMs.push(this.#withNewFile(storePage)));
    return { createMs, deleteMs, smallDeleteMs: mean(smallDeletesMs) };
  }

  /** Gives the time that deleting the file took. */
  #withNewFile(use: (file: DiskFile) => void): number {
    const { disk, dir } = this.#target;
    const path = join(dir, "new");
    const file = disk.open(path, "create");
    try {
      use(file);
    } finally {
      file.close();
    }
    const deleteMs = this.#meanMs(1, () => disk.remove(path));
    // Otherwise the next probe's first sync would pay for this one's deletion.
    disk.syncDirectory(dir);
    return deleteMs;
  }

  #fill(file: DiskFile, start: number, bytes: number): void {
    for (let done = 0; done < bytes; ) {
      done += file.write(
        this.#buffer,
        done % STREAM_CALL_BYTES,
        Math.min(bytes - done, FILL_CALL_BYTES),
        start + done,
      );
    }
  }

  #nextPlace(): number {
    return this.#positions[this.#turn++ % this.#positions.length]!;
  }

  #meanMs(mostCalls: number, call: (index: number) => void): number {
    const startMs = this.#target.now();
    let [calls, elapsedMs] = [0, 0];
    while (calls < mostCalls && elapsedMs < this.#sizes.probeMs) {
      call(calls++);
      elapsedMs = this.#target.now() - startMs;
    }
    return elapsedMs / calls;
  }
}

/**
 * The positions of a file's pages, shuffled. The first and every other page are left out, since
 * reading the start of a file or two neighbours would wake read-ahead.
 */
export function scatteredPositions(sizeBytes: number): Float64Array {
  const random = new Random(1);
  const positions = new Float64Array(Math.floor(sizeBytes / PAGE_BYTES / 2) - 1);
  for (let index = 0; index < positions.length; index++) {
    const other = random.below(index + 1);
    positions[index] = positions[other]!;
    positions[other] = 2 * (index + 1) * PAGE_BYTES;
  }
  return positions;
}
