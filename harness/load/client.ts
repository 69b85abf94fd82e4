import type { Engine } from "../../engines/contract.ts";
import type { ServerEngine } from "../../engines/adapters/servers/server-engine.ts";
import type { Broker } from "../../engines/delivery/broker.ts";
import type { WaitingReads } from "../../engines/disk/waiting-reads.ts";
import type { Phase, SyncPolicy } from "../../workloads/workload.ts";
import type { Recorder } from "./recorder.ts";
import type { TrackedLog } from "./tracked-log.ts";

/** A producer, consumer or other user of the engine. Clients take turns on one thread. */
export interface Client {
  beginTurn(now: number): void;
  /** Gets the next call ready. Null ends the turn. Where calls overlap, earlier ones may be in flight. */
  prepare(now: number): Call | null;
  /** When the clock next brings it work. Infinity if it is done, or waits for others or for an answer. */
  nextDueAt(): number;
}

/** It has two steps so that only the engine's part is timed, and only the loop ever has to await. */
export interface Call {
  /** Calls the engine, and does nothing else. */
  start(): unknown;
  /** In place of `start`, for a read that was given up to wait for the disk. */
  repeat?(): unknown;
  /** Checks and records the answer. */
  finish(answer: unknown, startedAt: number, endedAt: number): void;
  /** Absent or NaN for one that is made as soon as it can be. */
  readonly dueAt?: number;
  /** A consumer's wait at a server, which `maxInFlight` does not count and which may never be needed. */
  readonly isPoll?: boolean;
  /** Whether retention has meanwhile deleted what it asked for. It is then finished even if it failed. */
  isOvertaken?(): boolean;
}

/** What the clients of one phase share. */
export interface LoadContext {
  readonly engine: Engine;
  /** Under durable delivery, the same object as `engine`. */
  readonly broker: Broker | null;
  /** The same object as `engine`, if that is a server. */
  readonly server: ServerEngine | null;
  /** The engine's own, or 1. */
  readonly maxInFlight: number;
  /** Null where a reader that waits for the disk holds up the other clients. */
  readonly waitingReads: WaitingReads | null;
  readonly log: TrackedLog;
  readonly recorder: Recorder;
  readonly phase: Phase;
  readonly phaseNumber: number;
  /** Whether the disk can take more than this many records and key and value bytes. */
  readonly hasRoom: (records: number, bytes: number) => boolean;
  /** Called before a phase is repeated, while its stopwatch stands still. */
  readonly resetCache?: () => void;
  /** Tells the supervisor that the trial is alive. */
  readonly heartbeat: () => void;
  /** The real time for which `maintain` may go on asking for more, with no other call between. */
  readonly timeoutMs: number;
}

/** Asked after each batch, with what has gathered since the last sync. */
export function isSyncDue(sync: SyncPolicy, records: number, elapsedMs: number): boolean {
  return (
    sync.kind === "batch" ||
    (sync.kind === "records" && records >= sync.every) ||
    (sync.kind === "interval" && elapsedMs >= sync.everyMs)
  );
}
