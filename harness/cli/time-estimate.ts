import { guessTrialMs } from "../experiments/guess-time.ts";
import type { AnySlot } from "../experiments/schedule.ts";

interface Experience {
  tookMs: number;
  guessedMs: number;
}

/** How long the remaining trials will take: a guess, corrected by the finished ones that are most like them. */
export class TimeEstimate {
  readonly #slots: readonly AnySlot[];
  readonly #guessesMs: number[];
  readonly #experience = new Map<string, Experience>();
  #finished = 0;
  #currentMs = 0;
  #laterMs = 0;

  constructor(slots: readonly AnySlot[]) {
    this.#slots = slots;
    this.#guessesMs = slots.map((slot) =>
      "perform" in slot ? slot.guessMs : guessTrialMs(slot.workload),
    );
    this.#update();
  }

  noteFinished(tookMs: number): void {
    const index = this.#finished++;
    for (const kind of kindsOf(this.#slots[index]!)) {
      const known = this.#experience.get(kind) ?? { tookMs: 0, guessedMs: 0 };
      known.tookMs += tookMs;
      known.guessedMs += this.#guessesMs[index]!;
      this.#experience.set(kind, known);
    }
    this.#update();
  }

  remainingMs(intoCurrentMs = 0): number {
    return Math.max(0, this.#currentMs - intoCurrentMs) + this.#laterMs;
  }

  #update(): void {
    const [current = 0, ...later] = this.#slots.slice(this.#finished).map((slot, ahead) => {
      const alike = kindsOf(slot)
        .map((kind) => this.#experience.get(kind))
        .find(Boolean);
      return (
        this.#guessesMs[this.#finished + ahead]! * (alike ? alike.tookMs / alike.guessedMs : 1)
      );
    });
    this.#currentMs = current;
    this.#laterMs = later.reduce((total, expectedMs) => total + expectedMs, 0);
  }
}

export function formatWait(timeMs: number): string {
  const seconds = Math.ceil(timeMs / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 360) / 10} h`;
}

/** From the closest likeness to none. */
function kindsOf({ workload, engine }: AnySlot): string[] {
  return [`${workload.name}\n${engine.id}`, `${workload.name}\n`, `\n${engine.id}`, ""];
}
