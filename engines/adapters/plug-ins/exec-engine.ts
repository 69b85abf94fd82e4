// An engine in any language, as a child program that speaks docs/reference/exec-protocol.md.

import { resolve } from "node:path";
import type {
  Engine,
  EngineOptions,
  EngineStatistics,
  NewRecord,
  Partition,
  ReadLimit,
  StoredRecord,
} from "../../contract.ts";
import { invalid } from "../../errors.ts";
import { IncomingBatches } from "../../shared/records/stored-batches.ts";
import {
  checkBatch,
  checkDir,
  checkLimit,
  checkOffset,
  checkOffsetsLeft,
  checkPartitionName,
  checkWholeNumber,
  readLimitOf,
  startOffsetOf,
} from "../../shared/store/arguments.ts";
import { Child } from "./child.ts";
import { Connection, type ExecMeters, type Patience } from "./connection.ts";
import { type FrameReader, type FrameWriter, MAX_U32 } from "./wire.ts";

export type { ExecMeters };

export interface ExecEngine extends Engine {
  readonly meters: ExecMeters;
  /** Whether its process can open another store after this one, and so can be warmed. */
  readonly canReopen: boolean;
}

const PATIENCE: Patience = { greetingMs: 60_000, exitMs: 10_000 };
/** The bits of the reply to `open`, for what a child need not be able to do. */
const FEATURE = { maintain: 1, statistics: 2, reopen: 4, batches: 8 };

/** One serves all, since a request is written before anything is awaited. */
const incoming = new IncomingBatches();

/** Opens a store in a process of its own, which ends when the store is closed. */
export function openExecEngine(
  command: string,
  options: EngineOptions,
  patience = PATIENCE,
): Promise<ExecEngine> {
  return new ExecProgram(command, { patience, keepsProcess: false }).open(options);
}

/**
 * Opens one store after another. A program that offers `reopen` serves them all from one process, and
 * so keeps its compiled code. That process ends with ours, which closes its input.
 */
export class ExecProgram {
  readonly #command: string;
  readonly #patience: Patience;
  readonly #keepsProcess: boolean;
  /** To a process that has closed its store, and waits for the next. */
  #waiting: Connection | null = null;

  constructor(command: string, { patience = PATIENCE, keepsProcess = true } = {}) {
    this.#command = command;
    this.#patience = patience;
    this.#keepsProcess = keepsProcess;
  }

  /** The command runs in a shell. Its start, like its exit, counts as the pipe's time. */
  async open(options: EngineOptions): Promise<ExecEngine> {
    const command = this.#command;
    if (command.trim() === "") throw invalid("exec: needs a command, as in exec:./my-engine");
    checkDir(`exec:${command}`, options);
    const startedAt = performance.now();
    const isNew = this.#waiting === null;
    const connection = this.#waiting ?? new Connection(new Child(command), this.#patience);
    this.#waiting = null;
    connection.meters.pipeMs = performance.now() - startedAt;
    try {
      const features = await connection.metered(async () => {
        if (isNew) await connection.awaitGreeting();
        return connection.ask(
          "open",
          (request) => writeOptions(request, options),
          (reply) => reply.u32(),
        );
      });
      return engineOver(connection, features, () => this.#release(connection, features));
    } catch (error) {
      // Why it did not open matters more than how it then ends.
      await connection.end().catch(() => {});
      throw error;
    }
  }

  async #release(connection: Connection, features: number): Promise<void> {
    const isKept = this.#keepsProcess && features & FEATURE.reopen && this.#waiting === null;
    if (isKept) this.#waiting = connection.handOver();
    else await connection.end();
  }
}

/** `release` follows a `close` that succeeded. */
function engineOver(
  connection: Connection,
  features: number,
  release: () => Promise<void>,
): ExecEngine {
  const partitions = new Map<string, ExecPartition>();
  const nothing = () => {};
  const Kind = features & FEATURE.batches ? EncodedExecPartition : ExecPartition;

  const engine: ExecEngine = {
    meters: connection.meters,
    canReopen: (features & FEATURE.reopen) !== 0,
    partition: (topic, index, options) =>
      connection.metered(async () => {
        checkPartitionName(topic, index);
        const startOffset = startOffsetOf(options);
        const name = `${topic}/${index}`;
        const partition =
          partitions.get(name) ??
          (await connection.ask(
            "partition",
            (request) => request.text(topic).u32(index).i64(startOffset),
            (reply) => new Kind(connection, reply),
          ));
        partitions.set(name, partition);
        return partition;
      }),
    sync: () => connection.metered(() => connection.ask("sync", nothing, nothing)),
    async close() {
      if (connection.isClosed) return;
      await connection.metered(async () => {
        const reply = connection.ask("close", nothing, nothing);
        const ending = reply.then(release, () => connection.end());
        // A program that fails to close is ended, and that failure is the one to report.
        await ending.finally(() => reply);
      });
    },
  };

  if (features & FEATURE.maintain) {
    engine.maintain = (budgetBytes) =>
      connection.metered(() => {
        checkLimit("budgetBytes", budgetBytes, 1);
        return connection.ask(
          "maintain",
          (request) => request.u32(Math.min(budgetBytes, MAX_U32)),
          (reply) => reply.u8() !== 0,
        );
      });
  }
  if (features & FEATURE.statistics) {
    engine.statistics = () =>
      connection.metered(() => connection.ask("statistics", nothing, readStatistics));
  }
  return engine;
}

