// A history's text: an entry a line, in JSON. Damage costs the entry that it is in, and no other.

import { z } from "zod";
import { FIRST_ISSUE, linesOf, parseStoredJson } from "../stored-text.ts";
import { type Entry, entrySchema, HISTORY_FORMAT, HISTORY_VERSION } from "./entry.ts";

/** Begins every entry. It cannot occur inside one, since JSON escapes the quotes in a string. */
const OPENING = `{"format":"${HISTORY_FORMAT}"`;
const CONFLICT_MARKER = /^([<|=>])\1{6}/;

/** No merge or kill leaves so many. Reading stops at the next. */
export const MOST_PROBLEMS = 10_000;

const versionSchema = z.object({ format: z.literal(HISTORY_FORMAT), formatVersion: z.number() });

export interface Problem {
  /** From 1. */
  line: number;
  kind: "torn" | "damaged" | "conflict" | "foreign" | "newer";
  message: string;
}

export interface History {
  /** One for each run. */
  entries: Entry[];
  problems: Problem[];
}

/** In ASCII, so that no tear splits a character and no editor's encoding changes a name. */
export function lineOf(entry: Entry): string {
  const escaped = JSON.stringify(entry).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `${escaped}\n`;
}

export function parseHistory(text: string): History {
  const entries = new Map<string, Entry>();
  const problems: Problem[] = [];
  for (const [line, piece] of piecesOf(text)) {
    const parsed = parsePiece(piece);
    if ("kind" in parsed) problems.push({ line, ...parsed });
    else if (supersedes(parsed, entries.get(parsed.id))) entries.set(parsed.id, parsed);
    if (problems.length > MOST_PROBLEMS) break;
  }
  return { entries: [...entries.values()], problems };
}

/** A writer that is killed in mid-line may have another's entry put right behind its stump. */
function* piecesOf(text: string): Generator<[line: number, piece: string]> {
  for (const [number, line] of linesOf(text)) {
    for (let start = 0; start < line.length; ) {
      const next = line.indexOf(OPENING, start + 1);
      const end = next === -1 ? line.length : next;
      yield [number, line.slice(start, end).trim()];
      start = end;
    }
  }
}

/** Never by place in the file, which a merge changes. */
function supersedes(entry: Entry, known: Entry | undefined): boolean {
  const rank = ({ addedAt, commit }: Entry) => `${addedAt} ${JSON.stringify(commit)}`;
  return known === undefined || rank(entry) > rank(known);
}

function parsePiece(piece: string): Entry | Omit<Problem, "line"> {
  const foreign = { kind: "foreign", message: "this is not an entry of a history" } as const;
  if (CONFLICT_MARKER.test(piece))
    return { kind: "conflict", message: "a merge left a conflict marker; both sides are read" };
  let stored: unknown;
  try {
    stored = parseStoredJson(piece);
  } catch {
    const isOurs = piece.startsWith(OPENING) || OPENING.startsWith(piece);
    return isOurs
      ? { kind: "torn", message: "this entry is cut off or garbled; add its run again" }
      : foreign;
  }
  const version = versionSchema.safeParse(stored).data?.formatVersion;
  if (version === undefined) return foreign;
  if (version > HISTORY_VERSION) {
    const message = `this entry has history format ${version}, and this release reads up to format ${HISTORY_VERSION}; upgrade loglab`;
    return { kind: "newer", message };
  }
  const { data, error } = entrySchema.safeParse(stored, FIRST_ISSUE);
  if (data !== undefined) return data;
  return {
    kind: "damaged",
    message: `this entry is damaged at "${error.issues[0]!.path.join(".")}"`,
  };
}
