// One lookup as it really went, and the words for it that the text and the slide share. It is plain
// data, which `loglab explain --json` prints; engines/inspect/inspection.ts says what a step's parts
// mean. The words hold users' text as it is, for whoever shows them to escape.

import type { StoredRecord } from "../../engines/contract.ts";
import { formatBytes, formatWhole } from "../../results/format.ts";
import { counted } from "../prose.ts";

const SHOWN_VALUE_BYTES = 32;
/** Below this a size is exact, since it may have to be added to a position. */
const EXACT_BYTES = 2 ** 20;
/** From 1973 to 9999. Anything lower is more likely a counter than a date. */
const DATES = { from: 1e11, to: Date.UTC(10_000, 0) };
const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });
const ENTRY_NOUNS: Record<string, [string, string]> = {
  segments: ["file", "files"],
  "hash-table": ["slot", "slots"],
};

export interface Question {
  by: "offset" | "time";
  target: number;
}

export interface FileRead {
  file: string;
  position: number;
  sizeBytes: number;
}

export interface ExplainedStep {
  structure: string;
  title: string;
  file: string | null;
  outcome: string;
  entries: StepEntries | null;
  reads: FileRead[];
}

export interface StepEntries {
  count: number | null;
  shown: StepEntry[];
}

export interface StepEntry {
  index: number;
  label: string;
  detail?: string;
  role: "chosen" | "passed" | "neighbour";
}

interface Damage {
  file: string;
  position: number;
  problem: string;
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

export function engineText(engine: string | null): string {
  return engine ?? "unknown engine";
}

export function questionText({ question: { by, target } }: Explanation): string {
  return by === "offset" ? `offset ${formatWhole(target)}` : `time ${timestampText(target)}`;
}

export function placeText({ partition }: Explanation): string {
  if (partition === null) return "The store did not open";
  const { name, startOffset, endOffset } = partition;
  const held =
    startOffset === endOffset
      ? "no records"
      : `offsets ${formatWhole(startOffset)} to ${formatWhole(endOffset - 1)}`;
  return `Partition ${name} holds ${held}`;
}

export function answerText({ question, offset, answer, damage }: Explanation): string {
  if (damage !== null) return `Damage in ${damageText(damage)}`;
  if (offset === null) return "No record is at or after that time";
  const found = `Offset ${formatWhole(offset)}`;
  const lack =
    question.by === "time" ? `${found}, a transaction's marker` : `${found} has no record`;
  if (answer === null) return `${lack}, and no record follows`;
  const timestamp = `with timestamp ${timestampText(answer.timestamp)}`;
  if (answer.offset === offset) return `${found}, ${timestamp}`;
  return `${lack}; next is ${formatWhole(answer.offset)}, ${timestamp}`;
}

export function payloadText({ key, value }: Answer): string {
  const quote = (bytes: Uint8Array | null) =>
    bytes === null ? "null" : quoteBytes(bytes, SHOWN_VALUE_BYTES);
  return `key ${quote(key)}, value ${quote(value)}`;
}

export function readsText(reads: readonly FileRead[]): string {
  if (reads.length === 0) return "no read";
  const totalBytes = reads.reduce((sum, read) => sum + read.sizeBytes, 0);
  return `${counted(reads.length, "read")}, ${sizeText(totalBytes)}`;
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
  const place = file === null ? reads.length === 0 && "in memory" : fileName(file);
  const size = count !== null && `${formatWhole(count)} ${count === 1 ? one : many}`;
  return [place, size].filter((part) => part !== false).join(", ");
}

function timestampText(timestamp: number | bigint): string {
  const date = dateText(Number(timestamp));
  return date === null ? String(timestamp) : `${timestamp} (${date})`;
}

/** A gap stands wherever the structure holds more before, between or after the entries shown. */
export type RowPart = StepEntry | "gap";

/** As many entries as fit, leaving out those farthest from where the search ended. */
export function entryRow(
  { count, shown }: StepEntries,
  width: number,
  widthOf: (part: RowPart) => number,
): RowPart[] {
  const kept = [...shown];
  for (;;) {
    const parts = withGaps(kept, count);
    if (kept.length <= 1 || parts.reduce((sum, part) => sum + widthOf(part), 0) <= width) {
      return parts;
    }
    const chosen = kept.findLastIndex(({ role }) => role === "chosen");
    const centre = chosen < 0 ? kept.findLastIndex(({ role }) => role === "passed") : chosen;
    if (centre > kept.length - 1 - centre) kept.shift();
    else kept.pop();
  }
}

function withGaps(shown: readonly StepEntry[], count: number | null): RowPart[] {
  const marked = shown.flatMap((entry, place): RowPart[] =>
    entry.index === (shown[place - 1]?.index ?? -1) + 1 ? [entry] : ["gap", entry],
  );
  const last = shown.at(-1);
  return last === undefined || last.index + 1 === count ? marked : [...marked, "gap"];
}

export function damageText({ file, position, problem }: Damage): string {
  return `${file} at byte ${position}: ${problem}`;
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function sizeText(bytes: number): string {
  return bytes < EXACT_BYTES ? `${formatWhole(bytes)} B` : formatBytes(bytes);
}

/** Null for a timestamp that is hardly meant as a date. */
export function dateText(timestamp: number): string | null {
  return timestamp >= DATES.from && timestamp < DATES.to ? new Date(timestamp).toJSON() : null;
}

/** In quotes, as text where the bytes are UTF-8 and as `\xff` where not. Longer ones are cut. */
export function quoteBytes(bytes: Uint8Array, mostBytes: number): string {
  let text = "";
  let at = 0;
  while (at < Math.min(mostBytes, bytes.length)) {
    const first = bytes[at]!;
    // The first byte of a longer character begins with as many ones as the character has bytes.
    const length = Math.max(1, Math.clz32(~first << 24));
    const character =
      first < 0x80 ? String.fromCharCode(first) : UTF8.decode(bytes.subarray(at, at + length));
    const isValid = !character.includes("\ufffd");
    text += isValid ? character.replace("\\", "\\\\") : `\\x${first.toString(16)}`;
    at += isValid ? length : 1;
  }
  const rest = at < bytes.length ? `… (${formatWhole(bytes.length)} bytes)` : "";
  // Many values are JSON, which reads better without its quotes escaped.
  const quote = text.includes('"') ? "'" : '"';
  return quote + text.replaceAll(quote, `\\${quote}`) + quote + rest;
}
