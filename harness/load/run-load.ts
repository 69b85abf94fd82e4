// The load of one phase. Its producers, consumers, lookups and retention are clients that take turns
// on one thread, and the engine does its deferred work whenever none of them has anything due.
//
// A client's call is awaited at once, unless the engine lets calls overlap. It is then left in flight,
// and the turns go on until `maxInFlight` are. On other engines they go on while a reader waits for the
// disk: see waiting-readers.ts.

import type { PhaseMark } from "../../results/run.ts";
import { LIMITS } from "../../workloads/limits.ts";
import { onlyExpires } from "../../workloads/workload.ts";
import type { Client, LoadContext } from "./client.ts";
import { Clients } from "./phase-clients.ts";
import { InFlight } from "./in-flight.ts";
import { Standstill } from "./pace.ts";
import type { ServerConsumers } from "./server-consumers.ts";
import type { WaitingReaders } from "./waiting-readers.ts";

/** Small, because an operation that comes due meanwhile has to wait for the step to end. */
const IDLE_STEP_BYTES = 64 * 1024;
const FINAL_STEP_BYTES = 2 ** 20;
export const HEARTBEAT_MS = 200;
/** A simulated clock may hardly move while real time passes. */
const HEARTBEAT_CALLS = 20_000;

export interface LoadOutcome {
  /** All the time that the work took, `deferredMs` included. */
  elapsedMs: number;
  /** Compaction and checkpoints that were still due when the last operation ended. */
  deferredMs: number;
  marks: PhaseMark[];
  /** Whether the clock had a say in what was done, so that another run would count differently. */
  dependedOnClock: boolean;
  /** Whether another run might give a group other records, and not just the same ones in other calls. */
  mayDeliverOthers: boolean;
  /** The clients, with their own tallies. Null for a reopening, which has none. */
  clients: Clients | null;
}

/** Runs one phase's clients against the engine, until the work that it has put off is done too. */
export async function runLoad(context: LoadContext): Promise<LoadOutcome> {
  const overlaps = context.maxInFlight > 1 || context.server !== null;
  const flight = new InFlight(context, overlaps ? await context.recorder.alarm() : null);
  const clients = new Clients(context);
  try {
    if (context.phase.produce !== null) await clients.pollers?.connect();
    context.recorder.start({ mayPause: !overlaps });
    return await new Loop(context, overlaps ? flight : null).run(clients);
  } catch (error) {
    // Whatever closing has to say would only hide the cause.
    clients.pollers?.close().catch(() => {});
    throw error;
  } finally {
    flight.stopAlarm();
  }
}

type Turns = Pick<Clients, "inTurnOrder" | "deadlineMs" | "isDrained" | "mayGoOn" | "nextDueAt">;

/** Turns for one client alone, after the others have stopped. */
function turnsOf(client: Client, mayGoOn = () => true): Turns {
  const nextDueAt = () => Infinity;
  return { inTurnOrder: [client], deadlineMs: Infinity, isDrained: false, mayGoOn, nextDueAt };
}

class Loop {
  readonly #context: LoadContext;
  /** Null where each call is awaited at once. */
  readonly #flight: InFlight | null;
  readonly #pulse: Pulse;
  #pollers: ServerConsumers | null = null;
  #readers: WaitingReaders | null = null;

  constructor(context: LoadContext, flight: InFlight | null) {
    this.#context = context;
    this.#flight = flight;
    this.#pulse = new Pulse(context.heartbeat);
  }

