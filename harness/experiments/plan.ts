// Everything that can be wrong with a request is found here, before anything runs or is written.

import { createHash } from "node:crypto";
import { ENGINES } from "../../engines/registry.ts";
import { formatBytes } from "../../results/format.ts";
import { REOPEN_PHASE } from "../../results/metrics.ts";
import type { RunEngine, RunPhase, RunWorkload } from "../../results/run.ts";
import { describeWorkload } from "../../workloads/describe.ts";
import { InputError } from "../../workloads/input-error.ts";
import { type LoadedWorkload, loadWorkload } from "../../workloads/load.ts";
import { estimateVolume } from "../../workloads/size.ts";
import type { Phase, Workload } from "../../workloads/workload.ts";
import { BASELINES } from "../trial/baselines.ts";
import { findServer } from "../trial/designs.ts";
import { type EngineChoice, parseEngineChoices, uniqueNamer } from "../trial/engine-choice.ts";
import { fitsOnDisk, footprintBytes } from "../trial/kernel.ts";
import { type Probed, probeEngine } from "../trial/probe.ts";
import {
  checkCacheIsUsed,
  DEFAULT_PAGE_CACHE_BYTES,
  type DeviceChoice,
  parseDeviceChoices,
  planDevice,
  type PlannedDevice,
} from "./devices.ts";
import { checkWorkloadOptions, optionsFor, withUsualSpelling } from "./engine-options.ts";
import { idleOptions } from "./idle-options.ts";
import { type Descriptions, idleSettings, planServer, type ServerPlan } from "./server-terms.ts";
import {
  blockedReaderTerms,
  decodingTerms,
  describeEngine,
  idleProducers,
  onlyAppends,
  overlapTerms,
  scopedTerms,
  standInTerms,
  whyUnseen,
} from "./terms.ts";

const REAL_TRIALS = 5;

const OPEN_ENDED =
  "How much it writes depends on each engine's speed; it stops before the disk is full";

const REOPEN: RunPhase = {
  name: REOPEN_PHASE,
  load: "flat-out",
  rate: null,
  cache: "warm",
  drains: false,
};

/** What every command that runs workloads can be asked for. */
export interface RunOptions {
  /** Presets or files. */
  workloads: string[];
  /** What the one file in `workloads` will hold, where a program gave an object. */
  content?: object;
  /** Folders of partitions whose traffic is to be replayed. */
  replays: string[];
  /** The values of `--engine`. With none, the four designs run. */
  engines: string[];
  devices: string[];
  /** Null for the default. */
  pageCacheBytes: number | null;
  set: string[];
  durationMs: number | null;
  /** What the stores are multiplied by. */
  scale: number;
  /** Null for several on the real disk, and one where a simulation would only repeat itself. */
  repeat: number | null;
  seed: number;
  timeoutMs: number;
  /** The disk under test. Null for the run folder's. */
  dataDir: string | null;
  /** The run folder. Null for a new one. */
  out: string | null;
  /** The command line that repeats the run, into a new folder. */
  command: string;
}

export interface PlanRequest extends Omit<RunOptions, "seed" | "out" | "command"> {
  /** Where the stores will be, and the room there. */
  dataDir: string;
  freeBytes: number;
}

export interface PlannedWorkload extends RunWorkload {
  resolved: Workload;
  device: PlannedDevice;
}

export interface Plan {
  engines: RunEngine[];
  /** Each is run by the engines that have options in it. */
  workloads: PlannedWorkload[];
  /** What the workload files had that was passed over. */
  notices: string[];
}

/** One workload on one device. */
export interface Cell {
  name: string;
  loaded: LoadedWorkload;
  engines: readonly EngineChoice[];
  device: DeviceChoice;
  pageCacheBytes: number | null;
  parameters: RunWorkload["parameters"];
}

export async function makePlan(request: PlanRequest): Promise<Plan> {
  const given = parseEngineChoices(request.engines);
  const devices = parseDeviceChoices(request.devices);
  const { pageCacheBytes } = request;
  const sources = request.workloads.map((source) => loadWorkload(source, request));
  for (const dir of request.replays) {
    const { loadReplay } = await import("./replay/load-replay.ts");
    sources.push(loadReplay(dir, request));
  }
  const unique = uniqueNamer();
  const cells = sources.flatMap((source) => {
    const name = unique(source.workload.name);
    const loaded = { ...source, workload: { ...source.workload, name } };
    return devices.map((device) => ({
      name: devices.length > 1 ? `${name} on ${device.name}` : name,
      loaded,
      engines: given.length > 0 ? given : defaultChoices(loaded.workload, device),
      device,
      pageCacheBytes,
      parameters: {},
    }));
  });
  checkCacheIsUsed(cells);
  return planCells(cells, request);
}

