// How long a spinning disk takes to get its head over a page.
//
// Distances are shares of the space that the store has used, as if it filled the disk. Simulated
// stores are scale models: 100 MB on a real disk would lie on neighbouring tracks, and hide seeks.

import type { Random } from "../../workloads/random.ts";

/** The mean square root of the distance between two random points on a line of length 1. */
const MEAN_ROOT_DISTANCE = 8 / 15;

export interface SpindleFigures {
  turnMs: number;
  shortestSeekMs: number;
  /** The time that one page takes to pass under the head. */
  pageMs: number;
  latencyMs: number;
  iops: number;
}

export interface Move {
  /** From the end of the last request. Negative for a move backwards. */
  pages: number;
  spanPages: number;
  /** How long the platter has turned on since then. */
  turnedMs: number;
}

export class Spindle {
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
