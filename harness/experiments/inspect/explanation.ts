// One lookup as it really went, and the words for it that the text and the diagram share.

import { basename } from "node:path";
import type { StoredRecord } from "../../../engines/contract.ts";
import type { FileRead } from "../../../engines/disk/overlay-disk.ts";
import type { Damage, LookupStep } from "../../../engines/inspect/inspection.ts";
import { countText, plural } from "../../../workloads/quantity-text.ts";
import { escapeText } from "../../../results/format.ts";
import { quoteBytes } from "./escape.ts";
import { sizeText } from "./fact-text.ts";
import { dateText } from "./instant.ts";
import { damageText } from "./observation-text.ts";

const SHOWN_VALUE_BYTES = 32;
const ENTRY_NOUNS: Record<string, [string, string]> = {
  segments: ["file", "files"],
  "hash-table": ["slot", "slots"],
};

export interface Question {
  by: "offset" | "time";
  target: number;
}

export interface ExplainedStep extends LookupStep {
  reads: FileRead[];
}

export interface Answer extends Omit<StoredRecord, "timestamp"> {
  timestamp: number | bigint;
}

export interface Explanation {
  /** An engine's name, or `kafka`. Null if damage hides whose store it is. */
  engine: string | null;
  dir: string;
  /** Null if damage kept the store from opening. */
  partition: { name: string; startOffset: number; endOffset: number } | null;
  question: Question;
  notes: string[];
  /** What opening the store read, before the lookup began. */
  opening: { readCount: number; readBytes: number };
  steps: ExplainedStep[];
  /** All of the lookup's, in order. */
  reads: FileRead[];
  /** What a lookup by time returned, or the offset that was asked for. */
  offset: number | null;
  /** The first record from there on, since some of Kafka's offsets have none. */
  answer: Answer | null;
  damage: Damage | null;
}

export function unanswered(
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

export function engineText(engine: string | null): string {
  return engine ?? "unknown engine";
}

export function questionText({ question: { by, target } }: Explanation): string {
  return by === "offset" ? `offset ${countText(target)}` : `time ${timestampText(target)}`;
}

export function placeText({ partition }: Explanation): string {
  if (partition === null) return "The store did not open";
  const { name, startOffset, endOffset } = partition;
  const held =
    startOffset === endOffset
      ? "no records"
      : `offsets ${countText(startOffset)} to ${countText(endOffset - 1)}`;
  return `Partition ${escapeText(name)} holds ${held}`;
}

export function answerText({ question, offset, answer, damage }: Explanation): string {
  if (damage !== null) return `Damage in ${damageText(damage)}`;
  if (offset === null) return "No record is at or after that time";
  const found = `Offset ${countText(offset)}`;
  const lack =
    question.by === "time" ? `${found}, a transaction's marker` : `${found} has no record`;
  if (answer === null) return `${lack}, and no record follows`;
  const timestamp = `with timestamp ${timestampText(answer.timestamp)}`;
  if (answer.offset === offset) return `${found}, ${timestamp}`;
  return `${lack}; next is ${countText(answer.offset)}, ${timestamp}`;
}

export function payloadText({ key, value }: Answer): string {
  const quote = (bytes: Uint8Array | null) =>
    bytes === null ? "null" : quoteBytes(bytes, SHOWN_VALUE_BYTES);
  return `key ${quote(key)}, value ${quote(value)}`;
}

export function readsText(reads: readonly FileRead[]): string {
  if (reads.length === 0) return "no read";
  const totalBytes = reads.reduce((sum, read) => sum + read.sizeBytes, 0);
  return `${plural(reads.length, "read")}, ${sizeText(totalBytes)}`;
}

/** Whether a step searched a file's content without a read. A list of files is no file's content. */
export function wasCached({ structure, file, entries, reads }: ExplainedStep): boolean {
  const hasSearched = file !== null && structure !== "segments" && Boolean(entries?.shown.length);
  return hasSearched && reads.length === 0;
}

/** Where a step looked, and how much is there. */
export function stepCaption({ structure, file, entries, reads }: ExplainedStep): string {
  // A tree's time index is among its own entries, which the steps before this one have searched.
  if (structure === "time-index" && file === null && entries === null) return "kept in the tree";
  const count = entries?.count ?? null;
  const [one, many] = ENTRY_NOUNS[structure] ?? ["entry", "entries"];
  const place = file === null ? reads.length === 0 && "in memory" : escapeText(basename(file));
  const size = count !== null && `${countText(count)} ${count === 1 ? one : many}`;
  return [place, size].filter((part) => part !== false).join(", ");
}

function timestampText(timestamp: number | bigint): string {
  const date = dateText(Number(timestamp));
  return date === null ? String(timestamp) : `${timestamp} (${date})`;
}