export async function planCells(
  cells: readonly Cell[],
  request: Pick<PlanRequest, "repeat" | "timeoutMs" | "dataDir" | "freeBytes">,
): Promise<Plan> {
  const known = new Map<string, { choice: EngineChoice; probed: Probed; asServer: ServerPlan[] }>();
  const descriptions: Descriptions = new Map();
  const notices = cells.flatMap(({ loaded }) => loaded.warnings);
  const workloads: PlannedWorkload[] = [];
  for (const cell of cells) {
    const { name, engines, device, pageCacheBytes, parameters } = cell;
    const loaded = withUsualSpelling(cell.loaded);
    const { workload } = loaded;
    await checkWorkloadOptions(loaded);
    checkRoom(workload, request);
    const engineOptions: RunWorkload["engineOptions"] = {};
    const servers: RunWorkload["servers"] = {};
    for (const choice of engines) {
      const options = await optionsFor(choice, loaded);
      const probed =
        known.get(choice.id)?.probed ?? (await probeEngine(choice, options, request.timeoutMs));
      checkVisible(choice, probed, device);
      notices.push(...idleProducers(choice, probed, workload));
      notices.push(...idleOptions(choice, options, workload));
      engineOptions[choice.id] = options;
      const asServer = known.get(choice.id)?.asServer ?? [];
      known.set(choice.id, { choice, probed, asServer });
      const server = findServer(choice.design);
      if (server === undefined) continue;
      const plan = await planServer(
        server,
        choice,
        { options, workload },
        { ...request, descriptions },
      );
      asServer.push(plan);
      servers[choice.id] = {
        limits: { ...plan.limits },
        unsupportedPhases: plan.unsupportedPhases,
      };
      notices.push(...idleSettings(server, choice, workload));
    }
    workloads.push({
      ...describeForRun(loaded),
      name,
      device: planDevice(
        device,
        pageCacheBytes ?? workload.pageCacheBytes ?? DEFAULT_PAGE_CACHE_BYTES,
        workload,
        engineOptions,
      ),
      parameters,
      repeat: request.repeat ?? (device.profile === null ? REAL_TRIALS : 1),
      engineOptions,
      ...(Object.keys(servers).length > 0 && { servers }),
    });
  }
  return {
    engines: Array.from(known.values(), ({ choice, probed, asServer }) => {
      const engine = describeEngine(choice, probed, workloads, asServer);
      const own = workloads.filter(({ engineOptions }) => engineOptions[choice.id] !== undefined);
      const workloadTerms = own.flatMap(({ engineOptions, resolved, device }) => [
        ...overlapTerms(probed, resolved),
        ...(device.simulation ? standInTerms(choice.design) : []),
        ...blockedReaderTerms(
          choice.design,
          engineOptions[choice.id]!,
          resolved,
          device.simulation !== null,
        ),
      ]);
      const decoding = scopedTerms(
        own.map(({ engineOptions, resolved }) => ({
          terms: decodingTerms(choice.design, engineOptions[choice.id]!, probed, resolved),
        })),
        own.map(({ name }) => name),
      );
      return { ...engine, terms: [...engine.terms, ...new Set(workloadTerms), ...decoding] };
    }),
    workloads,
    notices: [...new Set(notices)],
  };
}

/**
 * The baselines join in where they are limits to the same race: appends alone, flat out. On a
 * simulated device the harness takes no time, so it has no ceiling to show.
 */
function defaultChoices(workload: Workload, { profile }: DeviceChoice): EngineChoice[] {
  const isAppendRace = workload.phases.every(
    (phase) => onlyAppends(phase) && phase.produce?.rate === "max",
  );
  const baselines = BASELINES.filter(({ name }) => isAppendRace && !(profile && name === "null"));
  return parseEngineChoices([...ENGINES, ...baselines].map(({ name }) => name));
}

function checkVisible(choice: EngineChoice, probed: Probed, device: DeviceChoice): void {
  const reason = device.profile === null ? null : whyUnseen(choice, probed);
  if (reason === null) return;
  throw new InputError(
    `--engine ${choice.id} cannot run on the simulated device ${device.name}: ${reason}, so the model cannot see its I/O. Use --device real.`,
  );
}

function checkRoom(
  workload: Workload,
  { dataDir, freeBytes }: Pick<PlanRequest, "dataDir" | "freeBytes">,
): void {
  const { peakRecords, peakBytes } = estimateVolume(workload);
  if (fitsOnDisk(peakRecords, peakBytes, freeBytes)) return;
  throw new InputError(
    `${workload.name}: with the engines' overhead this workload needs about ${formatBytes(footprintBytes(peakRecords, peakBytes))}, ` +
      `and ${dataDir} has ${formatBytes(freeBytes)} free for it. Make it smaller with --set records=N ` +
      "(or, in a run, --duration), add retention, or choose another disk with --data-dir.",
  );
}

/** A workload as a run records it. */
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
