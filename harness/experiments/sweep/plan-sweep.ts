// A sweep is a run whose workloads are the points of a grid. Every engine runs at every point, so
// that each comparison is between trials that ran side by side.

import { ENGINES } from "../../../engines/registry.ts";
import type { RunWorkload, Sweep } from "../../../results/run.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { type LoadedWorkload, loadWorkload } from "../../../workloads/load.ts";
import { countText } from "../../../workloads/quantity-text.ts";
import { Random } from "../../../workloads/random.ts";
import type { Phase } from "../../../workloads/workload.ts";
import { type EngineChoice, parseEngineChoices } from "../../trial/engine-choice.ts";
import { checkCacheIsUsed, parseDeviceChoices } from "../devices.ts";
import {
  type Cell,
  type Plan,
  planCells,
  type PlannedWorkload,
  type PlanRequest,
} from "../plan.ts";
import { type Axis, deviceAxis, parseAxis, type Setting, splitAxis } from "./axes.ts";

const MOST_POINTS = 1000;
const MOST_TRIALS = 20_000;

const MEGABYTE = 1e6;
/** Of `run.json`, which is written as one string. Node's longest is 512 MiB. */
const MOST_BYTES = 400 * MEGABYTE;

// Near the largest that the reference runs hold: a phase's totals, an operation's histogram and
// timeline, and a simulated device's sample of requests.
const PHASE_BYTES = 3000;
const OPERATION_BYTES = 10_000;
const REQUEST_SAMPLE_BYTES = 14_000;

interface SweepRequest extends PlanRequest {
  /** The values of `--vary`. */
  vary: readonly string[];
  hasDeviceFlag: boolean;
  shardCount: number;
}

export async function planSweep(request: SweepRequest): Promise<Plan & Omit<Sweep, "shards">> {
  const engines = parseEngineChoices(
    request.engines.length > 0 ? request.engines : ENGINES.map(({ name }) => name),
  );
  const devices = parseDeviceChoices(request.devices);
  const written = request.vary.map(splitAxis);
  // Before any value is read, since each may name a file.
  const points = written.reduce((count, { texts }) => count * texts.length, devices.length);
  checkLimit(points, MOST_POINTS, "points");
  const axes = written.map((axis) => parseAxis(axis, engines));
  checkFlagsAgree(axes, request);
  checkOptionsAgree(axes);
  if (devices.length > 1) axes.push(deviceAxis(devices));
  if (axes.length === 0) {
    throw new InputError("A sweep needs something to vary, as in --vary batch=1,10,100.");
  }
  checkLimit(points * engines.length * (request.repeat ?? 1), MOST_TRIALS, "trials");

  const load = loader(request);
  const cells = gridOf(axes).map((place): Cell => {
    const settings = axes.map((axis, index) => axis.settings[place[index]!]!);
    const chosen = axes.map((axis, index) => ({ name: axis.name, ...axis.values[place[index]!]! }));
    const loaded = load(settings.flatMap(({ set }) => set ?? []));
    const labels = chosen.map(({ name, label }) => `${name}=${label}`);
    return {
      name: [loaded.workload.name, ...labels].join(" "),
      loaded,
      engines: engines.map((engine) => withOptions(engine, settings)),
      device: settings.find(({ device }) => device)?.device ?? devices[0]!,
      pageCacheBytes:
        settings.find((each) => each.pageCacheBytes)?.pageCacheBytes ?? request.pageCacheBytes,
      parameters: Object.fromEntries(chosen.map(({ name, value }) => [name, value])),
    };
  });
  checkCacheIsUsed(cells);
  const plan = await planCells(cells, request);
  checkValuesDiffer(axes, plan.workloads);
  // Without --repeat, only the plan knows how many trials a point gets.
  const trials = plan.workloads.reduce((total, { repeat }) => total + repeat * engines.length, 0);
  checkLimit(trials, MOST_TRIALS, "trials");
  checkStoredSize(plan.workloads);
  return {
    ...plan,
    notices: [...plan.notices, ...cacheNotices(axes, cells)],
    axes: axes.map(({ name, values }) => ({ name, values })),
    shardCount: request.shardCount,
    shardOfPoint: dealShards(points, request.shardCount),
  };
}

/** Every combination of one index for each axis. The last axis changes fastest. */
function gridOf(axes: readonly Axis[]): number[][] {
  return axes.reduce<number[][]>(
    (places, { values }) => places.flatMap((place) => values.map((_, index) => [...place, index])),
    [[]],
  );
}

/** Shuffled first, or a shard could get one value of an axis, and its machine pass for that value's effect. */
function dealShards(points: number, shardCount: number): number[] {
  const shards = Array.from({ length: points }, (_, point) => (point % shardCount) + 1);
  const random = new Random(points);
  for (let last = points - 1; last > 0; last--) {
    const other = random.below(last + 1);
    [shards[last], shards[other]] = [shards[other]!, shards[last]!];
  }
  return shards;
}

function withOptions(engine: EngineChoice, settings: readonly Setting[]): EngineChoice {
  const swept = settings
    .map(({ options }) => options?.get(engine.id))
    .filter((option) => option !== undefined);
  return { ...engine, swept: Object.fromEntries(swept) };
}

