// Does one real lookup, and notes its steps and the reads between them.

import type { PartitionName } from "../../../engines/contract.ts";
import type { Disk } from "../../../engines/disk/disk.ts";
import type { FileRead } from "../../../engines/disk/overlay-disk.ts";
import { damageOf, type LookupStep } from "../../../engines/inspect/inspection.ts";
import type { OptionValue } from "../../../engines/options.ts";
import { exactTimeOf } from "../../../engines/segmented-log/foreign-batches.ts";
import { nameText } from "../../../engines/shared/store/arguments.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { escapeText } from "../../../results/format.ts";
import {
  type Answer,
  type Explanation,
  placeText,
  type Question,
  unanswered,
} from "./explanation.ts";
import { type Opened, openForLookup, type Readable } from "./open-for-lookup.ts";
import { listNames, noSuchPartition } from "./partition-name.ts";
import type { Subject } from "./subject.ts";
import { Trace } from "./trace.ts";

export async function explain(
  disk: Disk,
  subject: Subject,
  question: Question,
  options: Record<string, OptionValue> = {},
): Promise<Explanation> {
  const explanation = unanswered(subject, question);
  const { opening } = explanation;
  const trace = new Trace();
  let phase: "opening" | "lookup" | "done" = "opening";
  const onRead = (read: FileRead) => {
    if (phase === "lookup") trace.addRead(read);
    if (phase !== "opening") return;
    opening.readCount++;
    opening.readBytes += read.sizeBytes;
  };
  const onStep = (step: LookupStep) => {
    if (phase === "lookup") trace.addStep(step);
  };

  let opened: Opened | null = null;
  try {
    opened = await openForLookup(disk, subject, options, { onRead, onStep });
    const partition = await choosePartition(opened, subject, explanation);
    if (question.by === "offset") checkOffset(question.target, partition, explanation);
    phase = "lookup";
    const isByTime = question.by === "time";
    const offset = isByTime ? await partition.offsetForTime(question.target) : question.target;
    // A lookup by time ends at the offset. The record is fetched only to be shown.
    if (isByTime) phase = "done";
    explanation.offset = offset;
    explanation.answer = offset === null ? null : await recordAt(partition, offset);
    // The lookup may have found an index wanting.
    explanation.notes = [...new Set([...explanation.notes, ...(partition.warnings ?? [])])];
  } catch (error) {
    explanation.damage = damageOf(error);
  } finally {
    await opened?.close();
  }
  return { ...explanation, steps: trace.steps, reads: trace.reads };
}

/** The user's choice; otherwise the first that holds the offset, or any record at all. */
async function choosePartition(
  opened: Opened,
  { dir, partition: wanted }: Subject,
  explanation: Explanation,
): Promise<Readable> {
  const { names } = opened;
  if (wanted !== null && !names.some((name) => nameText(name) === nameText(wanted))) {
    throw noSuchPartition(dir, wanted, names);
  }
  if (names.length === 0) throw new InputError(`${escapeText(dir)} has no partitions yet.`);
  const isOpenChoice = wanted === null && names.length > 1;
  const fitting = isOpenChoice ? await firstFitting(opened, explanation.question) : null;
  const name = wanted ?? fitting ?? names[0]!;
  const partition = await opened.partition(name);
  const { startOffset, endOffset, warnings = [] } = partition;
  explanation.partition = { name: nameText(name), startOffset, endOffset };
  explanation.notes.push(...warnings);
  if (isOpenChoice) {
    explanation.notes.push(
      `${nameText(name)} was taken; --partition chooses among ${listNames(names)}.`,
    );
  }
  return partition;
}

async function firstFitting(
  opened: Opened,
  { by, target }: Question,
): Promise<PartitionName | null> {
  for (const name of opened.names) {
    const { startOffset, endOffset } = await opened.partition(name);
    const offset = by === "offset" ? target : startOffset;
    if (offset >= startOffset && offset < endOffset) return name;
  }
  return null;
}

function checkOffset(
  offset: number,
  { startOffset, endOffset }: Readable,
  explanation: Explanation,
): void {
  if (offset >= startOffset && offset <= endOffset) return;
  const notes = explanation.notes.map((note) => `\n${escapeText(note)}`).join("");
  throw new InputError(`--offset ${offset} is out of range. ${placeText(explanation)}.${notes}`);
}

async function recordAt(partition: Readable, offset: number): Promise<Answer | null> {
  const [record] = await partition.read(offset, { maxRecords: 1 });
  if (record === undefined) return null;
  // A record may decode lazily, in getters that JSON would not see.
  const { key, value, headers } = record;
  return { offset: record.offset, timestamp: exactTimeOf(record), key, value, headers };
}
