// How much `verify` asks of an engine. The lower levels are for one that is still being written: they
// try no mistakes of callers, stop at the first failure, and say where to look for its cause.

import { CHECK_NAMES, type CheckName, type Finding, type Level } from "./findings.ts";

interface LevelRules {
  checks: readonly CheckName[];
  defaultDurationMs: number;
  /** What a pass says nothing about, and the level that goes further. */
  beyond: { unchecked: string; next: Level } | null;
}

const FULL_ONLY = "failing disk calls, damaged files or callers' mistakes";

export const LEVELS: Readonly<Record<Level, LevelRules>> = {
  basic: {
    checks: ["contract", "model"],
    defaultDurationMs: 5000,
    beyond: { unchecked: `kills, power cuts, ${FULL_ONLY}`, next: "durable" },
  },
  durable: {
    checks: ["contract", "fault-cases", "model", "crashes", "kills"],
    defaultDurationMs: 15_000,
    beyond: { unchecked: FULL_ONLY, next: "full" },
  },
  full: { checks: CHECK_NAMES, defaultDurationMs: 30_000, beyond: null },
};

const TORN_WRITE =
  "A power cut can leave the last writes cut short, zeroed or garbled. Store a checksum with each write. When you open the store, keep only what comes before the first bad one.";

/** By the name of a case that crashes the engine. Its failure shows only what was lost. */
export const CASE_HINTS: Readonly<Record<string, string>> = {
  "an append survives a kill at once":
    "The process was killed after append had returned. Write the batch to a file before you return; that needs no sync.",
  "a sync covers the names of new files":
    "The power was cut after sync had returned. Sync each file that you wrote. A new file or folder also needs a sync of the folder that holds it, and that includes the store's own folder.",
  "a store and its partitions survive a crash while they are made": `${TORN_WRITE} Opening must also cope with a store that is half made.`,
  "a synced offset is never reused, even in an emptied log": `${TORN_WRITE} The end offset must also survive when every record is deleted.`,
  "the start never outruns the end": `${TORN_WRITE} Beware too of a deletion that survives when the records before it are lost.`,
  "a torn tail is removed, wherever it is torn": `In this case each write moves only one byte, so use the count that it returns. ${TORN_WRITE}`,
  "a whole batch behind a torn one never comes back":
    "A power cut can tear one write and keep the next. When you open the store, cut the file off at the first bad write, and sync that cut before you append.",
};

const CHECK_HINTS: Readonly<Partial<Record<CheckName, string>>> = {
  contract:
    "The title is the rule that was broken. The wrong answer is usually in the last call. If the store was opened again before it, check what you write to disk and how you read it back.",
  model:
    "A plain array was given the same operations, and answered the last one differently. Make these calls on your engine, and look at its state before the last.",
  crashes:
    "After a kill, every append that returned must be there. After a power cut, everything must be there that came before a sync or a close. Later batches may be lost, but only whole, and only from the end.",
  kills:
    "The process was killed. Every append that returned must be in a file by then, and opening must cope with a write that was cut short.",
};

export function hintFor(failure: Pick<Finding, "check" | "case">): string | undefined {
  return CASE_HINTS[failure.case ?? ""] ?? CHECK_HINTS[failure.check];
}
