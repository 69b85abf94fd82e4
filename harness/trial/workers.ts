// A trial on several threads. They meet at a barrier around each phase, and their tallies are added up.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { messageOf } from "../../engines/errors.ts";
import { LatencyHistogram, type StoredHistogram } from "../../results/histogram.ts";
import type { Metric } from "../../results/metrics.ts";
import type { Timeline } from "../../results/run.ts";
import { shareOf } from "../../workloads/shares.ts";
import { describeExit } from "./supervised.ts";
import { entriesOf, type OperationTally, type PhaseTally } from "./tally.ts";
import type { Figures } from "./testbed.ts";
import { attemptTask, type TallyOutcome } from "./trial.ts";
import type { TrialTask } from "./trial-task.ts";

const WORKER_PROGRAM = new URL("./trial-process.js", import.meta.url);
/** The two numbers in a barrier's memory. */
const ARRIVED = 0;
const ROUND = 1;
/** A sleeper wakes late, and would start its phase behind the others, so it first looks this often. */
const SPINS = 200_000;

export interface WorkerTask {
  task: TrialTask;
  workers: number;
  barrier: SharedArrayBuffer;
}

/** Gives each worker thread its share of the partitions, and an engine of its own. */
export async function runWorkers(task: TrialTask): Promise<TallyOutcome> {
  const { workers } = task.workload;
  const barrier = new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT);
  const outcomes = Array.from({ length: workers }, (_, worker) =>
    runWorker(`worker ${worker + 1} of ${workers}`, {
      task: taskFor(task, worker),
      workers,
      barrier,
    }),
  );
  // After a failure the others wait at the barrier for ever, so the first one ends the trial.
  const failures = outcomes.map(async (pending) => {
    const outcome = await pending;
    return outcome.status === "ok" ? new Promise<never>(() => {}) : outcome;
  });
  const ended = await Promise.race([...failures, Promise.all(outcomes)]);
  if (!Array.isArray(ended)) return ended;
  const byWorker: PhaseTally[][] = [];
  for (const outcome of ended) {
    if (outcome.status !== "ok") return outcome;
    byWorker.push(outcome.tallies);
  }
  const tallies = byWorker[0]!.map((_, phase) => mergeTallies(byWorker.map((own) => own[phase]!)));
  return { status: "ok", tallies };
}

/** Node delivers a thread's messages before its exit, so an exit counts only if none came. */
function runWorker(name: string, workerData: WorkerTask): Promise<TallyOutcome> {
  return new Promise((resolve) => {
    const fail = (problem: string) =>
      resolve({ status: "failed", reason: `${name} ${problem}`, isFinding: false });
    new Worker(WORKER_PROGRAM, { workerData })
      .once("message", resolve)
      .once("error", (error) =>
        fail(`ended with an error that nothing handled: ${messageOf(error)}`),
      )
      .once("exit", (code) => fail(describeExit(code)));
  });
}

function taskFor(task: TrialTask, worker: number): TrialTask {
  const dir = join(task.dir, `worker-${worker}`);
  mkdirSync(dir);
  return { ...task, dir, workload: shareOf(task.workload, worker), seed: task.seed + worker };
}

/** What each thread does. */
export function runWorkerShare({ task, workers, barrier }: WorkerTask): Promise<TallyOutcome> {
  return attemptTask(task, { workers, meet: () => meetAt(barrier, workers) });
}

/** Returns once all `parties` have called it on the same memory. It can be used again at once. */
function meetAt(memory: SharedArrayBuffer, parties: number): void {
  const state = new Int32Array(memory);
  const round = Atomics.load(state, ROUND);
  if (Atomics.add(state, ARRIVED, 1) === parties - 1) {
    Atomics.store(state, ARRIVED, 0);
    Atomics.add(state, ROUND, 1);
    Atomics.notify(state, ROUND);
    return;
  }
  for (let looks = 0; Atomics.load(state, ROUND) === round; looks++) {
    if (looks >= SPINS) Atomics.wait(state, ROUND, round);
  }
}

/** Makes one phase of what the threads did side by side. */

