import type { Clock } from "../../../load/clock.ts";
import type { Halt, Turn } from "./side-task.ts";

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
