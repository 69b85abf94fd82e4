// Everything that can be wrong with a request is found here, before anything runs or is written.

import { createHash } from "node:crypto";
import { naiveLabels } from "../../engines/options.ts";
import { ENGINES } from "../../engines/registry.ts";
import { formatBytes } from "../../results/format.ts";
import {
  REOPEN_PHASE,
  type RunEngine,
  type RunPhase,
  type RunWorkload,
} from "../../results/run.ts";
import { describeWorkload } from "../../workloads/describe.ts";
import { InputError } from "../../workloads/input-error.ts";
import { type LoadedWorkload, loadWorkload } from "../../workloads/load.ts";
import { estimateVolume } from "../../workloads/volume.ts";
import type { Phase, Workload } from "../../workloads/workload.ts";
import { BASELINES } from "./baselines.ts";
import { fitsOnDisk, footprintBytes } from "./disk-space.ts";
import { type EngineChoice, parseEngineChoices } from "./engine-choice.ts";
import { checkWorkloadOptions, optionsFor } from "./engine-options.ts";

const OPEN_ENDED =
  "How much it writes depends on each engine's speed; it stops before the disk is full";

export interface PlanRequest {
  /** Presets or files. */
  workloads: readonly string[];
  /** The values of `--engine`. With none, the four designs run. */
  engines: readonly string[];
  set: readonly string[];
  durationMs: number | null;
  /** Where the stores will be, and the room there. */
  dataDir: string;
  freeBytes: number;
}

export interface PlannedWorkload extends RunWorkload {
  resolved: Workload;
}

export interface Plan {
  engines: RunEngine[];
  /** Each is run by the engines that have options in it. */
  workloads: PlannedWorkload[];
  /** What the workload files had that was passed over. */
  notices: string[];
}

export async function makePlan(request: PlanRequest): Promise<Plan> {
  const given = parseEngineChoices(request.engines);
  const choices = new Map<string, EngineChoice>();
  const workloads: PlannedWorkload[] = [];
  const notices: string[] = [];
  for (const source of request.workloads) {
    const loaded = loadWorkload(source, request);
    await checkWorkloadOptions(loaded);
    checkRoom(source, loaded.workload, request);
    const planned = planWorkload(loaded, workloads);
    for (const choice of given.length > 0 ? given : defaultChoices(loaded.workload)) {
      planned.engineOptions[choice.id] = await optionsFor(choice, loaded);
      choices.set(choice.id, choice);
    }
    workloads.push(planned);
    notices.push(...loaded.warnings);
  }
  const engines = Array.from(choices.values(), (choice) => describeEngine(choice, workloads));
  return { engines, workloads, notices };
}

/** Why an engine cannot run a workload on the same terms as the others, or null if it can. */
export function whyUnsupported(design: string, workload: Workload): string | null {
  const canRead = BASELINES.find(({ name }) => name === design)?.canRead ?? true;
  if (canRead || workload.phases.every(onlyAppends)) return null;
  return `${design} only appends, and this workload also reads or deletes`;
}

function onlyAppends({ consume, lookups, retention }: Phase): boolean {
  return consume.length === 0 && lookups.length === 0 && retention === null;
}

/** The baselines join in where they are limits to the same race: appends alone, flat out. */
function defaultChoices(workload: Workload): EngineChoice[] {
  const isAppendRace = workload.phases.every(
    (phase) => onlyAppends(phase) && phase.produce?.rate === "max",
  );
  return parseEngineChoices(
    [...ENGINES, ...(isAppendRace ? BASELINES : [])].map(({ name }) => name),
  );
}

function checkRoom(source: string, workload: Workload, { dataDir, freeBytes }: PlanRequest): void {
  const { peakRecords, peakBytes } = estimateVolume(workload);
  if (fitsOnDisk(peakRecords, peakBytes, freeBytes)) return;
  throw new InputError(
    `${source}: with the engines' overhead this workload needs about ${formatBytes(footprintBytes(peakRecords, peakBytes))}, ` +
      `and ${dataDir} has ${formatBytes(freeBytes)} free. Make it smaller with --duration or --set records=N, ` +
      "add retention, or choose another disk with --data-dir.",
  );
}

function planWorkload(
  { workload, scaled }: LoadedWorkload,
  earlier: RunWorkload[],
): PlannedWorkload {
  let name = workload.name;
  for (let repeat = 2; earlier.some((other) => other.name === name); repeat++) {
    name = `${workload.name}#${repeat}`;
  }
  const reopen: RunPhase = {
    name: REOPEN_PHASE,
    load: "flat-out",
    rate: null,
    cache: "warm",
    drains: false,
  };
  return {
    name,
    description: workload.description,
    fingerprint: fingerprintOf(workload),
    summary: [
      ...describeWorkload(workload),
      ...(estimateVolume(workload).isOpenEnded ? [OPEN_ENDED] : []),
    ],
    scaled,
    phases: [...workload.phases.filter((phase) => phase.measured).map(describePhase), reopen],
    resolved: workload,
    engineOptions: {},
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
  return createHash("sha256").update(JSON.stringify(work, sortKeys)).digest("hex").slice(0, 16);
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value).sort(([left], [right]) => (left < right ? -1 : 1)),
  );
}

function describeEngine(
  { id, design, options }: EngineChoice,
  workloads: RunWorkload[],
): RunEngine {
  const definition = ENGINES.find(({ name }) => name === design);
  if (definition === undefined) return { id, design, isBaseline: true, naive: [], terms: [] };
  const optionSets = workloads
    .map((workload) => workload.engineOptions[id])
    .filter((resolved) => resolved !== undefined);
  const naive = optionSets.flatMap((resolved) => naiveLabels(definition.options, resolved));
  const terms = [...(definition.terms ?? [])];
  if (typeof options.cacheBytes === "number") {
    terms.push(`its own cache budget of ${formatBytes(options.cacheBytes)}`);
  }
  if (optionSets.some((resolved) => resolved.granularity === "batch")) {
    terms.push("one entry per batch, not per record");
  }
  return { id, design, isBaseline: false, naive: [...new Set(naive)], terms };
}
