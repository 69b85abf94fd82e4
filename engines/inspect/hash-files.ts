// What `loglab inspect` shows of a store. A bad batch below the durable point is damage, and above
// it only the end of the log.

import { isDeepStrictEqual } from "node:util";
import { IndexEntries } from "../adapters/kafka-files/index-entries.ts";
import { corrupt, unlessCorrupt } from "../errors.ts";
import {
  BLOCK_HEADER_BYTES,
  BlockCursor,
  FIRST_OFFSET_AT,
  LENGTH_AT,
} from "../hash-index/block.ts";
import { type Batch, DATA_FORMAT, TIMES_SUFFIX, wholeBatches } from "../hash-index/data-segment.ts";
import { readUint32, readUint56 } from "../shared/records/integers.ts";
import { type Extent, FileWindow } from "../shared/segments/file-window.ts";
import { segmentFileName } from "../shared/segments/segment.ts";
import { readSideFile, type SegmentSummary } from "../shared/segments/side-file.ts";
import type { Folder } from "../shared/store/folder.ts";
import { checkLength } from "../shared/store/tail.ts";
import {
  indexFinding,
  inspectChains,
  type StoredPartition,
  strayFindings,
  type SurvivingSegment,
  survivingSegments,
  tailFindings,
  unlikeSideFile,
  WRONG_INDEX_CHECKSUM,
} from "./chain-files.ts";
import { hashWatcher } from "./hash-steps.ts";
import {
  type Damage,
  damageAt,
  damageOf,
  type Inspector,
  type InspectScope,
  item,
  type Item,
  type Observation,
} from "./inspection.ts";

type Detail = InspectScope["detail"];

export const hashInspector: Inspector = {
  inspect: (store, scope) =>
    inspectChains(
      store,
      scope,
      (folder) => readSideFile(folder, DATA_FORMAT.extraCount),
      (partition) => inspectPartition(partition, scope.detail),
    ),
  storedOptions: () => ({}),
  watch(store, _engine, onStep) {
    store.watcher = hashWatcher(onStep);
  },
};

function* inspectPartition(partition: StoredPartition, detail: Detail): Generator<Observation> {
  const { folder, state, wasClosed } = partition;
  const files = survivingSegments(partition, DATA_FORMAT.dataSuffix, wholeBatches);
  const { endOffset } = files.at(-1)!;
  const startOffset = Math.min(state.startOffset, endOffset);
  const sizeBytes = files.reduce((sum, file) => sum + file.sizeBytes, 0);
  const facts = { ...state.name, startOffset, endOffset, fileCount: files.length, sizeBytes };
  yield item("partition", 0, facts);
  for (const file of files) yield* inspectFile(folder, file, detail, wasClosed);
  yield* strayFindings(partition, DATA_FORMAT, files);
}

function* inspectFile(
  folder: Folder,
  data: SurvivingSegment,
  detail: Detail,
  wasClosed: boolean,
): Generator<Observation> {
  const { name, baseOffset, endOffset, sizeBytes, durable } = data;
  const times = new TimesCheck(folder, durable);
  const facts = {
    name,
    recordCount: endOffset - baseOffset,
    sizeBytes,
    maxTimestamp: sizeBytes === 0 ? null : data.maxTimestamp,
    timeEntryCount: times.index.count,
  };
  yield item("data-file", 1, facts);

  const isIntact = yield* inspectBatches(data, times, detail);
  yield* tailFindings(data);
  if (detail === "entries" || detail === "records") {
    for (let entry = 0; entry < times.index.count; entry++) {
      const [maxTimestamp, offset] = times.index.entryAt(entry);
      yield item("time-entry", 2, { entry, maxTimestamp, offset });
    }
  }
  const damage = times.damage(isIntact);
  if (damage !== null) yield indexFinding(damage, wasClosed);
}

/** Returns whether all is intact. */
function* inspectBatches(
  { file, baseOffset, endOffset, sizeBytes, fileBytes, durable }: SurvivingSegment,
  times: TimesCheck,
  detail: Detail,
): Generator<Observation, boolean> {
  const extent = { file, sizeBytes: Math.min(sizeBytes, fileBytes ?? 0) };
  const found = { endOffset: baseOffset, sizeBytes: 0, maxTimestamp: 0 };
  let isIntact = true;
  try {
    for (const batch of batchesAndDamage(extent, baseOffset, endOffset)) {
      if ("problem" in batch) {
        isIntact = false;
        yield batch;
        continue;
      }
      if (detail !== "summary") yield* batchItems(extent, batch, detail, 2);
      if (batch.position >= durable.sizeBytes) continue;
      times.compare(batch);
      found.endOffset += batch.recordCount;
      found.sizeBytes += batch.sizeBytes;
      found.maxTimestamp = Math.max(found.maxTimestamp, batch.maxTimestamp);
    }
    if (sizeBytes > 0 && fileBytes === null) throw corrupt(file.path, 0, "the file is missing");
    checkLength(file.path, fileBytes ?? 0, durable.sizeBytes);
    if (isIntact && !isDeepStrictEqual({ ...durable, ...found }, durable)) {
      throw corrupt(file.path, 0, "its batches do not add up to its summary in the side file");
    }
    return isIntact;
  } catch (error) {
    yield damageOf(error);
    return false;
  }
}

