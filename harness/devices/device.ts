// The device: requests go in with the time at which they are made, and each gets back the time at
// which it is done. Those that are handed over together wait in its queue, which joins neighbours and
// serves them in one sweep. One rule prices them all: a request that goes on where the last ended
// needs no positioning, and any other needs less the more are waiting.
//
// A spinning disk does one thing at a time. Any other device takes a new request as soon as its
// bandwidth and IOPS allow, while earlier ones are still sitting out their latency. So dependent
// requests reach 1 / latency, and only a queue reaches the IOPS.
//
// Left out are a drive's slower inner tracks, and its own stalls, such as retries and garbage
// collection. Its write cache holds only the page that was written last.

import { Random } from "../../workloads/random.ts";
import { addRun, type FreeSpace, JOURNAL_PAGES, type Run } from "./inode.ts";
import { type Figures, msFor, PAGE_BYTES } from "./profile.ts";

export interface DeviceRequest {
  kind: "read" | "write";
  /** When the device starts on it. */
  atMs: number;
  /** How long a spinning disk then takes to get there, and how long the bytes take to pass. */
  positioningMs: number;
  transferMs: number;
  positionBytes: number;
  lengthBytes: number;
}

type Kind = DeviceRequest["kind"];

/** Running totals of a simulated disk. A request counts from when it is handed to the device. */
export type DeviceCounters = ReturnType<typeof newCounters>;

export function newCounters() {
  return {
    deviceBytesRead: 0,
    /** Includes the journal. */
    deviceBytesWritten: 0,
    deviceReads: 0,
    deviceWrites: 0,
    /** Requests that do not go on where the one before ended. */
    seeks: 0,
    /** Time in which the device had at least one request. */
    busyMs: 0,
    /** Pages that a read found ready in memory. */
    cacheHits: 0,
    /** Pages that a read had to wait for, even if read-ahead had already asked for them. */
    cacheMisses: 0,
    /** Time that writers were held up because too many pages were dirty. */
    throttledMs: 0,
  };
}

/** The most requests that a disk chooses among, as with SATA's command queueing. */
export const QUEUE_DEPTH = 32;

/** A device reaches its bandwidth only in longer requests, which it spreads over its channels. */
const SHORT_READ_PAGES = 16;

/** Apart from the streams that a workload draws from the same seed. */
const ROTATION_STREAM = -1;

interface Speed {
  pageMs: number;
  latencyMs: number;
  iops: number;
  spindle: Spindle | null;
}

export class Device {
  onRequest: ((request: DeviceRequest) => void) | null = null;
  readonly largestRequestPages: number;
  /** When it can start on another request. */
  freeAtMs = 0;
  /** When all requests so far are done. */
  idleAtMs = 0;
  readonly #figures: Figures;
  readonly #speeds: Record<Kind, Speed>;
  readonly #space: FreeSpace;
  readonly #counters: DeviceCounters;
  /** When the latest requests to a spinning disk end, earliest first. */
  readonly #queue: number[] = [];
  /** Where the last request ended. Null after the journal, which is a mean seek from any data. */
  #headPage: number | null = null;
  /** A disk's own buffer hides a pause between two requests, unless it has been flushed. */
  #turningSinceMs: number | null = null;
  #bufferedPage: number | null = null;

