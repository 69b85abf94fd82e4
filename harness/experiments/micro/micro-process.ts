// One trial: one implementation at all its sizes. With no other in the process, its calls are
// compiled as they would be in its engine.

import { json } from "node:stream/consumers";
import { messageOf } from "../../../engines/errors.ts";
import { Random } from "../../../workloads/random.ts";
import { sendToRun } from "../../trial/supervised.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import { WrongResult } from "./benchmark.ts";
import { BENCHMARKS } from "./registry.ts";
import { timeCalls } from "./time-calls.ts";
import { timedPhase } from "./timed-phase.ts";

export interface MicroTask {
  benchmark: string;
  implementation: string;
  durationMs: number;
  seed: number;
}

const task = (await json(process.stdin)) as MicroTask;
sendToRun({ outcome: attempt(task) });

function attempt({ benchmark, implementation, durationMs, seed }: MicroTask): TrialOutcome {
  const { sizes, labelOf, implementations } = BENCHMARKS.find(({ name }) => name === benchmark)!;
  const { prepare } = implementations.find(({ id }) => id === implementation)!;
  const heartbeat = () => sendToRun({ activity: benchmark });
  try {
    const subjects = sizes.map((size) => prepare(size, new Random(seed, size)));
    const phases = timeCalls(subjects, { durationMs, heartbeat }).map(({ calls, elapsedMs }, at) =>
      timedPhase(labelOf(sizes[at]!), elapsedMs, [
        { operation: "call", metric: "throughput", value: (1000 * calls) / elapsedMs },
        { operation: "call", metric: "duration", value: elapsedMs / calls },
      ]),
    );
    return { status: "ok", phases };
  } catch (error) {
    const reason = messageOf(error);
    return { status: "failed", reason, isFinding: error instanceof WrongResult };
  }
}
