// Opening a partition. What the side file describes is trusted without being read, and damage there
// is `CORRUPT` when it is met. After a crash, batches beyond it are adopted up to the first that is
// torn or out of sequence, going on into a later file only if that is named after the offset reached.
// If they end below the durable point, that is damage too, and no data is changed.

import { attempt, corrupt, corruptionOf, type EngineError, notOurs } from "../../errors.ts";
import { TEMPORARY_SUFFIX } from "../store/folder.ts";
import {
  checkLength,
  finishRecovery,
  isTornWrite,
  keepFile,
  keepTail,
  rewriteTail,
  truncateDurably,
} from "../store/tail.ts";
import type { Catalog, DurablePoint } from "./catalog.ts";
import { RUNS_PAST_THE_END } from "./file-window.ts";
import type { Home } from "./index-file.ts";
import {
  baseOffsetOf,
  isSegmentFile,
  type Segment,
  type SegmentFormat,
  segmentFileName,
} from "./segment.ts";
import { emptySummary, type PartitionState, type SegmentSummary, SIDE_FILE } from "./side-file.ts";

/** A partition's files as an opening finds them. */
interface Found<Own extends Segment> {
  home: Home;
  format: SegmentFormat<Own>;
  catalog: Catalog;
  names: ReadonlySet<string>;
  state: PartitionState;
  /** No segment below this offset can be one of ours, even a deleted one that came back. */
  lowestOwnOffset: number;
}

/** After a clean close the side file is exact, so whatever is more has been put there since. */
export function openClosed<Own extends Segment>(found: Found<Own>): Own[] {
  const segments = found.state.summaries.map((summary) => openSegment(found, summary));
  const { file, sizeBytes } = segments.at(-1)!;
  checkLength(file.path, file.size(), sizeBytes);
  if (file.size() > sizeBytes) throw grewSinceClose(file.path, sizeBytes);
  const [stray] = straysAmong(found, segments);
  if (stray !== undefined) throw notOurs(found.home.folder.pathOf(stray));
  return segments;
}

/** The segments' bytes are then durable. The folder must be synced afterwards. */
export function recover<Own extends Segment>(found: Found<Own>, point: DurablePoint | null): Own[] {
  const { home, format, catalog, names } = found;
  const { store, folder } = home;
  catalog.beginChanges();
  // A killed process may have left names that are visible but not yet durable.
  folder.sync();
  finishRecovery(folder);
  if (names.has(SIDE_FILE + TEMPORARY_SUFFIX)) folder.remove(SIDE_FILE + TEMPORARY_SUFFIX);

  const segments = found.state.summaries.map((summary) => openSegment(found, summary));
  const tails: { segment: Own; damage: EngineError | null }[] = [];
  for (let segment = segments.at(-1)!; ; segments.push(segment)) {
    checkLength(segment.file.path, segment.file.size(), segment.sizeBytes);
    // Even with nothing to adopt, an index may hold entries for a tail that was lost.
    const extent = { file: segment.file, sizeBytes: segment.file.size() };
    tails.push({ segment, damage: attempt(() => format.replay(segment, extent)) ?? null });
    const nextName = segmentFileName(segment.endOffset, format.dataSuffix);
    if (segment.sizeBytes === 0 || !names.has(nextName)) break;
    segment.seal();
    segment = openSegment(found, emptySummary(segment.endOffset, format.extraCount));
  }
  const last = tails.at(-1)!;
  if (point !== null && last.segment.endOffset < point.endOffset) {
    throw last.damage ?? endsBelow(point, last.segment);
  }

  clearStrays(found, segments);
  for (const { segment, damage } of tails) {
    const name = segmentFileName(segment.baseOffset, format.dataSuffix);
    const { sizeBytes } = segment;
    if (damage !== null && !isTorn(format, segment, damage))
      keepTail(store, folder, name, sizeBytes);
    const durableBytes = Math.max(segment.syncedBytes, bytesBelow(point, segment));
    // An interrupted recovery may have left its truncation unsynced.
    if (damage !== null || segment === last.segment) truncateDurably(folder, name, sizeBytes);
    rewriteTail(folder, name, durableBytes, sizeBytes);
    segment.syncedBytes = sizeBytes;
  }
  return segments;
}

export function grewSinceClose(path: string, sizeBytes: number): EngineError {
  return corrupt(
    path,
    sizeBytes,
    "the file ended here when the store was closed, and has been written to since",
  );
}

export function endsBelow(
  point: DurablePoint,
  { file, sizeBytes, endOffset }: Pick<Segment, "file" | "sizeBytes" | "endOffset">,
): EngineError {
  const problem = `the log ends here, at offset ${endOffset}, but it was synced up to ${point.endOffset}`;
  return corrupt(file.path, sizeBytes, problem);
}

function openSegment<Own extends Segment>(found: Found<Own>, summary: SegmentSummary): Own {
  const { home, format, names } = found;
  const name = segmentFileName(summary.baseOffset, format.dataSuffix);
  if (names.has(name)) return format.open(home, home.folder.file(name, "write"), summary);
  if (summary.sizeBytes > 0) throw corrupt(home.folder.pathOf(name), 0, "the file is missing");
  const file = home.folder.file(name, "create");
  home.folder.sync();
  return format.open(home, file, summary);
}

function bytesBelow(point: DurablePoint | null, { baseOffset, sizeBytes }: Segment): number {
  if (point === null || baseOffset > point.lastBaseOffset) return 0;
  return baseOffset < point.lastBaseOffset ? sizeBytes : point.lastSizeBytes;
}

function isTorn(format: SegmentFormat<Segment>, { file }: Segment, damage: EngineError): boolean {
  const { position, problem } = corruptionOf(damage);
  if (problem !== RUNS_PAST_THE_END) return false;
  return isTornWrite(file, position, format.headerBytes, format.nextMark);
}

/** Files that are named like our segments and their indexes, but belong to none in the log. */
function straysAmong(found: Found<Segment>, segments: readonly Segment[]): string[] {
  const live = new Set(segments.map((segment) => segment.baseOffset));
  return [...found.names].filter((name) => {
    if (!isSegmentFile(name, found.format)) return false;
    return baseOffsetOf(name)! >= found.lowestOwnOffset && !live.has(baseOffsetOf(name)!);
  });
}

/**
 * A deleted segment that came back goes again. Any other may be somebody else's, so all its files
 * are kept unless all are empty.
 */
function clearStrays(found: Found<Segment>, segments: readonly Segment[]): void {
  const { store, folder } = found.home;
  const strays = straysAmong(found, segments);
  const isWorthKeeping = (name: string) =>
    baseOffsetOf(name)! > segments[0]!.baseOffset && folder.stat(name)!.sizeBytes > 0;
  const keptOffsets = new Set(strays.filter(isWorthKeeping).map((name) => baseOffsetOf(name)));
  for (const name of strays) {
    if (keptOffsets.has(baseOffsetOf(name))) keepFile(store, folder, name);
    else folder.remove(name);
  }
}
