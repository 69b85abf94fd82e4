// Inspects one of our own stores. A bad batch below the durable point is damage, and above it only
// the end of the log.

import { IndexEntries } from "../adapters/kafka-files/index-entries.ts";
import {
  EXTRA,
  INDEX_SUFFIXES,
  isForeign,
  readLogSideFile,
  tailBatches,
} from "../segmented-log/recovery.ts";
import type { Extent } from "../shared/segments/file-window.ts";
import { segmentFileName } from "../shared/segments/segment.ts";
import type { SegmentSummary } from "../shared/segments/side-file.ts";
import {
  indexFinding,
  inspectChains,
  type StoredPartition,
  strayFindings,
  type SurvivingSegment,
  survivingSegments,
  tailFindings,
  unlikeSideFile,
} from "./chain-files.ts";
import {
  type Damage,
  damageAt,
  type Inspector,
  type InspectScope,
  type Observation,
} from "./inspection.ts";
import { logWatcher } from "./log-steps.ts";
import { partitionItem, segmentItems, type Survey, surveySegment } from "./log-survey.ts";

export const logInspector: Inspector = {
  inspect: (folder, scope) =>
    inspectChains(folder, scope, readLogSideFile, (partition) =>
      inspectPartition(partition, scope),
    ),
  storedOptions: () => ({}),
  watch(store, _engine, onStep) {
    store.watcher = logWatcher(onStep);
  },
};

function* inspectPartition(
  partition: StoredPartition,
  { detail }: InspectScope,
): Generator<Observation> {
  const { state, wasClosed } = partition;
  const segments = survivingSegments(partition, ".log", verifiedHeaders);
  const surveys = segments.map((segment) => survey(partition, segment));
  const range = { startOffset: state.startOffset, endOffset: segments.at(-1)!.endOffset };
  yield partitionItem(state.name, range, surveys);
  for (const [at, segment] of segments.entries()) {
    yield* segmentItems(surveys[at]!, detail);
    yield* logFindings(segment, surveys[at]!);
    for (const damage of indexDamage(segment.durable, surveys[at]!)) {
      yield indexFinding(damage, wasClosed);
    }
  }
  yield* strayFindings(partition, { dataSuffix: ".log", indexSuffixes: INDEX_SUFFIXES }, segments);
}

function* verifiedHeaders(extent: Extent, position: number, baseOffset: number) {
  for (const { header } of tailBatches(extent, position, baseOffset)) yield header;
}

function survey({ folder, wasClosed }: StoredPartition, segment: SurvivingSegment): Survey {
  const { file, baseOffset, endOffset, fileBytes, extras } = segment;
  const sizeBytes = Math.min(segment.sizeBytes, fileBytes ?? 0);
  const index = (suffix: string, kind: "offset" | "time", count: number) =>
    new IndexEntries(
      folder,
      segmentFileName(baseOffset, suffix),
      kind,
      baseOffset,
      wasClosed ? count : Infinity,
    );
  return surveySegment({
    log: { file, sizeBytes, baseOffset, endOffset, isForeign: isForeign(segment) },
    offsets: index(".index", "offset", extras[EXTRA.offsetEntries]!),
    times: index(".timeindex", "time", extras[EXTRA.timeEntries]!),
  });
}

function* logFindings(segment: SurvivingSegment, found: Survey): Generator<Observation> {
  const { sizeBytes, fileBytes, durable } = segment;
  const { path } = found.log.file;
  yield* found.logFindings;
  if (fileBytes === null) {
    if (sizeBytes > 0) yield damageAt(path, 0, "the file is missing");
    return;
  }
  const isEndRight = found.log.isForeign || found.endOffset === segment.endOffset;
  const maxTimestamp = Math.min(Math.max(0, Number(found.maxTimestamp)), Number.MAX_SAFE_INTEGER);
  const addsUp = isEndRight && maxTimestamp === segment.maxTimestamp;
  if (fileBytes < durable.sizeBytes) {
    yield damageAt(
      path,
      fileBytes,
      `the file ends here, but ${durable.sizeBytes} bytes were synced`,
    );
  } else if (!addsUp && !found.logFindings.some(({ type }) => type === "damage")) {
    yield damageAt(path, 0, "its batches do not add up to its summary in the side file");
  }
  yield* tailFindings(segment);
}

function* indexDamage({ extras }: SegmentSummary, found: Survey): Generator<Damage> {
  const recorded = [
    [found.offsets, extras[EXTRA.offsetEntries]!, extras[EXTRA.offsetChecksum]!],
    [found.times, extras[EXTRA.timeEntries]!, extras[EXTRA.timeChecksum]!],
  ] as const;
  for (const [index, count, checksum] of recorded) {
    const wrongEntry = found.indexDamage.find(({ file }) => file === index.file.path);
    const damage = wrongEntry ?? unlikeSideFile(index, count, checksum);
    if (damage !== null) yield damage;
  }
}
