import { resolve } from "node:path";
import { inspect } from "node:util";
import type { ReadLimit, StoredRecord } from "../../contract.ts";
import type { Disk } from "../../disk/disk.ts";
import { corrupt, EngineError, invalid, isCorrupt } from "../../errors.ts";
import { Bookmarks } from "../../segmented-log/bookmarks.ts";
import type { ReadableLog } from "../../segmented-log/reader.ts";
import { RecordReader } from "../../segmented-log/records.ts";
import type { LogWatcher } from "../../segmented-log/watcher.ts";
import { MAX_EXPANDED_BYTES } from "../../shared/records/kafka-codecs.ts";
import { ByteCache } from "../../shared/segments/byte-cache.ts";
import { checkOffset, checkWholeNumber, readLimitOf } from "../../shared/store/arguments.ts";
import { Folder } from "../../shared/store/folder.ts";
import { activePart, describeZeros, type Pause, sleep, watchLastBatch } from "./active-segment.ts";
import { refuseUnreadable } from "./intact-part.ts";
import { KafkaSegment } from "./kafka-segment.ts";
import { readLayout } from "./layout.ts";

/** A read that ends within the largest batch can keep it, and its expansion, for the next. */
const CACHE_BYTES = 2 * MAX_EXPANDED_BYTES;

/** A partition as it was when it was opened. No file is opened for writing, and none is locked. */
export class PartitionView implements ReadableLog {
  readonly startOffset: number;
  readonly endOffset: number;
  readonly warnings: string[];
  readonly segments: KafkaSegment[];
  readonly watcher: LogWatcher | null;
  readonly #folder: Folder;
  readonly #wasCut: () => boolean;
  #bookmarks: Bookmarks | null = new Bookmarks(this, new ByteCache(CACHE_BYTES, () => {}), true);

  constructor(dir: string, disk: Disk, watcher: LogWatcher | null, pause: Pause = sleep) {
    if (typeof dir !== "string" || dir === "") {
      throw invalid(`a Kafka partition is opened by the path of its folder, not ${inspect(dir)}`);
    }
    const folder = new Folder(disk, resolve(dir));
    this.#folder = folder;
    this.watcher = watcher;
    try {
      const { logs, startOffset, warnings } = readLayout(folder);
      const warn = (text: string) => void warnings.push(text);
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
        ...logs.map((log) => new KafkaSegment(folder, log, warn, null)),
        new KafkaSegment(folder, { ...last, sizeBytes, endOffset }, warn, maxTimestamp),
      ];
      this.startOffset = Math.min(startOffset, endOffset);
      this.endOffset = endOffset;
      this.warnings = warnings;
    } catch (error) {
      folder.closeAll();
      throw error;
    }
  }

  read(offset: number, limit?: ReadLimit): StoredRecord[] {
    const bookmarks = this.#checkOpen();
    const { maxRecords, maxBytes } = readLimitOf(limit);
    checkOffset(offset, this.startOffset, this);
    if (offset === this.endOffset) return [];
    return this.namingRefusals(() => bookmarks.read(offset, maxRecords, maxBytes));
  }

  offsetForTime(timestamp: number): number | null {
    this.#checkOpen();
    checkWholeNumber("a timestamp", timestamp);
    return this.namingRefusals(() => new RecordReader("fresh", true).findTime(this, timestamp, 0));
  }

  close(): void {
    this.#bookmarks = null;
    this.#folder.closeAll();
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

  #checkOpen(): Bookmarks {
    if (this.#bookmarks === null) throw new EngineError("CLOSED", `${this.#folder.path} is closed`);
    return this.#bookmarks;
  }
}
