import type { Writable } from "node:stream";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import type { Damage, InspectScope, Observation } from "../../../engines/inspect/inspection.ts";
import { inspectKafka } from "../../../engines/inspect/kafka-files.ts";
import { Folder } from "../../../engines/shared/store/folder.ts";
import { nameText } from "../../../engines/shared/store/arguments.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { parseBytes, plural } from "../../../workloads/quantity-text.ts";
import { EXIT } from "../../cli/exit-codes.ts";
import { type Flag, number } from "../../cli/flag-values.ts";
import { escapeText } from "../../../results/format.ts";
import { toJson } from "./escape.ts";
import { engineText } from "./explanation.ts";
import { damageOrRefusal } from "./failure.ts";
import { damageText, observationLines } from "./observation-text.ts";
import { writeLines } from "./output.ts";
import { doubtedOnceChanged, watchStore } from "./store-watch.ts";
import { findSubject, type Subject } from "./subject.ts";

interface InspectFlags {
  dir: string;
  batches?: boolean;
  entries?: boolean;
  records?: boolean;
  partition?: Flag;
  valueBytes: Flag;
  json?: boolean;
}

/** An inspection that runs as its observations are taken. */
interface Inspection {
  /** Null if damage hides whose store it is. */
  engine: string | null;
  dir: string;
  observations: Iterable<Observation>;
}

interface Findings {
  count: number;
  first: Damage | null;
  uncheckedCount: number;
  /** Whether the inspection ran to its end. */
  isWhole: boolean;
}

export async function inspectCommand(
  flags: InspectFlags,
  out: Writable = process.stdout,
): Promise<number> {
  const valueBytes = number("--value-bytes", flags.valueBytes, parseBytes, 0)!;
  const inspection = beginInspection(flags, detailOf(flags));
  const findings: Findings = { count: 0, first: null, uncheckedCount: 0, isWhole: false };
  const counted = { ...inspection, observations: countDamage(inspection.observations, findings) };
  const lines = flags.json
    ? jsonLines(counted, findings)
    : textLines(counted, findings, valueBytes);
  await writeLines(lines, out);
  if (!findings.isWhole && findings.count === 0) {
    // The reader has left, as `head` does, but the exit code must still speak for everything.
    for (const _ of countDamage(beginInspection(flags, "summary").observations, findings)) {
      if (findings.count > 0) break;
    }
  }
  if (findings.count > 0) return EXIT.finding;
  return findings.uncheckedCount > 0 ? EXIT.couldNotFinish : EXIT.done;
}

function beginInspection(flags: InspectFlags, detail: InspectScope["detail"]): Inspection {
  const disk = new RealDisk();
  try {
    const subject = findSubject(disk, flags.dir, flags.partition);
    const { engine, dir, partition } = subject;
    const observations = observe(new Folder(disk, dir), subject, { detail, partition });
    // Kafka's inspector tells a broker's changes from damage by itself.
    if (subject.kind === "kafka") return { engine, dir, observations };
    return { engine, dir, observations: doubtedOnceChanged(observations, watchStore(dir)) };
  } catch (error) {
    return { engine: null, dir: flags.dir, observations: [damageOrRefusal(error)] };
  }
}

function detailOf({ records, entries, batches }: InspectFlags): InspectScope["detail"] {
  if (records) return "records";
  if (entries) return "entries";
  return batches ? "units" : "summary";
}

function* observe(folder: Folder, subject: Subject, scope: InspectScope): Generator<Observation> {
  // Damage may hide a partition that is there.
  let mayHavePartition = false;
  try {
    const observations =
      subject.kind === "kafka"
        ? inspectKafka(subject.dir, scope)
        : subject.inspector.inspect(folder, scope);
    for (const each of observations) {
      mayHavePartition ||=
        each.type === "damage" || (each.type === "item" && each.kind === "partition");
      yield each;
    }
  } catch (error) {
    yield damageOrRefusal(error);
    return;
  } finally {
    folder.closeAll();
  }
  if (scope.partition === null || mayHavePartition) return;
  const missing = `${subject.dir} has no partition ${nameText(scope.partition)}`;
  throw new InputError(`${escapeText(missing)}. Leave out --partition to see those that it has.`);
}

function* countDamage(
  observations: Iterable<Observation>,
  findings: Findings,
): Generator<Observation> {
  for (const observation of observations) {
    if (observation.type === "damage") {
      findings.count++;
      findings.first ??= observation;
    }
    if (observation.type === "note" && observation.isUnchecked) findings.uncheckedCount++;
    yield observation;
  }
  findings.isWhole = true;
}

function* textLines(
  { engine, dir, observations }: Inspection,
  findings: Findings,
  valueBytes: number,
): Generator<string> {
  yield `${escapeText(dir)} (${engineText(engine)})\n`;
  yield* observationLines(observations, valueBytes);
  const { count, first, uncheckedCount } = findings;
  if (first !== null) yield `\nDamage in ${plural(count, "place")}, first in ${damageText(first)}`;
  else if (uncheckedCount === 0) yield "\nNo damage found.";
  else yield `\nThe check is incomplete: ${plural(uncheckedCount, "place")} could not be checked.`;
}

/** One JSON document, with an observation on each line so that it can be read as it comes. */
function* jsonLines(
  { engine, dir, observations }: Inspection,
  findings: Findings,
): Generator<string> {
  yield `{"engine":${toJson(engine)},"dir":${toJson(dir)},"observations":[`;
  let waiting: string | null = null;
  for (const observation of observations) {
    if (waiting !== null) yield `${waiting},`;
    waiting = toJson(observation);
  }
  if (waiting !== null) yield waiting;
  yield `],"damageCount":${findings.count},"uncheckedCount":${findings.uncheckedCount}}`;
}
