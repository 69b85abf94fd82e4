// tinybench reads the clock around each run of a task, which costs more than most of these calls.
// So a task is a round through all the inputs, and its time is divided among them.

import { Bench } from "tinybench";
import { type Calls, WrongResult } from "./benchmark.ts";

const WARM_UP_MS = 40;

interface Timing {
  calls: number;
  elapsedMs: number;
}

interface Stopwatch {
  /** For each size. It gets at least one round. */
  durationMs: number;
  /** Called before each size is warmed up, and again before it is timed. */
  heartbeat: () => void;
  now?: () => number;
}

/** All sizes are warmed up before any is timed, so that all run the same compiled loop. */
export function timeCalls(
  prepared: readonly Calls[],
  { durationMs, heartbeat, now }: Stopwatch,
): Timing[] {
  const bench = new Bench({
    time: durationMs,
    iterations: 1,
    warmupTime: WARM_UP_MS,
    warmupIterations: 2,
    // Otherwise a wrong result would be swallowed.
    throws: true,
    setup: heartbeat,
    now,
  });
  for (const [index, atSize] of prepared.entries()) {
    const expectedSum = checkEach(atSize);
    // Without `async`, tinybench would call the task at once to find out.
    bench.add(String(index), () => runRound(atSize, expectedSum), { async: false });
  }
  return bench.runSync().map(({ result, runs }, index) => {
    if (result.state !== "completed") throw new Error(`tinybench left a task ${result.state}`);
    // Its own rate is the mean of each round's, in which a stall all but vanishes.
    return { calls: runs * prepared[index]!.answers.length, elapsedMs: result.totalTime };
  });
}

/** Returns the sum that every round must reach. */
function checkEach({ call, answers }: Calls): number {
  let sum = 0;
  for (const [input, answer] of answers.entries()) {
    const result = call(input);
    if (result !== answer) throw new WrongResult(`input ${input} gave ${result}, not ${answer}`);
    sum = (sum + answer) | 0;
  }
  return sum;
}

/** Every result goes into a sum that is checked, so the compiler can leave out no call. */
function runRound({ call, answers: { length } }: Calls, expectedSum: number): void {
  let sum = 0;
  for (let input = 0; input < length; input++) sum = (sum + call(input)) | 0;
  if (sum !== expectedSum) throw new WrongResult("a result changed while it was being timed");
}