  constructor(figures: Figures, space: FreeSpace, counters: DeviceCounters, seed: number) {
    const { turnMs, shortestSeekMs = 0 } = figures;
    const random = new Random(seed, ROTATION_STREAM);
    const speed = (bytesPerSecond: number, latencyMs: number, iops: number): Speed => {
      const rates = { pageMs: msFor(PAGE_BYTES, bytesPerSecond), latencyMs, iops };
      const spindle =
        turnMs === undefined ? null : new Spindle({ ...rates, turnMs, shortestSeekMs }, random);
      return { ...rates, spindle };
    };
    this.#speeds = {
      read: speed(figures.readBytesPerSecond, figures.readLatencyMs, figures.readIops),
      write: speed(figures.writeBytesPerSecond, figures.writeLatencyMs, figures.writeIops),
    };
    this.largestRequestPages = Math.floor(figures.largestRequestBytes / PAGE_BYTES);
    this.#figures = figures;
    this.#space = space;
    this.#counters = counters;
  }

  /** Hands over several runs at once. Gives the requests that they became, in the order served. */
  enqueue(kind: Kind, runs: readonly Run[], atMs: number): { doneMs: number; pages: number }[] {
    const joined: Run[] = [];
    for (const { diskPage, pages } of runs.toSorted((a, b) => a.diskPage - b.diskPage)) {
      addRun(joined, diskPage, pages);
    }
    const lastPage = (this.#headPage ?? 0) - 1;
    const sweep = [
      ...joined.filter(({ diskPage }) => diskPage >= lastPage),
      ...joined.filter(({ diskPage }) => diskPage < lastPage),
    ];
    const depth = Math.min(sweep.length, QUEUE_DEPTH);
    const served = [];
    for (const run of sweep) {
      for (let done = 0; done < run.pages; done += this.largestRequestPages) {
        const pages = Math.min(run.pages - done, this.largestRequestPages);
        served.push({ doneMs: this.submit(kind, run.diskPage + done, pages, atMs, depth), pages });
      }
    }
    return served;
  }

  /** `together` is the number of requests that wait in the queue with this one. */
  submit(kind: Kind, diskPage: number, pages: number, atMs: number, together = 1): number {
    const { pageMs, latencyMs, iops, spindle } = this.#speeds[kind];
    // An append writes its file's last page again. The drive still holds that, and loses no turn.
    if (kind === "write" && diskPage === this.#bufferedPage) this.#headPage = diskPage;
    const startMs = Math.max(atMs, this.freeAtMs);
    const transferMs = pages * pageMs;
    let positioningMs = 0;
    let doneMs: number;
    if (spindle === null) {
      this.freeAtMs = startMs + Math.max(transferMs, 1000 / iops);
      const shortReadMs =
        kind === "read" ? (Math.min(pages, SHORT_READ_PAGES) - 1) * this.#figures.readPageMs : 0;
      doneMs = Math.max(this.freeAtMs, startMs + latencyMs + (pages - 1) * pageMs + shortReadMs);
    } else {
      const depth = Math.max(together, this.#waitingAt(atMs) + 1);
      positioningMs = spindle.positioningMs(this.#moveTo(diskPage, startMs), depth);
      doneMs = this.freeAtMs = startMs + positioningMs + transferMs;
      this.#queue.push(doneMs);
    }
    // A head that only lets a few pages of its track pass by has not sought.
    const isSkip = spindle !== null && positioningMs < (this.#figures.shortestSeekMs ?? 0);
    if (diskPage !== this.#headPage && !isSkip) this.#counters.seeks++;
    this.#count(kind, diskPage, pages, startMs, positioningMs);
    this.#headPage = diskPage + pages;
    this.#bufferedPage = kind === "write" ? this.#headPage - 1 : null;
    this.#turningSinceMs = null;
    return this.#work(startMs, doneMs);
  }

  commitJournal(atMs: number): number {
    this.#counters.seeks++;
    this.#count("write", 0, JOURNAL_PAGES, Math.max(atMs, this.idleAtMs));
    this.#headPage = null;
    return this.#barrier(atMs, this.#figures.journalCommitMs);
  }

  flush(atMs: number): number {
    this.#turningSinceMs ??= this.idleAtMs;
    return this.#barrier(atMs, this.#figures.flushMs);
  }

  /** Work that waits for all before it, and holds up all after it. */
  #barrier(atMs: number, durationMs: number): number {
    const startMs = Math.max(atMs, this.idleAtMs);
    this.#bufferedPage = null;
    this.freeAtMs = startMs + durationMs;
    return this.#work(startMs, this.freeAtMs);
  }

  #work(startMs: number, doneMs: number): number {
    if (doneMs > this.idleAtMs) {
      this.#counters.busyMs += doneMs - Math.max(startMs, this.idleAtMs);
      this.idleAtMs = doneMs;
    }
    return doneMs;
  }

  #moveTo(diskPage: number, atMs: number): Move | null {
    if (this.#headPage === null) return null;
    const turnedMs = atMs - (this.#turningSinceMs ?? atMs);
    return { pages: diskPage - this.#headPage, spanPages: this.#space.spanPages, turnedMs };
  }

  #waitingAt(atMs: number): number {
    const queue = this.#queue;
    while (queue.length >= QUEUE_DEPTH || (queue.length > 0 && queue[0]! <= atMs)) queue.shift();
    return queue.length;
  }

  #count(kind: Kind, diskPage: number, pages: number, atMs: number, positioningMs = 0): void {
    const counters = this.#counters;
    const lengthBytes = pages * PAGE_BYTES;
    if (kind === "read") {
      counters.deviceReads++;
      counters.deviceBytesRead += lengthBytes;
    } else {
      counters.deviceWrites++;
      counters.deviceBytesWritten += lengthBytes;
    }
    const transferMs = pages * this.#speeds[kind].pageMs;
    const positionBytes = diskPage * PAGE_BYTES;
    this.onRequest?.({ kind, atMs, positioningMs, transferMs, positionBytes, lengthBytes });
  }
}

/** The mean square root of the distance between two random points on a line of length 1. */
const MEAN_ROOT_DISTANCE = 8 / 15;

interface SpindleFigures {
  turnMs: number;
  shortestSeekMs: number;
  /** The time that one page takes to pass under the head. */
  pageMs: number;
  latencyMs: number;
  iops: number;
}

interface Move {
  /** From the end of the last request. Negative for a move backwards. */
  pages: number;
  spanPages: number;
  /** How long the platter has turned on since then. */
  turnedMs: number;
}

/**
 * How long a spinning disk takes to get its head over a page.
 *
 * Distances are shares of the space that the store has used, as if it filled the disk. A few gigabytes
 * on an empty disk would lie on neighbouring tracks, and hide the seeks of a broker's full one.
 */
class Spindle {
  readonly #figures: SpindleFigures;
  readonly #random: Random;
  readonly #trackPages: number;
  /** What a mean seek takes beyond the shortest, such that random requests average the latency. */
  readonly #meanTravelMs: number;

  constructor(figures: SpindleFigures, random: Random) {
    const { turnMs, shortestSeekMs, pageMs, latencyMs } = figures;
    this.#figures = figures;
    this.#random = random;
    this.#trackPages = turnMs / pageMs;
    this.#meanTravelMs = Math.max(0, latencyMs - pageMs - turnMs / 2 - shortestSeekMs);
  }

  /** Null stands for a move from or to the journal, which takes a mean seek. */
  positioningMs(move: Move | null, queueDepth: number): number {
    const { iops, pageMs } = this.#figures;
    const aloneMs = this.#aloneMs(move);
    // A disk serves the nearest request in its queue first, which helps less and less.
    const queuedMs = Math.max(aloneMs / Math.sqrt(queueDepth), 1000 / iops - pageMs);
    return Math.min(aloneMs, queuedMs);
  }

  #aloneMs(move: Move | null): number {
    const { turnMs, shortestSeekMs, pageMs } = this.#figures;
    let travelMs = this.#meanTravelMs;
    if (move !== null) {
      const pages = Math.abs(move.pages);
      if (pages < this.#trackPages) {
        // On the same track, the head only waits for the page to come round.
        const waitMs = (move.pages * pageMs - move.turnedMs) % turnMs;
        return waitMs < 0 ? waitMs + turnMs : waitMs;
      }
      // An arm that accelerates and then brakes takes time as the root of the distance.
      travelMs *= Math.sqrt(pages / move.spanPages) / MEAN_ROOT_DISTANCE;
    }
    return shortestSeekMs + travelMs + this.#random.next() * turnMs;
  }
}
