// Readers of an embedded engine that wait for the disk, while the other clients go on with their turns.
// How a call waits is the disk's business: see engines/disk/waiting-reads.ts.

import type { ReadLimit, StoredRecord } from "../../engines/contract.ts";
import type { DiskWait, WaitingReads } from "../../engines/disk/waiting-reads.ts";
import { BatchHeader } from "../../engines/shared/records/kafka-batch.ts";
import { firstWhere } from "../../workloads/first-where.ts";
import type { RecordSource } from "../../workloads/operations/record-source.ts";
import type { Call, Client } from "./client.ts";
import type { Recorder } from "./recorder.ts";
import type { TrackedPartition } from "./tracked-log.ts";

/** A call that has begun, and has no answer yet. */
interface Reader {
  readonly call: Call;
  readonly steps: Generator<DiskWait, unknown, void>;
  startedAt: number | null;
  /** When it can go on. Infinity for as long as a thread fetches for it. */
  readyAt: number;
}

/** With fewer, reads are cut up for no need. With more, too much is done again. */
const MISSES_PER_PIECE = 2;

/** In place of an answer. */
const WAITS = Symbol("waits");

/** As a client, it takes up each call again when its wait is over. */
export class WaitingReaders implements Client {
  readonly #disk: WaitingReads;
  readonly #recorder: Recorder;
  /** In the order in which they began to wait. */
  readonly #waiting: Reader[] = [];
  /** How many of them this turn has yet to look at. */
  #turnLeft = 0;
  #fetches = 0;

  constructor(disk: WaitingReads, recorder: Recorder) {
    this.#disk = disk;
    this.#recorder = recorder;
  }

  get isWaiting(): boolean {
    return this.#waiting.length > 0;
  }

  /** Whether a thread is at work, whose end only the event loop can tell. */
  get isFetching(): boolean {
    return this.#fetches > 0;
  }

  /** The same client, whose calls wait here. They must only read. */
  serve(client: Client): Client {
    return {
      beginTurn: (now) => client.beginTurn(now),
      nextDueAt: () => client.nextDueAt(),
      prepare: (now) => {
        const call = client.prepare(now);
        return call && this.#nextStep(this.#readerOf(call));
      },
    };
  }

  beginTurn(): void {
    this.#turnLeft = this.#waiting.length;
  }

  prepare(now: number): Call | null {
    while (this.#turnLeft > 0) {
      this.#turnLeft--;
      const reader = this.#waiting.shift()!;
      if (reader.readyAt <= now) return this.#nextStep(reader);
      this.#waiting.push(reader);
    }
    return null;
  }

  nextDueAt(): number {
    return this.#waiting.reduce((earliest, { readyAt }) => Math.min(earliest, readyAt), Infinity);
  }

  /**
   * Waits for the disk, which is the engine's time, up to a time at the latest. While a thread fetches,
   * it lets the event loop go round, at least once. That spins, as the clock does before a call is due,
   * since waking late would count in the latency of the others.
   */
  async wait(untilMs: number): Promise<void> {
    const recorder = this.#recorder;
    const { waitedMs } = recorder;
    const fetches = this.#fetches;
    const startedAt = recorder.now();
    if (fetches === 0) {
      recorder.waitUntil(untilMs);
      recorder.waitedMs = waitedMs;
    } else {
      do await new Promise(setImmediate);
      while (this.#fetches === fetches && recorder.now() < untilMs);
      recorder.polledMs += recorder.now() - startedAt;
    }
    recorder.engineMs += recorder.now() - startedAt;
  }

  #readerOf(call: Call): Reader {
    let attempts = 0;
    const steps = this.#disk.read(() =>
      attempts++ > 0 && call.repeat ? call.repeat() : call.start(),
    );
    return { call, steps, startedAt: null, readyAt: 0 };
  }

  #nextStep(reader: Reader): Call {
    return {
      start: () => this.#goOn(reader),
      finish: (answer, startedAt, endedAt) => {
        reader.startedAt ??= startedAt;
        if (answer !== WAITS) reader.call.finish(answer, reader.startedAt, endedAt);
      },
    };
  }

  #goOn(reader: Reader): unknown {
    let step: IteratorResult<DiskWait, unknown>;
    try {
      step = reader.steps.next();
    } catch (error) {
      if (reader.call.isOvertaken?.()) return undefined;
      throw error;
    }
    if (step.done) return step.value;
    this.#waiting.push(reader);
    if (typeof step.value === "number") {
      reader.readyAt = this.#recorder.now() + step.value;
    } else {
      reader.readyAt = Infinity;
      this.#fetches++;
      void step.value.then(() => {
        reader.readyAt = 0;
        this.#fetches--;
      });
    }
    return WAITS;
  }
}

/**
 * A consumer's `repeat`. Beginning the whole read again at each miss would cost a design by the square of
 * its misses, and so punish one that reads small pages. This asks for the same records in pieces, and keeps
 * those that it has. A piece is halved if it keeps missing, and doubled after one that never missed.
 */
export function readInPieces(
  source: RecordSource,
  { number, handle, endOffset }: TrackedPartition,
  offset: number,
  { maxBytes }: Required<ReadLimit>,
): () => StoredRecord[] {
  const isTooMany = (count: number) =>
    source.bytesBetween(number, offset, offset + count) > maxBytes;
  const wanted = firstWhere(2, endOffset - offset + 1, isTooMany) - 1;
  let records: StoredRecord[] = [];
  let pieceRecords = wanted;
  let misses = 0;
  return () => {
    if (++misses > MISSES_PER_PIECE) pieceRecords = Math.ceil(pieceRecords / 2);
    while (records.length < wanted) {
      const limit = { maxRecords: Math.min(pieceRecords, wanted - records.length), maxBytes };
      // Only an engine that answers at once is ever asked again.
      const piece = handle.read(offset + records.length, limit) as StoredRecord[];
      if (piece.length === 0) break;
      records = records.concat(piece);
      if (misses === 0) pieceRecords *= 2;
      misses = 0;
    }
    return records;
  };
}

/** The same for `fetch`, whose pieces are whole batches. */
export function fetchInPieces(
  { handle, endOffset }: TrackedPartition,
  offset: number,
  maxBytes: number,
): () => Uint8Array {
  const header = new BatchHeader();
  const pieces: Uint8Array[] = [];
  let nextOffset = offset;
  let bytesLeft = maxBytes;
  let pieceBytes = maxBytes;
  let misses = 0;
  return () => {
    if (++misses > MISSES_PER_PIECE) pieceBytes = Math.ceil(pieceBytes / 2);
    // A batch like the last one would not fit, so the disk is not asked for it.
    while (nextOffset < endOffset && bytesLeft >= header.sizeBytes) {
      const piece = handle.fetch!(nextOffset, Math.min(pieceBytes, bytesLeft)) as Uint8Array;
      if (piece.length === 0 || (pieces.length > 0 && piece.length > bytesLeft)) break;
      pieces.push(piece);
      bytesLeft -= piece.length;
      for (let at = 0; at < piece.length; at += header.sizeBytes) header.parseExtent(piece, at);
      nextOffset = header.lastOffset + 1;
      if (misses === 0) pieceBytes *= 2;
      misses = 0;
    }
    return pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces);
  };
}
