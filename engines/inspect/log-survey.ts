// The first pass over a segment. It checks everything, and counts what the items will say.

import { basename } from "node:path";
import type { Entry, IndexEntries } from "../adapters/kafka-files/index-entries.ts";
import { batchesAndDamage } from "../adapters/kafka-files/intact-part.ts";
import { mayBeIndexed } from "../adapters/kafka-files/kafka-segment.ts";
import type { PartitionName } from "../contract.ts";
import { EngineError } from "../errors.ts";
import type { BatchReader, LogExtent } from "../segmented-log/reader.ts";
import { readUint32 } from "../shared/records/integers.ts";
import {
  CODEC_BITS,
  CONTROL,
  DELETE_HORIZON,
  LEADER_EPOCH_AT,
  LOG_APPEND_TIME,
  MAX_TIMESTAMP_AT,
  PRODUCER_AT,
  readExactInt64,
  readInt64,
  TRANSACTIONAL,
} from "../shared/records/kafka-batch.ts";
import { CODECS } from "../shared/records/kafka-codecs.ts";
import { exactTimeOf, RecordCursor } from "../shared/records/record-cursor.ts";
import {
  type Damage,
  damageAt,
  damageOf,
  type InspectScope,
  type Item,
  item,
  type Note,
  note,
  unchecked,
} from "./inspection.ts";

const MAX_FINDINGS = 100;

interface SegmentFiles {
  log: LogExtent;
  offsets: IndexEntries;
  times: IndexEntries;
}

export interface Survey extends SegmentFiles {
  batchCount: number;
  /** Without control records. */
  recordCount: number;
  /** After the last intact batch. */
  endOffset: number;
  /** -1 if there is none. */
  maxTimestamp: number | bigint;
  logFindings: (Damage | Note)[];
  /** Entries are not checked beyond the log's first damage. */
  indexDamage: Damage[];
  /** The indexes whose last entry is wrong. */
  wrongToTheEnd: IndexEntries[];
}

export function surveySegment(files: SegmentFiles): Survey {
  const { log, offsets, times } = files;
  const totals = { batchCount: 0, recordCount: 0, endOffset: log.baseOffset };
  let maxTimestamp: number | bigint = -1;
  const logFindings: (Damage | Note)[] = [];
  const ofAll = [new OffsetIndexCheck(offsets), new TimeIndexCheck(times)];
  const ofLast = [
    new OffsetIndexCheck(offsets, Math.max(0, offsets.count - 1)),
    new TimeIndexCheck(times, Math.max(0, times.count - 1)),
  ];
  const checks = [...ofAll, ...ofLast];
  let isIntact = true;
  let findingCount = 0;
  const report = (finding: Damage | Note | null) => {
    if (finding === null) return;
    const isFirstDamage = finding.type === "damage" && isIntact;
    if (finding.type === "damage") isIntact = false;
    if (++findingCount <= MAX_FINDINGS || isFirstDamage) logFindings.push(finding);
  };
  for (const batch of batchesAndDamage(log)) {
    if ("problem" in batch) {
      report({ type: "damage", ...batch });
      continue;
    }
    const { header } = batch;
    totals.batchCount++;
    if (!(header.attributes & CONTROL)) totals.recordCount += header.recordCount;
    totals.endOffset = header.lastOffset + 1;
    if (exactMaxTime(batch) > maxTimestamp) maxTimestamp = exactMaxTime(batch);
    if (isIntact) for (const check of checks) check.meet(batch);
    report(checkRecords(batch));
  }
  if (isIntact) for (const check of checks) check.finish();
  if (findingCount > logFindings.length) {
    logFindings.push(
      note(`${log.file.path} has ${findingCount - logFindings.length} more such findings.`),
    );
  }
  return {
    ...files,
    ...totals,
    maxTimestamp,
    logFindings,
    indexDamage: ofAll.flatMap(({ damage }) => damage ?? []),
    wrongToTheEnd: checks.filter((check) => check.blamesLast).map(({ index }) => index),
  };
}

