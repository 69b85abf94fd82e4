import { SingleBar } from "cli-progress";
import type { Trial } from "../../results/run.ts";
import type { AnySlot } from "../experiments/schedule.ts";
import { printable } from "../../report/writers/terminal.ts";
import { formatWait, TimeEstimate } from "./time-estimate.ts";

/** On standard error: a bar in a terminal, and otherwise a line for each trial. */
export class Progress {
  readonly #slots: readonly AnySlot[];
  readonly #estimate: TimeEstimate;
  readonly #bar: SingleBar | null;
  #finished = 0;
  #trialStartedAt = performance.now();

  constructor(slots: readonly AnySlot[]) {
    this.#slots = slots;
    this.#estimate = new TimeEstimate(slots);
    // Line wrapping stays on, because a run that is killed could not turn it back on.
    const options = {
      format: "{bar} {value}/{total} trials, {left} | {doing}",
      barsize: 20,
      fps: 4,
    };
    this.#bar = process.stderr.isTTY
      ? new SingleBar({ ...options, clearOnComplete: true, linewrap: true, gracefulExit: false })
      : null;
    this.#bar?.start(slots.length, 0, { left: "", doing: "" });
  }

  show(slot: AnySlot, activity: string): void {
    const doing = printable(`${slot.engine.id}: ${activity}`);
    this.#bar?.update(this.#finished, { left: this.#timeLeft(), doing });
  }

  finishTrial({ workload, engine, number, status, reason }: Trial): void {
    const now = performance.now();
    this.#estimate.noteFinished(now - this.#trialStartedAt);
    this.#trialStartedAt = now;
    this.#finished++;
    if (this.#bar !== null) return this.#bar.update(this.#finished);
    const ending = reason === null ? status : `${status}: ${reason}`;
    const line = `[${this.#finished}/${this.#slots.length}] ${workload}, ${engine}, trial ${number}: ${ending}`;
    console.error(
      printable(this.#finished < this.#slots.length ? `${line}; ${this.#timeLeft()}` : line),
    );
  }

  stop(): void {
    this.#bar?.stop();
  }

  #timeLeft(): string {
    const leftMs = this.#estimate.remainingMs(performance.now() - this.#trialStartedAt);
    return `about ${formatWait(leftMs)} left`;
  }
}
