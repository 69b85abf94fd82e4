// Opening a partition. What the side file describes is trusted without being read, and damage there
// is `CORRUPT` when it is met. Beyond it, batches are adopted up to the first that is torn or out of
// sequence, going on into a later file only if that is named after the offset reached.

import { corrupt } from "../errors.ts";
import { TEMPORARY_SUFFIX } from "../store/folder.ts";
import type { Catalog } from "./catalog.ts";
import type { Home } from "./index-file.ts";
import { checkLength, finishRewrite, isRedoFile, rewriteTail } from "./rewrite-tail.ts";
import { baseOffsetOf, type Segment, type SegmentFormat, segmentFileName } from "./segment.ts";
import { emptySummary, type PartitionState, type SegmentSummary } from "./side-file.ts";

interface Recovered<Own extends Segment> {
  segments: Own[];
  /** Whether files were changed. Their bytes are then durable, but their names are not. */
  wasRepaired: boolean;
}

export function recoverSegments<Own extends Segment>(
  home: Home,
  format: SegmentFormat<Own>,
  catalog: Catalog,
  state: PartitionState,
): Recovered<Own> {
  const { folder } = home;
  // A killed process may have left names that are visible but not yet durable.
  if (!catalog.wasClosed) folder.sync();
  const names = new Set(folder.list());
  const redoNames = [...names].filter(isRedoFile);
  for (const name of redoNames) finishRewrite(folder, name);

  const nameOf = (baseOffset: number) => segmentFileName(baseOffset, format.dataSuffix);
  const open = (summary: SegmentSummary): Own => {
    const name = nameOf(summary.baseOffset);
    if (names.has(name)) return format.open(home, folder.file(name, "write"), summary);
    if (summary.sizeBytes > 0) throw corrupt(folder.pathOf(name), 0, "the file is missing");
    catalog.beginChanges();
    return format.open(home, folder.file(name, "create"), summary);
  };
  const segments = state.summaries.map(open);
  let wasRepaired = redoNames.length > 0 || !names.has(nameOf(segments.at(-1)!.baseOffset));

  for (let last = segments.at(-1)!; ; ) {
    const durableBytes = last.sizeBytes;
    const fileBytes = last.file.size();
    checkLength(last.file.path, fileBytes, durableBytes);
    wasRepaired ||= fileBytes > durableBytes;
    // Even with nothing to adopt, an index may hold entries for a tail that was lost, and an
    // interrupted recovery may have left a truncation unsynced.
    if (fileBytes > durableBytes || !catalog.wasClosed) {
      catalog.beginChanges();
      last.adoptTail(fileBytes);
      rewriteTail(folder, nameOf(last.baseOffset), last, durableBytes);
      last.syncedBytes = last.sizeBytes;
    }
    if (last.sizeBytes === 0 || !names.has(nameOf(last.endOffset))) break;
    last.seal();
    last = open(emptySummary(last.endOffset, format.extraCount));
    segments.push(last);
    wasRepaired = true;
  }
  return { segments, wasRepaired: removeStrays(home, catalog, segments) || wasRepaired };
}

/** Segments that were deleted and came back, or that follow a gap. Returns whether there were any. */
function removeStrays({ folder }: Home, catalog: Catalog, segments: readonly Segment[]): boolean {
  const live = new Set(segments.map((segment) => segment.baseOffset));
  const strays = folder.list().filter((name) => {
    const baseOffset = baseOffsetOf(name);
    return name.endsWith(TEMPORARY_SUFFIX) || (baseOffset !== null && !live.has(baseOffset));
  });
  if (strays.length > 0) catalog.beginChanges();
  for (const name of strays) folder.remove(name);
  return strays.length > 0;
}
