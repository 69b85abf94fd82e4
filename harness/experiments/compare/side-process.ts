// The program of one side of a comparison: an ordinary trial, which stops whenever its turn is over.

import { json } from "node:stream/consumers";
import type { CountingDisk } from "../../../engines/disk/counting-disk.ts";
import { WHOLE_TRIAL } from "../../../results/comparison/readings.ts";
import { REOPEN_PHASE } from "../../../results/metrics.ts";
import type { PhaseResult } from "../../../results/run.ts";
import { attemptTask, type TallyOutcome } from "../../trial/trial.ts";
import { type StoreContext, withOperationHook } from "../../trial/engine-factory.ts";
import { phaseResult, type PhaseTally } from "../../trial/tally.ts";
import type { ExecEngine, ExecMeters } from "../../../engines/adapters/plug-ins/exec-engine.ts";
import type { Testbed } from "../../trial/testbed.ts";
import { askRun, sendToRun } from "../../trial/supervised.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import { runWorkers } from "../../trial/workers.ts";
import { barePhase } from "../schedule.ts";
import { type Halt, type SideTask, type Turn, TurnClock } from "./turn-clock.ts";
import { PlantedRegression } from "./planted-regression.ts";

const task = (await json(process.stdin)) as SideTask;
/** The running totals of the first pass: the one disk's, or those of each child program in turn. */
const meters = new Set<Pick<ExecMeters, "bytesWritten" | "syncs">>();
const ended = await (task.workload.workers > 1 ? inOneTurn() : inShortTurns());
sendToRun({ outcome: ended.status === "ok" ? outcomeOf(ended.tallies) : ended });
// A plug-in's timer, or a worker at a barrier, would keep the process alive.
process.exit();

function halt(reason: Halt): Turn {
  return task.takesTurns ? (askRun(reason) as Turn) : {};
}

/** Threads cannot all be stopped between two operations. */
function inOneTurn(): Promise<TallyOutcome> {
  halt({ kind: "meeting", isTimed: true });
  return runWorkers(task);
}

function inShortTurns(): Promise<TallyOutcome> {
  let clock: TurnClock;
  let planted: PlantedRegression | null = null;
  let isMeasured = false;
  let isFirstPass = true;

  const adapt = (testbed: Testbed): Testbed => {
    clock = new TurnClock(testbed.clock, halt);
    planted = task.plant && new PlantedRegression(task.plant, clock, task.usesDisk);
    const open = async (context: StoreContext) => {
      const openPlain = async (given: StoreContext) => {
        const plain = await testbed.factory.open(given);
        const own = (plain as Partial<ExecEngine>).meters ?? (context.disk as CountingDisk).counts;
        if (isFirstPass && !context.isRehearsal) meters.add(own);
        return plain;
      };
      const engine = await (planted?.open(openPlain, context) ?? openPlain(context));
      // Calls in flight would go on while the clock stood still, so such a side stops only at meetings.
      const mayPause = task.takesTurns && (engine.maxInFlight ?? 1) === 1;
      return mayPause ? withOperationHook(engine, clock.beforeOperation) : engine;
    };
    return {
      ...testbed,
      clock: task.takesTurns ? clock : testbed.clock,
      factory: { ...testbed.factory, open },
    };
  };
  // Warming up, filling and checking are not timed, so both sides do those at once.
  const onActivity = (activity: string) => {
    const phase = task.workload.phases.find(({ name }) => name === activity);
    isMeasured = phase?.measured ?? activity === REOPEN_PHASE;
    clock.meet(phase?.produce?.rate === "search");
  };
  const meet = () => {
    clock.meet(isMeasured);
    planted?.beginStretch(isMeasured);
  };
  const wantsPass = (passes: number) => {
    planted?.beginPass();
    isFirstPass = passes === 0;
    return halt({ kind: "between-passes", passes, pid: process.pid }).isPassDue ?? isFirstPass;
  };
  return attemptTask(task, { ...task, meet, adapt, onActivity, wantsPass });
}

/** The first pass is stored as any other trial's phases are. */
function outcomeOf(tallies: readonly PhaseTally[]): TrialOutcome {
  const all = tallies.map(phaseResult);
  const first = all.filter((phase) => phase === all.find(({ name }) => name === phase.name));
  const phases = [...first, ...wholeTrialCounts(tallies)];
  return { status: "ok", phases, laterPasses: all.slice(first.length) };
}

/** Phases leave out making the store, filling it and closing it. An extra sync there counts too. */
function wholeTrialCounts(tallies: readonly PhaseTally[]): PhaseResult[] {
  const last = tallies.at(-1);
  // They are exact only if the phases' own counts are.
  if (meters.size === 0 || !last?.isRepeatable) return [];
  const totals = [
    ["bytes_written", "bytesWritten"],
    ["sync_calls", "syncs"],
  ] as const;
  const measurements = totals
    .filter(([metric]) => last.counted[metric] !== undefined)
    .map(([metric, meter]) => ({
      operation: null,
      metric,
      value: [...meters].reduce((sum, each) => sum + (each[meter] ?? 0), 0),
      source: "counted" as const,
    }));
  return [{ ...barePhase(WHOLE_TRIAL), measurements }];
}
