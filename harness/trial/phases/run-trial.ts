import { join } from "node:path";
import { REOPEN_PHASE } from "../../../results/metrics.ts";
import type { PhaseResult } from "../../../results/run.ts";
import type { Workload } from "../../../workloads/workload.ts";
import { TrackedLog } from "../../load/tracked-log.ts";
import { Bench } from "./bench.ts";
import type { Contender } from "./contender.ts";
import { phaseResult } from "./phase-result.ts";
import { rehearse } from "./rehearsal.ts";
import { runPhase, runReopen } from "./run-phase.ts";
import type { Surroundings } from "./surroundings.ts";
import type { PhaseTally } from "./tally.ts";

export interface TrialSetup {
  workload: Workload;
  contender: Contender;
  seed: number;
  /** An empty directory, for the trial's stores. */
  dir: string;
  surroundings: Surroundings;
  /** Told what the trial is about to do. */
  announce: (activity: string) => void;
  /**
   * Asked before each pass over the workload, from 0. By default there is one. Later passes repeat its
   * phases on a new store, without the reopening and the check of every byte.
   */
  wantsPass?: ((pass: number) => boolean) | undefined;
  /** Whether this process has run the engine before. */
  isWarm?: boolean | undefined;
}

/** One engine through one workload. Throws at the first failure or wrong answer. */
export async function runTrial(setup: TrialSetup): Promise<PhaseResult[]> {
  return (await tallyTrial(setup)).map(phaseResult);
}

/** The same, in a form that can still be added to other workers' results. */
export async function tallyTrial(setup: TrialSetup): Promise<PhaseTally[]> {
  const { workload, contender, seed, dir, surroundings, announce } = setup;
  const log = new TrackedLog(workload, seed);

  // A virtual clock does not see the compiler.
  if (surroundings.device?.source !== "simulated") {
    announce("warming up the JIT");
    await rehearse(workload, setup.isWarm ?? false, (narrow) => {
      const store = { dir: join(dir, "rehearsal"), isRehearsal: true };
      return new Bench(contender, new TrackedLog(narrow, seed, log.source), store, surroundings);
    });
  }

  const { wantsPass = (pass) => pass === 0 } = setup;
  const tallies: PhaseTally[] = [];
  for (let pass = 0; wantsPass(pass); pass++) {
    const fresh = pass === 0 ? log : new TrackedLog(workload, seed, log.source);
    tallies.push(...(await tallyPass(setup, fresh, pass === 0)));
  }
  return tallies;
}

async function tallyPass(
  setup: TrialSetup,
  log: TrackedLog,
  isFirst: boolean,
): Promise<PhaseTally[]> {
  const { workload, contender, dir, surroundings, announce } = setup;
  const store = { dir: join(dir, "store"), isRehearsal: false };
  const bench = new Bench(contender, log, store, surroundings);
  const results: PhaseTally[] = [];
  await bench.withStore(async () => {
    for (const [number, phase] of workload.phases.entries()) {
      announce(phase.name);
      // What retention is about to delete would otherwise escape the check at the end.
      if (isFirst && phase.retention !== null) await bench.checkEverything();
      const result = await runPhase(bench, phase, number);
      if (phase.measured) results.push(result);
    }
    if (contender.isBaseline || !isFirst) return;
    announce(REOPEN_PHASE);
    results.push(await runReopen(bench));
    announce("checking every byte");
    await bench.checkEverything();
  });
  return results;
}
