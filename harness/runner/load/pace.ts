/** An engine that ends this far behind its schedule did not keep up; less is one late stall. */
const SATURATED_SHARE = 0.05;
const SATURATED_MS = 100;

/**
 * How many records or lookups a client has to do, and when. At a fixed rate the schedule is set
 * beforehand, so a stall delays nothing from coming due and shows in everything queued behind it.
 */
export class Pace {
  readonly isFixedRate: boolean;
  /** Infinity where only time ends the work. */
  readonly total: number;
  done = 0;
  readonly #msEach: number;
  readonly #durationMs: number;
  #lateMs = 0;

  constructor(rate: number | "max", count: number | null, durationMs: number | null) {
    this.isFixedRate = rate !== "max";
    this.#msEach = rate === "max" ? 0 : 1000 / rate;
    this.#durationMs = durationMs ?? Infinity;
    const inDuration = rate === "max" ? Infinity : Math.round((rate * this.#durationMs) / 1000);
    this.total = Math.min(count ?? Infinity, Math.max(1, inDuration));
  }

  /** How long the schedule is; null flat out. */
  get scheduleMs(): number | null {
    return this.isFixedRate ? this.total * this.#msEach : null;
  }

  get isSaturated(): boolean {
    if (!this.isFixedRate) return false;
    return this.#lateMs > Math.max(SATURATED_MS, SATURATED_SHARE * this.done * this.#msEach);
  }

  /** Whether time ran out on work that was sized by a count. */
  get isCutShort(): boolean {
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
    return Math.min(this.#durationMs, (this.done + count) * this.#msEach);
  }

  /** For `Client.nextDueAt`, with operations of up to `count`. */
  nextDueAt(count: number): number {
    if (!this.isFixedRate || this.done === this.total) return Infinity;
    return this.dueAt(Math.min(count, this.total - this.done));
  }

  advance(count: number, endedAt: number): void {
    if (this.isFixedRate) this.#lateMs = endedAt - this.dueAt(count);
    this.done += count;
  }

  /** Reports how long each operation that came due and never ran has waited. */
  abandon(now: number, count: number, onMissed: (waitedMs: number) => void): void {
    while (this.nextDueAt(count) <= now) {
      const waitedMs = now - this.nextDueAt(count);
      // The oldest has waited longest, and says how far behind the engine fell.
      this.#lateMs = Math.max(this.#lateMs, waitedMs);
      onMissed(waitedMs);
      this.done = Math.min(this.total, this.done + count);
    }
  }
}
