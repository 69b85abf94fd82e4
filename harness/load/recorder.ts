// What a phase records while it runs: its stopwatch, each operation's latency, and a timeline.

import { LatencyHistogram } from "../../results/histogram.ts";
import { type Operation, OPERATIONS } from "../../results/metrics.ts";
import type { Timeline } from "../../results/run.ts";
import type { Alarm, Clock } from "./clock.ts";

const SAMPLE_CAPACITY = 2 ** 16;
/** A sample is: operation, due time, start, end, and the records or lookups completed. */
const SAMPLE_FIELDS = 5;

/** Few enough to digest in some microseconds. */
const UNPAUSED_SAMPLES = 32;

/** A phase fills over half of them, so a stall of 1% of its time leaves at least one empty. */
const INTERVALS = 400;
const FIRST_INTERVAL_MS = 0.625;
const NO_DATA = -1;

/** An operation as a number that fits in the sample array. */
export const OPERATION_CODES = Object.fromEntries(
  OPERATIONS.map((operation, code) => [operation, code]),
) as Record<Operation, number>;

/** Filled now, so that no page of it is first touched while timing. */
export function makeSampleArray(): Float64Array {
  return new Float64Array(SAMPLE_CAPACITY * SAMPLE_FIELDS).fill(0);
}

class OperationTotals {
  /** Records or lookups. */
  completed = 0;
  operations = 0;
  /** Operations that came due and never ran. Their latency is known only to exceed what is noted. */
  missed = 0;
  readonly latency = new LatencyHistogram();
  /** Stays empty where operations have no due time of their own. */
  readonly service = new LatencyHistogram();
}

/**
 * A phase's stopwatch and its samples. Samples go to a typed array, and when that is full the
 * stopwatch stands still while they move into histograms, so the engine never pays for them.
 * Calls in flight would gain from such a pause, so where calls overlap, a few move at a time.
 */
export class Recorder {
  readonly totals = new Map<Operation, OperationTotals>();
  readonly timeline = new TimelineBuilder();
  /** Where calls overlap: how long after it was due, and the engine had room for it, a call was made. */
  readonly lateness = new LatencyHistogram();
  /**
   * Time inside calls on the engine or waiting for their answers, and time spent waiting for the next
   * operation to come due. The rest is the harness's own, however many calls overlap.
   */
  engineMs = 0;
  waitedMs = 0;
  /** Time spent spinning while a thread fetched for a reader, which is not the engine's use of the processor. */
  polledMs = 0;
  /** Time with the stopwatch standing still. */
  pausedMs = 0;
  longestDeferredStepMs = 0;
  /** When the current call on the engine began; its events are placed there. */
  callStartedAt = 0;
  readonly #clock: Clock;
  readonly #samples: Float64Array;
  #used = 0;
  #origin = 0;
  #mayPause = true;

  /** One recorder after another can use the same `samples`. */
  constructor(clock: Clock, samples: Float64Array) {
    this.#clock = clock;
    this.#samples = samples;
  }

  start({ mayPause = true } = {}): void {
    this.#mayPause = mayPause;
    this.#origin = this.#clock.now();
  }

