// A trial: one engine through one workload, in a process that supervise.ts has started.
//
//   supervise.ts → trial-process.ts → trial.ts → phases.ts → metered-store.ts → ../load/run-load.ts
//
// It rehearses, runs each phase, reopens the store, and checks every byte.

import { isServer } from "../../engines/adapters/servers/server-engine.ts";
import type { Disk } from "../../engines/disk/disk.ts";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { messageOf, systemCode } from "../../engines/errors.ts";
import { REOPEN_PHASE } from "../../results/metrics.ts";
import type { Workload } from "../../workloads/workload.ts";
import { costsOf, NO_COSTS } from "../devices/processor.ts";
import { WrongAnswer } from "../load/answers.ts";
import { TrackedLog } from "../load/tracked-log.ts";
import { findDesign, findServer } from "./designs.ts";
import { factoryFor } from "./engine-factory.ts";
import { fitsOnDisk, isNearlyFull } from "./kernel.ts";
import { MeteredStore, type StoreSetup } from "./metered-store.ts";
import { rehearse, runPhase, runReopen } from "./phases.ts";
import { awaitBackgroundWork, sendToRun } from "./supervised.ts";
import type { PhaseTally } from "./tally.ts";
import { realTestbed, type Testbed } from "./testbed.ts";
import type { Failure, TrialTask } from "./trial-task.ts";

const QUIET_MS = 100;

export type TallyOutcome = { status: "ok"; tallies: PhaseTally[] } | Failure;

/** What a trial does differently if it shares its process, or keeps step with another one. */
interface Variation {
  /** The threads that share the process, and with it the disk's room and the descriptors. */
  workers?: number;
  meet?: StoreSetup["meet"];
  adapt?: (testbed: Testbed) => Testbed;
  /** Called before the trial begins each activity. */
  onActivity?: (activity: string) => void;
  /** In place of this machine's, on which the counts of opened files would depend. */
  openFileLimit?: number;
  /**
   * Asked before each pass over the workload, from 0, with the tallies of the one before. By default
   * there is one. Later passes are on a new store, and go without the check of every byte.
   */
  wantsPass?: (pass: number, last: readonly PhaseTally[]) => boolean;
  /** It is only observed, beside a trial that is timed and checked, so it needs no rehearsal or check. */
  isUntimed?: boolean;
  /** Whether this process has run the engine before. */
  isWarm?: boolean;
}

export interface TrialSetup
  extends StoreSetup,
    Pick<Variation, "wantsPass" | "isWarm" | "isUntimed"> {
  workload: Workload;
  seed: number;
  /** Told what the trial is about to do. */
  announce: (activity: string) => void;
}

/** Runs a trial, or one worker's share of it, on this thread, and keeps the supervisor told. */
export async function attemptTask(
  task: TrialTask,
  variation: Variation = {},
): Promise<TallyOutcome> {
  const { workers = 1, meet = () => {}, adapt = (testbed) => testbed, onActivity } = variation;
  let activity = "starting";
  let lastSentAt = 0;
  let isDiskLow = false;
  const report = () => {
    sendToRun({ activity });
    lastSentAt = performance.now();
  };
  const announce = (next: string) => {
    onActivity?.(next);
    activity = next;
    report();
  };
  const heartbeat = () => {
    // An observed pass must do the same work however slow it is.
    if (!variation.isUntimed && performance.now() - lastSentAt < QUIET_MS) return;
    report();
    // The estimate cannot know what an engine holds on to past retention.
    isDiskLow = isNearlyFull(task.dir, task.freeBytes);
  };
  const hasRoom = (records: number, bytes: number) =>
    task.design === "null" ||
    Boolean(task.server?.address) ||
    (!isDiskLow && fitsOnDisk(records, bytes, task.freeBytes / workers));

  let server: Testbed["server"];
  try {
    const { workload, seed, dir, timeoutMs = Infinity } = task;
    const { openFileLimit = Math.floor(new RealDisk().openFileLimit / workers) } = variation;
    if (task.server?.address === null) announce("starting the server");
    const testbed = adapt(await testbedFor(task, new RealDisk(openFileLimit), heartbeat));
    server = testbed.server;
    const supervision = { announce, heartbeat, hasRoom, meet, timeoutMs };
    const tallies = await runTrial({
      ...variation,
      ...testbed,
      ...supervision,
      workload,
      seed,
      dir,
    });
    await awaitBackgroundWork();
    return { status: "ok", tallies };
  } catch (error) {
    const reason = `${messageOf(error)} (during ${activity})`;
    const isFinding = error instanceof WrongAnswer || systemCode(error) === "CORRUPT";
    return { status: "failed", reason, isFinding };
  } finally {
    await server?.stop();
  }
}

