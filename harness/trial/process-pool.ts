// Processes for a run of many short trials, in which starting them would take a large share of the time.
// They are started several at once, between trials, and wait without using the processor.

import { type Supervision, supervise, TRIAL_PROGRAM } from "./supervise.ts";
import type { TrialOutcome, TrialTask } from "./trial-task.ts";

/**
 * Trials of one company and round take turns in a process, which also spares most of the compiler's work.
 * That changes nothing in a simulation. A measured trial inherits a heap, and is only good for a first look.
 */
interface Sharing {
  company: string;
  round: number;
}

export class ProcessPool {
  readonly #startedAtOnce: number;
  readonly #fresh: PooledProcess[] = [];
  readonly #used = new Map<string, PooledProcess[]>();
  #round = 1;

  constructor(startedAtOnce: number) {
    this.#startedAtOnce = startedAtOnce;
  }

  /** Without `sharing`, the trial has a fresh process to itself, which is gone on return. */
  async run(
    task: TrialTask,
    supervision: Supervision,
    sharing: Sharing | null,
  ): Promise<TrialOutcome> {
    if (sharing !== null && sharing.round !== this.#round) {
      this.#round = sharing.round;
      await this.#endUsed();
    }
    const process =
      (sharing && this.#used.get(sharing.company)?.pop()) ?? (await this.#takeFresh(supervision));
    const outcome = await process.run(task, supervision);
    // A failure may have left anything behind.
    if (sharing === null || outcome.status !== "ok") {
      await process.end();
      return outcome;
    }
    this.#used.set(sharing.company, [...(this.#used.get(sharing.company) ?? []), process]);
    // The peak would include what earlier trials left on the heap.
    for (const phase of outcome.phases) {
      phase.measurements = phase.measurements.filter(({ metric }) => metric !== "peak_memory");
    }
    return outcome;
  }

  async close(): Promise<void> {
    await Promise.all([this.#endUsed(), ...this.#fresh.splice(0).map((process) => process.end())]);
  }

  async #takeFresh(supervision: Supervision): Promise<PooledProcess> {
    if (this.#fresh.length > 0) return this.#fresh.pop()!;
    const started = Array.from(
      { length: this.#startedAtOnce },
      () => new PooledProcess(supervision),
    );
    await Promise.all(started.map(({ ready }) => ready));
    this.#fresh.push(...started.slice(1));
    return started[0]!;
  }

  async #endUsed(): Promise<void> {
    const processes = [...this.#used.values()].flat();
    this.#used.clear();
    await Promise.all(processes.map((process) => process.end()));
  }
}

class PooledProcess {
  /** Until it waits for its first task, or has died. */
  readonly ready: Promise<unknown>;
  readonly #ended: Promise<TrialOutcome>;
  #onActivity: Supervision["onActivity"] = () => {};
  #onWaiting: (outcome: TrialOutcome) => void = () => {};
  #hand: (task: TrialTask | null) => void = () => {};

  constructor({ timeoutMs, signal }: Supervision) {
    this.#ended = supervise<TrialOutcome>(
      TRIAL_PROGRAM,
      { isPooled: true },
      {
        timeoutMs,
        signal,
        onActivity: (activity) => this.#onActivity(activity),
        onQuestion: (outcome) => {
          this.#onWaiting(outcome as TrialOutcome);
          return new Promise((resolve) => (this.#hand = resolve));
        },
      },
    );
    this.ready = this.#nextOutcome();
  }

  run(task: TrialTask, { onActivity, timeoutMs }: Supervision): Promise<TrialOutcome> {
    this.#onActivity = onActivity;
    this.#hand({ ...task, timeoutMs });
    return this.#nextOutcome();
  }

  async end(): Promise<void> {
    this.#hand(null);
    await this.#ended;
  }

  #nextOutcome(): Promise<TrialOutcome> {
    return Promise.race([
      new Promise<TrialOutcome>((resolve) => (this.#onWaiting = resolve)),
      this.#ended,
    ]);
  }
}
