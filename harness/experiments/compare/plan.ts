// What all comparisons that run trials share: their options, their plan, and where their run goes.

import type { Comparison, Limits } from "../../../results/comparison/comparison.ts";
import { WHOLE_TRIAL } from "../../../results/comparison/readings.ts";
import { METRIC_NAMES, OPERATIONS } from "../../../results/metrics.ts";
import { withTrialWarnings } from "../../../results/warnings.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { loadWorkload } from "../../../workloads/load.ts";
import { didYouMean, findName } from "../../../workloads/suggest.ts";
import type { Workload } from "../../../workloads/workload.ts";
import { checkCacheIsUsed, parseDeviceChoices } from "../devices.ts";
import { type EngineChoice, parseEngineChoices, parseOption } from "../../trial/engine-choice.ts";
import { withStoresFolder } from "../../trial/stores-folder.ts";
import { conduct, type Experiment, type Finished, type Watch } from "../experiment.ts";
import { checkPlaces, type Places } from "../folders.ts";
import { withUsualSpelling } from "../engine-options.ts";
import { type Plan, planCells, type RunOptions } from "../plan.ts";
import { whyNoPhaseRuns, whyUnsupported } from "../terms.ts";

export interface CompareOptions extends Omit<RunOptions, "replays" | "repeat"> {
  limits: Limits;
  /** For the observed passes and all pairs together. */
  budgetMs: number;
  /** Null keeps no run folder: a gate runs in a checkout, which it must leave clean. */
  out: string | null;
  /** Null for the current folder's disk. */
  dataDir: string | null;
}

export type Sides = Pick<Comparison, "base" | "head">;

export interface CompareWatch extends Watch {
  onProgress?: (line: string) => void;
}

export interface Compared {
  comparison: Comparison;
  /** Null without `out`. */
  kept: Finished | null;
}

export interface ComparedEngine extends EngineChoice {
  /** The design whose `engineOptions` in a workload are meant for it, if not its own. */
  standsFor?: string;
}

export interface ComparisonPlan extends Plan {
  /** Its `freeBytes` are for each store. */
  places: Places;
}

export function oneEngine(text: string): EngineChoice {
  const [choice, ...others] = parseEngineChoices([text]);
  if (others.length === 0) return choice!;
  throw new InputError(`"${text}" names ${others.length + 1} engines, where one is needed.`);
}

/** As `Limits` spells it, such as `append.latency_p99`. Null if its last part is no metric. */
export function limitName(written: string): string | null {
  const [, scope = "", name = ""] = /^(.*\.)?(.*)$/s.exec(written)!;
  const metric = findName(name.trim(), METRIC_NAMES);
  return metric === undefined ? null : scope + metric;
}

/** Whatever can be wrong is found here. The engines need distinct ids, and `storesAtOnce` share the disk. */
export async function planComparison(
  engines: readonly ComparedEngine[],
  options: CompareOptions,
  storesAtOnce: number,
): Promise<ComparisonPlan> {
  const places = placesOf(options);
  const freeBytes = places.freeBytes / storesAtOnce;
  const devices = parseDeviceChoices(options.devices);
  const cells = options.workloads.flatMap((source) => {
    const loaded = withUsualSpelling(loadWorkload(source, options));
    const { name } = loaded.workload;
    return devices.map((device) => ({
      name: devices.length > 1 || device.profile !== null ? `${name} on ${device.name}` : name,
      loaded,
      engines: engines.map((engine) => withWorkloadOptions(engine, loaded.workload)),
      device,
      pageCacheBytes: options.pageCacheBytes,
      parameters: {},
    }));
  });
  const twice = cells.find(({ name }, at) => cells.findIndex((other) => other.name === name) < at);
  if (twice !== undefined) {
    throw new InputError(`--workload: two are named "${twice.loaded.workload.name}". Rename one.`);
  }
  checkCacheIsUsed(cells);
  const plan = await planCells(cells, {
    ...options,
    repeat: 1,
    dataDir: places.existingDataDir,
    freeBytes,
  });
  checkScopes(options.limits, plan);
  for (const workload of plan.workloads) {
    const { name, resolved, engineOptions } = workload;
    for (const { id, design } of plan.engines) {
      const reason =
        whyUnsupported(design, engineOptions[id]!, resolved) ?? whyNoPhaseRuns(workload, id);
      if (reason !== null) throw new InputError(`${id} cannot run ${name}: ${reason}.`);
    }
  }
  return { ...plan, places: { ...places, freeBytes } };
}

/** A limit for a phase that is not there would leave the gate weaker than it looks. */
function checkScopes({ named }: Limits, { workloads }: Plan): void {
  const phases = workloads.flatMap((workload) => workload.phases.map(({ name }) => name));
  const known = [...new Set([...phases, ...OPERATIONS, WHOLE_TRIAL])];
  for (const name of Object.keys(named)) {
    const scope = /^(.*)\./s.exec(name)?.[1];
    if (scope === undefined || known.includes(scope)) continue;
    throw new InputError(
      `--fail-over ${name}: there is no phase or operation "${scope}".${didYouMean(scope, known)} The phases are: ${[...new Set(phases)].join(", ")}.`,
    );
  }
}

export function placesOf({ out, dataDir }: CompareOptions): Places {
  // The temporary folder is often in memory, where a sync costs nothing.
  return checkPlaces(out, dataDir ?? ".");
}

/** Runs the trials, and adds to their run what `compare` makes of them. */
export async function conductComparison(
  experiment: Experiment,
  watch: Watch,
  compare: () => Comparison,
): Promise<Compared> {
  const { run, places } = experiment;
  const conclude = () => {
    // How many pairs it would take was not known beforehand.
    run.workloads = run.workloads.map((workload) => {
      const numbers = run.trials.flatMap((trial) =>
        trial.workload === workload.name ? trial.number : [],
      );
      return { ...workload, repeat: Math.max(1, ...numbers) };
    });
    run.warnings = withTrialWarnings(run).warnings;
    run.comparison = compare();
  };
  if (places.out !== null) {
    const kept = await conduct({ ...experiment, conclude }, watch);
    return { comparison: run.comparison!, kept };
  }
  // The run folder then lies with the stores, and goes when they do.
  await withStoresFolder(places.dataDir!, (folder) =>
    conduct({ ...experiment, conclude, folder, places: { ...places, dataDir: null } }, watch),
  );
  return { comparison: run.comparison!, kept: null };
}

function withWorkloadOptions(engine: ComparedEngine, { engineOptions }: Workload): EngineChoice {
  const { standsFor, options } = engine;
  if (standsFor === undefined || !Object.hasOwn(engineOptions, standsFor)) return engine;
  const meant = Object.entries(engineOptions[standsFor]!).map(
    ([name, written]) => [name, parseOption(standsFor, name, written, "engineOptions")] as const,
  );
  return { ...engine, options: { ...Object.fromEntries(meant), ...options } };
}