/** Points that differ only in their engines' options or their device share one workload. */
function loader(request: SweepRequest): (varied: string[]) => LoadedWorkload {
  const known = new Map<string, LoadedWorkload>();
  return (varied) => {
    const key = JSON.stringify(varied);
    try {
      const set = [...request.set, ...varied];
      if (!known.has(key)) known.set(key, loadWorkload(request.workloads[0]!, { ...request, set }));
      return known.get(key)!;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const asGiven = (text: string, each: string) =>
        text.replace(`--set ${each}`, () => `--vary ${each}`);
      throw new InputError(varied.reduce(asGiven, error.message));
    }
  };
}

function checkLimit(count: number, most: number, what: string): void {
  if (count <= most) return;
  throw new InputError(
    `This sweep has ${countText(count)} ${what}, and the limit is ${countText(most)}. ` +
      "Vary fewer values, or make several sweeps.",
  );
}

// A point must be what its label says. A value that something else overrides, or that changes
// nothing, would be drawn as a flat line and read as a finding.

function checkFlagsAgree(
  axes: readonly Axis[],
  request: PlanRequest & { hasDeviceFlag: boolean },
): void {
  const fixed = new Map(
    request.set.map((text) => [text.split("=")[0]!.trim().toLowerCase(), "--set"]),
  );
  if (request.hasDeviceFlag) fixed.set("device", "--device");
  if (request.durationMs !== null) fixed.set("duration", "--duration");
  for (const axis of axes) {
    const { name } = axis;
    const isPageCache = sizesPageCache(axis);
    const other =
      isPageCache && request.pageCacheBytes !== null ? "--cache" : fixed.get(name.toLowerCase());
    // `--set cache=cold` is the workload's key, and no size.
    if (other !== undefined && !(isPageCache && other === "--set")) {
      throw new InputError(`--vary ${name}: ${other} gives ${name} too. Drop one of the two.`);
    }
    fixed.set(name.toLowerCase(), "another --vary");
  }
}

function checkOptionsAgree(axes: readonly Axis[]): void {
  const setters = new Map<string, string>();
  for (const { name, settings } of axes) {
    for (const [engine, [option]] of settings[0]!.options ?? []) {
      const target = `${option} of ${engine}`;
      const other = setters.get(target);
      if (other !== undefined) {
        throw new InputError(`--vary ${other} and --vary ${name} both set ${target}. Drop one.`);
      }
      setters.set(target, name);
    }
  }
}

function checkValuesDiffer(axes: readonly Axis[], points: readonly RunWorkload[]): void {
  for (const { name, values, settings } of axes) {
    if (settings[0]!.set === undefined) continue;
    const labelOfWork = new Map<string, string>();
    for (const { label, value } of values) {
      const work = points
        .filter(({ parameters }) => parameters[name] === value)
        .map(({ fingerprint }) => fingerprint)
        .join();
      const earlier = labelOfWork.get(work);
      if (earlier !== undefined) {
        throw new InputError(
          `--vary ${name}: ${earlier} and ${label} give the same workload. Drop one, or vary something that this workload uses.`,
        );
      }
      labelOfWork.set(work, label);
    }
  }
}

/** Not refused, since the real disk is a useful row to have beside simulated ones. */
function cacheNotices(axes: readonly Axis[], cells: readonly Cell[]): string[] {
  if (!axes.some(sizesPageCache) || cells.every(({ device }) => device.profile !== null)) return [];
  return [
    "On the real disk the page cache is the kernel's, so its points are alike at every cache.",
  ];
}

function sizesPageCache({ settings }: Axis): boolean {
  return settings[0]!.pageCacheBytes !== undefined;
}

/** Otherwise a sweep would learn only after hours that it cannot be saved. */
function checkStoredSize(workloads: readonly PlannedWorkload[]): void {
  const bytes = workloads.reduce((total, workload) => total + storedBytes(workload), 0);
  if (bytes <= MOST_BYTES) return;
  const megabytes = (amount: number) => `${countText(Math.ceil(amount / MEGABYTE))} MB`;
  throw new InputError(
    `This sweep's results would take about ${megabytes(bytes)}, and the limit is ${megabytes(MOST_BYTES)}. ` +
      "Vary fewer values, lower --repeat, measure fewer phases, or make several sweeps.",
  );
}

function storedBytes({ resolved, device, repeat, engineOptions }: PlannedWorkload): number {
  const sampleBytes = device.simulation === null ? 0 : REQUEST_SAMPLE_BYTES;
  // The first term is the reopening that ends every trial.
  const trialBytes = resolved.phases
    .filter(({ measured }) => measured)
    .map((phase) => PHASE_BYTES + sampleBytes + OPERATION_BYTES * operationsIn(phase))
    .reduce((total, bytes) => total + bytes, PHASE_BYTES);
  return trialBytes * repeat * Object.keys(engineOptions).length;
}

function operationsIn({ produce, sync, consume, lookups, retention }: Phase): number {
  const appends = produce !== null;
  const scans = consume.length > 0;
  const hasEndToEnd = appends && scans;
  const others = [appends, scans, hasEndToEnd, sync.kind !== "never", retention !== null];
  return lookups.length + others.filter(Boolean).length;
}
