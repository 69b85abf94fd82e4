import * as hdr from "hdr-histogram-js";

/** Below this, p99 is only the slowest sample. */
export const SAMPLES_FOR_P99 = 100;

export interface StoredHistogram {
  count: number;
  /** Exact, which the histogram's own maximum is not. */
  maxNanoseconds: number;
  /** HdrHistogram's compressed form in base64, of nanoseconds. */
  hdr: string;
}

/** Latencies to three significant digits, from a nanosecond to months, with an exact maximum. */
export class LatencyHistogram {
  // The library's default is 32-bit counters, which an hour at two million a second overflows.
  readonly #histogram = hdr.build({ bitBucketSize: 64, numberOfSignificantValueDigits: 3 });
  #maxNanoseconds = 0;

  /** Percentiles of several trials come from this, and never from an average of percentiles. */
  static merge(parts: readonly StoredHistogram[]): LatencyHistogram {
    const merged = new LatencyHistogram();
    for (const part of parts) {
      merged.#histogram.add(hdr.decodeFromCompressedBase64(part.hdr, 64));
      merged.#maxNanoseconds = Math.max(merged.#maxNanoseconds, part.maxNanoseconds);
    }
    return merged;
  }

  static isSound(stored: StoredHistogram): boolean {
    try {
      return hdr.decodeFromCompressedBase64(stored.hdr, 64).totalCount === stored.count;
    } catch {
      return false;
    }
  }

  get count(): number {
    return this.#histogram.totalCount;
  }

  get maxMicroseconds(): number {
    return this.#maxNanoseconds / 1000;
  }

  record(milliseconds: number, count = 1): void {
    // The library would count NaN as 0.
    if (!(milliseconds >= 0)) throw new RangeError(`${milliseconds} ms is not a latency`);
    const nanoseconds = Math.round(milliseconds * 1e6);
    this.#histogram.recordValueWithCount(nanoseconds, count);
    if (nanoseconds > this.#maxNanoseconds) this.#maxNanoseconds = nanoseconds;
  }

  /** `percent` runs from 0 to 100. */
  percentileMicroseconds(percent: number): number {
    return Math.min(this.#histogram.getValueAtPercentile(percent), this.#maxNanoseconds) / 1000;
  }

  /** Whether there are enough samples for at least one to lie beyond a percentile. */
  resolves(percent: number): boolean {
    return this.count >= Math.round(100 / (100 - percent));
  }

  store(): StoredHistogram {
    return {
      count: this.count,
      maxNanoseconds: this.#maxNanoseconds,
      hdr: hdr.encodeIntoCompressedBase64(this.#histogram),
    };
  }
}
