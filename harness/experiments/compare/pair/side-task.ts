// What passes between a comparison and the process of one of its sides.

import type { TrialTask } from "../../../trial/trial-task.ts";

/** A regression that the self-test puts into an engine. */
export type Plant =
  /** `share` is 0.15 for work that takes 15% longer, or that writes 15% more. */
  { kind: "slowdown" | "bytes"; share: number } | { kind: "sync" };

export interface SideTask extends TrialTask {
  /** False where no real time is kept, so that nothing can disturb it. */
  takesTurns: boolean;
  plant: Plant | null;
  openFileLimit?: number;
}

/** Why a side stands still. */
export type Halt =
  /** Its turn is over, this many operations after the last meeting. */
  | { kind: "pause"; operations: number }
  /** It waits for the other side to come as far. What follows is timed, or is not. */
  | { kind: "meeting"; isTimed: boolean }
  /** It is warm, and has made this many passes over the workload. */
  | { kind: "between-passes"; passes: number; pid: number };

/** How far it may go on: for a time, as far as the other side went, or to the next meeting. */
export interface Turn {
  forMs?: number;
  untilOperations?: number;
  /** Between passes: whether to make another. */
  isPassDue?: boolean;
}