export function mergeTallies(tallies: readonly PhaseTally[]): PhaseTally {
  const first = tallies[0]!;
  const longest = (pick: (times: PhaseTally["times"]) => number | null) =>
    Math.max(...tallies.map(({ times }) => pick(times) ?? 0));
  const total = (name: keyof PhaseTally["work"]) => sum(tallies.map(({ work }) => work[name]));
  return {
    ...first,
    isRepeatable: tallies.every(({ isRepeatable }) => isRepeatable),
    marks: [...new Set(tallies.flatMap(({ marks }) => marks))],
    times: {
      elapsedMs: longest((times) => times.elapsedMs),
      deferredMs: longest((times) => times.deferredMs),
      deferredStepMs: longest((times) => times.deferredStepMs),
      finalSyncMs: first.times.finalSyncMs === null ? null : longest((times) => times.finalSyncMs),
    },
    work: {
      appendedBytes: total("appendedBytes"),
      readBytes: total("readBytes"),
      engineMs: total("engineMs"),
      busyMs: total("busyMs"),
      idleCpuMs: total("idleCpuMs"),
    },
    operations: mergeOperations(tallies.flatMap(({ operations }) => operations)),
    counted: mergeFigures(
      tallies.map(({ counted }) => counted),
      () => false,
    ),
    observed: mergeFigures(
      tallies.map(({ observed }) => observed),
      (metric) => first.isProcessWide || metric === "pipe_time",
    ),
    timeline: mergeTimelines(tallies.map(({ timeline }) => timeline)),
    // Only the engine knows which of its figures add up, so each is that of the average worker.
    details: Object.fromEntries(
      Object.keys(first.details).map((name) => [
        name,
        sum(tallies.map(({ details }) => details[name] ?? 0)) / tallies.length,
      ]),
    ),
  };
}

function mergeOperations(all: OperationTally[]): OperationTally[] {
  return [...new Set(all.map(({ operation }) => operation))].map((operation) => {
    const parts = all.filter((part) => part.operation === operation);
    const services = parts.flatMap(({ service }) => service ?? []);
    return {
      operation,
      completed: sum(parts.map(({ completed }) => completed)),
      operations: sum(parts.map(({ operations }) => operations)),
      missed: sum(parts.map(({ missed }) => missed)),
      latency: merged(parts.map(({ latency }) => latency)),
      service: services.length === 0 ? null : merged(services),
    };
  });
}

/** `overlaps` tells the metrics that each worker sees whole, so that adding would count them twice. */
function mergeFigures(parts: Figures[], overlaps: (metric: Metric) => boolean): Figures {
  const figures: Figures = {};
  for (const [metric, value] of parts.flatMap(entriesOf)) {
    const known = figures[metric] ?? 0;
    figures[metric] = overlaps(metric) ? Math.max(known, value) : known + value;
  }
  return figures;
}

function merged(histograms: StoredHistogram[]): StoredHistogram {
  return LatencyHistogram.merge(histograms).store();
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

type Series = (number | null)[];

/** Intervals only ever double, so each worker's divide the longest. */
function mergeTimelines(timelines: readonly Timeline[]): Timeline {
  const intervalMs = Math.max(...timelines.map((timeline) => timeline.intervalMs));
  const combine = (pick: (timeline: Timeline) => Series | undefined, how: "sum" | "max") => {
    const merged: Series = [];
    for (const timeline of timelines) {
      for (const [index, value] of (pick(timeline) ?? []).entries()) {
        const place = Math.floor((index * timeline.intervalMs) / intervalMs);
        const known = merged[place] ?? null;
        if (known === null || value === null) merged[place] = known ?? value;
        else merged[place] = how === "sum" ? known + value : Math.max(known, value);
      }
    }
    return merged;
  };
  const operations = timelines.flatMap((each) => each.operations.map(({ operation }) => operation));
  const events = timelines.flatMap((each) => Object.keys(each.events));
  return {
    intervalMs,
    operations: [...new Set(operations)].map((operation) => {
      const own = (timeline: Timeline) =>
        timeline.operations.find((series) => series.operation === operation);
      const completed = combine((timeline) => own(timeline)?.completed, "sum");
      const weighted = combine((timeline) => weightedLatencies(own(timeline)), "sum");
      return {
        operation,
        completed,
        meanLatencyMicroseconds: weighted.map((total, place) =>
          total === null || !completed[place] ? null : total / completed[place],
        ),
        maxLatencyMicroseconds: combine((timeline) => own(timeline)?.maxLatencyMicroseconds, "max"),
      };
    }),
    events: Object.fromEntries(
      [...new Set(events)].map((event) => [
        event,
        combine((timeline) => timeline.events[event], "sum").map((count) => count ?? 0),
      ]),
    ),
    consumerLag: combine((timeline) => timeline.consumerLag, "sum"),
  };
}

function weightedLatencies(series: Timeline["operations"][number] | undefined): Series | undefined {
  return series?.meanLatencyMicroseconds.map((mean, index) =>
    mean === null ? null : mean * (series.completed[index] ?? 0),
  );
}
