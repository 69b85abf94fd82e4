// `loglab micro`: the engines' smallest operations, each timed in a process of its own.

import { fileURLToPath } from "node:url";
import type { Run } from "../../../results/run.ts";
import { supervise } from "../../trial/supervise.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import { conduct, emptyRun, type Finished, type Watch } from "../experiment.ts";
import { checkPlaces } from "../folders.ts";
import { bareEngine, type CustomSlot } from "../schedule.ts";
import type { Benchmark } from "./benchmark.ts";
import { BENCHMARKS } from "./benchmarks/registry.ts";
import type { MicroTask } from "./micro-process.ts";
import { chooseByName, type SuiteOptions, suiteTurns, suiteWorkload } from "./suite.ts";

const PROGRAM = fileURLToPath(new URL("./micro-process.js", import.meta.url));
/** tinybench keeps every round's time, which for the shortest rounds is some 50,000 a second. */
export const LONGEST_DURATION_MS = 60_000;

export interface MicroOptions extends SuiteOptions {
  /** How long a trial times each size. */
  durationMs: number;
}

export async function runMicro(options: MicroOptions, watch: Watch): Promise<Finished> {
  const { names, repeat, durationMs } = options;
  const { slots, ...plan } = planMicro(chooseByName(BENCHMARKS, names), repeat, durationMs);
  const places = checkPlaces(options.out, null);
  const run = emptyRun(plan, options, places);
  // Nothing here touches a file system.
  run.warnings = run.warnings.filter(({ kind }) => kind === "software-checksums");
  return conduct({ run, places, slots, timeoutMs: 2 * LONGEST_DURATION_MS }, watch);
}

export function planMicro(
  benchmarks: readonly Benchmark[],
  repeat: number,
  durationMs: number,
): Pick<Run, "engines" | "workloads"> & { slots: CustomSlot[] } {
  const all = benchmarks.flatMap(({ implementations }) => implementations);
  const byId = new Map(all.map((implementation) => [implementation.id, implementation]));
  const engines = Array.from(byId.values(), ({ id, design }) => ({
    ...bareEngine(id),
    design,
    isBaseline: false,
  }));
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
