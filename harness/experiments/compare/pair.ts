// Gives two live processes short turns at the same operations, so that whatever else the machine
// is doing slows both alike. A server cannot be made to stand still, so its turn is a whole phase.

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Random } from "../../../workloads/random.ts";
import { removeStore } from "../../trial/kernel.ts";
import { type Supervision, superviseTrial } from "../../trial/supervise.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import type { Halt, SideTask, Turn } from "./turn-clock.ts";

const SIDE_PROGRAM = fileURLToPath(new URL("./side-process.js", import.meta.url));
/** Shorter than most of a machine's moods, and long beside refilling the processor's caches. */
const TURN_MS = 5;
const STATUS_FILE = "/proc/self/status";

export function superviseSide(task: SideTask, supervision: Supervision): Promise<TrialOutcome> {
  return superviseTrial(task, supervision, SIDE_PROGRAM);
}

/** For each side. Null for one that was stopped by the other's failure. */
type Outcomes = (TrialOutcome | null)[];

/** A process for each side. They stay alive and warm from one pair of trials to the next. */
export class LiveSides {
  /** Whether the processes have ended, as they do after one trial where they take no turns. */
  isOver = false;
  readonly #sides = [new Side(), new Side()];
  readonly #random: Random;
  readonly #outcomes: Promise<Outcomes>;

  constructor(tasks: readonly SideTask[], supervision: Supervision, random: Random) {
    const failure = new AbortController();
    const signal = AbortSignal.any([supervision.signal, failure.signal]);
    // Other engines may start threads or programs, which would inherit the one core.
    const core = tasks.every(({ usesDisk }) => usesDisk) ? drawCore(random) : null;
    const start = async (at: number) => {
      const [side, task] = [this.#sides[at]!, tasks[at]!];
      const onQuestion = (question: unknown) => {
        const halt = question as Halt;
        const isNewlyWarm = halt.kind === "between-trials" && halt.phases.length === 0;
        if (isNewlyWarm && core !== null) pinMainThread(halt.pid, core);
        return side.onHalt(halt);
      };
      try {
        mkdirSync(task.dir);
        const outcome = await superviseSide(task, { ...supervision, signal, onQuestion });
        if (outcome.status === "ok") return outcome;
        const wasStopped = signal.aborted && !outcome.isFinding;
        failure.abort();
        return wasStopped ? null : outcome;
      } finally {
        // Before the other side has its turn, which this one's dirty pages could slow.
        removeStore(task.dir);
        side.onEnd();
      }
    };
    // Not even the order in which they start may favour a side.
    const isReversed = random.next() < 0.5;
    const started = (isReversed ? [1, 0] : [0, 1]).map(start);
    this.#outcomes = Promise.all(isReversed ? started.toReversed() : started);
    this.#random = random;
  }

  /** Until both are warm. */
  warmUp(): Promise<void> {
    return takeTurns(this.#sides, this.#random);
  }

  /** A trial of each side. */
  async runPair(): Promise<Outcomes> {
    await Promise.all(this.#sides.map((side) => side.take({ isTrialDue: true })));
    await takeTurns(this.#sides, this.#random);
    const finished = this.#sides.flatMap(({ halt }) =>
      halt?.kind === "between-trials" ? { status: "ok" as const, phases: halt.phases } : [],
    );
    return finished.length === this.#sides.length ? finished : this.end();
  }

  /** A side can still fail now, by an error that nothing has handled. */
  async end(): Promise<Outcomes> {
    this.isOver = true;
    await Promise.all(this.#sides.map((side) => side.take({})));
    await takeTurns(this.#sides, this.#random);
    return this.#outcomes;
  }
}

/** One side's process, as seen by the one that gives out the turns. */
export class Side {
  /** Null once its process has ended. */
  halt: Halt | null = null;
  #hasEnded = false;
  #stopped = signal<void>();
  #turn = signal<Turn>();

  /** Resolves when it may go on. */
  onHalt(halt: Halt): Promise<Turn> {
    this.halt = halt;
    this.#turn = signal();
    this.#stopped.resolve();
    return this.#turn.promise;
  }

  onEnd(): void {
    this.halt = null;
    this.#hasEnded = true;
    this.#stopped.resolve();
  }

  stopped(): Promise<void> {
    return this.#stopped.promise;
  }

  async take(turn: Turn): Promise<void> {
    if (this.#hasEnded) return;
    this.#stopped = signal();
    this.#turn.resolve(turn);
    await this.stopped();
  }
}

/** Returns when each has ended, or is between two trials. */
export async function takeTurns(sides: readonly Side[], random: Random): Promise<void> {
  await Promise.all(sides.map((side) => side.stopped()));
  for (;;) {
    const paused = sides.filter(({ halt }) => halt?.kind === "pause");
    const met = sides.filter(({ halt }) => halt?.kind === "meeting");
    if (paused.length > 0) await takeRound(paused, random);
    else if (met.some(({ halt }) => halt?.kind === "meeting" && halt.isTimed)) {
      await takeRound(met, random);
    } else if (met.length > 0) await Promise.all(met.map((side) => side.take({})));
    else return;
  }
}

/** One side, drawn by lot, works for a moment. Then the other does the same operations. */
async function takeRound(sides: readonly Side[], random: Random): Promise<void> {
  const [leader, follower] = random.next() < 0.5 ? sides : sides.toReversed();
  await leader!.take({ forMs: TURN_MS });
  const { halt } = leader!;
  await follower?.take(halt?.kind === "pause" ? { untilOperations: halt.operations } : {});
}

/** `Promise.withResolvers` needs Node 22. */
function signal<Value>() {
  let resolve!: (value: Value) => void;
  const promise = new Promise<Value>((settle) => (resolve = settle));
  return { promise, resolve };
}

/**
 * Two cores of one machine seldom run at one speed, and a process tends to stay where it is. Sides
 * that take turns can share a core, and with it whatever else slows that core. This draws one of
 * those that this process may use, or null where the kernel does not say.
 */
function drawCore(random: Random): number | null {
  const cores = existsSync(STATUS_FILE) ? allowedCores(readFileSync(STATUS_FILE, "utf8")) : [];
  return cores[random.below(cores.length)] ?? null;
}

export function allowedCores(status: string): number[] {
  const ranges = /^Cpus_allowed_list:\s*(\S+)/m.exec(status)?.[1]?.split(",") ?? [];
  return ranges.flatMap((range) => {
    const [first = 0, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, at) => first + at);
  });
}

/** V8's own threads stay free. Without `taskset` nothing happens, and the timings are only noisier. */
function pinMainThread(pid: number, core: number): void {
  spawnSync("taskset", ["-c", "-p", String(core), String(pid)], { stdio: "ignore" });
}