// A data file's batches, blocks and records, for `loglab inspect`.

/** A place in a data file where a block starts. */
interface Place {
  position: number;
  offset: number;
}

/** Every batch that is intact. After damage it goes on from the next intact block. */
function* batchesAndDamage(
  extent: Extent,
  baseOffset: number,
  endOffset: number,
): Generator<Batch | Damage> {
  for (let place: Place | null = { position: 0, offset: baseOffset }; place !== null; ) {
    try {
      yield* wholeBatches(extent, place.position, place.offset);
      return;
    } catch (error) {
      const damage = damageOf(error);
      yield damage;
      place = nextIntactBlock(extent, damage.position + 1, place.offset + 1, endOffset);
    }
  }
}

/** Reads the batch a second time, so that its own facts can come before its parts. */
function* batchItems(
  extent: Extent,
  batch: Batch,
  detail: InspectScope["detail"],
  depth: number,
): Generator<Item> {
  const { position, firstOffset, recordCount, sizeBytes, maxTimestamp } = batch;
  const cursor = new BlockCursor("fresh");
  cursor.open({ file: extent.file, sizeBytes: position + sizeBytes }, position, firstOffset);
  const facts = { firstOffset, recordCount, position, sizeBytes, maxTimestamp };
  yield item("batch", depth, facts);
  while (cursor.endOffset < firstOffset + recordCount) {
    cursor.nextBlock();
    // A batch of one block has said all that there is to say about that block.
    const isOnlyBlock = cursor.endPosition - cursor.position === sizeBytes;
    if (!isOnlyBlock) yield blockItem(cursor, depth + 1);
    if (detail !== "records") continue;
    while (cursor.nextOffset < cursor.endOffset) {
      cursor.nextRow();
      const { headers, ...record } = cursor.toRecord();
      const recordFacts = { ...record, headers: headers.map((header) => ({ ...header })) };
      yield item("record", depth + (isOnlyBlock ? 1 : 2), recordFacts);
    }
  }
}

function blockItem(
  { firstOffset, endOffset, position, endPosition }: BlockCursor,
  depth: number,
): Item {
  const [recordCount, sizeBytes] = [endOffset - firstOffset, endPosition - position];
  return item("block", depth, { firstOffset, recordCount, position, sizeBytes });
}

/** A damaged length cannot say where the next block is, so this tries every byte. */
function nextIntactBlock(
  extent: Extent,
  fromPosition: number,
  lowestOffset: number,
  endOffset: number,
): Place | null {
  const window = new FileWindow("reused");
  const cursor = new BlockCursor("fresh");
  window.open(extent);
  for (let position = fromPosition; position + BLOCK_HEADER_BYTES < extent.sizeBytes; position++) {
    const start = window.cover(position, BLOCK_HEADER_BYTES);
    const offset = readUint56(window.bytes, start + FIRST_OFFSET_AT);
    if (offset < lowestOffset || offset >= endOffset) continue;
    const sizeBytes = readUint32(window.bytes, start + LENGTH_AT);
    if (sizeBytes <= BLOCK_HEADER_BYTES || position + sizeBytes > extent.sizeBytes) continue;
    cursor.open(extent, position, offset);
    if (unlessCorrupt(() => cursor.nextBlock()) !== null) return { position, offset };
  }
  return null;
}

/** Holds a data file's time index, whose entries are laid out as Kafka's, against its batches. */
class TimesCheck {
  readonly index: IndexEntries;
  readonly #extras: readonly number[];
  /** What the batches so far call for. */
  #expectedCount = 0;
  #maxTimestamp = -1;
  #firstWrongEntry: number | null = null;

  constructor(folder: Folder, { baseOffset, extras }: SegmentSummary) {
    const name = segmentFileName(baseOffset, TIMES_SUFFIX);
    this.index = new IndexEntries(folder, name, "time", baseOffset, Infinity);
    this.#extras = extras;
  }

  /** Call with each batch below the durable point, in order. */
  compare({ firstOffset, maxTimestamp }: Batch): void {
    if (maxTimestamp <= this.#maxTimestamp) return;
    this.#maxTimestamp = maxTimestamp;
    const entry = this.#expectedCount++;
    const [timestamp, offset] = entry < this.index.count ? this.index.entryAt(entry) : [];
    if (timestamp !== maxTimestamp || offset !== firstOffset) this.#firstWrongEntry ??= entry;
  }

  /** Damaged data cannot say what the entries should be, but the checksum still can. */
  damage(isDataIntact: boolean): Damage | null {
    const { index } = this;
    const [count = 0, checksum = 0] = this.#extras;
    if (isDataIntact && index.count >= count) {
      const wrongEntry = this.#firstWrongEntry;
      if (wrongEntry !== null)
        return damageAt(
          index.file.path,
          wrongEntry * index.entryBytes,
          "the entry does not match the data file",
        );
      if (count !== this.#expectedCount) return damageAt(index.file.path, 0, WRONG_INDEX_CHECKSUM);
    }
    return unlikeSideFile(index, count, checksum);
  }
}
