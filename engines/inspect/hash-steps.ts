// What a lookup tells `loglab explain`. Nothing here runs unless a lookup is being explained, and
// nothing here reads the disk.

import type { BlockCursor } from "../hash-index/block.ts";
import type { Entry, OffsetTable } from "../hash-index/offset-table.ts";
import { SLOT_WORDS, TypedTable } from "../hash-index/typed-table.ts";
import type { HashWatcher } from "../hash-index/watcher.ts";
import {
  counted,
  entriesAround,
  grouped,
  lastDigits,
  type LookupStep,
  SHOWN_ENTRIES,
  type StepEntry,
  type StepListener,
} from "./inspection.ts";

export function hashWatcher(onStep: StepListener): HashWatcher {
  const triedKeys: number[] = [];
  return {
    choseFile(segments, chosen, by) {
      const reason = by === "offset" ? "holds the offset" : "is the next to reach the time";
      onStep({
        structure: "segments",
        title: "Data files",
        file: null,
        outcome:
          chosen === null
            ? "No file has a retained record that reaches the time"
            : `The file that starts at offset ${grouped(chosen.baseOffset)} ${reason}`,
        entries: entriesAround(segments.length, segments.indexOf(chosen!), (index) => {
          const { baseOffset, maxTimestamp, sizeBytes } = segments[index]!;
          const detail =
            by === "offset" ? counted(sizeBytes, "byte") : `up to ${lastDigits(maxTimestamp)}`;
          return { label: `from ${grouped(baseOffset)}`, detail };
        }),
        facts: { baseOffset: chosen?.baseOffset ?? null },
      });
    },

    searchedTimes(times, entry, baseOffset) {
      const step = { structure: "time-index", title: "Time index", file: times.path };
      if (entry === times.count) {
        return onStep({ ...step, outcome: "No entry reaches the time", entries: null, facts: {} });
      }
      const offsetAt = (index: number) => baseOffset + times.valueAt(index);
      // A neighbour on another page would cost a read that the lookup did not make.
      const shown = entriesAround(times.count, entry, () => ({ label: "" }))
        .shown.filter(({ index }) => times.isInMemory(index))
        .map(({ index, role }) => {
          const detail = `offset ${grouped(offsetAt(index))}`;
          return { index, label: `time ${lastDigits(times.keyAt(index))}`, detail, role };
        });
      onStep({
        ...step,
        outcome: `The first batch that reaches the time starts at offset ${grouped(offsetAt(entry))}`,
        entries: { count: times.count, shown },
        facts: { entry, timestamp: times.keyAt(entry), offset: offsetAt(entry) },
      });
    },

    triedKey(key) {
      triedKeys.push(key);
    },

    foundEntry(table, offset, position, sizeBytes) {
      const keys = triedKeys.splice(0);
      if (keys.length > 1) onStep(keysStep(keys));
      onStep(tableStep(table, keys.at(-1)!, offset, { position, sizeBytes }));
    },

    enteredBlock(cursor, segment) {
      const { firstOffset, endOffset, nextOffset, position, endPosition } = cursor;
      const row = nextOffset - firstOffset;
      const describe = (index: number) => ({ label: `offset ${grouped(firstOffset + index)}` });
      const blockBytes = endPosition - position;
      onStep({
        structure: "block",
        title: `Block at byte ${grouped(position)}`,
        file: segment.file.path,
        outcome: `Offset ${grouped(nextOffset)} is row ${grouped(row + 1)} of ${grouped(endOffset - firstOffset)} in these ${grouped(blockBytes)} bytes`,
        entries: entriesAround(endOffset - firstOffset, row, describe, (index) => index < row),
        facts: { position, blockBytes, rowsSkipped: row },
      });
    },

    scanned(cursor, segment, fromOffset, found) {
      const { firstOffset, nextOffset } = cursor;
      const timestamps = timestampsInBlock(cursor);
      const rowsScanned = nextOffset - fromOffset;
      const row = (found ?? nextOffset) - firstOffset;
      // Only the last block is still at hand. The rows of earlier ones count as entries left out.
      const earlierCount = Math.max(0, firstOffset - fromOffset);
      const describe = (index: number) => ({
        label: `time ${lastDigits(timestamps[index]!)}`,
        detail: `offset ${grouped(firstOffset + index)}`,
      });
      const wasPassed = (index: number) => index >= fromOffset - firstOffset && index < row;
      const { shown } = entriesAround(timestamps.length, row, describe, wasPassed);
      const result =
        found === null ? "finds none that reaches the time" : `stops at offset ${grouped(found)}`;
      onStep({
        structure: "records",
        title: "Records",
        file: segment.file.path,
        outcome: `A scan of ${counted(rowsScanned, "record")} from offset ${grouped(fromOffset)} ${result}`,
        entries: {
          count: null,
          shown: shown.map((each) => ({ ...each, index: earlierCount + each.index })),
        },
        facts: { offset: found, recordsScanned: rowsScanned },
      });
    },
  };
}

