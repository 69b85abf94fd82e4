// The calls that have been made and not yet answered, and the waiting for them.

import type { Call, LoadContext } from "./client.ts";
import type { Alarm } from "./clock.ts";
import type { Recorder } from "./recorder.ts";

interface Answered {
  call: Call;
  startedAt: number;
  endedAt: number;
  /** What the call gave, or what it was rejected with. */
  answer: unknown;
  hasFailed: boolean;
}

/**
 * An answer is only stamped with the time when it comes. It is checked later, in the loop's own turn,
 * so that checking one does not count in the latency of others that came with it.
 */
export class InFlight {
  /** Calls on the engine. */
  calls = 0;
  /** Consumers that wait at a server, on connections of their own. */
  polls = 0;
  readonly #limit: number;
  readonly #recorder: Recorder;
  readonly #alarm: Alarm | null;
  #answered: Answered[] = [];
  #roomSince = 0;
  #resume: (() => void) | null = null;

  /** Without an alarm, as on a virtual clock, only an answer ends a wait. */
  constructor({ maxInFlight, recorder }: LoadContext, alarm: Alarm | null) {
    this.#limit = maxInFlight;
    this.#recorder = recorder;
    this.#alarm = alarm;
  }

  get isFull(): boolean {
    return this.calls >= this.#limit;
  }

  get isEmpty(): boolean {
    return this.calls + this.polls === 0;
  }

  /** Whether a wait leaves the event loop running. */
  get canWait(): boolean {
    return this.#alarm !== null || !this.isEmpty;
  }

  add(call: Call, promise: Promise<unknown>, startedAt: number): void {
    if (call.isPoll) this.polls++;
    else this.calls++;
    const lateMs = startedAt - Math.max(call.dueAt ?? Number.NaN, this.#roomSince);
    if (lateMs >= 0) this.#recorder.lateness.record(lateMs);
    const note = (answer: unknown, hasFailed: boolean) => {
      this.#answered.push({ call, startedAt, endedAt: this.#recorder.now(), answer, hasFailed });
      this.#wake();
    };
    promise.then(
      (answer) => note(answer, false),
      (error: unknown) => note(error, true),
    );
  }

  /** Lets the event loop go round once, and then until there is an answer or a time has come. */
  async wait(untilMs: number): Promise<void> {
    const recorder = this.#recorder;
    if (this.#answered.length === 0 && recorder.now() < untilMs) {
      this.#alarm?.set(recorder.clockTimeAt(untilMs), this.#wake);
      await new Promise<void>((resolve) => (this.#resume = resolve));
      if (this.#answered.length === 0) return;
    }
    // Answers that need no I/O would otherwise follow one another, and keep the sockets waiting.
    await new Promise(setImmediate);
  }

  /** Hands each answer to its client, and says whether there were any. Throws for a call that failed. */
  finishAnswered(): boolean {
    const answered = this.#answered;
    if (answered.length === 0) return false;
    this.#answered = [];
    for (const { call, startedAt, endedAt, answer, hasFailed } of answered) {
      if (!call.isPoll && this.isFull) this.#roomSince = endedAt;
      if (call.isPoll) this.polls--;
      else this.calls--;
      if (hasFailed && !call.isOvertaken?.()) throw answer;
      call.finish(answer, startedAt, endedAt);
    }
    return true;
  }

  /** The alarm keeps the process alive for as long as it is set. */
  stopAlarm(): void {
    this.#alarm?.set(Infinity, this.#wake);
  }

  readonly #wake = (): void => {
    this.#resume?.();
    this.#resume = null;
  };
}
