import type { PhaseMark } from "../../results/run.ts";
import { Cast } from "./cast.ts";
import type { Scene } from "./client.ts";
import { Standstill } from "./standstill.ts";
import type { Subscribers } from "./subscribers.ts";

/** Small, because an operation that comes due meanwhile has to wait for the step to end. */
const IDLE_STEP_BYTES = 64 * 1024;
const FINAL_STEP_BYTES = 2 ** 20;
const HEARTBEAT_MS = 200;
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
  /** The clients, with their own tallies. Null for a reopening, which has none. */
  cast: Cast | null;
}

/** Runs one phase's clients against the engine, from the start of the stopwatch to the last debt. */
export async function runLoad(scene: Scene): Promise<LoadOutcome> {
  const { recorder, phase } = scene;
  const cast = new Cast(scene);
  recorder.start();
  const stoppedAt = await takeTurns(scene, cast);
  const settledAt = cast.subscribers ? await settle(scene, cast.subscribers) : stoppedAt;
  await finishDeferredWork(scene);
  const elapsedMs = recorder.now();
  const marks = cast.conclude(stoppedAt);
  const ranOutOfTime = stoppedAt >= (phase.durationMs ?? Infinity);
  return {
    elapsedMs,
    deferredMs: Math.max(0, elapsedMs - settledAt),
    marks,
    dependedOnClock:
      cast.isFixedRate || ranOutOfTime || marks.length > 0 || phase.sync.kind === "interval",
    cast,
  };
}

type Turns = Pick<Cast, "clients" | "deadlineMs" | "isDrained" | "mayGoOn" | "nextDueAt">;

/** What has been delivered is acknowledged even past a deadline, and the time counts. */
function settle(scene: Scene, subscribers: Subscribers): Promise<number> {
  subscribers.settle();
  return takeTurns(scene, {
    clients: [subscribers],
    deadlineMs: Infinity,
    isDrained: false,
    mayGoOn: () => true,
    nextDueAt: () => Infinity,
  });
}

/** The hot loop. It awaits only real promises, since an await costs as much as reading the clock. */
async function takeTurns(scene: Scene, cast: Turns): Promise<number> {
  const { engine, recorder, heartbeat } = scene;
  let now = 0;
  const pulse = new Pulse(heartbeat);
  let idleWork: MaintenanceLimit | null = null;
  let mayHaveDeferredWork = false;
  while (cast.mayGoOn(now)) {
    let wasBusy = false;
    for (const client of cast.clients) {
      client.beginTurn(now);
      while (cast.mayGoOn(now) && client.prepare(now)) {
        const startedAt = recorder.now();
        recorder.callStartedAt = startedAt;
        let answer = client.call();
        if (answer instanceof Promise) answer = await answer;
        now = recorder.now();
        recorder.engineMs += now - startedAt;
        client.finish(answer, startedAt, now);
        wasBusy = true;
        pulse.beat(now);
      }
    }
    if (cast.isDrained) break;
    if (wasBusy) {
      mayHaveDeferredWork = engine.maintain !== undefined;
      idleWork = null;
      continue;
    }

    const dueAt = cast.nextDueAt();
    if (dueAt === Infinity) break;
    now = recorder.now();
    if (now >= dueAt) continue;
    pulse.beat(now);
    if (mayHaveDeferredWork) {
      recorder.callStartedAt = now;
      const answer = engine.maintain!(IDLE_STEP_BYTES);
      mayHaveDeferredWork = answer instanceof Promise ? await answer : answer;
      recorder.engineMs += recorder.now() - now;
      if (mayHaveDeferredWork) (idleWork ??= new MaintenanceLimit(scene)).check(now);
    } else {
      recorder.waitUntil(Math.min(dueAt, now + HEARTBEAT_MS, cast.deadlineMs));
    }
    now = recorder.now();
  }
  return recorder.now();
}

/** An engine may put work off, but not out of its throughput. */
async function finishDeferredWork(scene: Scene): Promise<void> {
  const { engine, recorder } = scene;
  const startedAt = recorder.now();
  const limit = new MaintenanceLimit(scene);
  recorder.callStartedAt = startedAt;
  while (await engine.maintain?.(FINAL_STEP_BYTES)) {
    const now = recorder.now();
    recorder.callStartedAt = now;
    limit.check(now);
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

  constructor({ timeoutMs, heartbeat }: Scene) {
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
