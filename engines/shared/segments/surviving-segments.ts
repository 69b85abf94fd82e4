// What recovery.ts would make of a partition's files, for an inspector, which must change nothing.

import { attempt } from "../../damage.ts";
import type { EngineError } from "../../errors.ts";
import { type Damage, damageOf, type Note, note } from "../../inspection.ts";
import type { StoreFile } from "../store/store-file.ts";
import type { Extent } from "./file-window.ts";
import type { StoredPartition } from "./inspect-store.ts";
import { endsBelow, grewSinceClose } from "./recovery.ts";
import { segmentFileName } from "./segment.ts";
import { emptySummary, type SegmentSummary } from "./side-file.ts";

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
