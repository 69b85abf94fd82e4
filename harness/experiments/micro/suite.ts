// What `loglab micro` and `loglab startup` share. In their runs a workload is one operation, and
// its phases are the sizes at which that is timed.

import { createHash } from "node:crypto";
import type { Suite } from "../../../results/phase-summary.ts";
import type { Run, RunPhase, RunWorkload } from "../../../results/run.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { didYouMean } from "../../../workloads/suggest.ts";
import { REAL } from "../devices.ts";
import type { PlannedWorkload, RunOptions } from "../plan.ts";
import { type CustomSlot, roundByRound, scheduleTrials } from "../schedule.ts";

export interface SuiteOptions extends Pick<RunOptions, "seed" | "out" | "command"> {
  /** Parts of the names of those to run. With none, all run. */
  names: readonly string[];
  repeat: number;
}

interface Outline
  extends Pick<RunWorkload, "name" | "description" | "summary" | "repeat" | "engineOptions"> {
  /** All that decides the work, and nothing else. */
  resolved: Suite & Record<string, unknown>;
  labels: string[];
  cache: RunPhase["cache"];
}

/** Those whose name holds any of the words. With no word, all. */
export function chooseByName<Named extends { name: string }>(
  all: readonly Named[],
  words: readonly string[],
): Named[] {
  const parts = words.flatMap((word) => word.split(",")).map((part) => part.trim());
  const matches = (name: string, part: string) => part !== "" && name.includes(part.toLowerCase());
  const names = all.map(({ name }) => name);
  const unknown = parts.find((part) => !names.some((name) => matches(name, part)));
  if (unknown !== undefined) {
    throw new InputError(
      `No benchmark has ${JSON.stringify(unknown)} in its name.${didYouMean(unknown, names)} They are: ${names.join(", ")}.`,
    );
  }
  return all.filter(({ name }) => parts.length === 0 || parts.some((part) => matches(name, part)));
}

export function suiteWorkload({ labels, cache, ...outline }: Outline): RunWorkload {
  const work = JSON.stringify([outline.name, outline.resolved]);
  return {
    ...outline,
    baseName: outline.name,
    device: { name: REAL, simulation: null },
    parameters: {},
    workers: 1,
    fingerprint: createHash("sha256").update(work).digest("hex").slice(0, 16),
    scaled: [],
    phases: labels.map((name) => ({ name, load: "flat-out", rate: null, cache, drains: false })),
  };
}

/** The trials in the order that a workload's would take, with each spread over the whole run. */
export function suiteTurns({
  engines,
  workloads,
}: Pick<Run, "engines" | "workloads">): Omit<CustomSlot, "perform">[] {
  // Scheduling looks only at what every stored workload has.
  return roundByRound(scheduleTrials({ engines, workloads: workloads as PlannedWorkload[] }));
}