function exactMaxTime({ bytes, start }: BatchReader): number | bigint {
  return readExactInt64(bytes, start + MAX_TIMESTAMP_AT);
}

function checkRecords(batch: BatchReader): Damage | Note | null {
  try {
    const cursor = new RecordCursor();
    for (cursor.enter(batch); cursor.next(); ) {
      const { timestamp, offset } = cursor;
      if (batch.segment.isForeign || (Number.isSafeInteger(timestamp) && timestamp >= 0)) continue;
      throw batch.damage(`the timestamp at offset ${offset} is out of range`);
    }
    return null;
  } catch (error) {
    const isTooLarge = error instanceof EngineError && error.code === "TOO_LARGE";
    return isTooLarge ? unchecked(`Its checksum matches, but ${error.message}.`) : damageOf(error);
  }
}

/** Holds an index's entries against a segment's batches, as these go by in order. */
abstract class IndexCheck {
  /** The first entry that is wrong. */
  damage: Damage | null = null;
  readonly index: IndexEntries;
  #next: number;
  #entry: Entry | null = null;

  constructor(index: IndexEntries, firstEntry = 0) {
    this.index = index;
    this.#next = firstEntry;
  }

  /** Whether the entry is this batch's, a later one's, or no batch's. */
  protected abstract judge(entry: Entry, batch: BatchReader): "right" | "later" | "wrong";
  protected abstract describe(entry: Entry): string;

  get blamesLast(): boolean {
    return this.damage?.position === (this.index.count - 1) * this.index.entryBytes;
  }

  protected get next(): number {
    return this.#next;
  }

