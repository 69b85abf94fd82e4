// The program of an observed pass: one untimed pass over the workload, whose counts come from outside.
// Wherever a trial would read its meters, it stands still and asks the observer for the totals.

import { setFlagsFromString } from "node:v8";
import type { ExecEngine } from "../../../engines/adapters/plug-ins/exec-engine.ts";
import { REOPEN_PHASE } from "../../../results/metrics.ts";
import type { PhaseResult } from "../../../results/run.ts";
import type { Clock } from "../../load/clock.ts";
import type { StoreContext } from "../../trial/engine-factory.ts";
import { COMPILE_EVERY_FUNCTION } from "../../trial/observers/callgrind.ts";
import { askRun, serveTask } from "../../trial/supervised.ts";
import { phaseResult } from "../../trial/tally.ts";
import type { Figures, Testbed } from "../../trial/testbed.ts";
import { attemptTask } from "../../trial/trial.ts";
import type { Failure } from "../../trial/trial-task.ts";
import { PlantedRegression } from "./planted-regression.ts";
import type { SideTask } from "./turn-clock.ts";
import { OwnTotals } from "./whole-trial.ts";

export interface ObservedTask extends SideTask {
  observer: "system-calls" | "instructions";
}

/** `phase` is null where a store is about to be made, or has been closed. `pid` is the engine's. */
export interface MeterReading {
  phase: string | null;
  pid: number;
}

export type ObservedOutcome = { status: "ok"; phases: PhaseResult[]; own: Figures } | Failure;

await serveTask(async (task: ObservedTask): Promise<ObservedOutcome> => {
  const countsInstructions = task.observer === "instructions";
  const own = new OwnTotals();
  let planted: PlantedRegression | null = null;
  let phase: string | null = null;
  let pid = process.pid;
  const read = (at: string | null) => askRun({ phase: at, pid } satisfies MeterReading) as Figures;

  const adapt = (testbed: Testbed): Testbed => {
    const clock = countsInstructions ? tickingClock() : testbed.clock;
    const plant = task.plant?.kind === "slowdown" ? null : task.plant;
    planted = plant && new PlantedRegression(plant, clock, task.usesDisk);
    const openPlain = async (context: StoreContext) => {
      const engine = await testbed.factory.open(context);
      pid = (engine as Partial<ExecEngine>).meters?.pid ?? process.pid;
      own.follow(engine, context);
      if (countsInstructions) {
        if (pid === process.pid) COMPILE_EVERY_FUNCTION.forEach((flag) => setFlagsFromString(flag));
        return engine;
      }
      // The harness removes the store next, with a sync of its own.
      const close = engine.close.bind(engine);
      return Object.assign(engine, {
        async close() {
          await close();
          read(null);
        },
      });
    };
    return {
      ...testbed,
      clock,
      // Evicting would sync each file, and changes no count.
      device: { ...testbed.device, warm() {}, evict: () => true },
      gauge: {
        ...testbed.gauge,
        totals: () => ({ counted: phase === null ? {} : read(phase), observed: {} }),
        residentBytes: () => null,
      },
      factory: {
        ...testbed.factory,
        open: (context) => planted?.open(openPlain, context) ?? openPlain(context),
      },
    };
  };
  const onActivity = (activity: string) => {
    const isMeasured = task.workload.phases.find(({ name }) => name === activity)?.measured;
    // A program may reopen its store in a new process, whose start would be most of the count.
    phase = (isMeasured ?? (activity === REOPEN_PHASE && !countsInstructions)) ? activity : null;
    planted?.beginStretch(phase !== null);
  };
  const wantsPass = (pass: number) => {
    if (pass === 0 && !countsInstructions) read(null);
    return pass === 0;
  };
  const ended = await attemptTask(task, { ...task, adapt, onActivity, wantsPass, isUntimed: true });
  if (ended.status !== "ok") return ended;
  return { status: "ok", phases: ended.tallies.map(phaseResult), own: own.figures };
});

/** With the real one, the harness would do more of its own work on a slower machine. */
function tickingClock(): Clock {
  let nowMs = 0;
  return { now: () => (nowMs += 1e-4), waitUntil: (timeMs) => (nowMs = timeMs), spunMs: 0 };
}