async function testbedFor(task: TrialTask, disk: Disk, heartbeat: () => void): Promise<Testbed> {
  const { simulation, seed } = task;
  if (task.server !== undefined) {
    const { serverTestbed } = await import("./server-testbed.ts");
    return serverTestbed(task, findServer(task.design)!, disk, heartbeat);
  }
  const design = findDesign(task.design);
  if (simulation === null) return realTestbed(task, design, disk);
  const { simulatedTestbed } = await import("./simulated-testbed.ts");
  const costs = design
    ? costsOf(simulation.profile.processor, design.name, task.options)
    : NO_COSTS;
  const factory = factoryFor(task, design);
  return simulatedTestbed(factory, disk, { ...simulation, seed, costs }, heartbeat);
}

/** One engine through one workload. Gives its last pass, and throws at a failure or wrong answer. */
export async function runTrial(setup: TrialSetup): Promise<PhaseTally[]> {
  const { workload, seed, announce, wantsPass = (pass) => pass === 0 } = setup;
  const log = new TrackedLog(workload, seed);

  // A virtual clock does not see the compiler.
  if (setup.device.source !== "simulated" && !setup.isUntimed) {
    announce("warming up the JIT");
    const newStore = (narrow: Workload) =>
      new MeteredStore(setup, new TrackedLog(narrow, seed, log), { isRehearsal: true });
    await rehearse(workload, setup.isWarm ?? false, newStore, setup);
  }

  let tallies: PhaseTally[] = [];
  for (let pass = 0; wantsPass(pass, tallies); pass++) {
    const fresh = pass === 0 ? log : new TrackedLog(workload, seed, log);
    tallies = await runPass(setup, fresh, pass === 0 && !setup.isUntimed);
  }
  return tallies;
}

async function runPass(
  setup: TrialSetup,
  log: TrackedLog,
  checksEverything: boolean,
): Promise<PhaseTally[]> {
  const { workload, announce } = setup;
  const store = new MeteredStore(setup, log, { isRehearsal: false });
  const tallies: PhaseTally[] = [];
  await store.whileOpen(async () => {
    let isColdInDoubt = false;
    for (const [number, phase] of workload.phases.entries()) {
      if (store.server?.unsupportedPhases.includes(phase.name)) continue;
      announce(phase.name);
      // What retention is about to delete would otherwise escape the check at the end.
      if (checksEverything && phase.retention !== null) await store.checkEverything();
      const tally = await runPhase(store, phase, number);
      // A phase that is not measured may empty the cache for the next, which then has the doubt.
      if (isColdInDoubt && phase.cache === "as-is") tally.marks.push("cold-unconfirmed");
      isColdInDoubt = !phase.measured && tally.marks.includes("cold-unconfirmed");
      if (phase.measured) tallies.push(tally);
    }
    if (store.isBaseline) return;
    if (!isServer(store.engine)) {
      announce(REOPEN_PHASE);
      tallies.push(await runReopen(store));
    }
    // A queue must be emptied even so, or the next pass would share the server with its records.
    if (!checksEverything && store.canBeRead) return;
    announce("checking every byte");
    if (!store.canBeRead) return store.drainQueue();
    // A new connection has the offsets from the server, and not from its own memory.
    if (store.server !== undefined) await store.close().then(() => store.open());
    await store.checkEverything();
  });
  return tallies;
}
