import { mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Random } from "../../../../workloads/random.ts";
import { type Supervision, supervise } from "../../../trial/supervise.ts";
import { removeStore } from "../../../trial/phases/kernel.ts";
import type { TrialOutcome } from "../../../trial/trial-task.ts";
import { Player, referee } from "./referee.ts";
import { drawCore, pinMainThread } from "./shared-core.ts";
import type { Halt, SideTask } from "./side-task.ts";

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
