import type { Engine } from "../../engines/contract.ts";
import type { Broker } from "../../engines/delivery/broker.ts";
import type { Phase, SyncPolicy } from "../../workloads/workload.ts";
import type { Recorder } from "./recorder.ts";
import type { TrackedLog } from "./tracked-log.ts";

/**
 * A producer, consumer or other user of the engine. Clients take turns on one thread. An operation
 * has three steps so that only `call` is timed, and only the loop ever has to await.
 */
export interface Client {
  beginTurn(now: number): void;
  /** Gets the next operation ready. False ends the turn. */
  prepare(now: number): boolean;
  /** Calls the engine, and does nothing else. */
  call(): unknown;
  /** Checks and records the answer. */
  finish(answer: unknown, startedAt: number, endedAt: number): void;
  /** When the clock next brings it work. Infinity if it is done, or only follows other clients. */
  nextDueAt(): number;
}

/** What the clients of one phase share. */
export interface LoadContext {
  readonly engine: Engine;
  /** Under durable delivery, the same object as `engine`. */
  readonly broker: Broker | null;
  readonly log: TrackedLog;
  readonly recorder: Recorder;
  readonly phase: Phase;
  readonly phaseNumber: number;
  /** Whether the disk can take more than this many records and key and value bytes. */
  readonly hasRoom: (records: number, bytes: number) => boolean;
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
