// A data file's time index, for `loglab inspect`.

import { corrupt } from "../errors.ts";
import { type Item, item } from "../inspection.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { readUint32 } from "../shared/records/integers.ts";
import { readInt64 } from "../shared/records/kafka-batch.ts";
import { FileWindow } from "../shared/segments/file-window.ts";
import { VALUE_BYTES } from "../shared/segments/index-outline.ts";
import { segmentFileName } from "../shared/segments/segment.ts";
import type { SegmentSummary } from "../shared/segments/side-file.ts";
import type { Folder } from "../shared/store/folder.ts";
import { type Batch, TIME_KEY_BYTES, TIMES_SUFFIX } from "./data-segment.ts";

const ENTRY_BYTES = TIME_KEY_BYTES + VALUE_BYTES;

export class TimesInspection {
  readonly entryCount: number;
  readonly #path: string;
  readonly #summary: SegmentSummary;
  readonly #window = new FileWindow("fresh");
  /** What the batches so far call for. */
  #expectedCount = 0;
  #maxTimestamp = -1;
  #firstWrongEntry: number | null = null;

  constructor(folder: Folder, summary: SegmentSummary) {
    const name = segmentFileName(summary.baseOffset, TIMES_SUFFIX);
    const sizeBytes = folder.stat(name)?.sizeBytes ?? 0;
    this.entryCount = Math.floor(sizeBytes / ENTRY_BYTES);
    this.#path = folder.pathOf(name);
    this.#summary = summary;
    this.#window.open({ file: folder.file(name, "read"), sizeBytes });
  }

  /** Call with each batch below the durable point, in order. */
  compare({ firstOffset, maxTimestamp }: Batch): void {
    if (maxTimestamp <= this.#maxTimestamp) return;
    this.#maxTimestamp = maxTimestamp;
    const entry = this.#expectedCount++;
    const found = entry < this.entryCount ? this.#entryAt(entry) : null;
    if (found?.maxTimestamp === maxTimestamp && found.offset === firstOffset) return;
    this.#firstWrongEntry ??= entry;
  }

  /** Throws `CORRUPT`. Damaged data cannot say what the entries should be, but the checksum still can. */
  check(isDataIntact: boolean): void {
    const [count = 0, expectedChecksum] = this.#summary.extras;
    if (this.entryCount < count) {
      throw this.#damage(this.entryCount, `it should have ${count} entries`);
    }
    if (isDataIntact && this.#firstWrongEntry !== null) {
      throw this.#damage(this.#firstWrongEntry, "the entry does not match the data file");
    }
    let checksum = 0;
    for (let entry = 0; entry < count; entry++) {
      const start = this.#window.cover(entry * ENTRY_BYTES, ENTRY_BYTES);
      checksum = crc32c(this.#window.bytes, start, start + ENTRY_BYTES, checksum);
    }
    if (checksum !== expectedChecksum || (isDataIntact && count !== this.#expectedCount)) {
      throw this.#damage(0, "the checksum does not match the side file's");
    }
  }

  *items(depth: number): Generator<Item> {
    for (let entry = 0; entry < this.entryCount; entry++) {
      yield item("time-entry", depth, { entry, ...this.#entryAt(entry) });
    }
  }

  #entryAt(entry: number): { maxTimestamp: number; offset: number } {
    const start = this.#window.cover(entry * ENTRY_BYTES, ENTRY_BYTES);
    const { bytes } = this.#window;
    const offset = this.#summary.baseOffset + readUint32(bytes, start + TIME_KEY_BYTES);
    return { maxTimestamp: readInt64(bytes, start), offset };
  }

  #damage(entry: number, problem: string): Error {
    return corrupt(this.#path, entry * ENTRY_BYTES, problem);
  }
}
