interface Appointment {
  atMs: number;
  action: () => void;
}

/** The cluster's clock, which jumps from one event to the next. Ties go to the first scheduled. */
export class Agenda {
  nowMs = 0;
  /** Latest first. Few are pending at once, so a sorted list does as well as a heap. */
  readonly #pending: Appointment[] = [];

  at(atMs: number, action: () => void): void {
    const place = this.#pending.findLastIndex((other) => other.atMs > atMs) + 1;
    this.#pending.splice(place, 0, { atMs, action });
  }

  after(delayMs: number, action: () => void): void {
    this.at(this.nowMs + delayMs, action);
  }

  /** Runs the next event. False if there is none. */
  step(): boolean {
    const next = this.#pending.pop();
    if (next === undefined) return false;
    this.nowMs = next.atMs;
    next.action();
    return true;
  }
}