function timestampsInBlock(cursor: BlockCursor): number[] {
  cursor.standBefore(cursor.firstOffset);
  return Array.from({ length: cursor.endOffset - cursor.firstOffset }, () => {
    cursor.nextRow();
    return cursor.timestamp;
  });
}

function keysStep(probes: readonly number[]): LookupStep {
  const last = probes.length - 1;
  const describe = (index: number) => ({ label: `key ${grouped(probes[index]!)}` });
  return {
    structure: "hash-keys",
    title: "Keys tried",
    file: null,
    outcome: `Rounding the offset to ever higher powers of two finds its batch at probe ${probes.length}`,
    entries: entriesAround(probes.length, last, describe, (index) => index < last),
    facts: { probeCount: probes.length },
  };
}

function tableStep(
  table: OffsetTable,
  key: number,
  offset: number,
  { position, sizeBytes }: Pick<Entry, "position" | "sizeBytes">,
): LookupStep {
  const step = { structure: "hash-table", title: "Hash table", file: null };
  const block = `the block at byte ${grouped(position)}`;
  const facts = { key, position, blockBytes: sizeBytes };
  if (!(table instanceof TypedTable)) {
    return { ...step, outcome: `The Map points to ${block}`, entries: null, facts };
  }

  // The search went from `home` to `last`, wrapping round.
  const count = table.slotCount;
  const home = table.homeOf(key) / SLOT_WORDS;
  const last = table.slotOf(key, offset) / SLOT_WORDS;
  const passedCount = (last - home + count) % count;
  // Steps from the home slot. A long walk shows its two ends.
  const firstStep = -Math.max(0, (SHOWN_ENTRIES - 1 - passedCount) >> 1);
  const skipped = Math.max(0, passedCount + 1 - SHOWN_ENTRIES);
  const shown = Array.from({ length: SHOWN_ENTRIES }, (_, place): StepEntry => {
    const distance = firstStep + place + (place > 1 ? skipped : 0);
    const index = (home + distance + count) % count;
    const isPassed = distance >= 0 && distance < passedCount;
    const role = index === last ? "chosen" : isPassed ? "passed" : "neighbour";
    return { index, ...describeSlot(table.entryAt(index * SLOT_WORDS)), role };
  });
  const way = passedCount === 0 ? "which" : `which is taken; slot ${grouped(last)}`;
  return {
    ...step,
    outcome: `Key ${grouped(key)} hashes to slot ${grouped(home)}, ${way} points to ${block}`,
    entries: { count, shown },
    facts: { ...facts, homeSlot: home, slotsProbed: passedCount + 1 },
  };
}

function describeSlot(entry: Entry | null): Pick<StepEntry, "label" | "detail"> {
  if (entry === null) return { label: "free" };
  const { firstOffset, rowCount, position } = entry;
  const label =
    rowCount === 1
      ? grouped(firstOffset)
      : `${grouped(firstOffset)}–${grouped(firstOffset + rowCount - 1)}`;
  return { label, detail: `byte ${grouped(position)}` };
}
