// Plans the trials of a comparison. Whatever can be wrong with a request is found here.

import type { RunEngine } from "../../../results/run.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { loadWorkload } from "../../../workloads/load.ts";
import type { Workload } from "../../../workloads/workload.ts";
import type { RunSettings } from "../../cli/run-flags.ts";
import { checkCacheIsUsed, parseDeviceChoices } from "../devices.ts";
import { type EngineChoice, parseEngineChoices, parseOption } from "../../trial/engine-choice.ts";
import { checkPlaces } from "../folders.ts";
import { withUsualSpelling } from "../engine-options.ts";
import { type Plan, type PlannedWorkload, planCells } from "../plan.ts";
import { taskOf } from "../schedule.ts";
import { whyUnsupported } from "../terms.ts";
import type { SideTask } from "./turn-clock.ts";

export interface Entrant extends EngineChoice {
  /** The design whose `engineOptions` in a workload are meant for it, if not its own. */
  standsFor?: string;
}

export interface Contest extends Plan {
  dataDir: string;
  /** For each store. */
  freeBytes: number;
}

export function oneEngine(text: string): EngineChoice {
  const [choice, ...others] = parseEngineChoices([text]);
  if (others.length === 0) return choice!;
  throw new InputError(`"${text}" names ${others.length + 1} engines, where one is needed.`);
}

/** The entrants need distinct ids. `storesAtOnce` of them share the disk. */
export async function planContest(
  entrants: readonly Entrant[],
  settings: RunSettings,
  storesAtOnce: number,
): Promise<Contest> {
  // The temporary folder is often in memory, where a sync costs nothing.
  const dataDir = settings.dataDir ?? ".";
  const { existingDataDir, freeBytes: allFreeBytes } = checkPlaces(null, dataDir);
  const freeBytes = allFreeBytes / storesAtOnce;
  const devices = parseDeviceChoices(settings.devices);
  const cells = settings.workloads.flatMap((source) => {
    const loaded = withUsualSpelling(loadWorkload(source, settings));
    const { name } = loaded.workload;
    return devices.map((device) => ({
      name: devices.length > 1 || device.profile !== null ? `${name} on ${device.name}` : name,
      loaded,
      engines: entrants.map((entrant) => withWorkloadOptions(entrant, loaded.workload)),
      device,
      pageCacheBytes: settings.pageCacheBytes,
      parameters: {},
    }));
  });
  const twice = cells.find(({ name }, at) => cells.findIndex((other) => other.name === name) < at);
  if (twice !== undefined) {
    throw new InputError(`--workload: two are named "${twice.loaded.workload.name}". Rename one.`);
  }
  checkCacheIsUsed(cells);
  const plan = await planCells(cells, { ...settings, dataDir: existingDataDir, freeBytes });
  for (const { name, resolved, engineOptions } of plan.workloads) {
    for (const { id, design } of plan.engines) {
      const reason = whyUnsupported(design, engineOptions[id]!, resolved);
      if (reason !== null) throw new InputError(`${id} cannot run ${name}: ${reason}.`);
    }
  }
  return { ...plan, dataDir, freeBytes };
}

export function sideTask(
  workload: PlannedWorkload,
  engine: RunEngine,
  site: Pick<SideTask, "seed" | "dir" | "freeBytes">,
): SideTask {
  const task = taskOf(workload, engine, site);
  return { ...task, takesTurns: task.simulation === null, plant: null };
}

function withWorkloadOptions(entrant: Entrant, { engineOptions }: Workload): EngineChoice {
  const { standsFor, options } = entrant;
  if (standsFor === undefined || !Object.hasOwn(engineOptions, standsFor)) return entrant;
  const meant = Object.entries(engineOptions[standsFor]!).map(
    ([name, written]) => [name, parseOption(standsFor, name, written, "engineOptions")] as const,
  );
  return { ...entrant, options: { ...Object.fromEntries(meant), ...options } };
}
