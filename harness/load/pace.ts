import { firstWhere } from "../../workloads/first-where.ts";
import { EVEN_RHYTHM, type Rhythm } from "../../workloads/operations/batch-order.ts";

/** An engine that ends this far behind its schedule did not keep up; less is one late stall. */
const SATURATED_SHARE = 0.05;
const SATURATED_MS = 100;
/** As fine as a histogram's three digits, however many operations were missed. */
const MISSED_GROUPS = 2000;
/** No real clock shows one time for this long. */
export const STANDSTILL_CALLS = 200_000;

/**
 * How many records or lookups a client has to do, and when. At a fixed rate the schedule is set
 * beforehand, so a stall delays nothing from coming due and shows in everything queued behind it.
 */
export class Pace {
  readonly isFixedRate: boolean;
  /** Infinity where only time ends the work. */
  total: number;
  /** Begun, and perhaps still in flight. */
  done = 0;
  readonly #msEach: number;
  readonly #durationMs: number;
  readonly #rhythm: Rhythm;
  readonly #standstill = new Standstill();
  #isAtStandstill = false;
  #lateMs = 0;

  constructor(
    rate: number | "max",
    count: number | null,
    durationMs: number | null,
    rhythm = EVEN_RHYTHM,
  ) {
    this.#rhythm = rhythm;
    this.isFixedRate = rate !== "max";
    this.#msEach = rate === "max" ? 0 : 1000 / rate;
    this.#durationMs = durationMs ?? Infinity;
    const inDuration =
      rate === "max" ? Infinity : Math.round(rhythm.countBy((rate * this.#durationMs) / 1000));
    this.total = Math.min(count ?? Infinity, Math.max(1, inDuration));
  }

  /** How long the schedule is; null flat out. */
  get scheduleMs(): number | null {
    return this.isFixedRate ? this.#timeOf(this.total) : null;
  }

  get isSaturated(): boolean {
    if (!this.isFixedRate) return false;
    return this.#lateMs > Math.max(SATURATED_MS, SATURATED_SHARE * this.#timeOf(this.done));
  }

  /** Whether time ran out on work that was sized by a count, or stood still on work that it was to end. */
  get isCutShort(): boolean {
    if (this.#isAtStandstill) return true;
    return !this.isFixedRate && this.total !== Infinity && this.done < this.total;
  }

  remaining(now: number): number {
    return !this.isFixedRate && now >= this.#durationMs ? 0 : this.total - this.done;
  }

  /** From 0 to 1. */
  progress(now: number): number {
    return this.total === Infinity ? Math.min(1, now / this.#durationMs) : this.done / this.total;
  }

  /** When the last of the next `count` arrives. NaN flat out, where nothing is ever early or late. */
  dueAt(count: number): number {
    if (!this.isFixedRate) return Number.NaN;
    return Math.min(this.#durationMs, this.#timeOf(this.done + count));
  }

  /** For `Client.nextDueAt`, with operations of up to `count`. */
  nextDueAt(count: number): number {
    if (!this.isFixedRate || this.done === this.total) return Infinity;
    return this.dueAt(Math.min(count, this.total - this.done));
  }

  begin(count: number): void {
    this.done += count;
  }

  noteEnd(dueAt: number, endedAt: number): void {
    if (this.isFixedRate) this.#lateMs = endedAt - dueAt;
    if (this.total === Infinity && this.#standstill.isReachedAt(endedAt)) {
      this.#isAtStandstill = true;
      this.total = this.done;
    }
  }

  /** Lets nothing more come due after a time. */
  endAt(timeMs: number): void {
    if (!this.isFixedRate) return;
    const due = Math.floor(this.#rhythm.countBy(timeMs / this.#msEach));
    this.total = Math.min(this.total, Math.max(this.done, due));
  }

  /**
   * Reports the operations that came due and never ran, in groups that waited alike. `sizeOf` gives
   * the records or lookups in the next so many operations.
   */
  abandon(
    now: number,
    sizeOf: (operations: number) => number,
    onMissed: (waitedMs: number, operations: number) => void,
  ): void {
    const oldestWaitedMs = now - this.nextDueAt(sizeOf(1));
    if (oldestWaitedMs < 0) return;
    this.#lateMs = Math.max(this.#lateMs, oldestWaitedMs);
    this.endAt(now >= this.#durationMs ? Infinity : now);
    const left = this.total - this.done;
    const missed = firstWhere(
      0,
      Math.min(left, Number.MAX_SAFE_INTEGER),
      (operations) => sizeOf(operations) >= left,
    );
    const groupSize = Math.ceil(missed / MISSED_GROUPS);
    for (let counted = 0; counted < missed; counted += groupSize) {
      const operations = Math.min(groupSize, missed - counted);
      onMissed(now - this.dueAt(sizeOf(counted + operations)), operations);
    }
    this.done = this.total;
  }

  #timeOf(count: number): number {
    return this.#rhythm.beatOf(count) * this.#msEach;
  }
}

/**
 * On a simulated device only I/O moves the clock, so work that is answered from memory and that
 * only time can end would go on for ever. This notices.
 */
export class Standstill {
  #timeMs = 0;
  #calls = 0;

  /** Takes the time at which each call ended. */
  isReachedAt(timeMs: number): boolean {
    if (timeMs !== this.#timeMs) this.#calls = 0;
    this.#timeMs = timeMs;
    return ++this.#calls >= STANDSTILL_CALLS;
  }
}
