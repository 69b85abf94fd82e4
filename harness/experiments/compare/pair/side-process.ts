// The program of one side of a comparison: an ordinary trial, which stops whenever its turn is over.

import { json } from "node:stream/consumers";
import { REOPEN_PHASE } from "../../../../results/metrics.ts";
import { attemptTask } from "../../../trial/attempt-task.ts";
import type { Rig } from "../../../trial/rigs.ts";
import type { Site } from "../../../trial/phases/contender.ts";
import { withOperationHook } from "../../../trial/phases/operation-cost.ts";
import { phaseResult } from "../../../trial/phases/phase-result.ts";
import { askRun, sendToRun } from "../../../trial/supervised.ts";
import type { TallyOutcome } from "../../../trial/trial-task.ts";
import { runWorkers } from "../../../trial/workers/run-workers.ts";
import { Planter } from "./planter.ts";
import type { Halt, SideTask, Turn } from "./side-task.ts";
import { TurnClock } from "./turn-clock.ts";
import { WholeTrial } from "./whole-trial.ts";

const task = (await json(process.stdin)) as SideTask;
const whole = new WholeTrial();
const ended = await (task.workload.workers > 1 ? inOneTurn() : inShortTurns());
if (ended.status === "ok") {
  const phases = ended.tallies.map(phaseResult);
  const outcome = { status: "ok", phases: [...phases, ...whole.results(ended.tallies)] };
  sendToRun({ outcome });
} else sendToRun({ outcome: ended });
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
  let planter: Planter | null = null;
  let isMeasured = false;

  const adapt = (rig: Rig): Rig => {
    clock = new TurnClock(rig.clock, halt);
    planter = task.plant && new Planter(task.plant, clock, task.usesDisk);
    const open = async (site: Site) => {
      const openPlain = async (given: Site) => {
        const plain = await rig.contender.open(given);
        whole.watch(plain, site);
        return plain;
      };
      const engine = await (planter?.open(openPlain, site) ?? openPlain(site));
      return task.takesTurns ? withOperationHook(engine, clock.beforeOperation) : engine;
    };
    return {
      ...rig,
      clock: task.takesTurns ? clock : rig.clock,
      contender: { ...rig.contender, open },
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
    planter?.beginStretch(isMeasured);
  };
  const wantsPass = (passes: number) => {
    planter?.beginPass();
    if (passes > 0) whole.stopWatching();
    return halt({ kind: "between-passes", passes, pid: process.pid }).isPassDue ?? passes === 0;
  };
  return attemptTask(task, { workers: 1, meet }, { ...task, adapt, onActivity, wantsPass });
}
