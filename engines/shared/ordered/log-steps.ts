// The steps of a lookup that the adapter takes itself, between and after its searches in the tree.

import {
  entriesAround,
  type LookupStep,
  SHOWN_ENTRIES,
  type StepEntry,
  type StepListener,
} from "../../inspection.ts";
import { counted, grouped, lastDigits } from "../../wording.ts";
import type { RowWatcher } from "./ordered-partition.ts";
import type { RowScan } from "./row-scan.ts";
import type { TimeEntry } from "./time-index.ts";

/** The part of either tree's watcher that follows the log above it. */
export function rowWatcher(onStep: StepListener): RowWatcher {
  return {
    searchedTimes: (...told) => onStep(timeIndexStep(...told)),
    enteredBatch: (scan) => onStep(batchStep(scan)),
    beginTimeScan() {
      const trail = new RowTrail();
      return { note: (scan) => trail.note(scan), end: (...told) => onStep(trail.step(...told)) };
    },
  };
}

function timeIndexStep(timestamp: number, entry: TimeEntry | null): LookupStep {
  const time = `time ${grouped(timestamp)}`;
  return {
    structure: "time-index",
    title: "Time index",
    file: null,
    outcome:
      entry === null
        ? `No batch reaches ${time}`
        : `The first batch that reaches ${time} begins at offset ${grouped(entry.offset)}`,
    entries: null,
    facts: { timestamp: entry?.timestamp ?? null, offset: entry?.offset ?? null },
  };
}

/** For an entry that holds a batch: the rows before the one that a scan stands on were skipped. */
function batchStep({ offset, entryFirstOffset, entryLastOffset }: RowScan): LookupStep {
  const skipped = offset - entryFirstOffset;
  const entries = entriesAround(entryLastOffset - entryFirstOffset + 1, skipped, (index) => ({
    label: `offset ${lastDigits(entryFirstOffset + index)}`,
  }));
  for (const entry of entries.shown) if (entry.index < skipped) entry.role = "passed";
  return {
    structure: "records",
    title: "Records of the entry",
    file: null,
    outcome: `Offset ${grouped(offset)} comes after ${counted(skipped, "other record")}`,
    entries,
    facts: { offset, recordsScanned: skipped + 1 },
  };
}

/** The last rows that a search by time has examined. */
class RowTrail {
  readonly #shown: StepEntry[] = [];
  #count = 0;

  note({ offset, row }: RowScan): void {
    if (this.#shown.length === SHOWN_ENTRIES) this.#shown.splice(1, 1);
    this.#shown.push({
      index: this.#count++,
      label: `offset ${lastDigits(offset)}`,
      detail: `time ${lastDigits(row.timestamp)}`,
      role: "passed",
    });
  }

  step(timestamp: number, found: number | null): LookupStep {
    if (found !== null) this.#shown.at(-1)!.role = "chosen";
    const answer = found === null ? "none is" : `offset ${grouped(found)} is the first`;
    const scanned = counted(this.#count, "record");
    return {
      structure: "records",
      title: "Records",
      file: null,
      outcome: `Of ${scanned} scanned, ${answer} at or after time ${grouped(timestamp)}`,
      entries: { count: null, shown: this.#shown },
      facts: { offset: found, recordsScanned: this.#count },
    };
  }
}
