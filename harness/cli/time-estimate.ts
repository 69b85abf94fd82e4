import { mean, sum } from "simple-statistics";
import type { Slot } from "../runner/schedule.ts";

/** How long the remaining trials will take, judged by the finished ones that are most like them. */
export class TimeEstimate {
  readonly #slots: readonly Slot[];
  /** One for each finished slot. */
  readonly #tookMs: number[] = [];
  #currentMs: number | null = null;
  #laterMs = 0;

  constructor(slots: readonly Slot[]) {
    this.#slots = slots;
    this.#update();
  }

  noteFinished(tookMs: number): void {
    this.#tookMs.push(tookMs);
    this.#update();
  }

  /** Null while there is nothing to go by. */
  remainingMs(intoCurrentMs: number): number | null {
    if (this.#currentMs === null) return null;
    return Math.max(0, this.#currentMs - intoCurrentMs) + this.#laterMs;
  }

  #update(): void {
    const [current = null, ...later] = this.#slots
      .slice(this.#tookMs.length)
      .map((slot) => this.#expectedMs(slot));
    this.#currentMs = current;
    this.#laterMs = sum(later.map((expectedMs) => expectedMs ?? 0));
  }

  #expectedMs({ workload, engine }: Slot): number | null {
    const meanOf = (isAlike: (slot: Slot) => boolean) => {
      const times = this.#tookMs.filter((_, index) => isAlike(this.#slots[index]!));
      return times.length === 0 ? null : mean(times);
    };
    const plannedMs = sum(workload.resolved.phases.map((phase) => phase.durationMs ?? 0));
    return (
      meanOf((slot) => slot.workload === workload && slot.engine === engine) ??
      meanOf((slot) => slot.workload === workload) ??
      (plannedMs > 0 ? plannedMs : meanOf(() => true))
    );
  }
}
