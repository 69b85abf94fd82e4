// Takes no engine's word: counts its writes and syncs under strace, and its instructions under
// Valgrind, in passes that are not timed.

import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { WHOLE_TRIAL } from "../../../results/comparison/readings.ts";
import { formatWhole, shellCommand } from "../../../results/format.ts";
import type { BlindSpot } from "../../../results/comparison/unchecked.ts";
import type { Metric } from "../../../results/metrics.ts";
import { valueIn } from "../../../results/phase-summary.ts";
import type { PhaseResult } from "../../../results/run.ts";
import { isSizedByCounts, withAtMostRecords } from "../../../workloads/size.ts";
import { syncNeedOf } from "../../../workloads/workload.ts";
import { EXEC_PREFIX, findDesign } from "../../trial/designs.ts";
import { removeStore } from "../../trial/kernel.ts";
import {
  Callgrind,
  PREDICTABLE_NODE,
  type Profile,
  runsOnJvm,
  whyNoValgrind,
} from "../../trial/observers/callgrind.ts";
import { straceWords, Trace, whyNoStrace } from "../../trial/observers/strace.ts";
import { WRITE_METRICS, WriteCounts } from "../../trial/observers/write-counts.ts";
import { type Supervision, superviseTrial } from "../../trial/supervise.ts";
import { entriesOf } from "../../trial/tally.ts";
import type { Figures } from "../../trial/testbed.ts";
import { barePhase } from "../schedule.ts";
import type { MeterReading, ObservedOutcome, ObservedTask } from "./observed-process.ts";
import type { SideTask } from "./turn-clock.ts";

const OBSERVED_PROGRAM = fileURLToPath(new URL("./observed-process.js", import.meta.url));
/** Valgrind makes a program some fifty times slower. A fixed size lets a history follow the count. */
const MOST_COUNTED_RECORDS = { program: 10_000, module: 2000 };

const SYNCS_BY_CLOCK: BlindSpot = {
  metrics: ["sync_calls"],
  reason: "a server syncs by its own clock unless the workload asks, as with --set sync=batch",
  isOfWorkload: true,
};

/** One pass of one engine. */
export interface Observation {
  /** With the observed metrics alone. Empty if nothing was seen. */
  phases: PhaseResult[];
  blindSpots: BlindSpot[];
  notes: string[];
  /** By phase. */
  profiles: Map<string, Profile>;
  isOnJvm: boolean;
}

export function nothingSeen(metrics: readonly Metric[], reason: string): Observation {
  return {
    phases: [],
    blindSpots: [{ metrics, reason }],
    notes: [],
    profiles: new Map(),
    isOnJvm: false,
  };
}

/** Null if every pass over this workload makes the same calls, so that its counts can be compared. */
export function whyUnobservable({ workload }: SideTask): string | null {
  if (workload.workers > 1) return "the workload has several workers";
  return isSizedByCounts(workload) ? null : "a clock decides how much the workload does";
}

/** Our own engines and baselines can reach their files only through a `Disk` that counts. */
export function needsTrace({ design, simulation }: SideTask): boolean {
  return simulation === null && (findDesign(design)?.kind ?? "built-in") !== "built-in";
}

export async function observeWrites(
  task: SideTask,
  supervision: Supervision,
): Promise<Observation> {
  const obstacle = task.server?.address ? "loglab did not start that server" : whyNoStrace();
  if (obstacle !== null) {
    const seen = nothingSeen(WRITE_METRICS, obstacle);
    // Then only writes that went round the disk could be missed.
    return task.usesDisk
      ? { ...seen, blindSpots: [], notes: [`it was not traced, as ${obstacle}`] }
      : seen;
  }
  return inFolders(task, async (dir, scratch) => {
    const tracePath = join(scratch, "trace");
    const trace = new Trace(tracePath, dir);
    const counts = new WriteCounts();
    const marks: Figures[] = [];
    let isOnJvm = false;
    const onQuestion = async (question: unknown) => {
      const { phase, pid } = question as MeterReading;
      counts.add(trace.newCalls());
      isOnJvm ||= runsOnJvm(pid);
      if (phase === null) marks.push({ ...counts.totals });
      return counts.totals;
    };
    const launcher = [...straceWords(tracePath, { keepsData: false }), process.execPath];
    const observed = { ...task, dir, observer: "system-calls" } as const;
    const ended = await runPass(observed, { ...supervision, launcher, onQuestion });
    if (ended.status !== "ok") return nothingSeen(WRITE_METRICS, `under strace, ${ended.reason}`);

    const syncsByClock = Boolean(task.server) && syncNeedOf(task.workload) === "never";
    const counted = WRITE_METRICS.filter((metric) => !syncsByClock || metric !== "sync_calls");
    const whole = Object.fromEntries(
      counted.map((metric) => [metric, marks.at(-1)![metric]! - marks[0]![metric]!]),
    );
    const blindSpots = counts.blindSpots(storedBytes(ended.phases));
    const isBlind = blindSpots.some(({ metrics }) => metrics.includes("sync_calls"));
    if (syncsByClock) blindSpots.push(SYNCS_BY_CLOCK);
    const phases = [
      // A server works in the background, so its calls fall into one phase or the next by chance.
      ...(task.server ? [] : only(ended.phases, [...WRITE_METRICS, "write_amplification"])),
      phaseWith(WHOLE_TRIAL, whole),
    ];
    const reportsTotals = task.usesDisk || findDesign(task.design)?.kind === "exec";
    const notes = reportsTotals && blindSpots.length === 0 ? disagreements(ended.own, whole) : [];
    return { phases: isBlind ? [] : phases, blindSpots, notes, profiles: new Map(), isOnJvm };
  });
}

