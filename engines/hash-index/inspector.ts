// What `loglab inspect` shows of a store. A bad batch below the durable point is damage, and above
// it only the end of the log.

import { isDeepStrictEqual } from "node:util";
import { corrupt } from "../errors.ts";
import {
  damageOf,
  type Inspector,
  type InspectScope,
  item,
  type Observation,
} from "../inspection.ts";
import {
  inspectChains,
  type StoredPartition,
  strayFindings,
} from "../shared/segments/inspect-store.ts";
import { readSideFile } from "../shared/segments/side-file.ts";
import {
  indexFinding,
  type SurvivingSegment,
  survivingSegments,
  tailFindings,
} from "../shared/segments/surviving-segments.ts";
import type { Folder } from "../shared/store/folder.ts";
import { checkLength } from "../shared/store/tail.ts";
import { DATA_FORMAT, wholeBatches } from "./data-segment.ts";
import { batchesAndDamage, batchItems } from "./inspect-data.ts";
import { TimesInspection } from "./inspect-times.ts";
import { hashWatcher } from "./lookup-steps.ts";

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
  const times = new TimesInspection(folder, durable);
  const facts = {
    name,
    recordCount: endOffset - baseOffset,
    sizeBytes,
    maxTimestamp: sizeBytes === 0 ? null : data.maxTimestamp,
    timeEntryCount: times.entryCount,
  };
  yield item("data-file", 1, facts);

  const isIntact = yield* inspectBatches(data, times, detail);
  yield* tailFindings(data);
  try {
    if (detail === "entries" || detail === "records") yield* times.items(2);
    times.check(isIntact);
  } catch (error) {
    yield indexFinding(damageOf(error), wasClosed);
  }
}

/** Returns whether all is intact. */
function* inspectBatches(
  { file, baseOffset, endOffset, sizeBytes, fileBytes, durable }: SurvivingSegment,
  times: TimesInspection,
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
