// `loglab explain`: does one real lookup, and notes its steps and the reads between them. The store
// is opened with the code that serves real reads, on a disk that keeps every write in memory.

import type { KafkaPartition } from "../../../engines/adapters/kafka-files/open-kafka-partition.ts";
import { PartitionView } from "../../../engines/adapters/kafka-files/partition-view.ts";
import type { Awaitable, Partition, PartitionName } from "../../../engines/contract.ts";
import type { EngineDefinition } from "../../../engines/definition.ts";
import type { Disk } from "../../../engines/disk/disk.ts";
import { type FileRead, OverlayDisk } from "../../../engines/disk/overlay-disk.ts";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { EngineError } from "../../../engines/errors.ts";
import {
  damageOf,
  type LookupStep,
  type StepListener,
} from "../../../engines/inspect/inspection.ts";
import { logWatcher } from "../../../engines/inspect/log-steps.ts";
import { Trace } from "../../../engines/inspect/trace.ts";
import { openDefinition } from "../../../engines/open-definition.ts";
import type { OptionValue } from "../../../engines/options.ts";
import { exactTimeOf } from "../../../engines/shared/records/record-cursor.ts";
import { nameText } from "../../../engines/shared/store/arguments.ts";
import { Folder } from "../../../engines/shared/store/folder.ts";
import type { Store } from "../../../engines/shared/store/store.ts";
import {
  type Answer,
  type Explanation,
  placeText,
  type Question,
} from "../../../report/stores/explanation.ts";
import { escapeText } from "../../../results/format.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { didYouMean } from "../../../workloads/suggest.ts";
import { parseOption } from "../../trial/engine-choice.ts";
import {
  damageOrRefusal,
  findStore,
  type FoundStore,
  type KafkaFiles,
  type OwnStore,
  watchStore,
} from "./find-store.ts";

const MOST_ATTEMPTS = 5;
const MOST_LISTED = 12;

export interface ExplainOptions {
  dir: string;
  /** Such as `events-0`. Null for the first that holds the offset. */
  partition: string | null;
  question: Question;
  /** To open the engine with, each as `name=value`. */
  engineOptions: readonly string[];
}

type Readable = Pick<Partition, "startOffset" | "endOffset" | "read" | "offsetForTime"> & {
  warnings?: readonly string[];
};

interface Opened {
  names: readonly PartitionName[];
  partition(name: PartitionName): Awaitable<Readable>;
  close(): Awaitable<void>;
}

interface Listeners {
  onRead: (read: FileRead) => void;
  onStep: StepListener;
}

/** Damage is part of the explanation. Bad input throws an `InputError`. */
export async function explainLookup(options: ExplainOptions): Promise<Explanation> {
  const { dir, question } = options;
  const disk = new RealDisk();
  try {
    const found = findStore(disk, dir, options.partition);
    const engineOptions = parseOptions(found, options.engineOptions);
    return await steadily(found, () => traceLookup(disk, found, question, engineOptions));
  } catch (error) {
    return { ...unanswered({ engine: null, dir }, question), damage: damageOrRefusal(error) };
  }
}

function parseOptions(found: FoundStore, settings: readonly string[]): Record<string, OptionValue> {
  const options: Record<string, OptionValue> = {};
  for (const setting of settings) {
    const place = `--option ${escapeText(setting)}`;
    const [, name, value] = /^([^=]+)=(.*)$/.exec(setting) ?? [];
    if (name === undefined) throw new InputError(`${place}: write it as name=value.`);
    if (found.kind === "kafka") throw new InputError(`${place}: Kafka's files take no options.`);
    options[name] = parseOption(found.engine, name, value!, place);
  }
  return options;
}

