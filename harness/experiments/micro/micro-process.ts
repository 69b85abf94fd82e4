// One trial: one implementation at all its sizes. With no other in the process, its calls are
// compiled as they would be in its engine.

import { messageOf } from "../../../engines/errors.ts";
import { Random } from "../../../workloads/random.ts";
import { sendToRun, serveTask } from "../../trial/supervised.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import { timedPhase, WrongResult } from "./benchmark.ts";
import { BENCHMARKS } from "./benchmarks/registry.ts";
import { timeCalls } from "./time-calls.ts";

export interface MicroTask {
  benchmark: string;
  implementation: string;
  durationMs: number;
  seed: number;
}

await serveTask(attempt);

function attempt({ benchmark, implementation, durationMs, seed }: MicroTask): TrialOutcome {
  const { sizes, labelOf, implementations } = BENCHMARKS.find(({ name }) => name === benchmark)!;
  const { prepare } = implementations.find(({ id }) => id === implementation)!;
  const heartbeat = () => sendToRun({ activity: benchmark });
  try {
    const prepared = sizes.map((size) => prepare(size, new Random(seed, size)));
    const phases = timeCalls(prepared, { durationMs, heartbeat }).map(({ calls, elapsedMs }, at) =>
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