export async function observeInstructions(
  task: SideTask,
  supervision: Supervision,
): Promise<Observation> {
  const unseen = (reason: string) => nothingSeen(["instructions"], reason);
  const obstacle = whyNoValgrind();
  if (obstacle !== null) return unseen(obstacle);
  return inFolders(task, async (dir, scratch) => {
    const callgrind = new Callgrind(scratch);
    const profiles = new Map<string, Profile>();
    const failure = new AbortController();
    let begun: string | null = null;
    let enginePid = Number.NaN;
    let instructions = 0;
    const onQuestion = async (question: unknown) => {
      const { phase, pid } = question as MeterReading;
      enginePid = pid;
      try {
        if (runsOnJvm(pid)) throw new Error(ON_A_JVM);
        if (begun === phase) profiles.set(phase!, await callgrind.end(pid));
        else await callgrind.begin(pid);
      } catch (error) {
        failure.abort((error as Error).message === ON_A_JVM ? ON_A_JVM : OUT_OF_REACH);
      }
      begun = phase;
      for (const own of profiles.get(phase!)?.values() ?? []) instructions += own;
      return { instructions };
    };
    const isProgram = task.design.startsWith(EXEC_PREFIX);
    const command = task.design.slice(EXEC_PREFIX.length);
    const words = ["env", "PYTHONHASHSEED=0", ...callgrind.words, "/bin/sh", "-c", command];
    const observed: ObservedTask = {
      ...task,
      dir,
      observer: "instructions",
      workload: withAtMostRecords(
        task.workload,
        MOST_COUNTED_RECORDS[isProgram ? "program" : "module"],
      ),
      ...(isProgram && { design: EXEC_PREFIX + shellCommand(words) }),
    };
    const ended = await runPass(observed, {
      ...supervision,
      ...(!isProgram && { launcher: [...callgrind.words, process.execPath, ...PREDICTABLE_NODE] }),
      signal: AbortSignal.any([supervision.signal, failure.signal]),
      onQuestion,
      onSpawn: (pid) => (enginePid = pid),
    });
    callgrind.clear(enginePid);
    if (failure.signal.aborted) return unseen(String(failure.signal.reason));
    if (supervision.signal.aborted) return unseen("the budget ended first; raise --budget");
    if (ended.status !== "ok") return unseen(`under Valgrind, ${ended.reason}`);
    const phases = only(ended.phases, ["instructions"]);
    return { phases, blindSpots: [], notes: [], profiles, isOnJvm: false };
  });
}

export const ON_A_JVM = "it runs on a JVM, whose counts do not repeat";
const OUT_OF_REACH = "Valgrind does not reach its process, as behind a relay or in a container";

function runPass(task: ObservedTask, supervision: Supervision): Promise<ObservedOutcome> {
  return superviseTrial<ObservedOutcome>(task, supervision, OBSERVED_PROGRAM);
}

/** The observer's own files lie beside the stores' folder, so that they are not taken for the engine's. */
async function inFolders<Result>(
  { dir }: SideTask,
  use: (stores: string, scratch: string) => Promise<Result>,
): Promise<Result> {
  const [stores, scratch] = ["stores", "observer"].map((name) => join(dir, name));
  for (const folder of [stores!, scratch!]) mkdirSync(folder, { recursive: true });
  return use(realpathSync(stores!), scratch!).finally(() => removeStore(dir));
}

/** The files may hold unused room, and the records may have been compressed. */
function storedBytes(phases: readonly PhaseResult[]): number {
  const sizes = phases.map((phase) =>
    Math.min(valueIn(phase, null, "live_bytes") ?? 0, valueIn(phase, null, "disk_bytes") ?? 0),
  );
  return Math.max(0, ...sizes);
}

function only(phases: readonly PhaseResult[], metrics: readonly Metric[]): PhaseResult[] {
  return phases.map((phase) =>
    phaseWith(
      phase.name,
      Object.fromEntries(metrics.map((each) => [each, valueIn(phase, null, each)])),
    ),
  );
}

function phaseWith(name: string, figures: Figures): PhaseResult {
  const measurements = entriesOf(figures).map(([metric, value]) => ({
    operation: null,
    metric,
    value,
    source: "counted" as const,
  }));
  return { ...barePhase(name), measurements };
}

function disagreements(own: Figures, seen: Figures): string[] {
  return entriesOf(own)
    .filter(([metric, value]) => value !== seen[metric])
    .map(
      ([metric, value]) =>
        `its own total of ${metric} is ${formatWhole(value)}, but its system calls come to ${formatWhole(seen[metric]!)}. The gate goes by the calls`,
    );
}

/** A trial's phases, with what was observed in place of what the engine said. */
export function withObserved(
  phases: readonly PhaseResult[],
  passes: readonly Observation[],
): PhaseResult[] {
  return phases.map((phase) => {
    const seen = passes.flatMap(
      (pass) => pass.phases.find(({ name }) => name === phase.name)?.measurements ?? [],
    );
    const observed = seen
      .filter(({ metric }, at) => seen.findIndex((other) => other.metric === metric) === at)
      .map((first) => {
        const { metric, value } = first;
        const varies = seen.some((other) => other.metric === metric && other.value !== value);
        return varies || metric === "instructions"
          ? { ...first, source: "measured" as const }
          : first;
      });
    const kept = phase.measurements.filter(
      ({ metric }) => !seen.some((each) => each.metric === metric),
    );
    return { ...phase, measurements: [...kept, ...observed] };
  });
}
