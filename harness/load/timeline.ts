import type { Operation } from "../../results/metrics.ts";
import type { Timeline } from "../../results/run.ts";

const INTERVALS = 100;
const FIRST_INTERVAL_MS = 0.625;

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

const NO_DATA = -1;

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
