// A workload as a run records it.

import { createHash } from "node:crypto";
import { REOPEN_PHASE } from "../../results/metrics.ts";
import type { RunPhase } from "../../results/run.ts";
import { describeWorkload } from "../../workloads/describe.ts";
import type { LoadedWorkload } from "../../workloads/load.ts";
import { estimateVolume } from "../../workloads/size.ts";
import type { Phase, Workload } from "../../workloads/workload.ts";

const OPEN_ENDED =
  "How much it writes depends on each engine's speed; it stops before the disk is full";

const REOPEN: RunPhase = {
  name: REOPEN_PHASE,
  load: "flat-out",
  rate: null,
  cache: "warm",
  drains: false,
};

export function describeForRun({ workload, scaled }: LoadedWorkload) {
  return {
    baseName: workload.name,
    description: workload.description,
    fingerprint: fingerprintOf(workload),
    summary: [
      ...describeWorkload(workload),
      ...(estimateVolume(workload).isOpenEnded ? [OPEN_ENDED] : []),
    ],
    scaled,
    workers: workload.workers,
    phases: [...workload.phases.filter((phase) => phase.measured).map(describePhase), REOPEN],
    resolved: workload,
  };
}

function describePhase({ name, cache, produce, lookups, untilDrained }: Phase): RunPhase {
  const drains = untilDrained !== null;
  const rate = typeof produce?.rate === "number" ? produce.rate : null;
  if (produce?.rate === "search") return { name, load: "search", rate, cache, drains };
  // The producers set the pace if there are any.
  const isFixed = produce === null ? lookups.some((each) => each.rate !== "max") : rate !== null;
  return { name, load: isFixed ? "fixed-rate" : "flat-out", rate, cache, drains };
}

/** Leaves out what changes no operation: the workload's name and description, and a payload's path. */
function fingerprintOf(workload: Workload): string {
  const payload = workload.payload.kind === "file" ? workload.payload.sha256 : workload.payload;
  const work = { ...workload, name: undefined, description: undefined, payload };
  return hashOf(work);
}

/** A fingerprint of plain data, whatever the order of its keys. */
export function hashOf(work: object): string {
  return createHash("sha256").update(JSON.stringify(work, sortKeys)).digest("hex").slice(0, 16);
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value).sort(([left], [right]) => (left < right ? -1 : 1)),
  );
}
