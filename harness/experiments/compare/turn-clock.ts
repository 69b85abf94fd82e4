// Turns as one side of a comparison sees them: what it is told, what it says, and its clock.

import type { PhaseResult } from "../../../results/run.ts";
import type { Alarm, Clock } from "../../load/clock.ts";
import type { TrialTask } from "../../trial/trial-task.ts";

/** A regression that the self-test puts into an engine. */
export type Plant =
  /** `share` is 0.15 for work that takes 15% longer, or that writes 15% more. */
  { kind: "slowdown" | "bytes"; share: number } | { kind: "sync" };

export interface SideTask extends TrialTask {
  /** False where no real time is kept, so that nothing can disturb it. */
  takesTurns: boolean;
  plant: Plant | null;
  openFileLimit?: number;
}

/** Why a side stands still. */
export type Halt =
  /** Its turn is over, this many operations after the last meeting. */
  | { kind: "pause"; operations: number }
  /** It waits for the other side to come as far. What follows is timed, or is not. */
  | { kind: "meeting"; isTimed: boolean }
  /** It is warm. `phases` are those of the trial that it has just made, if any. */
  | { kind: "between-trials"; phases: PhaseResult[]; pid: number };

/** How far it may go on: for a time, as far as the other side went, or to the next meeting. */
export interface Turn {
  forMs?: number;
  untilOperations?: number;
  /** Between trials: whether to make another. */
  isTrialDue?: boolean;
}

/** A side's clock, which stands still while the other side has its turn. */
export class TurnClock implements Clock {
  readonly #inner: Clock;
  readonly #halt: (halt: Halt) => Turn;
  #stoodMs = 0;
  /** The trial reads the clock around every operation, so a turn needs no readings of its own. */
  #lastReadingMs = 0;
  #operations = 0;
  #turnEndsAtMs = Infinity;
  #turnEndsAtOperations = Infinity;

  /** `halt` blocks until the next turn. */
  constructor(inner: Clock, halt: (halt: Halt) => Turn) {
    this.#inner = inner;
    this.#halt = halt;
  }

  get spunMs(): number {
    return this.#inner.spunMs;
  }

  now(): number {
    return (this.#lastReadingMs = this.#inner.now() - this.#stoodMs);
  }

  waitUntil(timeMs: number): void {
    this.#inner.waitUntil(timeMs + this.#stoodMs);
  }

  async alarm(): Promise<Alarm | null> {
    const inner = await this.#inner.alarm?.();
    return inner ? { set: (timeMs, ring) => inner.set(timeMs + this.#stoodMs, ring) } : null;
  }

  readonly beforeOperation = (): void => {
    const operations = this.#operations++;
    if (operations >= this.#turnEndsAtOperations || this.#lastReadingMs >= this.#turnEndsAtMs) {
      this.#standStill({ kind: "pause", operations });
    }
  };

  meet(isTimed: boolean): void {
    this.#operations = 0;
    this.#standStill({ kind: "meeting", isTimed });
  }

  #standStill(halt: Halt): void {
    const since = this.#inner.now();
    const { forMs = Infinity, untilOperations = Infinity } = this.#halt(halt);
    this.#stoodMs += this.#inner.now() - since;
    this.#turnEndsAtMs = this.now() + forMs;
    this.#turnEndsAtOperations = untilOperations;
  }
}
