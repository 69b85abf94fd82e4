// The program of one side of a comparison. It warms up once, and then makes one trial after another,
// each on a new store. Within a trial it stops whenever its turn is over.

import type { Engine } from "../../../engines/contract.ts";
import { WHOLE_TRIAL } from "../../../results/comparison/readings.ts";
import { type Metric, REOPEN_PHASE } from "../../../results/metrics.ts";
import type { PhaseResult, Source } from "../../../results/run.ts";
import { type StoreContext, withOperationHook } from "../../trial/engine-factory.ts";
import { askRun, serveTask } from "../../trial/supervised.ts";
import { entriesOf, phaseResult, type PhaseTally } from "../../trial/tally.ts";
import type { Figures, Testbed } from "../../trial/testbed.ts";
import { attemptTask } from "../../trial/trial.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import { runWorkers } from "../../trial/workers.ts";
import { barePhase } from "../schedule.ts";
import { PlantedRegression } from "./planted-regression.ts";
import { type Halt, type SideTask, type Turn, TurnClock } from "./turn-clock.ts";
import { UndisturbedClock } from "./undisturbed-clock.ts";
import { heldBytes, OwnTotals } from "./whole-trial.ts";

await serveTask((task: SideTask) =>
  task.workload.workers > 1 ? inOneTurn(task) : inShortTurns(task),
);

function halt(reason: Halt): Turn {
  return askRun(reason) as Turn;
}

/** Threads cannot all be stopped between two operations. */
async function inOneTurn(task: SideTask): Promise<TrialOutcome> {
  if (task.takesTurns) halt({ kind: "meeting", isTimed: true });
  const ended = await runWorkers(task);
  return ended.status === "ok" ? { status: "ok", phases: ended.tallies.map(phaseResult) } : ended;
}

/** Its outcome has the phases of its last trial. Those of each are also given in the halt after it. */
async function inShortTurns(task: SideTask): Promise<TrialOutcome> {
  const { takesTurns } = task;
  let clock: TurnClock | undefined;
  let planted: PlantedRegression | null = null;
  let isMeasured = false;
  let own = new OwnTotals();
  let engine: Engine;
  let heldAtFirst: number | undefined;
  let memoryGrowth: number | null = null;
  let phases: PhaseResult[] = [];

  const adapt = (testbed: Testbed): Testbed => {
    const undisturbed = new UndisturbedClock(testbed.clock);
    const turns = new TurnClock(undisturbed, halt);
    clock = takesTurns ? turns : undefined;
    planted = task.plant && new PlantedRegression(task.plant, turns, task.usesDisk);
    const openPlain = async (context: StoreContext) => {
      engine = await testbed.factory.open(context);
      if (takesTurns) heldAtFirst ??= heldBytes(engine);
      return engine;
    };
    const open = async (context: StoreContext) => {
      const opened = await (planted?.open(openPlain, context) ?? openPlain(context));
      own.follow(engine, context);
      // Calls in flight would go on while the clock stood still, so such a side stops only at meetings.
      const mayPause = takesTurns && (opened.maxInFlight ?? 1) === 1 && !task.server;
      undisturbed.isOn = mayPause;
      return mayPause ? withOperationHook(opened, turns.beforeOperation) : opened;
    };
    return { ...testbed, clock: clock ?? testbed.clock, factory: { ...testbed.factory, open } };
  };
  // Warming up, filling and checking are not timed, so both sides do those at once.
  const onActivity = (activity: string) => {
    const phase = task.workload.phases.find(({ name }) => name === activity);
    isMeasured = phase?.measured ?? activity === REOPEN_PHASE;
    clock?.meet(phase?.produce?.rate === "search");
    if (activity === REOPEN_PHASE && takesTurns) memoryGrowth = heldBytes(engine) / heldAtFirst!;
  };
  const meet = () => {
    clock?.meet(isMeasured);
    planted?.beginStretch(isMeasured);
  };
  const wantsPass = (passes: number, last: readonly PhaseTally[]) => {
    if (passes > 0) phases = [...last.map(phaseResult), wholeTrial(last, own, memoryGrowth)];
    own = new OwnTotals();
    planted?.beginPass();
    if (!takesTurns) return passes === 0;
    return halt({ kind: "between-trials", phases, pid: process.pid }).isTrialDue === true;
  };
  const ended = await attemptTask(task, { ...task, meet, adapt, onActivity, wantsPass });
  return ended.status === "ok" ? { status: "ok", phases } : ended;
}

function wholeTrial(
  tallies: readonly PhaseTally[],
  own: OwnTotals,
  memoryGrowth: number | null,
): PhaseResult {
  const rows = (source: Source, figures: Figures) =>
    entriesOf(figures).map(([metric, value]) => ({ operation: null, metric, value, source }));
  const peak = (metric: Metric) =>
    Math.max(...tallies.map(({ observed }) => observed[metric] ?? -Infinity));
  const last = tallies.at(-1);
  // They are exact only if the phases' own counts are.
  const counts = rows("counted", own.figures).filter(
    ({ metric }) => last?.isRepeatable && last.counted[metric] !== undefined,
  );
  const memory = {
    peak_memory: peak("peak_memory"),
    server_memory: peak("server_memory"),
    memory_growth: memoryGrowth,
  };
  const isReal = last?.timeSource === "measured";
  const measurements = [...counts, ...(isReal ? rows("measured", memory) : [])];
  return { ...barePhase(WHOLE_TRIAL), measurements };
}
