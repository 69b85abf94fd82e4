// A sweep is a run whose workloads are the points of a grid. Every engine runs at every point, so
// that each comparison is between trials that ran side by side.

import { ENGINES } from "../../../engines/registry.ts";
import type { Sweep } from "../../../results/run.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { type LoadedWorkload, loadWorkload } from "../../../workloads/load.ts";
import { countText } from "../../../workloads/quantity-text.ts";
import { Random } from "../../../workloads/random.ts";
import { checkCacheIsUsed, parseDeviceChoices } from "../devices.ts";
import { type EngineChoice, parseEngineChoices } from "../../trial/engine-choice.ts";
import { type Cell, type Plan, type PlanRequest, planCells } from "../plan.ts";
import { type Axis, deviceAxis, parseAxis, type Setting, splitAxis } from "./axes.ts";
import {
  cacheNotices,
  checkFlagsAgree,
  checkOptionsAgree,
  checkValuesDiffer,
} from "./check-axes.ts";
import { checkStoredSize } from "./stored-size.ts";

const MOST_POINTS = 1000;
const MOST_TRIALS = 20_000;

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
