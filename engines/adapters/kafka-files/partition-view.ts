import { resolve } from "node:path";
import { inspect } from "node:util";
import type { ReadLimit, StoredRecord } from "../../contract.ts";
import type { Disk } from "../../disk/disk.ts";
import { corrupt, EngineError, invalid, isCorrupt } from "../../errors.ts";
import { findForeignTime, ForeignReader } from "../../segmented-log/foreign-batches.ts";
import type { LogWatcher } from "../../segmented-log/watcher.ts";
import { firstAtLeast } from "../../shared/segments/bisect.ts";
import { checkOffset, checkWholeNumber, readLimitOf } from "../../shared/store/arguments.ts";
import { Folder } from "../../shared/store/folder.ts";
import { activePart, describeZeros, type Pause, sleep, watchLastBatch } from "./active-segment.ts";
import { refuseUnreadable } from "./intact-part.ts";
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
  readonly #watcher: LogWatcher | null;
  readonly #wasCut: () => boolean;
  #reader: ForeignReader | null = new ForeignReader();

  constructor(dir: string, disk: Disk, watcher: LogWatcher | null, pause: Pause = sleep) {
    if (typeof dir !== "string" || dir === "") {
      throw invalid(`a Kafka partition is opened by the path of its folder, not ${inspect(dir)}`);
    }
    const folder = new Folder(disk, resolve(dir));
    this.#folder = folder;
    this.#watcher = watcher;
    try {
      const { logs, startOffset, warnings } = readLayout(folder);
      const listeners = { warn: (text: string) => void warnings.push(text), watcher };
      const last = logs.pop()!;
      for (const log of [...logs, last]) refuseUnreadable(log, 0);
      // Only reading all of the last segment tells where the log ends.
      const part = activePart(last, pause);
      const { sizeBytes, endOffset, maxTimestamp, fileBytes, tail } = part;
      this.#wasCut = watchLastBatch(last, part);
      if (tail !== null) {
        refuseUnreadable({ ...last, sizeBytes: fileBytes }, sizeBytes);
        const cause =
          tail === "zeros"
            ? describeZeros(last, sizeBytes)
            : corrupt(tail.file, tail.position, tail.problem).message;
        warnings.push(`${cause}; the log ends there, at offset ${endOffset}`);
      }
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
    return this.namingRefusals(() =>
      reader.read(this, offset, maxRecords, maxBytes, this.#watcher),
    );
  }

  offsetForTime(timestamp: number): number | null {
    this.#openReader();
    checkWholeNumber("a timestamp", timestamp);
    return this.namingRefusals(() => {
      for (const segment of this.segments) {
        if (segment.maxTimestamp < timestamp) continue;
        this.#watcher?.choseSegment(this.segments, segment, { timestamp });
        const found = findForeignTime(segment, timestamp, this.startOffset, this.#watcher);
        if (found !== null) return found;
      }
      this.#watcher?.foundNoSegment(this.segments, timestamp);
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

  /** Tells an old format, a huge batch or a broker's doing from the damage that a scan takes it for. */
  namingRefusals<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      if (isCorrupt(error)) {
        const segment = this.segments.find(({ file }) => file.path === error.file);
        if (segment === undefined) throw error;
        if (segment.hasChanged() || (segment === this.segments.at(-1) && this.#wasCut())) {
          const change = `${segment.file.path} was deleted, cut or replaced since the partition was opened`;
          throw new EngineError("IO", `${change}; open it again`, { cause: error });
        }
        refuseUnreadable(segment, error.position!);
      }
      throw error;
    }
  }

  #openReader(): ForeignReader {
    if (this.#reader === null) throw new EngineError("CLOSED", `${this.#folder.path} is closed`);
    return this.#reader;
  }
}