  /** Milliseconds into the phase. */
  now(): number {
    return Math.max(0, this.#clock.now() - this.#origin);
  }

  /** The clock's own reading at a time of the phase. */
  clockTimeAt(timeMs: number): number {
    // A little more, so that rounding cannot leave the stopwatch just short of the time.
    const untilMs = this.#origin + timeMs;
    return untilMs + Math.max(1e-6, 4 * Number.EPSILON * untilMs);
  }

  waitUntil(timeMs: number): void {
    const before = this.now();
    this.#clock.waitUntil(this.clockTimeAt(timeMs));
    this.waitedMs += this.now() - before;
  }

  async alarm(): Promise<Alarm | null> {
    return (await this.#clock.alarm?.()) ?? null;
  }

  /** `dueAt` is NaN for an operation that runs as soon as it can. */
  add(code: number, dueAt: number, startedAt: number, endedAt: number, completed: number): void {
    const samples = this.#samples;
    const at = this.#used;
    samples[at] = code;
    samples[at + 1] = dueAt;
    samples[at + 2] = startedAt;
    samples[at + 3] = endedAt;
    samples[at + 4] = completed;
    this.#used = at + SAMPLE_FIELDS;
    const capacity = this.#mayPause ? samples.length : UNPAUSED_SAMPLES * SAMPLE_FIELDS;
    if (this.#used === capacity) this.digest();
  }

  /** For work that gets no answer, and so has a rate but no latency. */
  addUntimed(operation: Operation, completed: number): void {
    this.#totalsOf(operation).completed += completed;
  }

  /** Leaving out what never ran would make an overloaded engine look quick. */
  addMissed(operation: Operation, waitedMs: number, count = 1): void {
    const totals = this.#totalsOf(operation);
    totals.missed += count;
    totals.latency.record(Math.max(0, waitedMs), count);
  }

  /** Moves the samples into the totals and the timeline. */
  digest(): void {
    const pauseStart = this.#clock.now();
    const samples = this.#samples;
    for (let at = 0; at < this.#used; at += SAMPLE_FIELDS) {
      const operation = OPERATIONS[samples[at]!]!;
      const dueAt = samples[at + 1]!;
      const endedAt = samples[at + 3]!;
      const completed = samples[at + 4]!;
      const serviceMs = Math.max(0, endedAt - samples[at + 2]!);
      const latencyMs = Number.isNaN(dueAt) ? serviceMs : Math.max(0, endedAt - dueAt);
      const totals = this.#totalsOf(operation);
      totals.operations++;
      totals.completed += completed;
      totals.latency.record(latencyMs);
      if (!Number.isNaN(dueAt)) totals.service.record(serviceMs);
      this.timeline.addOperation(operation, endedAt, latencyMs, completed);
    }
    this.#used = 0;
    if (this.#mayPause) this.#resumeFrom(pauseStart);
  }

  /** For the harness's own preparations. Where calls overlap, the stopwatch runs on. */
  aside<Result>(work: () => Result): Result {
    const pauseStart = this.#clock.now();
    const result = work();
    if (this.#mayPause) this.#resumeFrom(pauseStart);
    return result;
  }

  async whilePaused<Result>(work: () => Promise<Result>): Promise<Result> {
    const pauseStart = this.#clock.now();
    const result = await work();
    this.#resumeFrom(pauseStart);
    return result;
  }

  #resumeFrom(pauseStart: number): void {
    const pauseMs = this.#clock.now() - pauseStart;
    this.pausedMs += pauseMs;
    this.#origin += pauseMs;
  }

  #totalsOf(operation: Operation): OperationTotals {
    if (!this.totals.has(operation)) this.totals.set(operation, new OperationTotals());
    return this.totals.get(operation)!;
  }
}

interface OperationSeries {
  completed: Series;
  operations: Series;
  totalLatencyMs: Series;
  maxLatencyMs: Series;
}

/** A phase's course over time in fixed memory: when it outgrows its intervals, pairs of them merge. */
export class TimelineBuilder {
  #intervalMs = FIRST_INTERVAL_MS;
  readonly #all: Series[] = [];
  readonly #operations = new Map<Operation, OperationSeries>();
  readonly #events = new Map<string, Series>();
  #lag: Series | null = null;

  addOperation(operation: Operation, endedAt: number, latencyMs: number, completed: number): void {
    const interval = this.#intervalAt(endedAt);
    const series = this.#operations.get(operation) ?? this.#addOperationSeries(operation);
    series.completed.add(interval, completed);
    series.operations.add(interval, 1);
    series.totalLatencyMs.add(interval, latencyMs);
    series.maxLatencyMs.add(interval, latencyMs);
  }

  addEvent(event: string, timeMs: number): void {
    if (!this.#events.has(event)) this.#events.set(event, this.#addSeries("sum"));
    this.#events.get(event)!.add(this.#intervalAt(timeMs), 1);
  }

  addLag(records: number, timeMs: number): void {
    this.#lag ??= this.#addSeries("max");
    this.#lag.add(this.#intervalAt(timeMs), records);
  }

  build(elapsedMs: number): Timeline {
    const length = this.#intervalAt(elapsedMs) + 1;
    const toMicroseconds = (ms: number | null) => (ms === null ? null : Math.round(ms * 1e5) / 100);
    return {
      intervalMs: this.#intervalMs,
      operations: Array.from(this.#operations, ([operation, series]) => {
        const counts = series.operations.values(length);
        const totals = series.totalLatencyMs.values(length);
        return {
          operation,
          completed: series.completed.values(length),
          meanLatencyMicroseconds: totals.map((total, interval) =>
            toMicroseconds(total === null ? null : total / counts[interval]!),
          ),
          maxLatencyMicroseconds: series.maxLatencyMs.values(length).map(toMicroseconds),
        };
      }),
      events: Object.fromEntries(
        Array.from(this.#events, ([event, series]) => [
          event,
          series.values(length).map((count) => count ?? 0),
        ]),
      ),
      consumerLag: this.#lag?.values(length) ?? [],
    };
  }

  #intervalAt(timeMs: number): number {
    while (timeMs >= INTERVALS * this.#intervalMs) {
      this.#intervalMs *= 2;
      for (const series of this.#all) series.mergePairs();
    }
    return Math.floor(timeMs / this.#intervalMs);
  }

  #addOperationSeries(operation: Operation): OperationSeries {
    const series = {
      completed: this.#addSeries("sum"),
      operations: this.#addSeries("sum"),
      totalLatencyMs: this.#addSeries("sum"),
      maxLatencyMs: this.#addSeries("max"),
    };
    this.#operations.set(operation, series);
    return series;
  }

  #addSeries(kind: "sum" | "max"): Series {
    const series = new Series(kind);
    this.#all.push(series);
    return series;
  }
}

/** One value for each interval. An interval that got nothing is a gap, not a zero. */
class Series {
  #values = new Float64Array(INTERVALS).fill(NO_DATA);
  readonly #kind: "sum" | "max";

  constructor(kind: "sum" | "max") {
    this.#kind = kind;
  }

  add(interval: number, value: number): void {
    const known = Math.max(0, this.#values[interval]!);
    this.#values[interval] = this.#kind === "sum" ? known + value : Math.max(known, value);
  }

  mergePairs(): void {
    const before = this.#values;
    this.#values = new Float64Array(INTERVALS).fill(NO_DATA);
    before.forEach((value, interval) => {
      if (value !== NO_DATA) this.add(Math.floor(interval / 2), value);
    });
  }

  values(length: number): (number | null)[] {
    return Array.from(this.#values.subarray(0, length), (value) =>
      value === NO_DATA ? null : value,
    );
  }
}
