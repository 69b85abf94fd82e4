import { BasePartition } from "../store/base-partition.ts";
import type { Segment } from "./segment.ts";
import type { SegmentChain } from "./segment-chain.ts";

/** An emptied segment smaller than this is not worth the syncs that dropping it takes. */
const WORTH_DROPPING_BYTES = 64 * 1024;

/** What is the same for every partition that is a chain of segments: time lookup and retention. */
export abstract class ChainPartition<Own extends Segment> extends BasePartition {
  readonly chain: SegmentChain<Own>;
  readonly #worthDroppingBytes: number;

  constructor(chain: SegmentChain<Own>, segmentBytes: number) {
    super(chain.home.store, chain.startOffset, chain.active.endOffset);
    this.chain = chain;
    this.#worthDroppingBytes = Math.min(WORTH_DROPPING_BYTES, segmentBytes / 4);
  }

  /** The lowest offset in the segment, from `fromOffset` on, whose record reaches the timestamp. */
  protected abstract findTimeIn(segment: Own, timestamp: number, fromOffset: number): number | null;

  /** Bytes of index that live only in memory, outside the cache. */
  get tableBytes(): number {
    return 0;
  }

  check(): void {
    for (const segment of this.chain.segments) segment.check();
  }

  protected findTime(timestamp: number): number | null {
    const { chain, startOffset } = this;
    const first = Math.max(chain.indexOfOffset(startOffset), chain.indexOfTime(timestamp));
    // The first segment tried has the answer, unless its maximum belongs to a deleted record.
    for (let index = first; index < chain.segments.length; index++) {
      const segment = chain.segments[index]!;
      if (segment.sizeBytes === 0 || segment.maxTimestamp < timestamp) continue;
      const found = this.findTimeIn(segment, timestamp, Math.max(startOffset, segment.baseOffset));
      // The batch of a failed append may lie beyond the end.
      if (found !== null) return found < this.endOffset ? found : null;
    }
    return null;
  }

  protected dropBefore(offset: number): void {
    const isEmptied = offset === this.endOffset;
    if (isEmptied && this.chain.active.sizeBytes >= this.#worthDroppingBytes) this.chain.dropAll();
    else this.chain.dropBefore(offset);
  }
}
