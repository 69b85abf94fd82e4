// Gives two live processes short turns at the same operations, so that whatever else the machine
// is doing slows both alike.

import type { Random } from "../../../../workloads/random.ts";
import type { Halt, Turn } from "./side-task.ts";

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
