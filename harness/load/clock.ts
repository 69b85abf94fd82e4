import { once } from "node:events";
import { Worker } from "node:worker_threads";

/** The only source of time in a trial, so that tests can supply their own. */
export interface Clock {
  /** Milliseconds since any fixed moment. */
  now(): number;
  /** Blocks the thread. */
  waitUntil(timeMs: number): void;
  /** For waiting while answers may come. A virtual clock has none: its time passes only when it is told to. */
  alarm?(): Promise<Alarm | null>;
  /** How long waiting has kept the processor busy, which is not the engine's doing. */
  readonly spunMs: number;
}

export interface Alarm {
  /** Replaces what was set before. Infinity never comes. */
  set(timeMs: number, ring: () => void): void;
}

/** A sleeping thread wakes late by up to about this much, which would count as latency. */
const SPIN_MS = 1.5;

export class RealClock implements Clock {
  spunMs = 0;
  readonly #neverSignalled = new Int32Array(new SharedArrayBuffer(4));

  now(): number {
    return performance.now();
  }

  alarm(): Promise<Alarm> {
    return (threadAlarm ??= ThreadAlarm.start());
  }

  waitUntil(timeMs: number): void {
    const sleepMs = timeMs - performance.now() - SPIN_MS;
    if (sleepMs > 0) Atomics.wait(this.#neverSignalled, 0, 0, sleepMs);
    const spinStart = performance.now();
    let now = spinStart;
    while (now < timeMs) now = performance.now();
    this.spunMs += now - spinStart;
  }
}

let threadAlarm: Promise<Alarm> | undefined;

/** What the alarm's thread runs. It shares the count of settings, and the time of the latest. */
const SLEEPER = `
  const { parentPort, workerData: { settings, dueNanoseconds } } = require("node:worker_threads");
  parentPort.postMessage(0);
  for (;;) {
    const setting = Atomics.load(settings, 0);
    const due = Atomics.load(dueNanoseconds, 0);
    const sleepMs = due === 0n ? Infinity : Number(due - process.hrtime.bigint()) / 1e6;
    if (Atomics.wait(settings, 0, setting, sleepMs) !== "timed-out") continue;
    parentPort.postMessage(setting);
    Atomics.wait(settings, 0, setting);
  }
`;

/**
 * Node's timers count whole milliseconds, which would be added to every latency, and spinning would take
 * a core from the server. So another thread sleeps until the time, and then sends a message.
 */
class ThreadAlarm implements Alarm {
  readonly #settings = new Int32Array(new SharedArrayBuffer(4));
  readonly #dueNanoseconds = new BigInt64Array(new SharedArrayBuffer(8));
  readonly #sleeper = new Worker(SLEEPER, {
    eval: true,
    execArgv: [],
    workerData: { settings: this.#settings, dueNanoseconds: this.#dueNanoseconds },
  });
  #timeMs = Infinity;
  #ring = () => {};

  static async start(): Promise<Alarm> {
    const alarm = new ThreadAlarm();
    await once(alarm.#sleeper, "message");
    alarm.#sleeper.on("message", (setting: number) => {
      if (setting !== alarm.#settings[0]) return;
      alarm.#timeMs = Infinity;
      alarm.#sleeper.unref();
      alarm.#ring();
    });
    alarm.#sleeper.unref();
    return alarm;
  }

  set(timeMs: number, ring: () => void): void {
    this.#ring = ring;
    if (timeMs === this.#timeMs) return;
    this.#timeMs = timeMs;
    let due = 0n;
    if (timeMs === Infinity) {
      this.#sleeper.unref();
    } else {
      due = BigInt(Math.ceil((timeMs - performance.now()) * 1e6)) + process.hrtime.bigint();
      this.#sleeper.ref();
    }
    Atomics.store(this.#dueNanoseconds, 0, due);
    Atomics.add(this.#settings, 0, 1);
    Atomics.notify(this.#settings, 0);
  }
}