/** A lookup that met damage, or missed a file, in a store that was changing is made again. */
async function steadily(
  found: FoundStore,
  lookUp: () => Promise<Explanation>,
): Promise<Explanation> {
  // Kafka's reader tells a broker's changes from damage by itself.
  if (found.kind === "kafka") return lookUp();
  for (let attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
    const hasChanged = watchStore(found.dir);
    try {
      const explanation = await lookUp();
      if (explanation.damage === null || !hasChanged()) return explanation;
    } catch (error) {
      if (!(error instanceof EngineError) || error.code !== "IO" || !hasChanged()) throw error;
    }
  }
  throw new EngineError("IO", `${found.dir} changes too fast to be read; close it and try again`);
}

function unanswered(
  { engine, dir }: Pick<Explanation, "engine" | "dir">,
  question: Question,
): Explanation {
  return {
    engine,
    dir,
    partition: null,
    question,
    notes: [],
    opening: { readCount: 0, readBytes: 0 },
    steps: [],
    reads: [],
    offset: null,
    answer: null,
    damage: null,
  };
}

async function traceLookup(
  disk: Disk,
  found: FoundStore,
  question: Question,
  options: Record<string, OptionValue>,
): Promise<Explanation> {
  const explanation = unanswered(found, question);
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
    opened = await openForLookup(disk, found, options, { onRead, onStep });
    const partition = await choosePartition(opened, found, explanation);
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
  { dir, partition: wanted }: FoundStore,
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

function listNames(names: readonly PartitionName[]): string {
  const rest = names.length > MOST_LISTED ? ` and ${names.length - MOST_LISTED} more` : "";
  return names.slice(0, MOST_LISTED).map(nameText).join(", ") + rest;
}

function noSuchPartition(
  dir: string,
  wanted: PartitionName,
  names: readonly PartitionName[],
): InputError {
  const hint = didYouMean(nameText(wanted), names.map(nameText));
  const known = names.length === 0 ? "It has none." : `It has ${listNames(names)}.`;
  return new InputError(escapeText(`${dir} has no partition ${nameText(wanted)}.${hint} ${known}`));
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
  throw new InputError(
    `--offset ${offset} is out of range. ${escapeText(placeText(explanation))}.${notes}`,
  );
}

async function recordAt(partition: Readable, offset: number): Promise<Answer | null> {
  const [record] = await partition.read(offset, { maxRecords: 1 });
  if (record === undefined) return null;
  // A record may decode lazily, in getters that JSON would not see.
  const { key, value, headers } = record;
  return { offset: record.offset, timestamp: exactTimeOf(record), key, value, headers };
}

function openForLookup(
  lower: Disk,
  found: FoundStore,
  options: Record<string, OptionValue>,
  { onRead, onStep }: Listeners,
): Awaitable<Opened> {
  const disk = new OverlayDisk(lower, onRead);
  if (found.kind === "kafka") return openKafka(found, disk, onStep);
  // From the disk below, since these reads are no part of opening.
  const folder = new Folder(lower, found.dir);
  try {
    return openStore(found, disk, { ...found.inspector.storedOptions(folder), ...options }, onStep);
  } finally {
    folder.closeAll();
  }
}

async function openStore(
  { dir, definition, inspector }: OwnStore,
  disk: OverlayDisk,
  options: Record<string, OptionValue>,
  onStep: StepListener,
): Promise<Opened> {
  let store!: Store;
  const open: EngineDefinition["open"] = (given, resolved) => {
    store = given;
    return definition.open(given, resolved);
  };
  const engine = openDefinition({ ...definition, open }, { ...options, dir, disk });
  inspector.watch(store, engine, onStep);
  return {
    names: (await engine.partitions?.()) ?? [],
    partition: ({ topic, index }) => engine.partition(topic, index),
    // Closing would flush into the overlay for nothing.
    close: () => store.abandon(),
  };
}

function openKafka({ partitions }: KafkaFiles, disk: OverlayDisk, onStep: StepListener): Opened {
  let current: KafkaPartition | null = null;
  return {
    names: partitions,
    partition(name) {
      current?.close();
      const { path } = partitions.find((each) => nameText(each) === nameText(name))!;
      current = new PartitionView(path, disk, logWatcher(onStep));
      return current;
    },
    close: () => current?.close(),
  };
}
