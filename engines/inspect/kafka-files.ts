// Inspects Kafka's own files. Nothing in them says what was synced, so any bad batch is damage.
//
// A broker may be running, and then files that we read a moment apart need not fit each other. So
// damage counts only if a second look, at files opened afresh, finds it again.

import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  activePart,
  describeZeros,
  type Pause,
  sleep,
} from "../adapters/kafka-files/active-segment.ts";
import type { IndexEntries } from "../adapters/kafka-files/index-entries.ts";
import { isZeroFrom, refuseUnreadable } from "../adapters/kafka-files/intact-part.ts";
import {
  hasChanged,
  holdsSegments,
  isSetAside,
  type Layout,
  type LogFile,
  nameOf,
  openIndex,
  partitionsIn,
  readLayout,
} from "../adapters/kafka-files/layout.ts";
import type { Disk } from "../disk/disk.ts";
import { RealDisk } from "../disk/real-disk.ts";
import { EngineError } from "../errors.ts";
import { nameText } from "../shared/store/arguments.ts";
import { Folder } from "../shared/store/folder.ts";
import { skippedNotes } from "./chain-files.ts";
import {
  type Damage,
  damageAt,
  type InspectScope,
  type Note,
  note,
  type Observation,
  unchecked,
  unconfirmed,
} from "./inspection.ts";
import { partitionItem, segmentItems, type Survey, surveySegment } from "./log-survey.ts";

const MOST_LOOKS = 5;

interface CheckedSegment {
  survey: Survey;
  findings: (Damage | Note)[];
}

interface Look extends Layout {
  segments: CheckedSegment[];
}

/** A partition's folder, or a broker's log folder. A format before v2 is refused with `INVALID`. */
export function* inspectKafka(
  dir: string,
  scope: InspectScope,
  disk: Disk = new RealDisk(),
  pause: Pause = sleep,
): Iterable<Observation> {
  const root = new Folder(disk, resolve(dir));
  const partitions = partitionsIn(root);
  // `readLayout` says what is wrong with a folder that is neither.
  const isBroker = partitions.length > 0 && !holdsSegments(root);
  const wanted = scope.partition && nameText(scope.partition);
  for (const folder of isBroker ? partitions : [root]) {
    if (wanted !== null && wanted !== nameText(nameOf(folder))) continue;
    try {
      yield* inspectPartition(folder, scope, pause);
    } catch (error) {
      if (!isBroker || folder.stat("") !== null) throw error;
      yield note(`${folder.path} was deleted or moved during the check.`);
    } finally {
      root.closeAll();
    }
  }
  if (isBroker) yield* skippedNotes(wanted, partitions.length);
  if (!isBroker || wanted !== null) return;
  for (const name of root.list().filter(isSetAside)) {
    yield note(`${root.pathOf(name)} is being deleted or moved; to see it, inspect that folder.`);
  }
}

function* inspectPartition(
  folder: Folder,
  { detail }: InspectScope,
  pause: Pause,
): Generator<Observation> {
  let look = lookAt(folder, [], pause);
  let before: Damage[] = [];
  const isNew = (damage: Damage) => !before.some((each) => isDeepStrictEqual(each, damage));
  for (let looks = 1; looks < MOST_LOOKS && damageIn(look.segments).some(isNew); looks++) {
    before = damageIn(look.segments);
    look = lookAt(folder, look.segments, pause);
  }
  const { segments, startOffset, warnings } = look;
  const surveys = segments.map(({ survey }) => survey);
  yield partitionItem(
    nameOf(folder),
    { startOffset, endOffset: surveys.at(-1)!.endOffset },
    surveys,
  );
  for (const warning of warnings) yield note(`${warning}.`);
  for (const { survey, findings } of segments) {
    yield* segmentItems(survey, detail);
    for (const each of findings) yield isDamage(each) && isNew(each) ? unconfirmed(each) : each;
  }
  const leftovers = folder.list().filter((name) => /\.(deleted|cleaned)$/.test(name));
  if (leftovers.length > 0) {
    yield note(`${folder.path} has files that Kafka will remove: ${leftovers.join(", ")}.`);
  }
}

