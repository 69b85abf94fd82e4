// Gives two live processes short turns at the same operations, so that whatever else the machine
// is doing slows both alike.

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Random } from "../../../workloads/random.ts";
import { removeStore } from "../../trial/kernel.ts";
import { supervise, type Supervision } from "../../trial/supervise.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import type { Halt, SideTask, Turn } from "./turn-clock.ts";

const SIDE_PROGRAM = fileURLToPath(new URL("./side-process.js", import.meta.url));

/** One trial in a fresh process, with a store that is gone on return. */
export async function runSide(task: SideTask, supervision: Supervision): Promise<TrialOutcome> {
  mkdirSync(task.dir);
  try {
    return await supervise<TrialOutcome>(SIDE_PROGRAM, task, supervision);
  } finally {
    removeStore(task.dir);
  }
}

/** A trial of each side, both alive at once. Null for a side that was stopped by the other's failure. */
export async function runPair(
  tasks: readonly SideTask[],
  supervision: Supervision,
  random: Random,
): Promise<(TrialOutcome | null)[]> {
  const failure = new AbortController();
  const signal = AbortSignal.any([supervision.signal, failure.signal]);
  const players = tasks.map(() => new Player());
  // Other engines may start threads or programs, which would inherit the one core.
  const core = tasks.every(({ usesDisk }) => usesDisk) ? drawCore(random) : null;
  const play = async (side: number) => {
    const player = players[side]!;
    const onQuestion = (question: unknown) => {
      const halt = question as Halt;
      const isWarm = halt.kind === "between-passes" && halt.passes === 0;
      if (isWarm && core !== null) pinMainThread(halt.pid, core);
      return player.onHalt(halt);
    };
    try {
      const outcome = await runSide(tasks[side]!, { ...supervision, signal, onQuestion });
      if (outcome.status === "ok") return outcome;
      const wasStopped = signal.aborted && !outcome.isFinding;
      failure.abort();
      return wasStopped ? null : outcome;
    } finally {
      player.onEnd();
    }
  };
  // Not even the order in which they start may favour a side.
  const isReversed = random.next() < 0.5;
  const started = (isReversed ? [1, 0] : [0, 1]).map(play);
  const [outcomes] = await Promise.all([Promise.all(started), referee(players, random)]);
  return isReversed ? outcomes.toReversed() : outcomes;
}

/** Shorter than most of a machine's moods, and long beside refilling the processor's caches. */
const TURN_MS = 5;
const MOST_PASSES = 10;

/** One side, as the referee sees it. */
export class Player {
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

  async play(turn: Turn): Promise<void> {
    if (this.#hasEnded) return;
    this.#stopped = signal();
    this.#turn.resolve(turn);
    await this.stopped();
  }
}

/** Returns when both have ended. */
export async function referee(
  players: readonly Player[],
  random: Random,
  now = () => performance.now(),
): Promise<void> {
  const startedAt = now();
  let warmAt: number | undefined;
  await Promise.all(players.map((player) => player.stopped()));
  for (;;) {
    const live = players.filter(({ halt }) => halt !== null);
    const first = live[0]?.halt;
    if (!first) return;
    const paused = live.filter(({ halt }) => halt?.kind === "pause");
    const met = live.filter(({ halt }) => halt?.kind === "meeting");
    if (paused.length > 0) await playRound(paused, random);
    else if (met.some(({ halt }) => halt?.kind === "meeting" && halt.isTimed)) {
      await playRound(met, random);
    } else if (met.length > 0) await Promise.all(met.map((player) => player.play({})));
    else if (first.kind === "between-passes") {
      warmAt ??= now();
      const isPassDue = isWorthAPass(first.passes, warmAt - startedAt, now() - warmAt);
      await Promise.all(live.map((player) => player.play({ isPassDue })));
    }
  }
}

/** A short workload is noisy, and cheap beside starting a pair, so it fills twice as long as that took. */
function isWorthAPass(passes: number, startingMs: number, passesMs: number): boolean {
  return passes === 0 || (passes < MOST_PASSES && passesMs < 2 * startingMs);
}

/** One side, drawn by lot, works for a moment. Then the other does the same operations. */
async function playRound(players: readonly Player[], random: Random): Promise<void> {
  const [leader, follower] = random.next() < 0.5 ? players : players.toReversed();
  await leader!.play({ forMs: TURN_MS });
  const { halt } = leader!;
  await follower?.play(halt?.kind === "pause" ? { untilOperations: halt.operations } : {});
}

/** `Promise.withResolvers` needs Node 22. */
function signal<Value>() {
  let resolve!: (value: Value) => void;
  const promise = new Promise<Value>((settle) => (resolve = settle));
  return { promise, resolve };
}

// Two cores of one machine seldom run at one speed, and a process tends to stay where it is. Sides
// that take turns can share a core, and with it whatever else slows that core.

const STATUS_FILE = "/proc/self/status";

/** One of those that this process may use. Null where the kernel does not say. */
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
