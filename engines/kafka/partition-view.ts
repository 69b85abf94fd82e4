import { resolve } from "node:path";
import { inspect } from "node:util";
import type { ReadLimit, StoredRecord } from "../contract.ts";
import { unlessCorrupt } from "../damage.ts";
import type { Disk } from "../disk/disk.ts";
import { EngineError, invalid, isCorrupt } from "../errors.ts";
import type { StepListener } from "../inspection.ts";
import { findForeignTime, ForeignReader } from "../segmented-log/foreign-reader.ts";
import { noSegmentStep, segmentStep } from "../segmented-log/lookup-steps.ts";
import { firstAtLeast } from "../segments/bisect.ts";
import { checkOffset, checkWholeNumber, readLimitOf } from "../store/arguments.ts";
import { Folder } from "../store/folder.ts";
import { describeEnd, intactPart, refuseUnreadable } from "./intact-part.ts";
import { KafkaSegment } from "./kafka-segment.ts";
import { readLayout } from "./layout.ts";

/** A partition as it was when it was opened. No file is opened for writing, and none is locked. */
export class PartitionView {
  readonly startOffset: number;
  readonly endOffset: number;
  readonly warnings: string[];
  readonly segments: KafkaSegment[];
  readonly #folder: Folder;
  readonly #endOffsets: number[];
  readonly #onStep: StepListener | null;
  #reader: ForeignReader | null = new ForeignReader();

  constructor(dir: string, disk: Disk, onStep: StepListener | null) {
    if (typeof dir !== "string" || dir === "") {
      throw invalid(`a Kafka partition is opened by the path of its folder, not ${inspect(dir)}`);
    }
    const folder = new Folder(disk, resolve(dir));
    this.#folder = folder;
    this.#onStep = onStep;
    try {
      // A running broker may rename a segment between our listing it and opening it.
      const { logs, startOffset, warnings } =
        unlessCorrupt(() => readLayout(folder)) ?? readLayout(folder);
      const listeners = { warn: (text: string) => void warnings.push(text), onStep };
      const last = logs.pop()!;
      for (const log of logs) refuseUnreadable(log, 0);
      // Only reading all of the last segment tells where the log ends.
      let maxTimestamp = -1;
      const part = intactPart(last, ({ header }) => {
        maxTimestamp = Math.max(maxTimestamp, header.maxTimestamp);
      });
      if (part.damage !== null) warnings.push(describeEnd(last, part));
      const { sizeBytes, endOffset } = part;
      this.segments = [
        ...logs.map((log) => new KafkaSegment(folder, log, listeners, null)),
        new KafkaSegment(folder, { ...last, sizeBytes, endOffset }, listeners, maxTimestamp),
      ];
      this.#endOffsets = this.segments.map((segment) => segment.endOffset);
      this.startOffset = Math.min(startOffset, endOffset);
      this.endOffset = endOffset;
      this.warnings = warnings;
    } catch (error) {
      folder.closeAll();
      throw error;
    }
  }

  read(offset: number, limit?: ReadLimit): StoredRecord[] {
    const reader = this.#openReader();
    const { maxRecords, maxBytes } = readLimitOf(limit);
    checkOffset(offset, this.startOffset, this);
    return this.namingRefusals(() => reader.read(this, offset, maxRecords, maxBytes, this.#onStep));
  }

  offsetForTime(timestamp: number): number | null {
    this.#openReader();
    checkWholeNumber("a timestamp", timestamp);
    return this.namingRefusals(() => {
      for (const segment of this.segments) {
        if (segment.maxTimestamp < timestamp) continue;
        this.#onStep?.(segmentStep(this.segments, segment, { timestamp }));
        const found = findForeignTime(segment, timestamp, this.startOffset, this.#onStep);
        if (found !== null) return found;
      }
      this.#onStep?.(noSegmentStep(this.segments, timestamp));
      return null;
    });
  }

  close(): void {
    this.#reader = null;
    this.#folder.closeAll();
  }

  segmentOf(offset: number): KafkaSegment {
    return this.segments[firstAtLeast(this.#endOffsets, offset + 1)]!;
  }

  /** Tells an old format or a huge batch from the damage that a scan takes it for. */
  namingRefusals<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      if (isCorrupt(error)) {
        const segment = this.segments.find(({ file }) => file.path === error.file);
        if (segment !== undefined) refuseUnreadable(segment, error.position!);
      }
      throw error;
    }
  }

  #openReader(): ForeignReader {
    if (this.#reader === null) throw new EngineError("CLOSED", `${this.#folder.path} is closed`);
    return this.#reader;
  }
}
