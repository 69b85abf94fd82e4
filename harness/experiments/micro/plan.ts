import { fileURLToPath } from "node:url";
import type { Run, RunEngine } from "../../../results/run.ts";
import type { CustomSlot } from "../schedule.ts";
import { supervise } from "../../trial/supervise.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import type { Benchmark, Implementation } from "./benchmark.ts";
import type { MicroTask } from "./micro-process.ts";
import { suiteTurns, suiteWorkload } from "./suite.ts";

const PROGRAM = fileURLToPath(new URL("./micro-process.js", import.meta.url));

export function planMicro(
  benchmarks: readonly Benchmark[],
  repeat: number,
  durationMs: number,
): Pick<Run, "engines" | "workloads"> & { slots: CustomSlot[] } {
  const all = benchmarks.flatMap(({ implementations }) => implementations);
  const byId = new Map(all.map((implementation) => [implementation.id, implementation]));
  const engines = Array.from(byId.values(), asEngine);
  const workloads = benchmarks.map(
    ({ name, description, summary, sizeName, sizes, labelOf, areRivals, implementations }) =>
      suiteWorkload({
        name,
        description,
        summary,
        repeat,
        engineOptions: Object.fromEntries(implementations.map(({ id }) => [id, {}])),
        resolved: { suite: "micro", sizeName, sizes, areRivals },
        labels: sizes.map(labelOf),
        cache: "as-is",
      }),
  );
  const slots = suiteTurns({ engines, workloads }).map(
    (turn): CustomSlot => ({
      ...turn,
      async perform({ seed }, supervision) {
        const { id, whyMissing } = byId.get(turn.engine.id)!;
        if (whyMissing !== undefined) return { status: "unsupported", reason: whyMissing };
        const benchmark = turn.workload.name;
        const task: MicroTask = { benchmark, implementation: id, durationMs, seed };
        return supervise<TrialOutcome>(PROGRAM, task, supervision);
      },
    }),
  );
  return { engines, workloads, slots };
}

function asEngine({ id, design }: Implementation): RunEngine {
  return { id, design, version: null, usesDisk: false, isBaseline: false, naive: [], terms: [] };
}
