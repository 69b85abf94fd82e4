// The part of `loglab inspect` that is the same for every store of segment chains.

import type { IndexEntries } from "../adapters/kafka-files/index-entries.ts";
import { chunks } from "../adapters/kafka-files/intact-part.ts";
import { attempt, type EngineError } from "../errors.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import {
  Catalog,
  type DurablePoint,
  hasSideFile,
  SET_ASIDE_SUFFIX,
} from "../shared/segments/catalog.ts";
import type { Extent } from "../shared/segments/file-window.ts";
import { endsBelow, grewSinceClose } from "../shared/segments/recovery.ts";
import {
  baseOffsetOf,
  isSegmentFile,
  segmentFileName,
  type Suffixes,
} from "../shared/segments/segment.ts";
import {
  emptySummary,
  type PartitionState,
  type SegmentSummary,
  StartFile,
} from "../shared/segments/side-file.ts";
import { nameText } from "../shared/store/arguments.ts";
import type { Folder } from "../shared/store/folder.ts";
import type { StoreFile } from "../shared/store/store-file.ts";
import {
  type Damage,
  damageAt,
  damageOf,
  grouped,
  type InspectScope,
  type Note,
  note,
  type Observation,
  recoveryNotes,
} from "./inspection.ts";

export interface StoredPartition {
  folder: Folder;
  state: PartitionState;
  point: DurablePoint | null;
  /** Whether the last process to change the store closed it. */
  wasClosed: boolean;
}

/** Checks the catalog and the side files, and leaves the segments to `inspectPartition`. */
export function* inspectChains(
  store: Folder,
  scope: InspectScope,
  readState: (folder: Folder) => PartitionState,
  inspectPartition: (partition: StoredPartition) => Iterable<Observation>,
): Generator<Observation> {
  let catalog: Catalog | null = null;
  try {
    catalog = new Catalog(store);
  } catch (error) {
    yield damageOf(error);
  }
  const directories = catalog?.found ?? store.list().filter((name) => hasSideFile(store, name));
  const wasClosed = catalog?.wasClosed ?? true;
  if (!wasClosed) yield note("The store is open, or was not closed.");

  const wanted = scope.partition && nameText(scope.partition);
  for (const directory of directories.toSorted(
    new Intl.Collator("en", { numeric: true }).compare,
  )) {
    // Only the side file has the full name of a directory that was shortened.
    if (wanted !== null && directory !== wanted && !directory.includes("~")) continue;
    const folder = store.child(directory);
    let state: PartitionState;
    try {
      const recorded = readState(folder);
      state = new StartFile(folder, folder.list()).applyTo(recorded);
    } catch (error) {
      const damage = damageOf(error);
      const isPromised = catalog?.lists(directory) ?? true;
      yield isPromised
        ? damage
        : note(`${folder.path} holds no partition that this store ever synced.`);
      continue;
    }
    if (wanted !== null && wanted !== nameText(state.name)) continue;
    const point = catalog?.pointOf(directory) ?? null;
    yield* inspectPartition({ folder, state, point, wasClosed });
  }
  yield* skippedNotes(wanted, directories.length);
  for (const name of store.list().filter((each) => each.endsWith(SET_ASIDE_SUFFIX))) {
    yield note(`${store.pathOf(name)} was set aside, and is no part of the store.`);
  }
}

/** The files that belong to none of the segments in the log. */
export function* strayFindings(
  { folder, wasClosed }: StoredPartition,
  suffixes: Suffixes,
  segments: readonly { baseOffset: number }[],
): Generator<Observation> {
  const live = new Set(segments.map(({ baseOffset }) => baseOffset));
  for (const name of folder.list()) {
    if (!isSegmentFile(name, suffixes) || live.has(baseOffsetOf(name)!)) continue;
    const path = folder.pathOf(name);
    if (baseOffsetOf(name)! < segments[0]!.baseOffset) {
      yield note(`${path} lies below the start, and is no part of the log.`);
    } else if (wasClosed) {
      yield damageAt(path, 0, "the store did not write it, and does not open while it is there");
    } else {
      yield note(`${path} is no part of the log; the next open sets it aside.`);
    }
  }
  yield* recoveryNotes(folder);
}

