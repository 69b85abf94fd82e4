import { isDamage } from "../../damage.ts";
import { caughtDamage, corrupt, type EngineError } from "../../errors.ts";
import { type Item, item, type Note, note, recoveryNotes } from "../../inspection.ts";
import { counted } from "../../wording.ts";
import type { Folder } from "../store/folder.ts";
import type { Finding, StorePart } from "./inspect-log.ts";
import type { Listing } from "./listing.ts";
import {
  damageAfter,
  durablePoints,
  type Frame,
  listLogFiles,
  type LogFile,
  type LogPoint,
  POINT_LABEL,
  pointOf,
  survivingFrames,
} from "./log-frames.ts";
import { type Change, ChangeReader, type WriteBatch } from "./write-batch.ts";

/** The write-ahead log as recovery would find it. */
export class LogFiles implements StorePart {
  readonly #folder: Folder;
  readonly #kind: string;
  readonly #point: { sequence: number; isClosed: number } | null;
  readonly #files: LogFile[];
  readonly #from: LogPoint | null;
  readonly #survivors = new Map<LogFile, { frameCount: number; frameBytes: number }>();

  /** `kind` is the design's name for its log. `from` is null if the file that holds it is lost. */
  constructor(folder: Folder, kind: string, from: LogPoint | null) {
    this.#folder = folder;
    this.#kind = kind;
    // Before the files, which a running engine only adds to.
    this.#point = from && durablePoints(folder).read(0, POINT_LABEL);
    this.#files = listLogFiles(folder, "read");
    this.#from = from ?? (this.#files[0] === undefined ? null : pointOf(this.#files[0]));
  }

  *check(): Generator<Finding> {
    yield* recoveryNotes(this.#folder);
    if (this.#point?.isClosed === 1) {
      for (const { file } of this.#files)
        yield corrupt(
          file.path,
          0,
          "the store did not write it, and does not open while it is there",
        );
      return;
    }
    let last = null;
    let nextSequence = this.#from?.sequence ?? 0;
    for (const frame of this.#frames()) {
      if (isDamage(frame)) {
        yield frame;
        return;
      }
      const { logFile, position, batch } = frame;
      const frameCount = this.#survivorsOf(logFile).frameCount + 1;
      this.#survivors.set(logFile, { frameCount, frameBytes: position + batch.end });
      last = { logFile, endPosition: position + batch.end };
      nextSequence++;
      yield { type: "unit", file: logFile.file.path, position, changes: changesOf(batch) };
    }
    if (this.#point !== null && nextSequence < this.#point.sequence) {
      yield damageAfter(this.#folder, this.#from!, last);
      return;
    }
    for (const logFile of this.#files) yield* this.#leftovers(logFile);
  }

  *list(listing: Listing): Generator<Item> {
    yield item(this.#kind, 0, {
      fileCount: this.#files.length,
      sizeBytes: this.#files.reduce((total, { sizeBytes }) => total + sizeBytes, 0),
    });
    const frames = this.#frames();
    for (const logFile of this.#files) {
      const { file, sizeBytes } = logFile;
      const survivors = this.#survivorsOf(logFile);
      yield item("log-file", 1, { file: file.path, sizeBytes, ...survivors });
      if (!listing.shows("units")) continue;
      for (let left = survivors.frameCount; left > 0; left--) {
        const { done, value } = frames.next();
        if (!done && !isDamage(value)) yield* frameItems(value, listing);
      }
    }
  }

  *#frames(): Generator<Frame | EngineError, void> {
    try {
      if (this.#from !== null) yield* survivingFrames(this.#files, this.#from);
    } catch (error) {
      yield caughtDamage(error);
    }
  }

  #survivorsOf(logFile: LogFile): { frameCount: number; frameBytes: number } {
    return this.#survivors.get(logFile) ?? { frameCount: 0, frameBytes: 0 };
  }

  *#leftovers(logFile: LogFile): Generator<Note> {
    const { number, file, sizeBytes } = logFile;
    const { frameBytes } = this.#survivorsOf(logFile);
    if (number < this.#from!.fileNumber) {
      yield note(`${file.path} is no longer needed; opening the store removes it`);
    } else if (frameBytes < sizeBytes) {
      const rest = `${counted(sizeBytes - frameBytes, "byte")} from byte ${frameBytes}`;
      const text = `${file.path} has ${rest} in or behind a torn write, above the durable point; opening the store cuts them`;
      yield note(text);
    }
  }
}

function* frameItems({ position, sequence, batch }: Frame, listing: Listing): Generator<Item> {
  const changes = [...changesOf(batch)];
  if (!changes.some((change) => listing.showsEntry(change))) return;
  yield item("frame", 2, { sequence, position, sizeBytes: batch.end, entryCount: changes.length });
  yield* listing.contents(() => changes, 3);
}

function* changesOf(batch: WriteBatch): Generator<Change> {
  for (const change = new ChangeReader(batch); change.next(); ) {
    const { kind, bytes, keyStart, keyLength, valueStart, valueLength } = change;
    yield { kind, key: bytes, keyStart, keyLength, value: bytes, valueStart, valueLength };
  }
}