  async run(clients: Clients): Promise<LoadOutcome> {
    const { recorder, phase, log } = this.#context;
    const { subscribers, pollers } = clients;
    this.#pollers = pollers;
    this.#readers = clients.readers;
    let stoppedAt = await this.#takeTurns(clients);
    // A phase with a deadline has its length, and a server's consumers cannot begin again.
    const leastMs = phase.durationMs === null && pollers === null ? phase.minDurationMs : undefined;
    // A pass that takes no time, as over an empty log, would never get there.
    for (let pass = 1, startedAt = 0; stoppedAt < (leastMs ?? 0) && stoppedAt > startedAt; pass++) {
      startedAt = stoppedAt;
      recorder.aside(() => this.#context.resetCache?.());
      // A number that no phase has, so that each pass looks up other records.
      const phaseNumber = this.#context.phaseNumber + pass * LIMITS.phases;
      stoppedAt = await this.#takeTurns(new Clients({ ...this.#context, phaseNumber }));
    }
    // What has been sent or delivered is acknowledged even past a deadline, and the time counts.
    await this.#finishCalls(clients);
    if (subscribers !== null) {
      subscribers.settle();
      await this.#takeTurns(turnsOf(subscribers));
    }
    pollers?.stopMeasuring();
    if (log.workload.delivery !== undefined && pollers?.isOwed === false) await pollers.close();
    const leavesCalls = this.#flight !== null || subscribers !== null || clients.readers !== null;
    const settledAt = leavesCalls ? recorder.now() : stoppedAt;
    await finishDeferredWork(this.#context);
    const elapsedMs = recorder.now();
    const marks = clients.conclude(stoppedAt);
    if (pollers !== null) await this.#dismiss(pollers);
    const ranOutOfTime = stoppedAt >= (phase.durationMs ?? Infinity);
    const isTimed =
      clients.isFixedRate ||
      ranOutOfTime ||
      phase.sync.kind === "interval" ||
      leastMs !== undefined;
    // The order in which answers come decides what each read finds.
    const isRaced =
      clients.readers !== null ||
      (this.#flight !== null && (clients.inTurnOrder.length > 1 || pollers !== null));
    return {
      elapsedMs,
      deferredMs: Math.max(0, elapsedMs - settledAt),
      marks,
      dependedOnClock: isTimed || isRaced || marks.length > 0,
      mayDeliverOthers: isTimed || marks.length > 0 || (isRaced && phase.retention !== null),
      clients,
    };
  }

  /** The hot loop. It awaits only real promises, since an await costs as much as reading the clock. */
  async #takeTurns(clients: Turns): Promise<number> {
    const { engine, recorder } = this.#context;
    const flight = this.#flight;
    const readers = this.#readers;
    const pulse = this.#pulse;
    const expires = onlyExpires(this.#context.phase);
    let now = recorder.now();
    let idleWork: MaintenanceLimit | null = null;
    let mayHaveDeferredWork = false;
    while (clients.mayGoOn(now)) {
      let wasBusy = false;
      for (const client of clients.inTurnOrder) {
        client.beginTurn(now);
        for (let call; clients.mayGoOn(now) && (call = client.prepare(now)); ) {
          const startedAt = recorder.now();
          recorder.callStartedAt = startedAt;
          let answer = call.start();
          if (flight === null && answer instanceof Promise) answer = await answer;
          now = recorder.now();
          recorder.engineMs += now - startedAt;
          wasBusy = true;
          if (flight !== null && answer instanceof Promise) {
            flight.add(call, answer, startedAt);
            // The turn is kept, so that room goes to each client in order.
            while (flight.isFull) now = await this.#wait(flight, Infinity);
          } else {
            call.finish(answer, startedAt, now);
            pulse.beat(now);
          }
        }
      }
      if (clients.isDrained) break;
      if (readers?.isFetching) {
        await readers.wait(now);
        now = recorder.now();
      }
      if (wasBusy) {
        mayHaveDeferredWork = engine.maintain !== undefined;
        idleWork = null;
        // Each round of retention must give its space back, or a tree would pay for the last alone.
        if (expires && flight === null) {
          await finishDeferredWork(this.#context);
          now = recorder.now();
        }
        if (flight?.isEmpty === false) now = await this.#wait(flight, now);
        continue;
      }

      const dueAt = clients.nextDueAt();
      const isWaitingForEngine = this.#isWaitingForEngine;
      if (dueAt === Infinity && !isWaitingForEngine && !readers?.isWaiting) break;
      now = recorder.now();
      if (now >= dueAt) continue;
      const untilMs = Math.min(dueAt, clients.deadlineMs);
      if (isWaitingForEngine) {
        now = await this.#wait(flight!, untilMs);
        continue;
      }
      pulse.beat(now);
      if (mayHaveDeferredWork) {
        recorder.callStartedAt = now;
        const answer = engine.maintain!(IDLE_STEP_BYTES);
        mayHaveDeferredWork = answer instanceof Promise ? await answer : answer;
        recorder.engineMs += recorder.now() - now;
        if (mayHaveDeferredWork) (idleWork ??= new MaintenanceLimit(this.#context)).check(now);
      } else if (readers?.isWaiting) {
        await readers.wait(Math.min(untilMs, now + HEARTBEAT_MS));
      } else if (flight?.canWait) {
        await this.#wait(flight, Math.min(untilMs, now + HEARTBEAT_MS));
      } else {
        recorder.waitUntil(Math.min(untilMs, now + HEARTBEAT_MS));
      }
      now = recorder.now();
    }
    return recorder.now();
  }

  get #isWaitingForEngine(): boolean {
    return this.#flight !== null && (this.#flight.calls > 0 || this.#pollers?.isOwed === true);
  }

  /** Waits for an answer or a time, finishes the calls that were answered, and returns the time. */
  async #wait(flight: InFlight, untilMs: number): Promise<number> {
    const { recorder } = this.#context;
    const isForEngine = this.#isWaitingForEngine;
    const { calls } = flight;
    const startedAt = recorder.now();
    await flight.wait(untilMs);
    const now = recorder.now();
    if (isForEngine) recorder.engineMs += now - startedAt;
    else recorder.waitedMs += now - startedAt;
    flight.finishAnswered();
    // Only an answer shows that the engine is alive. A poll may come back empty for ever.
    if (flight.calls < calls) this.#pulse.beat(now);
    return recorder.now();
  }

  /** Waits for the calls in flight, and makes the syncs that their acknowledgements still need. */
  async #finishCalls(clients: Clients): Promise<void> {
    const flight = this.#flight;
    const { readers } = clients;
    if (readers?.isWaiting) {
      const nextDueAt = () => readers.nextDueAt();
      await this.#takeTurns({ ...turnsOf(readers, () => readers.isWaiting), nextDueAt });
    }
    while (flight !== null && (flight.calls > 0 || clients.isMidBatch)) {
      if (!clients.isMidBatch) await this.#wait(flight, Infinity);
      else await this.#takeTurns(turnsOf(clients.producer!, () => clients.isMidBatch));
    }
  }

  /** Untimed: sees that a server's consumers have lost nothing, and ends them. */
  async #dismiss(pollers: ServerConsumers): Promise<void> {
    const { recorder } = this.#context;
    const flight = this.#flight!;
    const { engineMs, waitedMs } = recorder;
    await this.#takeTurns(turnsOf(pollers, () => pollers.isOwed));
    await pollers.close();
    while (!flight.isEmpty) await this.#wait(flight, Infinity);
    // One may have been connecting.
    await pollers.close();
    pollers.conclude();
    Object.assign(recorder, { engineMs, waitedMs });
  }
}

/** An engine may put work off, but not out of its throughput. */
async function finishDeferredWork(context: LoadContext): Promise<void> {
  const { engine, recorder } = context;
  const startedAt = recorder.now();
  const limit = new MaintenanceLimit(context);
  for (let isDue = engine.maintain !== undefined; isDue; ) {
    recorder.callStartedAt = recorder.now();
    isDue = await engine.maintain!(FINAL_STEP_BYTES);
    const now = recorder.now();
    const stepMs = now - recorder.callStartedAt;
    recorder.longestDeferredStepMs = Math.max(recorder.longestDeferredStepMs, stepMs);
    if (isDue) limit.check(now);
  }
  recorder.engineMs += recorder.now() - startedAt;
}

/** Ends an unbroken series of `maintain` calls that ask for more, which the supervisor takes for progress. */
class MaintenanceLimit {
  readonly #timeoutMs: number;
  /** On the real clock, since a simulated one says nothing of how long the user has waited. */
  readonly #startedAt = performance.now();
  readonly #standstill = new Standstill();
  readonly #pulse: Pulse;

  constructor({ timeoutMs, heartbeat }: LoadContext) {
    this.#pulse = new Pulse(heartbeat);
    this.#timeoutMs = timeoutMs;
  }

  /** Takes the trial's time at a call that returned true. */
  check(now: number): void {
    if (this.#standstill.isReachedAt(now)) {
      throw new Error("the engine's deferred work does no I/O, and does not end");
    }
    const elapsedMs = performance.now() - this.#startedAt;
    if (elapsedMs <= this.#timeoutMs) return this.#pulse.beat(elapsedMs);
    throw new Error(
      `the engine's deferred work does not end: maintain still returned true after ${this.#timeoutMs / 1000} s; see --timeout`,
    );
  }
}

/** Passes on a heartbeat now and then, since each costs system calls. */
class Pulse {
  readonly #heartbeat: () => void;
  #nextAt = HEARTBEAT_MS;
  #callsLeft = HEARTBEAT_CALLS;

  constructor(heartbeat: () => void) {
    this.#heartbeat = heartbeat;
  }

  beat(now: number): void {
    if (now < this.#nextAt && --this.#callsLeft > 0) return;
    this.#callsLeft = HEARTBEAT_CALLS;
    this.#heartbeat();
    this.#nextAt = now + HEARTBEAT_MS;
  }
}
