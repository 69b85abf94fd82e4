// The first pass over a segment. It checks everything, and counts what the items will say.

import { EngineError } from "../../errors.ts";
import { type Damage, damageOf, type Note, note, unchecked } from "../../inspection.ts";
import type { IndexEntries } from "../../adapters/kafka-files/index-entries.ts";
import { CONTROL } from "../../shared/records/kafka-batch.ts";
import type { BatchCursor } from "../batch-cursor.ts";
import { exactMaxTime, foreignRecords, type LogExtent } from "../foreign-batches.ts";
import { batchesAndDamage } from "./batch-walk.ts";
import { OffsetIndexCheck, TimeIndexCheck } from "./index-check.ts";

const MAX_FINDINGS = 100;

interface SegmentFiles {
  log: LogExtent;
  isForeign: boolean;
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
  const { log, isForeign, offsets, times } = files;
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
  for (const batch of batchesAndDamage(log, isForeign)) {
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
    report(checkRecords(batch, isForeign));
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

function checkRecords(batch: BatchCursor, isForeign: boolean): Damage | Note | null {
  try {
    if (!isForeign) batch.checkAttributes();
    for (const { timestamp, offset } of foreignRecords(batch)) {
      if (isForeign || (Number.isSafeInteger(timestamp) && timestamp >= 0)) continue;
      throw batch.damage(`the timestamp at offset ${offset} is out of range`);
    }
    return null;
  } catch (error) {
    const isTooLarge = error instanceof EngineError && error.code === "TOO_LARGE";
    return isTooLarge ? unchecked(`Its checksum matches, but ${error.message}.`) : damageOf(error);
  }
}
