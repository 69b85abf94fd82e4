// What the log says of a lookup that is being explained. Nothing here runs otherwise.

import type { LogWatcher, WatchedIndex } from "../segmented-log/watcher.ts";
import type { BatchHeader } from "../shared/records/kafka-batch.ts";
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

export function logWatcher(onStep: StepListener): LogWatcher {
  /** The scan that is under way. */
  let trail: BatchTrail | null = null;
  return {
    choseSegment(segments, segment, target) {
      const { baseOffset, sizeBytes, file } = segment;
      trail = new BatchTrail(file.path, onStep);
      onStep({
        structure: "segments",
        title: "Segments",
        file: file.path,
        outcome:
          "offset" in target
            ? `Offset ${grouped(target.offset)} belongs to the segment that starts at ${grouped(baseOffset)}`
            : `The segment that starts at ${grouped(baseOffset)} is the next whose maximum reaches time ${grouped(target.timestamp)}`,
        entries: entriesAround(segments.length, segments.indexOf(segment), (index) => ({
          label: `from ${lastDigits(segments[index]!.baseOffset)}`,
          detail: `${grouped(segments[index]!.sizeBytes)} bytes`,
        })),
        facts: { baseOffset, sizeBytes },
      });
    },

    foundNoSegment(segments, timestamp) {
      onStep({
        structure: "segments",
        title: "Segments",
        file: null,
        outcome: `No segment has a retained record at or after time ${grouped(timestamp)}`,
        entries: entriesAround(segments.length, -1, (index) => ({
          label: `from ${lastDigits(segments[index]!.baseOffset)}`,
        })),
        facts: { baseOffset: null, sizeBytes: null },
      });
    },

    usedBookmark(offset, position) {
      trail = null;
      onStep({
        structure: "bookmarks",
        title: "Bookmarks",
        file: null,
        outcome: `An earlier read ended at offset ${grouped(offset)}, so this one goes on from byte ${grouped(position)}`,
        entries: null,
        facts: { position },
      });
    },

    searchedOffsets(index, chosen, target) {
      const [offset, position] = chosen < 0 ? [null, 0] : index.entryAt(chosen);
      const which = offset !== null && offset > target ? "first entry above" : "last entry up to";
      onStep({
        ...indexFrame(index, chosen, "offset", (key, value) => [
          `offset ${lastDigits(key)}`,
          `byte ${grouped(value)}`,
        ]),
        outcome:
          offset === null
            ? `No entry comes before offset ${grouped(target)}, so the scan starts at byte 0`
            : `The ${which} ${grouped(target)} is for offset ${grouped(offset)}, at byte ${grouped(position)}`,
        facts: { entry: chosen < 0 ? null : chosen, offset, position },
      });
    },

    searchedTimes(index, chosen, target, fromOffset) {
      const [timestamp, offset] = chosen < 0 ? [null, null] : index.entryAt(chosen);
      const which =
        timestamp !== null && timestamp < target ? "last entry before" : "first entry from";
      const found =
        offset === null
          ? "No entry serves"
          : `The ${which} time ${grouped(target)} is offset ${grouped(offset)}`;
      onStep({
        ...indexFrame(index, chosen, "time", (key, value) => [
          `time ${lastDigits(key)}`,
          `offset ${lastDigits(value)}`,
        ]),
        outcome: `${found}, so the answer is no lower than ${grouped(fromOffset)}`,
        facts: { entry: chosen < 0 ? null : chosen, timestamp, offset, fromOffset },
      });
    },

    metBatch: (position, header) => trail?.add(position, header),

    endedScan(offset) {
      trail?.end(offset);
      trail = null;
    },
  };
}

function indexFrame(
  searched: WatchedIndex,
  chosen: number,
  kind: "offset" | "time",
  describe: (key: number, value: number) => [string, string],
): Omit<LookupStep, "outcome" | "facts"> {
  const { path: file, count } = searched.file;
  const isAtHand = (index: number) =>
    index === chosen || (searched.file.isInMemory?.(index) ?? true);
  const title = kind === "offset" ? "Offset index" : "Time index";
  const { shown } = entriesAround(count, chosen, (index) => {
    if (!isAtHand(index)) return { label: "" };
    const [label, detail] = describe(...searched.entryAt(index));
    return { label, detail };
  });
  return {
    structure: `${kind}-index`,
    title: file === null ? `${title}, rebuilt` : title,
    file,
    entries: { count, shown: shown.filter(({ index }) => isAtHand(index)) },
  };
}

/** The batches that a scan met: how many, and the first and last few. */
class BatchTrail {
  readonly #file: string;
  readonly #onStep: StepListener;
  readonly #shown: StepEntry[] = [];
  #count = 0;
  #bytes = 0;
  #startPosition = Infinity;
  #position = 0;

  constructor(file: string, onStep: StepListener) {
    this.#file = file;
    this.#onStep = onStep;
  }

  add(position: number, { baseOffset, lastOffset, sizeBytes }: BatchHeader): void {
    const label =
      baseOffset === lastOffset
        ? `offset ${lastDigits(baseOffset)}`
        : `${lastDigits(baseOffset)}–${lastDigits(lastOffset)}`;
    const detail = `byte ${grouped(position)}`;
    if (this.#shown.length === SHOWN_ENTRIES) this.#shown.splice(SHOWN_ENTRIES >> 1, 1);
    this.#shown.push({ index: this.#count++, label, detail, role: "passed" });
    this.#bytes += sizeBytes;
    this.#startPosition = Math.min(this.#startPosition, position);
    this.#position = position;
  }

  end(offset: number | null): void {
    const isFound = offset !== null;
    if (isFound) this.#shown.at(-1)!.role = "chosen";
    const batches = counted(this.#count, "batch", "batches");
    const found = isFound
      ? `offset ${grouped(offset)} is in the batch at byte ${grouped(this.#position)}`
      : "the segment ends without an answer";
    this.#onStep({
      structure: "log",
      title: "Log",
      file: this.#file,
      outcome: `After ${batches} and ${grouped(this.#bytes)} bytes, ${found}`,
      entries: { count: null, shown: this.#shown },
      facts: {
        offset,
        position: isFound ? this.#position : null,
        startPosition: this.#count === 0 ? null : this.#startPosition,
        batchesScanned: this.#count,
        bytesScanned: this.#bytes,
      },
    });
  }
}