/** A segment that an earlier look found sound is not read again. */
function lookAt(folder: Folder, earlier: readonly CheckedSegment[], pause: Pause): Look {
  const keyOf = ({ file, sizeBytes, endOffset }: Survey["log"]) =>
    [file.path, sizeBytes, endOffset].join();
  const sound = earlier.slice(0, -1).filter(({ findings }) => !findings.some(isDamage));
  const known = new Map(sound.map((each) => [keyOf(each.survey.log), each]));
  const layout = readLayout(folder);
  const segments = layout.logs.map(
    (log) => known.get(keyOf(log)) ?? checkSegment(folder, log, log === layout.logs.at(-1), pause),
  );
  return { ...layout, segments };
}

function checkSegment(folder: Folder, log: LogFile, isLast: boolean, pause: Pause): CheckedSegment {
  // A broker writes a batch before its entries, so these are counted before the log is measured.
  const offsets = openIndex(folder, log, "offset");
  const times = openIndex(folder, log, "time");
  const findings: CheckedSegment["findings"] = [];
  let { sizeBytes } = log;
  if (isLast) {
    const part = activePart(log, pause);
    sizeBytes = part.tail === null || part.tail === "zeros" ? part.sizeBytes : part.fileBytes;
    if (part.tail === "zeros") findings.push(note(`${describeZeros(log, sizeBytes)}.`));
  }
  const survey = surveySegment({ log: { ...log, sizeBytes }, offsets, times });
  findings.unshift(...survey.logFindings.map((finding) => unlessTooLarge(survey, finding)));
  for (const index of [offsets, times]) findings.push(...indexFindings(survey, index, isLast));
  // The indexes of a segment go when it does.
  if (sizeBytes > 0 && !hasChanged(folder, { ...log, sizeBytes })) {
    findings.push(...missingIndexNotes(survey, isLast));
  }
  return { survey, findings };
}

function unlessTooLarge({ log }: Survey, finding: Damage | Note): Damage | Note {
  try {
    if (isDamage(finding)) refuseUnreadable(log, finding.position);
    return finding;
  } catch (error) {
    if (!(error instanceof EngineError) || error.code !== "TOO_LARGE") throw error;
    return unchecked(
      `Its checksum matches, but ${error.message}. It is left out, as are its segment's index entries from there on.`,
    );
  }
}

function* indexFindings(
  { indexDamage, wrongToTheEnd }: Survey,
  index: IndexEntries,
  isLast: boolean,
): Generator<Damage | Note> {
  const { file, fileBytes, count, entryBytes } = index;
  if (fileBytes === null) return;
  const endPosition = count * entryBytes;
  const wrong = indexDamage.find((damage) => damage.file === file.path);
  // Kafka trims an index on closing it. Until then only the broker knows where its entries end.
  const isInUse = isLast && fileBytes >= endPosition + entryBytes;
  if (wrong !== undefined && isInUse && wrongToTheEnd.includes(index)) {
    yield note(
      `${file.path} was not closed, and from byte ${wrong.position} on its entries do not fit the log. ` +
        "A write in progress, a truncation and a crash all leave such entries, and Kafka does not use them.",
    );
  } else if (wrong !== undefined) {
    yield wrong;
  }
  if (!isZeroFrom({ file, sizeBytes: fileBytes }, endPosition) && !index.hasGrown()) {
    yield damageAt(file.path, endPosition, "what follows the entries is not all zeros");
  }
}

/** On starting, Kafka's `LogLoader` rebuilds a segment's indexes if it lacks its offset index. */
function* missingIndexNotes(survey: Survey, isLast: boolean): Generator<Note> {
  const { offsets, times, maxTimestamp } = survey;
  const effect =
    "and goes by the segment's modification time for retention and lookups by time. " +
    "To have it rebuilt, remove the segment's .index while the broker is stopped.";
  if (offsets.fileBytes === null) {
    for (const { file, fileBytes } of [offsets, times]) {
      if (fileBytes === null) yield note(`${file.path} is missing; Kafka would build it again.`);
    }
  } else if (times.fileBytes === null) {
    yield note(
      `${times.file.path} is missing. After a clean stop Kafka creates an empty one, ${effect}`,
    );
  } else if (times.fileBytes === 0 && maxTimestamp >= 0 && !isLast) {
    yield note(`${times.file.path} is empty. Kafka leaves it so, ${effect}`);
  }
}

function damageIn(segments: readonly CheckedSegment[]): Damage[] {
  return segments.flatMap(({ findings }) => findings.filter(isDamage));
}

function isDamage(finding: Damage | Note): finding is Damage {
  return finding.type === "damage";
}