function writeOptions(request: FrameWriter, { dir, ...rest }: EngineOptions): void {
  const plain = Object.entries(rest).filter(([, value]) =>
    ["string", "number", "boolean"].includes(typeof value),
  );
  request.text(resolve(dir)).u32(plain.length);
  for (const [name, value] of plain) request.text(name).text(String(value));
}

function readStatistics(reply: FrameReader): EngineStatistics {
  const readDetail = (): [string, number] => {
    const [name, value] = [reply.text(), reply.f64()];
    if (!Number.isFinite(value)) throw new RangeError(`the statistic "${name}" is ${value}`);
    return [name, value];
  };
  return {
    indexBytes: reply.i64(),
    memoryBytes: reply.i64(),
    details: Object.fromEntries(reply.list(readDetail)),
  };
}

/** Follows the partition's bounds, so that the child sees only valid calls that have work in them. */
class ExecPartition implements Partition {
  protected readonly connection: Connection;
  protected readonly handle: number;
  startOffset: number;
  endOffset: number;

  /** `reply` answers the request for the partition. */
  constructor(connection: Connection, reply: FrameReader) {
    this.connection = connection;
    this.handle = reply.u32();
    this.startOffset = reply.i64();
    this.endOffset = reply.i64();
  }

  append(records: readonly NewRecord[]): Promise<number> {
    return this.connection.metered(() => {
      checkBatch(records);
      const count = records.length;
      checkOffsetsLeft(this.endOffset, count);
      return this.connection.ask(
        "append",
        (request) => request.u32(this.handle).records(records),
        (reply) => {
          const firstOffset = reply.i64();
          this.endOffset = firstOffset + count;
          return firstOffset;
        },
      );
    });
  }

  read(offset: number, limit?: ReadLimit): Promise<StoredRecord[]> {
    return this.connection.metered(() => {
      const { maxRecords, maxBytes } = readLimitOf(limit);
      checkOffset(offset, this.startOffset, this);
      if (offset === this.endOffset) return [];
      return this.connection.ask(
        "read",
        (request) =>
          request
            .u32(this.handle)
            .i64(offset)
            .u32(Math.min(maxRecords, this.endOffset - offset, MAX_U32))
            .u32(Math.min(maxBytes, MAX_U32)),
        (reply) => reply.records(offset),
      );
    });
  }

  offsetForTime(timestamp: number): Promise<number | null> {
    return this.connection.metered(() => {
      checkWholeNumber("a timestamp", timestamp);
      return this.connection.ask(
        "offsetForTime",
        (request) => request.u32(this.handle).i64(timestamp),
        (reply) => reply.i64OrNone(),
      );
    });
  }

  deleteBefore(offset: number): Promise<void> {
    return this.connection.metered(() => {
      checkOffset(offset, -Infinity, this);
      if (offset <= this.startOffset) return;
      // After a failure some of the records may be gone, so reads must not look for them.
      this.startOffset = offset;
      return this.connection.ask(
        "deleteBefore",
        (request) => request.u32(this.handle).i64(offset),
        () => {},
      );
    });
  }
}

/** For a program that offers the calls for batches. */
class EncodedExecPartition extends ExecPartition {
  /** The program gets only sound batches, one by one, so that it need not undo any. */
  appendEncoded(given: Uint8Array): Promise<number> {
    return this.connection.metered(() => {
      const batches = incoming.accept(given, this.endOffset);
      const recordCount = batches.at(-1)!.endOffset - this.endOffset;
      return this.connection.ask(
        "appendEncoded",
        (request) => {
          request.u32(this.handle).u32(batches.length);
          for (const { bytes } of batches) request.bytes(bytes);
        },
        (reply) => {
          const firstOffset = reply.i64();
          this.endOffset = firstOffset + recordCount;
          return firstOffset;
        },
      );
    });
  }

  fetch(offset: number, maxBytes: number): Promise<Uint8Array> {
    return this.connection.metered(() => {
      checkLimit("maxBytes", maxBytes, 0);
      checkOffset(offset, this.startOffset, this);
      if (offset === this.endOffset) return new Uint8Array(0);
      return this.connection.ask(
        "fetch",
        (request) => request.u32(this.handle).i64(offset).u32(Math.min(maxBytes, MAX_U32)),
        (reply) => {
          const batches = reply.bytes();
          if (batches === null) throw new RangeError("it has null where batches are required");
          return batches;
        },
      );
    });
  }
}