/** Says that damage in other partitions has not been looked for. */
export function* skippedNotes(wanted: string | null, partitionCount: number): Generator<Note> {
  if (wanted === null || partitionCount < 2) return;
  yield note(`Only ${wanted} was checked, of ${grouped(partitionCount)} partitions.`);
}

// What recovery would make of a partition's files, for an inspector, which must change nothing.

export interface SurvivingSegment extends SegmentSummary {
  name: string;
  file: StoreFile;
  /** Null if the file is missing. */
  fileBytes: number | null;
  /** What the side file vouches for. */
  durable: SegmentSummary;
  /** Why the store will not open, if that is because of how this segment ends. */
  refusal?: Damage;
}

/** The intact batches from a position on. Throws `CORRUPT` at the first that is not. */
type BatchWalk = (
  extent: Extent,
  position: number,
  baseOffset: number,
) => Iterable<{ sizeBytes: number; recordCount: number; maxTimestamp: number }>;

/** Reads only what lies past what the side file describes. */
export function survivingSegments(
  { folder, state, point, wasClosed }: StoredPartition,
  dataSuffix: string,
  batchesOf: BatchWalk,
): SurvivingSegment[] {
  const find = (durable: SegmentSummary): SurvivingSegment => {
    const name = segmentFileName(durable.baseOffset, dataSuffix);
    const fileBytes = folder.stat(name)?.sizeBytes ?? null;
    return { ...durable, name, file: folder.file(name, "read"), fileBytes, durable };
  };
  const segments = state.summaries.map(find);
  let last = segments.at(-1)!;
  if (wasClosed) {
    if ((last.fileBytes ?? 0) > last.sizeBytes) {
      last.refusal = damageOf(grewSinceClose(last.file.path, last.sizeBytes));
    }
    return segments;
  }
  for (; ; segments.push(last)) {
    const damage = growOverTail(last, batchesOf);
    const next = find(emptySummary(last.endOffset, last.extras.length));
    if (last.sizeBytes > 0 && next.fileBytes !== null) {
      last = next;
      continue;
    }
    if (point !== null && last.endOffset < point.endOffset) {
      last.refusal = damageOf(damage ?? endsBelow(point, last));
    }
    return segments;
  }
}

function growOverTail(segment: SurvivingSegment, batchesOf: BatchWalk): EngineError | void {
  const extent = { file: segment.file, sizeBytes: segment.fileBytes ?? 0 };
  return attempt(() => {
    for (const batch of batchesOf(extent, segment.sizeBytes, segment.endOffset)) {
      segment.sizeBytes += batch.sizeBytes;
      segment.endOffset += batch.recordCount;
      segment.maxTimestamp = Math.max(segment.maxTimestamp, batch.maxTimestamp);
    }
  });
}

export function* tailFindings({
  file,
  fileBytes,
  sizeBytes,
  refusal,
}: SurvivingSegment): Generator<Damage | Note> {
  if (refusal !== undefined) {
    yield refusal;
  } else if (fileBytes !== null && fileBytes > sizeBytes) {
    yield note(
      `${file.path} ends in ${fileBytes - sizeBytes} bytes from byte ${sizeBytes} that are no whole batch: a write that was torn, or is under way. Recovery cuts them.`,
    );
  }
}

/** An index is never synced, so a wrong one is damage only after a clean close. */
export function indexFinding(damage: Damage, wasClosed: boolean): Damage | Note {
  const problem = `${damage.problem}; the engine rebuilds this index on first use`;
  return wasClosed ? { ...damage, problem } : note(`${damage.file}: ${problem}.`);
}

export const WRONG_INDEX_CHECKSUM = "the checksum does not match the side file's";

/** Null if an index has the entries that the side file counts and sums. */
export function unlikeSideFile(
  index: IndexEntries,
  count: number,
  checksum: number,
): Damage | null {
  const { file, entryBytes } = index;
  if (index.count < count) {
    return damageAt(file.path, index.count * entryBytes, `it should have ${count} entries`);
  }
  let found = 0;
  for (const chunk of chunks(file, 0, count * entryBytes))
    found = crc32c(chunk, 0, chunk.length, found);
  return found === checksum ? null : damageAt(file.path, 0, WRONG_INDEX_CHECKSUM);
}