  meet(batch: BatchReader): void {
    for (; this.damage === null && this.#next < this.index.count; this.#next++) {
      const verdict = this.judge((this.#entry ??= this.index.entryAt(this.#next)), batch);
      if (verdict === "later") return;
      if (verdict === "wrong") this.#blame("does not match the log");
      this.#entry = null;
    }
  }

  /** Call after the last batch. */
  finish(): void {
    if (this.damage === null && this.#next < this.index.count) {
      this.#blame("lies past the end of the log");
    }
  }

  #blame(problem: string): void {
    const { file, entryBytes } = this.index;
    const entry = this.describe(this.index.entryAt(this.#next));
    this.damage = damageAt(file.path, this.#next * entryBytes, `the entry for ${entry} ${problem}`);
  }
}

class OffsetIndexCheck extends IndexCheck {
  /** One entry may stand for several batches: it has the first's position and the last's offset. */
  #isInGroup = false;

  protected judge([offset, position]: Entry, batch: BatchReader) {
    const { header } = batch;
    if (!this.#isInGroup && position !== batch.position) {
      return position > batch.position ? "later" : "wrong";
    }
    const isFirst = !this.#isInGroup;
    this.#isInGroup = offset > header.lastOffset;
    if (this.#isInGroup) return "later";
    return offset >= header.baseOffset && mayBeIndexed(header, offset, isFirst) ? "right" : "wrong";
  }

  protected describe([offset, position]: Entry): string {
    return `offset ${offset} at byte ${position}`;
  }
}

class TimeIndexCheck extends IndexCheck {
  #maxTimestamp: number | bigint = -1;

  override meet(batch: BatchReader): void {
    const timestamp = exactMaxTime(batch);
    if (timestamp > this.#maxTimestamp) this.#maxTimestamp = timestamp;
    super.meet(batch);
  }

  protected judge([, offset]: Entry, batch: BatchReader) {
    if (offset > batch.header.lastOffset) return "later";
    const timestamp = this.index.exactTimeAt(this.next);
    // Our own indexes hold no more than can be sought.
    const isCapped = timestamp === Number.MAX_SAFE_INTEGER && this.#maxTimestamp > timestamp;
    const isSetHere =
      offset >= batch.header.baseOffset && exactMaxTime(batch) === this.#maxTimestamp;
    return (timestamp === this.#maxTimestamp || isCapped) && isSetHere ? "right" : "wrong";
  }

  protected describe([, offset]: Entry): string {
    return `time ${this.index.exactTimeAt(this.next)} at offset ${offset}`;
  }
}

// What `loglab inspect` shows of a partition in Kafka's format, whoever wrote it.

const FLAG_NAMES = [
  [LOG_APPEND_TIME, "log-append-time"],
  [TRANSACTIONAL, "transactional"],
  [CONTROL, "control"],
  [DELETE_HORIZON, "delete-horizon"],
] as const;

/** By the type in a control record's key. */
const MARKERS = ["abort", "commit"];

export function partitionItem(
  { topic, index }: PartitionName,
  range: { startOffset: number; endOffset: number },
  surveys: readonly Survey[],
): Item {
  const total = (of: (survey: Survey) => number) =>
    surveys.reduce((sum, each) => sum + of(each), 0);
  return item("partition", 0, {
    topic,
    index,
    startOffset: Math.min(range.startOffset, range.endOffset),
    endOffset: range.endOffset,
    segmentCount: surveys.length,
    recordCount: total((survey) => survey.recordCount),
    sizeBytes: total((survey) => survey.log.sizeBytes),
  });
}

/** Reads the segment a second time if its batches are wanted, so that its totals can come first. */
export function* segmentItems(survey: Survey, detail: InspectScope["detail"]): Generator<Item> {
  const { log, offsets, times, batchCount, recordCount, maxTimestamp } = survey;
  yield item("segment", 1, {
    name: basename(log.file.path),
    baseOffset: log.baseOffset,
    batchCount,
    recordCount,
    sizeBytes: log.sizeBytes,
    maxTimestamp: timeFact(maxTimestamp),
    offsetEntryCount: offsets.count,
    timeEntryCount: times.count,
  });
  if (detail === "summary") return;
  for (const batch of batchesAndDamage(log)) {
    if ("problem" in batch) continue;
    yield batchItem(batch);
    if (detail === "records") yield* recordItems(batch);
  }
  if (detail === "units") return;
  for (let entry = 0; entry < offsets.count; entry++) {
    const [offset, position] = offsets.entryAt(entry);
    yield item("offset-entry", 2, { entry, offset, position });
  }
  for (let entry = 0; entry < times.count; entry++) {
    const [, offset] = times.entryAt(entry);
    yield item("time-entry", 2, { entry, timestamp: times.exactTimeAt(entry), offset });
  }
}

/** Only -1 stands for no timestamp. */
function timeFact(timestamp: number | bigint): number | bigint | null {
  return timestamp === -1 ? null : timestamp;
}

function batchItem(batch: BatchReader): Item {
  const { header, position, window, start } = batch;
  const { baseOffset, lastOffset, recordCount, sizeBytes, attributes } = header;
  const producerId = readInt64(window.bytes, start + PRODUCER_AT);
  const flags = FLAG_NAMES.filter(([bit]) => attributes & bit).map(([, name]) => name);
  return item("batch", 2, {
    baseOffset,
    lastOffset,
    recordCount,
    position,
    sizeBytes,
    maxTimestamp: timeFact(exactMaxTime(batch)),
    codec: CODECS[attributes & CODEC_BITS] ?? "unknown",
    leaderEpoch: readUint32(window.bytes, start + LEADER_EPOCH_AT) | 0,
    producerId: producerId < 0 ? null : producerId,
    flags: flags.join(", ") || null,
  });
}

function* recordItems(batch: BatchReader): Generator<Item> {
  try {
    const cursor = new RecordCursor();
    for (cursor.enter(batch); cursor.next(); ) {
      const record = cursor.toRecord();
      const { offset, key, value, headers } = record;
      const common = { offset, timestamp: timeFact(exactTimeOf(record)) };
      yield batch.header.attributes & CONTROL
        ? item("control-record", 3, {
            ...common,
            marker: MARKERS[key?.[3] ?? -1] ?? null,
            key,
            value,
          })
        : item("record", 3, {
            ...common,
            key,
            value,
            headers: headers.map((each) => ({ ...each })),
          });
    }
  } catch (error) {
    // The survey has met the same, and reported it.
    if (!(error instanceof EngineError) || error.code === "IO") throw error;
  }
}
